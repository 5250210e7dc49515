"""Which of many sparse columns, or which mix of them, predict what the covariates leave of an outcome.

These only propose: their statistics were selected, so nothing here is a valid test.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.groups import by_label, demean, group_sizes, recode
from causaltext.effects.learners.linear import ridge
from causaltext.effects.learners.sparse_ridge import sparse_ridge

PENALTIES = (10, 30, 100, 300, 1000)
OUTLIER = 4.0  # standard deviations


def left_over(outcome: Vector, covariates: Matrix, groups: Codes | None, folds: Codes) -> Vector:
    """What a ridge regression leaves, scaled so that neither a noisy group nor a few hits dominate."""
    target = demean(outcome, groups)
    if groups is not None:  # a group's own spread, shrunk toward the usual one
        squares = np.bincount(groups, target**2)[groups] + 2 * target.var()
        target = target / np.sqrt(squares / (group_sizes(groups) + 1) + 1e-300)
    target = demean(np.clip(target / (target.std() or 1), -OUTLIER, OUTLIER), groups)
    if not covariates.shape[1]:
        return target
    ones, centred = np.ones((len(target), 1)), demean(covariates, groups)
    return target - np.hstack([ones, centred]) @ ridge(ones, centred, target, folds).coefficients


def z_scores(columns: sparse.csr_array, residuals: Vector, clusters: Codes) -> Vector:
    """Each column's association with the residuals, in cluster-robust standard errors."""
    sums = by_label(recode(clusters), residuals) @ columns
    return sums.sum(axis=0) / np.sqrt(sums.power(2).sum(axis=0) + 1e-12)


@dataclass(frozen=True)
class Mix:
    weights: Vector  # (columns,)
    z: float  # of its cross-validated predictions


def best_mix(
    columns: sparse.csr_array, residuals: Vector, groups: Codes | None, folds: Codes, clusters: Codes
) -> Mix:
    """A ridge regression on all the columns, with the penalty that predicts held-out folds best."""

    def fit(rows: np.ndarray, penalty: float) -> Vector:
        labels = None if groups is None else groups[rows]
        return sparse_ridge(columns[rows], residuals[rows], labels, penalty, tolerance=1e-4)

    def held_out_z(penalty: float) -> float:
        predicted = np.empty(len(residuals))
        for rows in (folds == fold for fold in np.unique(folds)):
            labels = None if groups is None else groups[rows]
            predicted[rows] = demean(columns[rows] @ fit(~rows, penalty), labels)
        return float(z_scores(sparse.csr_array(predicted[:, None]), residuals, clusters)[0])

    z, penalty = max((held_out_z(each), each) for each in PENALTIES)
    return Mix(fit(np.arange(len(residuals)), penalty), z)
