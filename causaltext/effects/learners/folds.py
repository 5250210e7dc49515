"""Which rows a model learns from: folds that keep units whole, and a random part of a large sample."""

from typing import TypeAlias

import numpy as np

from causaltext.base.arrays import Codes, Mask, Vector
from causaltext.effects.groups import count_distinct, group_sizes, recode
from causaltext.effects.observations import in_mixed_group

Splits: TypeAlias = list[tuple[np.ndarray, np.ndarray]]  # (training rows, predicted rows)

FOLDS = 5
AMPLE_ROWS, AMPLE_UNITS = 10_000, 1000  # for a model to learn from; the units are those of the rarer arm
MOST_LEARNED, MOST_PREDICTED = 60_000, 4000  # rows: over all the folds, and at once (they fit a cache)
LEARNING_ERROR = 0.005  # in standard deviations of the residuals

MANY_ROWS = 200_000  # beyond it, covariates have single precision, and curves and screens are thinned
ENOUGH = 2500  # groups, or rows of either arm


def assign_folds(units: Codes, *, seed: int, treated: Mask | None = None, count: int = FOLDS) -> Codes:
    """A fold for each row. Units are dealt out in order of size, treated rows first, so that folds match."""
    units = recode(units)
    sizes = np.bincount(units)
    treated_rows = sizes if treated is None else np.bincount(units, weights=treated)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, -treated_rows))
    there_and_back = np.r_[np.arange(count), np.arange(count)[::-1]]
    fold_of_unit = np.empty(len(sizes), dtype=np.int64)
    fold_of_unit[order] = np.resize(there_and_back, len(sizes))
    return fold_of_unit[units]


def fold_count(units: Codes, treated: Mask | None) -> int:
    """The fewest folds that leave each model ample data, and at most FOLDS."""
    arms = [units] if treated is None else [units[treated], units[~treated]]
    needed = max(AMPLE_ROWS / len(units), AMPLE_UNITS / min(map(count_distinct, arms)))
    largest = np.bincount(units).max() / len(units)  # a unit larger than a fold makes that fold larger
    return next((count for count in range(2, FOLDS) if 1 - max(1 / count, largest) >= needed), FOLDS)


def cross_fitting_splits(
    units: Codes, groups: Codes | None, *, seed: int, treated: Mask | None = None
) -> Splits:
    """Every row is predicted once. In a large sample, only some of the other folds' rows train."""
    folds = assign_folds(units, seed=seed, treated=treated, count=fold_count(units, treated))
    arms = np.zeros(len(units), dtype=bool) if treated is None else treated
    learned = thin(groups, arms, MOST_LEARNED, seed=seed, spare_rare=treated is not None)
    learned |= group_sizes(folds) < AMPLE_ROWS  # beside one huge unit, the other folds may be small
    return [(np.flatnonzero((folds != k) & learned), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def learning_variance(residuals: Vector) -> float:
    """An allowance for the confounding that the models miss, which rows beyond MOST_LEARNED do not shrink."""
    return float(LEARNING_ERROR**2 * residuals.var() * max(1 - MOST_LEARNED / len(residuals), 0))


def training_rows(splits: Splits) -> np.ndarray:
    """The rows that any model learns from."""
    return np.unique(np.concatenate([train for train, _ in splits]))


def in_batches(rows: np.ndarray, groups: Codes | None) -> list[np.ndarray]:
    """`rows` in parts that are small enough to predict at once, with groups whole."""
    labels = np.arange(len(rows)) if groups is None else recode(groups[rows])
    batch_of = recode((np.cumsum(np.bincount(labels)) - 1) // MOST_PREDICTED)[labels]
    return np.split(rows[np.argsort(batch_of, kind="stable")], np.cumsum(np.bincount(batch_of))[:-1])


def validation_rows(folds: Codes) -> Mask:
    """The fold that early stopping watches: the last, since the first holds the largest unit."""
    return folds == folds.max()


def thin(groups: Codes | None, treated: Mask, most: int, *, seed: int, spare_rare: bool = False) -> Mask:
    """About `most` rows: whole groups where there are many, and otherwise single rows.

    With `spare_rare`, a rare arm keeps up to ENOUGH rows, and groups that lose an arm go.
    """
    kept, rng = np.ones(len(treated), dtype=bool), np.random.default_rng([seed, 2])
    if len(kept) <= most:
        return kept
    chances = np.full(len(kept), most / len(kept))
    if groups is not None:
        share = max(most / len(kept), ENOUGH / count_distinct(groups))
        kept = (rng.random(groups.max() + 1) < share)[groups]
        chances = _largest_size(np.bincount(groups[kept]), most) / group_sizes(groups)
    if spare_rare:
        chances = np.maximum(chances, (ENOUGH / np.bincount(treated[kept]))[treated.astype(int)])
    kept &= rng.random(len(kept)) < chances
    if spare_rare and groups is not None:
        kept[kept.copy()] = in_mixed_group(treated[kept], groups[kept])
    return kept


def _largest_size(sizes: Codes, most: int) -> float:
    """Cutting the larger groups down to it leaves `most` rows, and the smaller ones whole."""
    sizes = np.r_[0, np.sort(sizes[sizes > 0])]
    return float(np.interp(most, np.cumsum(sizes) + sizes * np.arange(len(sizes))[::-1], sizes))
