"""How alike the two arms are, before and after weighting."""

import numpy as np

from causaltext.effects.groups import demean
from causaltext.vectors import Codes, Mask, Matrix, Vector


def gap_weights(treated: Mask, weights: Vector | None = None, groups: Codes | None = None) -> Vector:
    """Their product with a covariate is the gap between the arms' weighted means of it, within groups."""
    weights = np.ones(len(treated)) if weights is None else weights
    totals = np.where(treated, weights[treated].sum(), -weights[~treated].sum())
    return demean(weights / totals, groups)


def largest_differences(block: Matrix, gaps: Matrix) -> Vector:
    """For each row of `gaps`, the largest among the centred block's columns, in standard deviations."""
    spread = np.sqrt(np.einsum("ij,ij->j", block, block, dtype=float) / len(block))
    return np.max(np.abs(gaps.astype(block.dtype, copy=False) @ block) / spread, axis=1)
