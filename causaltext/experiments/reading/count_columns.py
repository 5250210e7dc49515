"""Columns that count readers, told from rates, amounts and rounded figures."""

from collections.abc import Sequence

import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.columns import Column
from causaltext.corpus.numbers import TRUTHS
from causaltext.corpus.outcome import is_rate
from causaltext.experiments.reading.typed import MOST, NO_TOTALS, as_count, why_no_count
from causaltext.exports.direction import usual_direction

AMOUNTS = set(
    "revenue earning income profit sale gmv value amount spend spent cost price donated donation tip "
    "raised usd eur gbp dollar euro cent duration watchtime dwell second sec minute min hour ms umsatz "
    "erlös einnahmen dauer "
    "sekunden minuten ingreso importe duración revenu montant durée receita".split()
)
TIMED = set(
    "watch watched view viewing read reading listen listening play engaged engagement on total".split()
)
FURTHER_ON = {
    "click",
    "clicked",
    "conversion",
    "orders",
    "ordered",
    "purchase",
    "purchased",
    "converted",
    "signup",
}  # than an open
OPENS = {"open", "opened"}
NO_GUARD = set("bounce bounced undelivered undeliverable failed error position not no non never".split())
GUARD = "guard: "  # begins a further outcome's column in the test log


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
    values = counts_in(column)
    if (bad := ~values.between(least, MOST)).any():
        cause = (
            why_no_count(column.labels()[bad.idxmax()])
            or "Give every variant its counts, and write 0 for none."
        )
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


def guard_counts(columns: Sequence[Column], shown: pd.Series, outcome: str) -> dict[str, pd.Series]:
    """Those that a winner should not lose on, such as clicks and unsubscribes. NaN where one is no count."""
    names = [outcome, *(column.name for column in columns)]
    found = {
        column.name.removeprefix(GUARD): counts_in(column).where(lambda hits: hits <= shown)
        for column in columns
        if column.name.startswith(GUARD)
        or (_is_guard(column, outcome) and not _unique_twin(column.name, names))
    }
    return {name: hits for name, hits in found.items() if hits.notna().any()}


def _is_guard(column: Column, outcome: str) -> bool:
    words = set(name_words(column.name))
    wanted = FURTHER_ON | (OPENS if usual_direction(outcome) == "lower" else set())
    is_named = (
        not wanted.isdisjoint(words - set(name_words(outcome))) or usual_direction(column.name) == "lower"
    )
    return is_named and NO_GUARD.isdisjoint(words) and not (is_amount(column.name) or is_rate(column))


def _unique_twin(name: str, others: Sequence[str]) -> str | None:
    """The column that counts the same thing, but each reader once."""
    words = set(name_words(name))
    kinds = words & {"open", "click"} if "unique" not in words else set()
    twins = (other for other in others if {"unique", *kinds} <= set(name_words(other)))
    return (
        next((twin for twin in twins if "%" not in twin and "rate" not in name_words(twin)), None)
        if kinds
        else None
    )


def repeat_notes(outcome: str, others: Sequence[str]) -> list[str]:
    """One reader who opens twenty times is not twenty readers."""
    if twin := _unique_twin(outcome, others):
        raise InputError(
            f"{outcome!r} can count one reader many times, which can tip the call. Use {twin!r}."
        )
    if {"total", "open"} <= set(name_words(outcome)):
        return [
            f"The call holds only if {outcome!r} counts each reader once. If it does not, export unique "
            "opens."
        ]
    return []


def counts_in(column: Column) -> pd.Series:
    """NaN where a cell is none. A count is whole, so 1,339 and 1.339 are both 1339."""
    cells = (
        TRUTHS.get(cell.strip().lower(), cell) if isinstance(cell, str) else cell for cell in column.cells
    )
    return pd.Series([as_count(cell) for cell in cells], column.cells.index, dtype=float)
