"""Two sets of held-out predictions as one, each counting by how well it predicts.

This is the short-stacking of "Model Averaging and Double Machine Learning" (Ahrens, Hansen, Schaffer and
Wiemann). A plain mean would keep half of whatever confounding the worse model misses.
"""

import numpy as np

from causaltext.base.arrays import Vector
from causaltext.effects.observations import HeldOutFits, Observations

EVEN_PRIOR = 4.0  # a precision: the shares are a half, give or take a half, until the data say otherwise
LEAST_VARIANCE = 0.08  # of the treatment's; without it, one surprising row would decide the shares


def stack(sample: Observations, one: HeldOutFits, other: HeldOutFits) -> HeldOutFits:
    treated, mean = sample.treated, (one.propensity + other.propensity) / 2
    variance = np.maximum(mean * (1 - mean), LEAST_VARIANCE * treated.var())
    precision = np.ones(len(treated)) if sample.precision is None else sample.precision
    of_propensity = _share(treated * 1.0, one.propensity, other.propensity, 1 / variance)
    of_outcome = _share(sample.response, one.expected(treated), other.expected(treated), precision)
    return HeldOutFits(
        other.propensity + of_propensity * (one.propensity - other.propensity),
        other.if_treated + of_outcome * (one.if_treated - other.if_treated),
        other.if_untreated + of_outcome * (one.if_untreated - other.if_untreated),
    )


def _share(target: Vector, one: Vector, other: Vector, weights: Vector) -> float:
    """Of `one`, from 0 to 1, by weighted least squares."""
    gap, errors = one - other, target - (one + other) / 2
    information = weights @ gap**2 + EVEN_PRIOR * np.mean(weights * errors**2)
    return float(np.clip(0.5 + weights @ (gap * errors) / (information or 1), 0, 1))
