"""How much a rate should count, given how many people it was measured on."""

import numpy as np

from causaltext.base.arrays import Codes, Vector
from causaltext.effects.groups import demean, group_means, group_sizes

CANDIDATES = 40


def precision_weights(outcome: Vector, totals: Vector, groups: Codes | None) -> Vector:
    """Weights with mean 1, inverse to a variance of a + b / total. Rivals share their group's weight.

    Both parts are estimated, so b may exceed the binomial's, and a is the spread of the texts' true rates.
    """
    weights = 1 / (1 + _half_total(outcome, totals, groups) * _inverse(totals, groups))
    return weights / weights.mean()


def reliabilities(outcome: Vector, totals: Vector, groups: Codes | None) -> Vector:
    """For each rate, the share of its lead over its peers that is expected to be real."""
    return 1 / (1 + _half_total(outcome, totals, groups) / totals)


def _inverse(totals: Vector, groups: Codes | None) -> Vector:
    return 1 / totals if groups is None else group_means(1 / totals, groups)


def _half_total(outcome: Vector, totals: Vector, groups: Codes | None) -> float:
    """The ratio b / a: the total at which a text counts half as much as one seen by everybody."""
    inverse = _inverse(totals, groups)
    sizes = np.full(len(outcome), len(outcome)) if groups is None else group_sizes(groups)
    rows = sizes > 1
    # Rates often drift with reach, which is no noise.
    reach, gaps = (demean(each, groups)[rows] for each in (np.log(totals), outcome))
    gaps = gaps - reach * (reach @ gaps) / (reach @ reach or 1)
    squares = gaps**2 / (1 - 1 / sizes[rows])

    def deviance(half: float) -> float:
        variances = 1 + half * inverse[rows]
        return float(np.log(variances).mean() + np.log(np.mean(squares / variances) + 1e-300))

    # The upper end keeps a few huge audiences from becoming the whole sample.
    return min(np.geomspace(totals.min() / 100, np.quantile(totals, 0.9), CANDIDATES), key=deviance)
