"""Columns that count readers, told from rates, amounts and rounded figures."""

from collections.abc import Iterable

import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.columns import Column
from causaltext.corpus.outcome import is_rate
from causaltext.experiments.reading.typed import MOST, NO_TOTALS, as_count, why_no_count
from causaltext.exports.direction import usual_direction

AMOUNTS = set(
    "revenue earning income profit sale gmv value amount spend spent cost price donated raised usd eur gbp "
    "dollar euro cent duration watchtime dwell second sec minute min hour ms umsatz erlös einnahmen dauer "
    "sekunden minuten ingreso importe duración revenu montant durée receita".split()
)
TIMED = set(
    "watch watched view viewing read reading listen listening play engaged engagement on total".split()
)
FURTHER_ON = {"click", "clicked", "conversion", "order", "purchase", "signup"}  # than an open
BEFORE_READING = {"bounce", "bounced", "undelivered", "undeliverable", "failed", "error", "position"}


def is_amount(name: str) -> bool:
    """Whether a name speaks of money or of time."""
    words = set(name_words(name))
    is_count = not words.isdisjoint({"number", "num", "count", "click", "open", "view", "play"})
    return (
        ("time" in name_words(name)[::2] and not TIMED.isdisjoint(words))
        or not words.isdisjoint({"revenue", "value", "duration", "cost", "minute"})
        or (not is_count and (not AMOUNTS.isdisjoint(words) or not set("$€£¥₹").isdisjoint(name)))
    )


def check_counts_readers(name: str) -> None:
    if is_amount(name):
        raise InputError(f"{name!r} is an amount. {NO_TOTALS} If it does count readers, name it so.")


def whole_counts(column: Column, least: int) -> pd.Series:
    values = _counts(column)
    if (bad := ~values.between(least, MOST)).any():
        cause = why_no_count(column.labels()[bad.idxmax()]) or "Give every variant its counts."
        raise InputError(f"{column.place(bad)}, which is not a count of {least} or more. {cause}")
    return values


def hit_counts(column: Column, shown: pd.Series, per: str) -> pd.Series:
    check_counts_readers(column.name)
    hits = whole_counts(column, 0)
    if is_rate(column):
        raise InputError(f"Column {column.name!r} is a rate. {why_no_count('1%')}")
    if (hits > shown).any():
        raise InputError(
            f"{column.place(hits > shown)}, which is more than its {per!r}. Check that the two columns are "
            "the right way round, and count each reader once."
        )
    return hits


def guard_counts(columns: Iterable[Column], shown: pd.Series, outcome: str) -> dict[str, pd.Series]:
    """Those that a winner should not lose on, such as clicks and unsubscribes. NaN where one is no count."""
    wanted = FURTHER_ON | ({"open", "opened"} if usual_direction(outcome) == "lower" else set())
    found = {
        column.name: _counts(column).where(lambda hits: hits <= shown)
        for column in columns
        if not wanted.isdisjoint(words := name_words(column.name)) or usual_direction(column.name) == "lower"
        if BEFORE_READING.isdisjoint(words) and not (is_amount(column.name) or is_rate(column))
    }
    return {name: hits for name, hits in found.items() if hits.notna().any()}


def _counts(column: Column) -> pd.Series:
    """A count is whole, so 1,339 and 1.339 are both 1339. A cell that is stored as a number is that."""
    return pd.Series([as_count(cell) for cell in column.cells], column.cells.index, dtype=float)
