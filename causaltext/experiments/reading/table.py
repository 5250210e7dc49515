"""A table of results as tests. A row is a variant, a variant on one day, a reader or a post."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.columns import Column, find_column
from causaltext.corpus.read import Tables
from causaltext.corpus.rows import Rows, shared_names
from causaltext.experiments.reading.batches import (
    days_of,
    find_batches,
    from_running_totals,
    in_order,
    is_day_of_showing,
    meet,
    only_grows,
    respelled,
)
from causaltext.experiments.reading.count_columns import (
    counts_in,
    guard_counts,
    hit_counts,
    repeat_notes,
    whole_counts,
)
from causaltext.experiments.reading.counts import MOST_BATCHES, Counts, Experiment, check_variants
from causaltext.experiments.reading.pairs import Pairs, read_pairs
from causaltext.exports.guess_outcome import DENOMINATORS

MOST_ROWS, MOST_READERS = 100_000, 1_000_000
PEOPLE = {"reader", "user", "subscriber", "visitor", "recipient", "customer", "contact", "member", "email"}


@dataclass(frozen=True)
class Roles:
    """The table's columns."""

    text: str
    outcomes: Sequence[str]  # the first decides, and the others guard it
    per: str | None = None  # None if each row is one reader or post
    within: Sequence[str] = ()
    batch: str | None = None
    rows: str | None = None  # "daily" or "running": whether a batch's row holds its own counts


def read_results(
    tables: Tables, roles: Roles, decimal: str | None, *, is_own: bool = False
) -> Counts | Pairs:
    """A file that `is_own` was written by causaltext, so it has no totals, and its batches are as it says."""
    rows, roles, others = _rows(tables, roles, decimal)
    if not is_own:
        rows.drop_summaries(roles.text, roles.outcomes[0])
    notes = [rule.describe() for rule in rows.filters if rule.left_out]
    notes += _drop_idle(rows, roles) if roles.per else []
    spare = [rows.column(name) for name in others]
    shown = whole_counts(rows.column(roles.per), 1) if roles.per else pd.Series(1.0, rows.table.index)
    is_by_unit = bool((shown == 1).all())
    days = None if is_own else days_of(spare)
    cells = _cells(rows, roles, spare, days, notes, is_by_unit=is_by_unit)
    outcome = rows.column(roles.outcomes[0])
    if is_by_unit and not is_own:
        _check_units(cells, spare, has_per=roles.per is not None)
    if is_by_unit and (pairs := read_pairs(cells, outcome, notes)):
        return pairs
    cells["hits"] = _amounts(outcome) if is_by_unit else hit_counts(outcome, shown, str(roles.per))
    cells["shown"], cells["squares"], cells["day"] = shown, cells.hits**2, "" if days is None else days
    guards = guard_counts(spare, shown, outcome.name) | {
        name: (_amounts(rows.column(name)) > 0) * 1.0
        if is_by_unit
        else hit_counts(rows.column(name), shown, str(roles.per))
        for name in roles.outcomes[1:]
    }
    notes += [] if is_by_unit else repeat_notes(outcome.name, others)
    is_amount = is_by_unit and not cells.hits.isin((0, 1)).all()
    tests = list(_tests(cells, guards, is_amount=is_amount))
    if not (is_by_unit or is_own):
        tests = [_as_days(in_order(test), roles.rows) for test in tests]
    return Counts(
        tests, outcome.name, "readers" if is_by_unit or roles.per == "shown" else str(roles.per), notes
    )


def _as_days(test: Experiment, rows: str | None) -> Experiment:
    if rows == "running":
        return from_running_totals(test)
    return replace(test, may_be_running=True) if rows is None and only_grows(test) else test


def _drop_idle(rows: Rows, roles: Roles) -> list[str]:
    """Rows that were shown to nobody, and ad platforms' totals, with no name or one like “Total: Ads”."""
    assert roles.per
    shown, labels = counts_in(rows.column(roles.per)), rows.column(roles.text).labels()
    named = labels.str.fullmatch(r"(?i)|total\s*[:–-].*").astype(bool)
    is_total = named & ~named.all() & (shown >= shown[~named].sum())
    is_idle = (shown == 0) & ~(counts_in(rows.column(roles.outcomes[0])) > 0)
    if (is_total | is_idle).all():
        raise InputError(
            f"Column {roles.per!r} of {rows.source} is 0 throughout. Wait for the first readers."
        )
    rows.require(roles.per, ~(is_total | is_idle))
    return [
        f"Left out rows {what}: {found.sum():,}."
        for what, found in (("of totals", is_total), (f"with no {roles.per}", is_idle))
        if found.any()
    ]


def _rows(tables: Tables, roles: Roles, decimal: str | None) -> tuple[Rows, Roles, list[str]]:
    """With the roles as the table spells them, and its other columns."""

    def spelled(name: str) -> str:
        return find_column(tables[0][1], name, tables[0][0])

    roles = Roles(
        spelled(roles.text), list(map(spelled, roles.outcomes)), roles.per and spelled(roles.per),
        list(map(spelled, roles.within)), roles.batch and spelled(roles.batch), roles.rows,
    )  # fmt: skip
    names = list(filter(None, [roles.text, *roles.outcomes, roles.per, *roles.within, roles.batch]))
    if len(set(names)) < len(names):
        raise InputError("--text, --outcome, --per, --within and --batch must each name a column of its own.")
    count, most = sum(len(table) for _, table in tables), MOST_ROWS if roles.per else MOST_READERS
    if not 0 < count <= most:
        raise InputError(f"{tables[0][0]} has {count:,} rows, and `decide` reads from 2 to {most:,}.")
    others = [name for name in shared_names(tables) if name not in names]
    return Rows(tables, [*names, *others], decimal), roles, others


def _cells(
    rows: Rows, roles: Roles, spare: Sequence[Column], days: pd.Series | None, notes: list[str], *,
    is_by_unit: bool,
) -> pd.DataFrame:  # fmt: skip
    """Each row's test, text and batch."""
    for name in (roles.text, *roles.within):
        if (empty := rows.column(name).labels() == "").any():
            raise InputError(f"{rows.column(name).place(empty)}. Fill it in, or remove the row.")
    cells = pd.DataFrame({"test": "", "text": rows.column(roles.text).labels()})
    for place, name in enumerate(roles.within):
        cells["test"] = (cells.test + " / " if place else "") + rows.column(name).ids()
    batches = pd.Series("", cells.index)
    repeats = cells.duplicated().groupby(cells.test).transform("any")
    if roles.batch:
        batches = rows.column(roles.batch).ids()
    elif is_by_unit:
        if days is not None and is_day_of_showing(str(days.name)) and meet(cells, days) >= 0.8:
            batches = days
            notes += (
                [f"Variants are compared only in rows with the same {days.name}."]
                if days.nunique() > 1
                else []
            )
    elif (
        days is not None
        and not (roles.within or repeats.any())
        and days.nunique() > 1
        and meet(cells, days) == 1
    ):
        cells["test"] = batches = days
        notes.append(f"Each value of {days.name!r} has variants of its own, so each is a test of its own.")
    else:
        batches = batches if days is None else days.copy()
        if repeats.any():
            own = [replace(column, cells=column.cells[repeats]) for column in spare]
            batches[repeats] = found = find_batches(
                cells[repeats], own, None if days is None else days[repeats]
            )
            notes.append(f"Variants are compared only in rows with the same {found.name}.")
    cells["batch"] = batches
    texts = respelled(cells)
    for old, new in sorted(
        set(zip(cells.text[texts != cells.text], texts[texts != cells.text], strict=True))
    )[:3]:
        notes.append(f"Read “{old:.60}” as “{new:.60}”.")
    return cells.assign(text=texts)


def _check_units(cells: pd.DataFrame, spare: Sequence[Column], *, has_per: bool) -> None:
    """That each row is one reader or post, and no total."""
    audiences = [
        column.name
        for column in spare
        if not {*DENOMINATORS, "shown"}.isdisjoint(words := name_words(column.name)) and "id" not in words
        if column.guess_numbers[0].median() > 50 and len(cells) < 1000
    ]
    if not has_per and (audiences or not cells.duplicated(["test", "text"]).any()):
        such_as = f", such as {audiences[0]!r}" if audiences else ""
        raise InputError(
            f"These rows look like totals. Name the column that says how many were shown each with "
            f"--per{such_as}, or give a row for each reader."
        )
    for column in spare:
        named = set(name_words(column.name)[1::2]) - {"id", "address"}
        if len(named) == 1 and named <= PEOPLE and column.labels().nunique() > max(len(cells) / 100, 50):
            again = pd.DataFrame({"test": cells.test, "id": column.labels()}).duplicated() & (
                column.labels() != ""
            )
            if again.any():
                raise InputError(
                    f"{column.place(again)}, a reader who has an earlier row too. Give each reader one row, "
                    "with their total."
                )


def _amounts(column: Column) -> pd.Series:
    if (empty := (values := column.numbers()).isna()).any():
        raise InputError(f"{column.place(empty)}. Write 0 for a reader who did nothing, or remove the row.")
    return values


def _tests(cells: pd.DataFrame, guards: Mapping[str, pd.Series], *, is_amount: bool) -> Iterator[Experiment]:
    values = np.column_stack([cells.hits, cells.shown, cells.squares, *guards.values()])
    places = cells.groupby(["test", "text"], sort=False).ngroup().to_numpy()
    labels = cells[["text", "batch", "day"]].to_numpy()
    for name, rows in sorted(cells.groupby("test").indices.items(), key=lambda item: item[1][0]):
        (variants, texts), (batches, names) = (pd.factorize(labels[rows, column]) for column in (0, 1))
        check_variants(len(texts))
        if len(names) > MOST_BATCHES:
            raise InputError(
                f"A test can have {MOST_BATCHES:,} batches at most, not {len(names):,}. Use days."
            )
        sums = np.zeros((len(names), len(texts), values.shape[1]))
        np.add.at(sums, (batches, variants), values[rows])
        hits, shown, squares, *guarded = np.moveaxis(sums, 2, 0)
        if (hits < 0).any():
            raise InputError("A variant's amounts add up to less than zero, so no lift can be given.")
        yield Experiment(
            str(name) or None, list(texts), hits, shown, np.unique(places[rows]).tolist(), list(names),
            {guard: own for guard, own in zip(guards, guarded, strict=True) if not np.isnan(own).any()},
            squares if is_amount else None, date=min(labels[rows, 2]),
        )  # fmt: skip
