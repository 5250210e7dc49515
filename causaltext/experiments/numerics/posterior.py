"""What one A/B test's counts say of its variants' true rates, given how much rivals usually differ."""

from functools import lru_cache

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit, softmax

from causaltext.base.arrays import Matrix, Vector
from causaltext.experiments.numerics.sequential import VariantPrior

DRAWS = 8000
# Multiples of the usual spread, with their chances. The wide one spares a real runaway from being shrunk.
SPREADS = {1.0: 0.97, 6.0: 0.03}
BATCH_SPREAD = 5.0  # in log odds; it only keeps a batch with no hits finite


def draw_rates(hits: Matrix, shown: Matrix, prior: VariantPrior, forecast: Vector | None = None) -> Matrix:
    """(draws, variants) for a typical batch, in a fixed order that is as good as random.

    The counts are (batches, variants) or (variants,), and `forecast` is in log odds.
    """
    hits, shown = (np.atleast_2d(counts) / prior.dispersion for counts in (hits, shown))
    centres = np.zeros(hits.shape[1]) if forecast is None else forecast
    modes, factors, fits = zip(
        *(_laplace(hits, shown, centres, multiple * prior.spread) for multiple in SPREADS), strict=True
    )
    narrow = softmax(np.log(list(SPREADS.values())) + fits)[0]
    normals, places = _noise(hits.shape[1])
    first, second = (mode + normals @ factor.T for mode, factor in zip(modes, factors, strict=True))
    return expit(np.where(places[:, None] < narrow, first, second))


def _laplace(hits: Matrix, shown: Matrix, centres: Vector, spread: float) -> tuple[Vector, Matrix, float]:
    """The variants' likeliest log odds, a root of their covariance, and the log of how well this spread fits.

    Each batch shifts all variants alike. The shifts follow the variants among the unknowns.
    """
    batches, count = hits.shape
    hits, shown = hits + 0.5 * shown / shown.sum(), shown + shown / shown.sum()  # Jeffreys's, for the level
    sizes = shown.sum(axis=1) / shown.sum()
    precision = block_diag(
        (np.eye(count) - 1 / count) / spread**2,
        np.eye(batches) / BATCH_SPREAD**2 + 1e3 * hits.sum() * np.outer(sizes, sizes),  # they average zero
    )
    expected = np.r_[centres + logit(hits.sum() / shown.sum()), np.zeros(batches)]
    found = expected.copy()
    for _ in range(200):
        odds = found[:count] + found[count:, None]
        errors, weights = hits - shown * expit(odds), shown * expit(odds) * expit(-odds)
        curvature = precision + np.block(
            [[np.diag(weights.sum(axis=0)), weights.T], [weights, np.diag(weights.sum(axis=1))]]
        )
        pull = precision @ (found - expected)
        step = np.linalg.solve(curvature, np.r_[errors.sum(axis=0), errors.sum(axis=1)] - pull)
        if (longest := np.abs(step).max()) < 1e-7:
            break
        found = found + step / max(2 * longest, 1)  # a long step could overshoot
    height = np.sum(hits * odds - shown * np.logaddexp(0, odds)) - (found - expected) @ pull / 2
    fit = height - (count - 1) * np.log(spread) - np.linalg.slogdet(curvature)[1] / 2
    return found[:count], np.linalg.cholesky(np.linalg.inv(curvature)[:count, :count]), float(fit)


@lru_cache(maxsize=16)
def _noise(variants: int) -> tuple[Matrix, Vector]:
    """Each draw comes with its mirror image, which halves the error of a chance."""
    rng = np.random.default_rng(0)
    normals, places = rng.standard_normal((DRAWS // 2, variants)), rng.random(DRAWS // 2)
    return np.stack([normals, -normals], axis=1).reshape(DRAWS, variants), places.repeat(2)
