"""Folds that keep units whole."""

from typing import TypeAlias

import numpy as np

from causaltext.effects.groups import recode
from causaltext.vectors import Codes, Mask

Splits: TypeAlias = list[tuple[np.ndarray, np.ndarray]]  # (training rows, predicted rows)

FOLDS = 5


def assign_folds(units: Codes, *, seed: int, treated: Mask | None = None) -> Codes:
    """A fold for each row. Units are dealt out in order of size, treated rows first, so that folds match."""
    units = recode(units)
    sizes = np.bincount(units)
    treated_rows = sizes if treated is None else np.bincount(units, weights=treated)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, -treated_rows))
    there_and_back = np.r_[np.arange(FOLDS), np.arange(FOLDS)[::-1]]
    fold_of_unit = np.empty(len(sizes), dtype=np.int64)
    fold_of_unit[order] = np.resize(there_and_back, len(sizes))
    return fold_of_unit[units]


def cross_fitting_splits(units: Codes, *, seed: int, treated: Mask | None = None) -> Splits:
    folds = assign_folds(units, seed=seed, treated=treated)
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def validation_rows(folds: Codes) -> Mask:
    """The fold that early stopping watches: the last, since the first holds the largest unit."""
    return folds == folds.max()
