"""The test log: a CSV with a row for each variant, or for each variant and batch, of every test."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from difflib import SequenceMatcher
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.base.folders import locked, rewrite_file
from causaltext.base.output import listing, to_csv
from causaltext.corpus.columns import column_of
from causaltext.corpus.read import number_rows, read_table
from causaltext.corpus.roles import Better
from causaltext.experiments.reading.count_columns import GUARD
from causaltext.experiments.reading.counts import Counts, Experiment, folded
from causaltext.experiments.reading.own_files import LOG, VERSION, as_typed, read_own

SETTINGS = ("batch", "split", "audience", "outcome", "better")
RESERVED = {LOG, "test", "date", "text", "shown", *SETTINGS}
SLIP = 2  # characters


def log_path(log: str | PathLike[str]) -> Path:
    path = Path(log).expanduser()
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"A test log is a .csv file, which {path} is not. Name one, such as tests.csv.")
    return path


def read_log(path: Path) -> Counts:
    """A log that does not exist yet has no tests."""
    return _counts(_table(path), path)


def keep(path: Path, counts: Counts, better: Better) -> tuple[Counts, Counts]:
    """Adds or updates the tests, and gives them as they were entered, and the whole log."""
    if counts.is_amount:
        raise InputError("A test log keeps counts of readers, and no amounts. Keep this file as the record.")
    if not (target := path.resolve()).parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Check the path of --log.")
    with locked(target.parent):
        table = _table(path)
        earlier = _counts(table, path)
        if earlier.tests and (folded(earlier.outcome), earlier.better) != (
            folded(_heading(counts.outcome)),
            better,
        ):
            raise InputError(
                f"{path.name} counts {earlier.outcome}, where {earlier.better} is better, and this test "
                f"counts {counts.outcome}, where {better} is. Keep it in another log, or rename its column."
            )
        outcome = earlier.outcome if earlier.tests else _heading(counts.outcome)
        known = {folded(str(test.name)): test for test in earlier.tests}
        notes, entered = list(counts.notes), []
        for test in counts.tests:
            if before := known.get(folded(str(test.name))):
                _check_update(before, test, path, is_import=len(counts.tests) > 1)
                notes += _replaced(before, test)
                test = _updated(before, test)
            entered.append(test)
        added = [row for test in entered for row in _rows(test, outcome, better)]
        table = _merged(table, pd.DataFrame(added, dtype=object), path)
        whole = _counts(number_rows(table), path)  # before writing, so that no log is left unreadable
        rewrite_file(target, to_csv(table, for_excel=True))
    return replace(counts, tests=entered, notes=notes), whole


def remove(path: Path, name: str) -> None:
    """Takes a test out."""
    with locked((target := path.resolve()).parent):
        if _counts(table := _table(path), path).tests:
            kept = table[_keys(table, path).test != folded(name)]
            rewrite_file(target, to_csv(kept, for_excel=True))


def _table(path: Path) -> pd.DataFrame:
    return read_table(path) if path.exists() and path.stat().st_size else pd.DataFrame()


def _counts(table: pd.DataFrame, path: Path) -> Counts:
    if table.columns.empty:
        return Counts([])
    if LOG not in table.columns or not isinstance(found := read_own([(path.name, table)]), Counts):
        raise InputError(
            f"{path} is no test log: it has no column {LOG!r}. `causaltext decide FILE --within COL --log "
            "NEW.csv` makes one from a table of tests."
        )
    return found


def _heading(outcome: str) -> str:
    return f"{outcome} count" if folded(outcome) in RESERVED else outcome


def _check_update(before: Experiment, test: Experiment, path: Path, *, is_import: bool) -> None:
    """It may change counts or mend a slip, and may not drop a variant or a day.

    Numbered tests of two tables can share a name by chance, so in an import no count may fall either.
    """
    gone = [text for text in before.texts if not any(_is_same(text, other) for other in test.texts)]
    if len(before.batches) > 1 or any(test.batches):
        gone += [batch for batch in before.batches if batch and batch not in test.batches]
    totals = {folded(text): test.hits[:, variant].sum() for variant, text in enumerate(test.texts)}
    if is_import:
        gone += [
            text
            for text, hits in zip(before.texts, before.hits.sum(axis=0), strict=True)
            if totals.get(folded(text), hits) < hits
        ]
    if gone or len(test.texts) < len(before.texts):
        raise InputError(
            f"{path.name} has a test {before.name!r:.60} with counts for “{(gone or before.texts)[0]:.60}”, "
            "which would be lost. Give a new test another name. To update that one, give all of its counts."
        )


def _is_same(text: str, other: str) -> bool:
    """But for case or a slip of the pen."""
    text, other = folded(text), folded(other)
    if text == other or len(text) < 4 * SLIP or re.findall(r"\d+", text) != re.findall(r"\d+", other):
        return text == other
    shared = sum(block.size for block in SequenceMatcher(None, text, other).get_matching_blocks())
    return max(len(text), len(other)) - shared <= SLIP


def _replaced(before: Experiment, test: Experiment) -> Iterator[str]:
    old, new = (
        [
            f"{hits:,.0f} of {shown:,.0f}"
            for hits, shown in zip(own.hits.sum(axis=0), own.shown.sum(axis=0), strict=True)
        ]
        for own in (before, test)
    )
    if sorted(old) != sorted(new):
        yield f"This updates {before.name!r:.60} in the log, which had {listing(old)}."


def _updated(before: Experiment, test: Experiment) -> Experiment:
    """With what was said of it before, and is not said again."""
    texts = [folded(text) for text in before.texts]
    places = [
        texts.index(text)
        if text in texts
        else next((place for place, own in enumerate(texts) if _is_same(own, text)), -1)
        for text in map(folded, test.texts)
    ]
    if sorted(places) == list(range(len(texts))):
        known = before.take(np.arange(len(before.batches)), np.array(places))
        test = replace(test, split=known.split if test.split is None else test.split)
        if len(test.batches) == len(known.batches) == 1:
            guards = {name: hits for name, hits in known.guards.items() if (hits <= test.shown).all()}
            batches = test.batches if any(test.batches) else known.batches
            test = replace(test, guards={**guards, **test.guards}, batches=batches)
    return replace(test, name=before.name, date=before.date, audience=test.audience or before.audience)


def _rows(test: Experiment, outcome: str, better: Better) -> Iterator[dict[str, object]]:
    for batch, variant in sorted(np.argwhere(test.shown > 0).tolist(), key=lambda cell: cell[::-1]):
        share = 0 if test.split is None else test.split[variant]
        yield {
            LOG: VERSION,
            "test": test.name,
            "date": test.date or date.today().isoformat(),
            "text": test.texts[variant],
            outcome: int(test.hits[batch, variant]),
            "shown": int(test.shown[batch, variant]),
            **{GUARD + name: int(hits[batch, variant]) for name, hits in test.guards.items()},
            "batch": test.batches[batch],
            "split": f"{share:.4%}" if share else "",
            "audience": test.audience or "",
            "outcome": outcome,
            "better": better,
        }


def _merged(table: pd.DataFrame, added: pd.DataFrame, path: Path) -> pd.DataFrame:
    """An updated test keeps its place, and the cells of the user's own columns."""
    if table.empty:
        return added.reindex(columns=added.columns.union(table.columns, sort=False)).fillna("")
    table = table.reset_index(drop=True)
    old, new = (_keys(rows, path) for rows in (table, added))
    own = table[table.columns.difference(added.columns, sort=False)]
    added = pd.concat([added, own.reindex(list(_earlier_rows(old, new))).reset_index(drop=True)], axis=1)
    places = {test: place for place, test in enumerate(dict.fromkeys([*old.test, *new.test]))}
    kept = ~old.test.isin(new.test)
    order = np.argsort([places[test] for test in (*old.test[kept], *new.test)], kind="stable")
    return pd.concat([table[kept], added]).iloc[order].fillna("").reset_index(drop=True)


def _earlier_rows(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[int]:
    """For each new row, the one that it updates, or -1."""
    by_test: dict[str, list[tuple[int, str, str]]] = {}
    for row, (test, text, batch) in enumerate(old.to_numpy().tolist()):
        by_test.setdefault(test, []).append((row, text, batch))
    for test, text, batch in new.to_numpy().tolist():
        rows = [
            (own != text, row)
            for row, own, day in by_test.get(test, ())
            if day in (batch, "") and _is_same(own, text)
        ]
        yield min(rows, default=(False, -1))[1]


def _keys(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: as_typed(column_of(rows, name, path.name).labels()).map(folded)
            for name in ("test", "text", "batch")
        }
    )
