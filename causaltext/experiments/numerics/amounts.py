"""An amount, such as revenue or watch time, as the counts that would carry the same information."""

import numpy as np

from causaltext.base.arrays import Matrix

RARE = 1e-4  # the rate of those counts, at which log odds are logs


def as_counts(totals: Matrix, squares: Matrix, readers: Matrix) -> tuple[Matrix, Matrix]:
    """Hits and sizes, both (batches, variants), in which the mean of all readers is a rate of RARE.

    A mean whose variance is c times itself is as precise as a Poisson count of the total over c. Each variant
    takes its own c or that of all readers together, whichever is larger, so that neither one big spender
    nor the lack of one makes a winner.
    """
    if not (mean := totals.sum() / readers.sum()):
        return totals, readers
    own_totals, own_readers = totals.sum(axis=0), readers.sum(axis=0)
    own = squares.sum(axis=0) / np.maximum(own_totals, 1e-300) - own_totals / own_readers
    common = max(squares.sum() / totals.sum() - mean, 1e-6 * mean)
    ratios = np.maximum(np.where(own_totals > 0, own, 0), common)
    return totals / ratios, readers * mean / RARE / ratios
