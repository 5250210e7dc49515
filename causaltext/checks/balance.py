"""How alike the two arms are, before and after weighting."""

import numpy as np

from causaltext.effects.groups import demean
from causaltext.vectors import Codes, Mask, Matrix, Vector


def largest_difference(
    block: Matrix,
    treated: Mask,
    *,
    spread: Vector,
    weights: Vector | None = None,
    groups: Codes | None = None,
) -> float:
    """The largest gap between the arms' means among the block's columns, in units of `spread`."""
    values = demean(block, groups)
    means = [
        np.average(values[arm], axis=0, weights=None if weights is None else weights[arm])
        for arm in (treated, ~treated)
    ]
    return float(np.max(np.abs(means[0] - means[1]) / spread))
