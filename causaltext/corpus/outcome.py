"""The number that features may move."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from causaltext.corpus.columns import Column
from causaltext.errors import InputError
from causaltext.vectors import Vector

Scale: TypeAlias = Literal["raw", "log"]

HEAVY_TAIL = 0.15  # share of the total held by the top 1% of rows


def define_outcome(outcome: Column, per: Column | None, scale: Scale) -> Vector:
    """y, y / per, log(1 + y) or log((1 + y) / per), for columns with no missing cell.

    The 1 is added to the count and not to the rate, beside which it would swamp every difference.
    """
    values = outcome.numbers()
    if scale == "log" and (values < 0).any():
        raise InputError(
            f"{outcome.place(values < 0)}, and a negative value has no logarithm. Use --scale raw."
        )
    totals = pd.Series(1.0, index=values.index) if per is None else per.numbers()
    if per is not None and (totals <= 0).any():
        raise InputError(
            f"{per.place(totals <= 0)}, but the --per denominator must be above zero. "
            "Remove such rows, or empty the cell to leave the row out."
        )
    rates = (values / totals).to_numpy()
    if np.ptp(rates) <= 1e-12 * np.abs(rates).max():
        name = repr(outcome.name) if per is None else f"{outcome.name!r} per {per.name!r}"
        raise InputError(
            f"The outcome {name} does not vary: it is {rates[0]:g} in every row. Choose another column."
        )
    return rates if scale == "raw" else (np.log1p(values) - np.log(totals)).to_numpy()


def tail_advice(outcome: Vector, name: str) -> str | None:
    """Advice when a few rows dominate an outcome on the raw scale."""
    sizes = np.sort(np.abs(outcome))
    share = sizes[-max(len(sizes) // 100, 1) :].sum() / sizes.sum()
    if share < HEAVY_TAIL or len(np.unique(outcome)) == 2:
        return None
    remedy = " Try --scale log." if outcome.min() >= 0 else ""
    return (
        f"{name!r} is heavy-tailed: the top 1% of rows hold {share:.0%} of its total, so a few texts sway "
        f"every average and the intervals are wide.{remedy}"
    )
