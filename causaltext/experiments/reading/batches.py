"""Which rows of a table were shown at the same time, and so can be compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import name_words, publishing_order
from causaltext.corpus.columns import Column
from causaltext.experiments.reading.counts import Experiment, folded

NOT_WHEN_SHOWN = set("created updated modified edited last end ended signup joined subscribed added".split())
NUMBERED = set("day date week month hour batch wave round period phase pair block".split())
FEWEST_TOTALS = 4  # batches, from which counts that only ever grow are running totals
RARE_SPELLING = 0.1  # of the usual one's rows


def days_of(columns: Sequence[Column]) -> pd.Series | None:
    """The day on which each row was shown, under its column's name."""
    dated = [
        column
        for column in columns
        if NOT_WHEN_SHOWN.isdisjoint(name_words(column.name))
        if (dates := column.guess_dates[0]) is not None and dates.notna().all()
    ]
    if not dated:
        return None
    column = min(dated, key=publishing_order)
    return pd.Series(column.guess_dates[0]).dt.strftime("%Y-%m-%d").rename(column.name)


def meet(cells: pd.DataFrame, batches: pd.Series) -> float:
    """The share of rows that have a rival in their batch. `cells` has each row's test and text."""
    return float((cells.groupby([cells.test, batches]).text.transform("nunique") > 1).mean())


def find_batches(cells: pd.DataFrame, columns: Sequence[Column], days: pd.Series | None) -> pd.Series:
    """For tests that have a variant in several rows: what tells those rows apart. The name says which."""
    candidates = [
        *([] if days is None else [days]),
        *(column.labels().rename(column.name) for column in columns if _may_be_batch(column)),
    ]
    batches = pd.Series("", cells.index)
    names: list[str] = []
    for labels in candidates:
        finer = batches + " / " + labels if names else labels
        told_apart = [cells.assign(batch=each).drop_duplicates().shape[0] for each in (batches, finer)]
        if told_apart[1] > told_apart[0] and (meet(cells, finer) >= 0.5 or labels is days):
            batches, names = finer, [*names, str(labels.name)]
    if not names:
        raise InputError(
            f"“{cells.text[cells.duplicated().idxmax()]:.60}” is in several rows of one test, and no column "
            "tells them apart. If those are days, add a column that says which: adding them up can reverse "
            "the result. If they are separate tests, name their column with --within."
        )
    return batches.rename(" and ".join(dict.fromkeys(names)))


def _may_be_batch(column: Column) -> bool:
    return not NUMBERED.isdisjoint(name_words(column.name)) or column.guess_numbers[0].isna().mean() > 0.5


def respelled(cells: pd.DataFrame) -> pd.Series:
    """Texts with a slip of case or spacing mended. Spellings that compete as rivals stay apart."""
    texts, keys = cells.text.copy(), cells.text.map(folded)
    varied = cells[cells.groupby([cells.test, keys]).text.transform("nunique") > 1]
    for _, own in varied.groupby([varied.test, keys[varied.index]]):
        rows = own.text.value_counts()
        usual = own.batch[own.text == rows.index[0]]
        for _, other in own.groupby("text"):
            if not other.batch.isin(usual).any() or len(other) < RARE_SPELLING * len(usual):
                texts[other.index] = rows.index[0]
    return texts


def without_running_totals(test: Experiment) -> Experiment | None:
    """Each batch's own counts, if the rows are totals so far. Adding those up would count readers again."""
    order = np.argsort(test.shown.sum(axis=1), kind="stable")
    hits, shown = (np.diff(counts[order], axis=0, prepend=0) for counts in (test.hits, test.shown))
    totals = test.shown.sum(axis=1)
    is_in_order = any((order == way).all() for way in _orders(test.batches))
    if len(order) < FEWEST_TOTALS or not is_in_order or totals.max() < 2 * totals.min():
        return None
    if (hits < 0).any() or (hits > shown).any():
        return None
    kept = shown.any(axis=1)
    guards = {name: np.diff(own[order], axis=0, prepend=0)[kept] for name, own in test.guards.items()}
    return replace(
        test,
        hits=hits[kept],
        shown=shown[kept],
        batches=[test.batches[batch] for batch in order[kept]],
        guards={name: own for name, own in guards.items() if ((own >= 0) & (own <= shown[kept])).all()},
    )


def _orders(batches: Sequence[str]) -> list[np.ndarray]:
    """As given, the latest first, or by name."""
    given = np.arange(len(batches))
    return [given, given[::-1], np.argsort(batches, kind="stable")]
