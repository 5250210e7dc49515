"""New texts that beat expectation: by more than the best of so many ordinary texts would."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from causaltext.analysis.ledger import KIND, NUMBER
from causaltext.analysis.overview import MOST_ROWS, SHOWN, shortened
from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.corpus.audiences import like_sized
from causaltext.corpus.covariates import group_indicators
from causaltext.effects.expected_levels import expected_levels
from causaltext.effects.groups import group_means, group_sizes, recode
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.observations import standardize
from causaltext.run.news import Hit

AT_ONCE, MOST_JUDGED = 300, 3000  # new texts; the latest
FEWEST_KNOWN = 20  # texts, to tell how much ordinary ones differ
ROBUST_SHARE = 0.6  # of the rows' degrees of freedom, that a spread from their quantiles has
USUAL = 0.85  # the quantile of the gaps that sets their spread


def find_hits(
    ledger: pd.DataFrame, is_new: Mask, texts: Sequence[str], *, sign: int, among_rivals: bool
) -> tuple[Hit, ...] | None:
    """The best first. The other rows of `ledger` only set the expectation. None if there are too few."""
    levels, events = ledger.level.to_numpy(), ledger.events.to_numpy()
    are_counts, is_log = not np.isnan(events).any(), bool(levels.min() > 0)
    if are_counts and levels.any():
        unit = _level_of_one_event(levels, events, ledger.readers.to_numpy())
        values, is_log = np.log(levels + unit / 2), True
    else:
        are_counts, values = False, np.log(levels) if is_log else levels
    central, nearest, widths = (_by_rivals if among_rivals else _by_time)(ledger, values, is_new)
    known = ~np.isnan(central)
    if known.sum() < FEWEST_KNOWN or not (judged := is_new & known).any():
        return None

    # Counts are as noisy as the smaller of what was seen and what was expected.
    luck = np.exp(-np.minimum(values, nearest)) * unit if are_counts else np.zeros(len(values))
    errors = ((values - central) / widths)[known]
    spread = np.quantile(np.abs(errors), USUAL) / stats.norm.isf((1 - USUAL) / 2)
    excess = max(spread**2 - np.median(luck[known]), 0)
    margins = widths * np.sqrt(np.maximum(excess + luck, spread**2))
    needed = stats.t.isf(ALPHA / judged.sum(), ROBUST_SHARE * known.sum())
    leads = np.where(judged & (margins > 0), sign * (values - nearest) / np.where(margins > 0, margins, 1), 0)

    hits: dict[str, Hit] = {}
    for row in np.argsort(-leads, kind="stable")[: np.sum(leads > needed)]:
        expected = np.exp(nearest[row]) if is_log else nearest[row]
        hits.setdefault(texts[row], Hit(text=shortened(texts[row]), outcome=levels[row], expected=expected))
    return tuple(hits.values())[:SHOWN]


def _level_of_one_event(levels: Vector, events: Vector, readers: Vector) -> Vector:
    if np.array_equal(levels, events):
        return np.ones(len(levels))
    readers, most = np.maximum(readers, 1), events.argmax()
    return levels[most] * readers[most] / events[most] / readers


def _by_rivals(ledger: pd.DataFrame, values: Vector, is_new: Mask) -> tuple[Vector, Vector, Vector]:
    """The rivals' mean, the same again, and how much its own error widens a gap."""
    groups = recode(2 * recode(ledger.group.to_numpy()) + is_new)
    rivals = group_sizes(groups) - 1.0
    rivals[rivals == 0] = np.nan
    expected = (group_means(values, groups) * (rivals + 1) - values) / rivals
    return expected, expected, np.sqrt(1 + 1 / rivals)


def _by_time(ledger: pd.DataFrame, values: Vector, is_new: Mask) -> tuple[Vector, Vector, Vector]:
    """From all neighbours; the nearest that earlier or later ones give; and ones. NaN for distant rows."""
    days = ledger.day.to_numpy()
    is_dated = bool(np.mean(np.isnan(days)) < 0.5)
    order = np.lexsort((np.nan_to_num(days, nan=-np.inf), is_new))
    central, nearest = np.full((2, len(values)), np.nan)
    first = len(order) - min(is_new.sum(), MOST_JUDGED)
    for end in range(len(order), first, -AT_ONCE):
        rows = order[max(end - MOST_ROWS, 0) : end]
        if len(rows) < FEWEST_KNOWN:
            break
        moments = np.arange(len(rows), dtype=float) if is_dated else None
        found = expected_levels(values[rows], moments, _audiences(ledger.iloc[rows], is_new[rows]))
        central[rows] = found[0]
        nearest[rows] = np.clip(values[rows], found.min(axis=0), found.max(axis=0))
    return central, nearest, np.ones(len(values))


def _audiences(ledger: pd.DataFrame, is_new: Mask) -> list[Matrix]:
    """Being new is among them, since a new text has had less time to be read."""
    kinds = [ledger.group, *(ledger[name] for name in ledger if str(name).startswith(KIND))]
    numbers = [ledger[name].rank() for name in ledger if str(name).startswith(NUMBER)]
    blocks = [is_new[:, None], *(group_indicators(recode(kind.to_numpy())) for kind in kinds)]
    if ledger.readers.notna().all():
        numbers.append(np.log(ledger.readers.clip(lower=1)))
        blocks.append(group_indicators(like_sized(np.arange(len(ledger)) * 1.0, ledger.readers.to_numpy())))
    blocks += [number.fillna(number.median()).fillna(0).to_numpy()[:, None] for number in numbers]
    scaled = (standardize(block.astype(float)) for block in blocks if block.shape[1])
    return [block for block in scaled if block.shape[1]]
