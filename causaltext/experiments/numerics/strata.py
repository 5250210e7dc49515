"""Counts in batches, such as days, as plain counts that compare variants only within a batch.

Every argument is (batches, variants). With one batch, the counts come back as they are.
"""

import numpy as np

from causaltext.base.arrays import Matrix, Vector

TINY = 1e-9
USUAL_BATCHES = 10  # the degrees of freedom that an assumed dispersion is worth


def matched(hits: Matrix, shown: Matrix, variant: int) -> tuple[Vector, Vector, Vector, Vector]:
    """The hits and size of `variant` against each rival, then the rival's, by Cochran's weights."""
    own_hits, own_shown = hits[:, [variant]], shown[:, [variant]]
    if len(hits) == 1:
        return own_hits[0], own_shown[0], hits[0], shown[0]
    weights = own_shown * shown / np.maximum(own_shown + shown, TINY)
    weights = weights / np.maximum(weights.sum(axis=0), TINY)

    def weighted(counts: Matrix, sizes: Matrix) -> tuple[Vector, Vector]:
        each_reader = weights / np.maximum(sizes, TINY)
        variance = (weights * each_reader).sum(axis=0)
        size = np.where(variance > 0, 1 / np.maximum(variance, 1e-300), TINY)
        return np.minimum((each_reader * counts).sum(axis=0), 1) * size, size

    return (*weighted(own_hits, own_shown), *weighted(hits, shown))


def standardized(hits: Matrix, shown: Matrix) -> tuple[Vector, Vector]:
    """Each variant's hits and size, with the rate that it would have had over everyone's batches."""
    if len(hits) == 1 or not hits.any():
        return hits.sum(axis=0), shown.sum(axis=0)
    levels, factors = _fitted(hits, shown)
    usual = shown.sum(axis=1) @ levels / shown.sum()
    # A batch tells variants apart only as far as it divides its readers among them.
    apart, totals = 1 - shown / shown.sum(axis=1, keepdims=True), shown.sum(axis=0)
    sizes = levels @ (shown * apart) / usual / np.maximum(1 - totals / totals.sum(), TINY)
    sizes = np.clip(sizes, 1, totals)
    return np.minimum(usual * factors, 1) * sizes, sizes


def batch_dispersion(hits: Matrix, shown: Matrix, assumed: float) -> float:
    """`assumed`, or more if the variants' leads swing more than that from batch to batch."""
    if len(hits) == 1 or not hits.any():
        return assumed
    rates = np.minimum(np.outer(*_fitted(hits, shown)), 1 - TINY)
    cells = shown * rates > 1
    freedom = max(cells.sum() - cells.any(axis=0).sum() - cells.any(axis=1).sum() + 1, 0)
    misfit = np.sum((hits - shown * rates)[cells] ** 2 / (shown * rates * (1 - rates))[cells])
    seen = (misfit + USUAL_BATCHES * assumed) / (freedom + USUAL_BATCHES)
    return max(assumed, float(seen)) if freedom else assumed


def _fitted(hits: Matrix, shown: Matrix) -> tuple[Vector, Vector]:
    """A level for each batch and a factor for each variant, by iterative proportional fitting."""
    factors = np.ones(hits.shape[1])
    for _ in range(500):
        levels = hits.sum(axis=1) / np.maximum(shown @ factors, TINY)
        earlier, factors = factors, hits.sum(axis=0) / np.maximum(levels @ shown, TINY)
        if np.abs(factors - earlier).max() < 1e-9:
            break
    return levels, factors
