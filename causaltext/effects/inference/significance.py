"""The level of every test, and what follows from p-values alone. It is light to import."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from causaltext.base.arrays import Vector

ALPHA = 0.05

# With fewer degrees of freedom than this, the estimates' correlations are too noisy to take credit for.
MIN_DEGREES = 30


def uses_bootstrap(degrees: Sequence[float]) -> bool:
    """Whether a family's p-values are adjusted by Romano and Wolf's steps, and not by Holm's."""
    return bool(np.median(degrees) >= MIN_DEGREES)


def verdict_of(estimate: float, p_adjusted: float) -> Literal["raises", "lowers", "unclear"]:
    return "unclear" if p_adjusted >= ALPHA else "raises" if estimate > 0 else "lowers"


def holm(p_values: Sequence[float] | Vector) -> Vector:
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
