"""A random part of a large sample, for fits that more rows would slow down far more than improve."""

import numpy as np

from causaltext.effects.groups import count_distinct, group_sizes
from causaltext.effects.sample import in_mixed_group
from causaltext.vectors import Codes, Mask

MANY_ROWS = 200_000  # beyond it, covariates have single precision, and curves and screens are thinned
ENOUGH = 2500  # groups, or rows of either arm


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
