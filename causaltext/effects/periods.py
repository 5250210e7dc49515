"""Short runs of texts that are near in time. Comparing within them removes seasons, steps and streaks."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage, stats

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import count_distinct, group_sizes, link, recode

SHORTEST = 5  # rows; comparing within a period spends one of them
JUMP = 4.0  # standard errors; cutting at smaller gaps would hide noise, and shorten intervals
MOST_PAIRS = 50_000
KEPT = 0.75  # of the clusters or periods; with fewer, the jackknife is noisier than clustering two ways
STILL_MANY = 10  # no cluster may hold more than one in so many rows


def assign_periods(
    moments: Vector, strata: Codes, outcome: Vector, known: Sequence[Matrix], *, seed: int
) -> Codes:
    """A period for each row. None spans two strata, or a moment at which the outcome jumps.

    What the blocks in `known` explain is no jump: cutting there would hide part of their effects. Rows of
    one moment are shuffled, since a file may be sorted by its results. A row of none is alone.
    """
    length = max(SHORTEST, round(0.75 * len(moments) ** (1 / 3)))
    strata = recode(np.where(np.isnan(moments), -1 - np.arange(len(moments)), strata))
    order = np.lexsort((np.random.default_rng([seed, 3]).random(len(moments)), moments, strata))
    strata, levels = strata[order], _unexplained(outcome, known, order, strata)[order]
    starts = np.r_[True, np.diff(strata) != 0]
    starts |= _jumps(levels, strata, length) & np.r_[False, np.diff(moments[order]) > 0]
    run = np.cumsum(starts) - 1
    place, sizes = np.arange(len(run)) - np.flatnonzero(starts)[run], np.bincount(run)[run]
    part = place * np.maximum(np.round(sizes / length), 1) // sizes
    periods = np.empty(len(run), dtype=np.int64)
    periods[order] = np.cumsum(starts | np.r_[False, np.diff(part) != 0]) - 1
    return periods


def _unexplained(outcome: Vector, known: Sequence[Matrix], order: Codes, strata: Codes) -> Vector:
    """By a regression on the differences between neighbours, in which time all but cancels."""
    pairs = np.flatnonzero(np.diff(strata[order]) == 0)[:: max(len(order) // MOST_PAIRS, 1)]
    earlier, later = order[pairs], order[pairs + 1]
    steps = np.hstack([np.empty((len(pairs), 0)), *(block[later] - block[earlier] for block in known)])
    gram = steps.T @ steps + np.eye(steps.shape[1])
    slopes = np.linalg.solve(gram, steps.T @ (outcome[later] - outcome[earlier]))
    parts = np.split(slopes, np.cumsum([block.shape[1] for block in known], dtype=int))
    return outcome - sum(block @ part for block, part in zip(known, parts, strict=False))


def _jumps(levels: Vector, strata: Codes, length: int) -> Mask:
    """The rows at which the mean of the next rows departs most from that of the last."""
    steps, gaps = np.diff(levels)[np.diff(strata) == 0], np.zeros(len(levels))
    if not steps.any():
        return gaps > 0
    noise = (stats.median_abs_deviation(steps, scale="normal") or steps.std() or 1) / np.sqrt(2)
    # One hit among ordinary texts is no jump.
    usual = ndimage.median_filter(levels, length | 1, mode="mirror")
    sums = np.r_[0, np.cumsum(np.clip(levels, usual - 3 * noise, usual + 3 * noise))]
    for reach in (length, 2 * length):
        rows = np.arange(reach, len(levels) - reach + 1)
        rows = rows[strata[rows - reach] == strata[rows + reach - 1]]
        gap = np.abs(sums[rows + reach] - 2 * sums[rows] + sums[rows - reach]) / (noise * np.sqrt(2 * reach))
        gaps[rows] = np.maximum(gaps[rows], gap)
    return (gaps == ndimage.maximum_filter(gaps, length | 1)) & (gaps > JUMP)


def with_streaks(clusters: Codes, periods: Codes) -> Codes:
    """Clusters that hold whole periods, unless that ties them together. Then errors cluster two ways."""
    joined = link(clusters, periods)
    has_enough = count_distinct(joined) >= KEPT * min(count_distinct(clusters), count_distinct(periods))
    is_even = np.bincount(joined).max() <= max(len(joined) / STILL_MANY, np.bincount(periods).max())
    return joined if has_enough and is_even else clusters


def of_the_time(
    moments: Vector, peers: Codes, outcome: Vector, treatments: Sequence[Vector], *, seed: int
) -> Matrix:
    """The outcome's level and each treatment's share among the texts near each row in time.

    These are covariates for `peers` that span much time. A row's own peers are left out, since within
    their group they would give away the row's own values.
    """
    known, alone = (
        [np.nan_to_num(treated)[:, None] for treated in treatments],
        np.zeros(len(moments), dtype=np.int64),
    )
    periods = assign_periods(moments, alone, outcome, known, seed=seed)
    levels = _unexplained(outcome, known, np.argsort(periods, kind="stable"), alone)
    cells = recode(periods * (peers.max() + 1) + peers)
    others = np.maximum(group_sizes(periods) - group_sizes(cells), 1)
    centred = (values - values.mean() for values in (levels, *(block[:, 0] for block in known)))
    sums = (np.bincount(periods, values)[periods] - np.bincount(cells, values)[cells] for values in centred)
    return np.column_stack([total / others for total in sums])
