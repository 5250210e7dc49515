"""An --adjust column as numbers that a model can use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.base.patterns import Pattern
from causaltext.corpus.column_kinds import is_id_name, kind_of, running_numbers
from causaltext.corpus.columns import Column

MAX_CATEGORIES = 200
MIN_CATEGORY_ROWS = 3
FEW_VALUES = 20
RECURRING = 550  # days
TREND_KNOTS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)  # the newest posts have had no time to be read


def encode(column: Column, notes: list[str], *, strict: bool = True) -> tuple[Matrix, str]:
    """(rows, columns) for one confounder, and how it was read. A missing value is a category of its own.

    Unless `strict`, it takes the likeliest reading of ambiguous cells, and stray ones as missing.
    """
    if kind_of(column) == "id" and (order := running_numbers(column)) is not None:
        return np.column_stack([*_trend(order), order.isna()]), "order"
    if is_id_name(column.name):  # author_id is no quantity
        return _categories(column.categories(), column.name, notes), "category"
    if (dates := column.dates() if strict else column.guess_dates[0]) is not None:
        if (words := dates.isna() & (column.categories() != "")).any():
            notes.append(f"{column.place(words)}, which is no date, so it was adjusted for as a missing one.")
        return _dates(dates), "date"
    values, unreadable = column.read_numbers() if strict else column.guess_numbers[:2]
    is_numeric = values.nunique() > FEW_VALUES and unreadable.sum() < values.count() / 4
    if unreadable.any() and is_numeric and strict:
        raise InputError(
            f"{column.place(unreadable)}, but is otherwise numeric. {column.skipping(unreadable)}"
        )
    if is_numeric or not unreadable.any():
        return _numeric(values.mask(unreadable)), "number"
    return _categories(column.categories(), column.name, notes), "category"


def exposure(denominators: pd.Series) -> Matrix:
    """The --per column as a confounder. A rate may follow its order of magnitude, or its inverse."""
    return np.column_stack([*_trend(np.log(denominators)), 1 / denominators])


def pattern_indicator(name: str, source: str, texts: Sequence[str], notes: list[str]) -> Matrix:
    pattern = Pattern(f"--adjust-pattern {name!r}", source)
    matches = np.array([[bool(pattern.spans(text))] for text in texts], dtype=float)
    if matches.all() or not matches.any():
        notes.append(
            f"{pattern.title} matches {'every' if matches.any() else 'no'} text, so it adjusts for nothing."
        )
    return matches


def group_indicators(groups: Codes) -> Matrix:
    """One 0/1 column for each group that has two or more rows."""
    return _indicators(pd.Series(groups), np.flatnonzero(np.bincount(groups) > 1).tolist())


def _categories(labels: pd.Series, name: str, notes: list[str]) -> Matrix:
    """One 0/1 column per category. The rarest share none, and a note says how many rows that concerns."""
    counts = labels.value_counts()
    kept = counts[counts >= MIN_CATEGORY_ROWS].index[:MAX_CATEGORIES]
    pooled = int((~labels.isin(kept)).sum())
    if pooled > len(labels) / 2:
        raise InputError(
            f"Column {name!r} has {len(counts):,} different values in {len(labels):,} rows, too many to "
            "adjust for as categories. To compare texts that share a value, pass it to --within; "
            "if it holds dates, write them as YYYY-MM-DD."
        )
    if len(counts) - len(kept) > 1:
        notes.append(
            f"The {len(counts) - len(kept):,} rarest values of {name!r} ({pooled:,} rows) were adjusted for "
            "as one category. To compare only texts that share a value, pass it to --within."
        )
    return _indicators(labels, list(kept))


def _indicators(values: pd.Series, levels: Sequence[object]) -> Matrix:
    return np.column_stack([np.empty((len(values), 0)), *((values == level).to_numpy() for level in levels)])


def _numeric(values: pd.Series) -> Matrix:
    filled = values.fillna(values.median()).fillna(0)
    columns = [filled.to_numpy(), values.isna().to_numpy()]
    repeats = (filled % 1 == 0).all() and filled.nunique() <= min(MAX_CATEGORIES, len(filled) / 5)
    if filled.nunique() > 2 and (repeats or filled.nunique() <= FEW_VALUES):  # the numbers may be codes
        columns.append(_indicators(values, sorted(filled.unique())))
    if filled.nunique() > FEW_VALUES and abs(filled.skew()) > 1:
        # Follower counts and the like act through their order of magnitude.
        columns.append(ndtri(filled.rank().to_numpy() / (len(filled) + 1)))
    return np.column_stack(columns)


def _trend(values: pd.Series) -> list[Vector]:
    """A line that may bend."""
    line = values.fillna(values.median()).to_numpy()
    knots = np.unique(np.quantile(line, [0, *TREND_KNOTS, 1]))
    return [line, *(np.interp(line, knots, peak) for peak in np.eye(len(knots)))]


def _dates(dates: pd.Series) -> Matrix:
    """A trend, the weekday, the hour, and the month if months come round again."""
    trend = _trend((dates - dates.min()).dt.total_seconds() / 86400)
    angle = (dates.dt.hour.fillna(0) * 2 * np.pi / 24).to_numpy()
    hours = [wave(cycles * angle) for wave in (np.sin, np.cos) for cycles in (1, 2)]
    weekdays = _indicators(dates.dt.day_of_week, list(range(7)))
    months = _indicators(dates.dt.month, list(range(1, 13)) if trend[0].max() > RECURRING else [])
    return np.column_stack([*trend, weekdays, months, *hours, dates.isna().to_numpy()])
