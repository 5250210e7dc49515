"""Whether checked labels can be a random sample. Any other would make a correction wrong."""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from causaltext.base.arrays import Codes, Mask, Vector

UNLIKELY = 3.9  # standard errors; a random sample strays so far once in 10,000 times


def picked_by(is_checked: Mask, traits: Mapping[str, Vector], sets: Codes) -> str | None:
    """The first trait in which the checked rows differ from the others. `sets` may have been drawn whole."""
    share = is_checked.mean()
    for name, values in traits.items():
        ranks = np.nan_to_num(stats.rankdata(values, nan_policy="omit") - (np.isfinite(values).sum() + 1) / 2)
        for spread in (ranks, np.abs(ranks) - np.abs(ranks).mean()):  # picked from one end, or from both
            variance = share * (1 - share) * max(spread @ spread, np.square(np.bincount(sets, spread)).sum())
            if variance > 1e-6 and abs(spread[is_checked].sum()) > UNLIKELY * np.sqrt(variance):
                return name
    return None
