"""How much past rivals truly differed, and how noisy their counts were."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.groups import demean, group_means, group_sizes
from causaltext.experiments.numerics.sequential import VariantPrior

DOUBT = 0.5  # of the log of each part about what was assumed, which a short history then stays near
SPREADS, DISPERSIONS = np.geomspace(0.007, 2.7, 240), np.geomspace(1, 8, 140)
REJECTED = ndtri(0.95) ** 2 / 2  # the fall in log likelihood that rules a dispersion out
BINS = 100


@dataclass(frozen=True)
class Scatter:
    """Of rivals' log odds about their group's, in bins of like noise."""

    squares: Vector
    noise: Vector  # the binomial variance
    signal: Vector  # the share of a true variance that shows, given the group's total of hits
    freedom: Vector

    @classmethod
    def of(cls, hits: Vector, shown: Vector, groups: Codes | None) -> Self:
        labels = np.zeros(len(hits), dtype=np.int64) if groups is None else groups
        sizes = group_sizes(labels)
        total, readers = (sizes * group_means(counts, labels) for counts in (hits, shown))
        rows = (sizes > 1) & (total > 1.5) & (total < readers - 1.5)
        rates = np.where(rows, total / readers, 0.5)
        noise = 1 / (shown * rates * (1 - rates))
        gaps = (demean(hits / shown, labels) / (rates * (1 - rates)))[rows]  # unlike logs, fair with few hits
        noise = (noise * (sizes - 2) + group_means(noise, labels))[rows] / (sizes[rows] - 1)
        bins = np.argsort(np.argsort(noise)) * min(BINS, len(noise)) // max(len(noise), 1)
        shares = 1 - 1 / sizes[rows]
        freedom = np.bincount(bins, shares).astype(float)
        squares, noise, signal = (
            np.bincount(bins, values) / freedom
            for values in (gaps**2, shares * noise, shares * (1 - 1 / total[rows]))
        )
        return cls(squares, noise, signal, freedom)

    def log_likelihood(self, spreads: Vector, dispersions: Vector) -> Matrix:
        """(spreads, dispersions), where log odds vary by spread² + dispersion × the binomial variance."""
        variances = spreads[:, None, None] ** 2 * self.signal + dispersions[:, None] * self.noise
        return -(np.log(variances) + self.squares / variances) @ self.freedom / 2


def fit_prior(
    hits: Vector, shown: Vector, groups: Codes | None, assumed: VariantPrior | None = None
) -> VariantPrior:
    """A dispersion that the counts rule out rises to the likeliest, or falls to the largest that they allow.

    Audiences of different sizes tell the two parts apart. Without groups, texts differ by story and day too,
    so both parts are only upper limits for those of rivals.
    """
    assumed = assumed or VariantPrior()
    fits = Scatter.of(hits, shown, groups).log_likelihood(SPREADS, DISPERSIONS)
    possible = DISPERSIONS[fits.max(axis=0) > fits.max() - REJECTED]
    distances = np.log(SPREADS / assumed.spread)[:, None] ** 2 + np.log(DISPERSIONS / assumed.dispersion) ** 2
    spread = SPREADS[(fits - distances / (2 * DOUBT**2)).max(axis=1).argmax()]
    dispersion = min(assumed.dispersion, possible[-1])
    if dispersion < possible[0]:
        dispersion = DISPERSIONS[fits.max(axis=0).argmax()]
    if groups is None:
        spread, dispersion = min(spread, assumed.spread), min(dispersion, assumed.dispersion)
    return VariantPrior(float(spread), float(dispersion))
