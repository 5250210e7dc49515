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
WHEN_SHOWN = set(
    "date day time timestamp datetime at on of sent send shown assigned exposed exposure".split()
)
NUMBERED = set("day date week month hour batch wave round period phase pair block".split())
FEWEST_TOTALS = 3  # batches, from which counts that only ever grow may be running totals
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


def is_day_of_showing(name: str) -> bool:
    """For a row for each reader, where any other date may be a result."""
    return set(name_words(name)[::2]) <= WHEN_SHOWN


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


def in_order(test: Experiment) -> Experiment:
    """With its batches in order of time, as far as their names tell it."""
    if len(test.batches) < 2:
        return test
    numbers = pd.to_numeric(pd.Series(test.batches), errors="coerce")
    dates = Column("date", "", pd.Series(test.batches)).guess_dates[0] if numbers.isna().any() else numbers
    if dates is None or dates.isna().any():
        return test
    return test.take(np.argsort(dates.to_numpy(), kind="stable"), np.arange(len(test.texts)))


def only_grows(test: Experiment) -> bool:
    """Whether its rows could be totals so far. Adding those up would count readers again."""
    never_falls = all((np.diff(counts, axis=0) >= 0).all() for counts in (test.hits, test.shown))
    return len(test.batches) >= FEWEST_TOTALS and never_falls and bool((test.hits[-1] > test.hits[0]).all())


def from_running_totals(test: Experiment) -> Experiment:
    """Each batch's own counts; or the last alone, where hits came in after their readers were counted."""
    hits, shown = (np.diff(counts, axis=0, prepend=0) for counts in (test.hits, test.shown))
    guards = {name: np.diff(own, axis=0, prepend=0) for name, own in test.guards.items()}
    variants = np.arange(len(test.texts))
    if all(((own >= 0) & (own <= shown)).all() for own in (hits, *guards.values())):
        return replace(test, hits=hits, shown=shown, guards=guards).take(
            np.flatnonzero(shown.any(axis=1)), variants
        )
    if not test.shown[-1].all():
        raise InputError("Running totals need a row for every variant on the last day. Add the missing ones.")
    return replace(test.take(np.array([len(hits) - 1]), variants), batches=[""])
