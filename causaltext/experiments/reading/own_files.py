"""The two tables that causaltext writes for people to keep: the test log, and a schedule by post.

Each names its format in its first column, so `decide` needs no option to read one.
"""

from dataclasses import replace
from typing import Any, cast

import pandas as pd

from causaltext.base.errors import InputError, check_choice
from causaltext.corpus.columns import column_of
from causaltext.corpus.read import Tables
from causaltext.corpus.roles import Better
from causaltext.experiments.reading.counts import Counts, Experiment
from causaltext.experiments.reading.pairs import WITH, WITHOUT, Pairs
from causaltext.experiments.reading.table import Roles, read_results
from causaltext.experiments.reading.typed import read_count, read_split

LOG, SCHEDULE, VERSION = "log_version", "schedule_version", 1
AS_FORMULA = r"^'(?=[=+\-@])"  # the mark that keeps a spreadsheet from running a text


def read_own(tables: Tables, decimal: str | None = None) -> Counts | Pairs | None:
    """None for any other table."""
    for mark, read in ((LOG, _read_log), (SCHEDULE, _read_schedule)):
        if all(mark in table.columns for _, table in tables):
            if (version := _setting(tables, mark, str(VERSION))) != str(VERSION):
                raise InputError(
                    f"{tables[0][0]} has {mark} {version:.20}, and this causaltext reads {VERSION}. Upgrade "
                    "causaltext."
                )
            return read(tables, decimal)
    return None


def as_typed(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.replace(AS_FORMULA, "", regex=True).str.strip()


def _read_log(tables: Tables, decimal: str | None) -> Counts:
    if not any(len(table) for _, table in tables):
        return Counts([])
    outcome = _setting(tables, "outcome", "clicks")
    tables = [
        (
            source,
            table.assign(
                **{name: as_typed(column_of(table, name, source).labels()) for name in ("test", "text")}
            ),
        )
        for source, table in tables
    ]
    counts = read_results(tables, Roles("text", [outcome], "shown", ["test"], "batch"), decimal, is_own=True)
    if isinstance(counts, Pairs):
        raise InputError(f"{tables[0][0]} has one reader in every row, so it is no test log.")
    settings = pd.concat(
        pd.DataFrame(
            {
                name: column_of(table, name, source).labels()
                for name in ("test", "text", "date", "split", "audience")
            }
        )
        for source, table in tables
    ).replace("", None)
    tests, variants = (
        settings.groupby("test").first(),
        settings.groupby(["test", "text"]).split.first().to_dict(),
    )
    by_name = tests.to_dict("index")
    logged = [_with_settings(test, by_name[test.name], variants) for test in counts.tests]
    return replace(counts, tests=logged, better=_better(tables))


def _with_settings(test: Experiment, own: dict[Any, Any], splits: dict[Any, Any]) -> Experiment:
    known = {name: value for name, value in own.items() if isinstance(value, str)}
    shares = [splits.get((test.name, text)) for text in test.texts]
    if "split" in known:
        test = test.planned(read_split([share for share in shares if isinstance(share, str)]))
    audience = (
        read_count(known["audience"], f"The audience of {test.name!r:.60}") if "audience" in known else None
    )
    return replace(test, date=known.get("date", ""), audience=audience)


def _read_schedule(tables: Tables, decimal: str | None) -> Pairs:
    numbered = []
    for place, (source, table) in enumerate(tables):
        versions = column_of(table, "version", source)
        if (other := ~versions.labels().str.lower().isin((WITH, WITHOUT))).any():
            raise InputError(
                f"{versions.place(other)}. It must stay “{WITH}” or “{WITHOUT}”, as it was drawn."
            )
        pairs = f"{place} " + column_of(table, "pair", source).labels()
        numbered.append((source, table.assign(pair=pairs, version=versions.labels().str.lower())))
    feature, roles = _setting(tables, "feature", ""), Roles("version", ["result"], batch="pair")
    if pd.concat(table[["pair", "version"]] for _, table in numbered).duplicated().any():
        raise InputError(
            f"A pair in {tables[0][0]} has the same version twice. Restore the order that was drawn."
        )
    found = read_results(numbered, roles, decimal, is_own=True)
    if not isinstance(found, Pairs):
        raise InputError(f"{tables[0][0]} has fewer than two pairs of posts. Keep all of its rows.")
    return replace(
        found,
        outcome="the result",
        better=_better(tables),
        feature=feature or None,
        label=_setting(tables, "habit", "") or None,
    )


def _better(tables: Tables) -> Better:
    check_choice("better", better := _setting(tables, "better", "higher"), ("higher", "lower"))
    return cast(Better, better)


def _setting(tables: Tables, name: str, default: str) -> str:
    """A column that is the same in every row that has it."""
    values = {
        value for source, table in tables for value in as_typed(column_of(table, name, source).labels())
    } - {""}
    if len(values) > 1:
        first, second, *_ = sorted(values)
        raise InputError(
            f"Column {name!r} of {tables[0][0]} holds both {first!r:.40} and {second!r:.40}. Keep each in a "
            "file of its own."
        )
    return values.pop() if values else default
