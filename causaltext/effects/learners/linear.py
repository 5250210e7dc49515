"""Penalized linear fits, which both estimators start from.

Penalties are chosen on folds that keep units whole. scikit-learn's quick leave-one-out choice would take
repeated rows for new evidence, and its grouped search refits for every penalty and fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from causaltext.base.arrays import Codes, Mask, Matrix, Vector

PENALTIES = np.geomspace(1e-2, 1e6, 25)

# Shrinking a confounder's coefficient leaves part of its confounding in place, so an effect is better
# served by less shrinkage than prediction is.
UNDERSMOOTHING = 4


@dataclass(frozen=True)
class RidgeFit:
    coefficients: Vector  # the free columns first
    penalty: float
    error: float  # cross-validated sum of squares


def ridge(free: Matrix, penalized: Matrix, target: Vector, folds: Codes) -> RidgeFit:
    """Least squares with a cross-validated penalty on the `penalized` columns alone."""
    return _cross_validated(_grams(free, penalized, target, folds), free.shape[1])


def scaled_ridges(
    free: Matrix, penalized: Matrix, target: Vector, folds: Codes, *, last: int, scales: Sequence[float]
) -> dict[float, RidgeFit]:
    """`ridge` with the `last` penalized columns times each scale, in one pass. A scale of 0 drops them."""
    grams, fits = _grams(free, penalized, target, folds), {}
    for scale in scales:
        stretch = np.r_[np.ones(grams.shape[1] - last - 1), np.full(last, scale), 1]
        kept = np.flatnonzero(stretch)
        scaled = (grams * np.outer(stretch, stretch))[:, kept[:, None], kept]
        fits[scale] = _cross_validated(scaled, free.shape[1])
    return fits


def _grams(free: Matrix, penalized: Matrix, target: Vector, folds: Codes) -> np.ndarray:
    """(folds, columns, columns)."""
    table = np.column_stack([free, penalized, target])
    return np.array([(part := table[folds == k]).T @ part for k in np.unique(folds)])


def _cross_validated(grams: np.ndarray, free: int, undersmoothing: float = UNDERSMOOTHING) -> RidgeFit:
    total = grams.sum(axis=0)
    paths = _ridge_paths(total - grams, free, PENALTIES)
    paths = np.concatenate([paths, -np.ones((len(grams), 1, len(PENALTIES)))], axis=1)
    errors = (paths * (grams @ paths)).sum(axis=(0, 1))
    penalty = PENALTIES[errors.argmin()]
    on_free, rest = _beyond_free(total, free)
    slopes = np.linalg.solve(rest[:-1, :-1] + penalty / undersmoothing * np.eye(len(rest) - 1), rest[:-1, -1])
    return RidgeFit(np.r_[on_free[:, -1] - on_free[:, :-1] @ slopes, slopes], penalty, errors.min())


def _beyond_free(grams: np.ndarray, free: int) -> tuple[np.ndarray, np.ndarray]:
    """The other columns' slopes on the free ones, and the Gram matrices of what those leave."""
    on_free = np.linalg.pinv(grams[..., :free, :free], hermitian=True) @ grams[..., :free, free:]
    return on_free, grams[..., free:, free:] - grams[..., free:, :free] @ on_free


def _ridge_paths(grams: np.ndarray, free: int, penalties: Vector) -> np.ndarray:
    """(grams, coefficients, penalties), from Gram matrices of [free, penalized, target]."""
    on_free, rest = _beyond_free(grams, free)
    values, vectors = np.linalg.eigh(rest[:, :-1, :-1])
    slopes = vectors @ ((vectors.mT @ rest[:, :-1, -1:]) / (np.maximum(values, 0)[..., None] + penalties))
    return np.concatenate([on_free[..., -1:] - on_free[..., :-1] @ slopes, slopes], axis=1)


def logistic(
    free: Matrix, penalized: Matrix, treated: Mask, folds: Codes, earlier: Vector | None = None
) -> Vector:
    """Log-odds coefficients for [free, penalized]. `free` must hold a constant column.

    The penalty is cross-validated on the likelihood's quadratic approximation around a rough fit: the
    `earlier` coefficients of all but the last columns, or else one with the penalty for the overall rate.
    """
    stretch = np.r_[np.full(free.shape[1], 100.0), np.ones(penalized.shape[1])]  # all but lifts the penalty
    table = np.column_stack([free * stretch[0], penalized])
    rate = treated.mean()
    log_odds = np.full(len(treated), np.log(rate / (1 - rate)))
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False, warm_start=True)
    if earlier is not None:
        log_odds = table[:, : len(earlier)] @ (earlier / stretch[: len(earlier)])
    for tolerance in (1e-2, 1e-4) if earlier is None else (1e-4,):
        p = expit(log_odds)
        # Without the floor, one surprising row would decide the penalty.
        root = np.sqrt(np.maximum(p * (1 - p), rate * (1 - rate) / 10))
        working = root * log_odds + (treated - p) / root
        grams = _grams(free * root[:, None], penalized * root[:, None], working, folds)
        step = _cross_validated(grams, free.shape[1], undersmoothing=1)  # Newton's, so a good start
        model.coef_ = step.coefficients[None] / stretch
        model.C, model.tol = 1 / max(step.penalty, 0.1), tolerance
        log_odds = table @ model.fit(table, treated).coef_[0]
    return model.coef_[0] * stretch
