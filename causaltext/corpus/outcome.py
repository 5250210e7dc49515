"""The number that features may move."""

import numpy as np
import pandas as pd

from causaltext.base.arrays import Vector
from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.columns import Column
from causaltext.corpus.options import Scale

MIN_LOG_COUNT = 5
RATE_WORDS = {"rate", "ctr", "ctor", "ratio", "percent", "percentage", "pct", "taux", "tasa", "taxa"}
HEAVY_TAIL = 0.15  # share of the total held by the top 1% of rows


def define_outcome(outcome: Column, per: Column | None, scale: Scale) -> Vector:
    """y, y / per, log(1 + y) or log((y + 1/2) / per), for columns with no missing cell.

    Adding 1 to a rate would swamp it. A half added to the count is the one constant that leaves the expected
    logarithm almost free of the denominator, provided that counts are not small.
    """
    values = outcome.numbers()
    if scale == "log" and (values < 0).any():
        raise InputError(
            f"{outcome.place(values < 0)}, and a negative value has no logarithm. Use --scale raw."
        )
    if per is not None and is_rate(outcome) and holds_rates(outcome):
        raise InputError(
            f"{outcome.name!r} is a rate already, so dividing it by {per.name!r} would mostly measure that. "
            "Leave out --per, or name the count as --outcome."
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
    if scale == "raw":
        return rates
    if per is None:
        return np.log1p(rates)
    if values.median() < MIN_LOG_COUNT:
        raise InputError(
            f"{outcome.name!r} is typically {values.median():g}, so the logarithm of its rate would mostly "
            f"measure {per.name!r}. Use --scale raw with --per."
        )
    return np.log((values + 0.5) / totals).to_numpy()


def elasticities(values: Vector, *, is_rate: bool) -> Vector:
    """For each y, how far the expected log(y + c) moves when y's mean grows by one log point.

    For counts it is exact under any mix of Poisson distributions, where d E[f(y)] / d log(mean) is
    E[y (f(y) - f(y - 1))].
    """
    added = 0.5 if is_rate else 1
    if (values % 1 != 0).any():
        return values / (values + added)
    return values * np.log1p(1 / (np.maximum(values, 1) - 1 + added))


def has_percent_signs(column: Column) -> bool:
    return bool(column.labels().str.endswith("%").any())


def holds_rates(column: Column) -> bool:
    """Percentages or shares, and not counts."""
    values = column.guess_numbers[0].dropna()
    return has_percent_signs(column) or (values.between(0, 100).all() and (values % 1 != 0).any())


def is_rate(column: Column) -> bool:
    """By its name, or by its percent signs: it has been divided once already."""
    is_named = bool(RATE_WORDS & set(name_words(column.name))) or "%" in column.name
    return is_named or has_percent_signs(column)


def tail_advice(outcome: Vector, name: str, *, is_rate: bool) -> str | None:
    """Advice when a few rows dominate an outcome on the raw scale."""
    sizes = np.sort(np.abs(outcome))
    share = sizes[-max(len(sizes) // 100, 1) :].sum() / sizes.sum()
    if share < HEAVY_TAIL or len(np.unique(outcome)) == 2:
        return None
    remedy = " If a typical text is what you care about, add --aim typical" if outcome.min() >= 0 else ""
    if is_rate:
        remedy = " Leave out rows with a tiny denominator, if there are any."
    return (
        f"{name!r} is heavy-tailed: the top 1% of rows hold {share:.0%} of its total, so a few texts sway "
        f"every average and the intervals are wide.{remedy}"
    )
