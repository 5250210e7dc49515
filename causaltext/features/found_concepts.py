"""Concepts that nobody named: the independent directions along which the texts' meanings differ.

The search never sees an outcome and every concept found is tested, so it cannot make its own findings. In
cross-validation, independent components picked winners as well as a sparse autoencoder's units did, and
they are linear, so a spec can store them whole.
"""

import warnings

import numpy as np
from scipy import stats
from sklearn.decomposition import FastICA

from causaltext.base.arrays import Matrix, Vector

FEWEST, MOST, TEXTS_EACH = 3, 24, 40
LEANING, MARKED = 0.1, 0.03  # shares of the texts: that lean toward a concept, and in which a reader sees it
FEWEST_WITH, MOST_SHARE = 60, 1 / 3  # in place of either, in a small table
SAME = 0.7  # correlation at which two concepts are one
MOST_ROWS = 50_000


def cut_leaving(share: float, values: Vector) -> float:
    return float(np.quantile(values, 1 - min(max(share, FEWEST_WITH / len(values)), MOST_SHARE)))


def find_directions(varying: Matrix, corpus: Matrix, *, seed: int) -> Matrix:
    """(width, concepts), learned on the vectors `varying`. None repeats another."""
    varying = np.unique(varying[:: -(-len(varying) // MOST_ROWS)], axis=0).astype(float)
    rank = np.linalg.matrix_rank(np.cov(varying.T), hermitian=True, tol=1e-9) if len(varying) > 1 else 0
    if not (count := min(max(len(varying) // TEXTS_EACH, FEWEST), MOST, rank)):
        return np.empty((corpus.shape[1], 0))
    with warnings.catch_warnings(action="ignore"):  # axes that have not quite settled serve as well
        found = FastICA(count, whiten_solver="eigh", max_iter=300, tol=1e-3, random_state=seed).fit(varying)
    kept: list[Vector] = []
    for direction in found.components_:
        values = corpus @ direction
        if all(abs(np.corrcoef(values, corpus @ other)[0, 1]) < SAME for other in kept):
            # A concept is the end that a few texts have much of.
            kept.append(np.copysign(1, stats.skew(values)) * direction / np.linalg.norm(direction))
    return np.reshape(kept, (-1, corpus.shape[1])).T
