"""Which texts a run had, when they came out and who got them. A later run tells its new texts by that.

A ledger has a row for each text, and holds hashes in place of texts and labels.
"""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from causaltext.analysis.overview import readers_of
from causaltext.base.arrays import Codes, Mask, Vector
from causaltext.corpus.build import MOSTLY_DATED
from causaltext.corpus.column_kinds import kind_of, publishing_order
from causaltext.corpus.outcome import is_rate
from causaltext.corpus.roles import Columns
from causaltext.corpus.rows import Rows

KIND, NUMBER = "kind/", "number/"  # begin the names of columns that are held fixed
SLACK = 1.0  # days, by which two exports may date one text differently


def build_ledger(rows: Rows, columns: Columns, texts: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """Columns: text, group, day, level (the outcome or rate), events, readers, and what is held fixed."""
    amounts = rows.column(columns.outcome).numbers().to_numpy(float)
    readers, unknown = readers_of(rows, columns), np.full(len(texts), np.nan)
    events = amounts if (amounts % 1 == 0).all() and not is_rate(rows.column(columns.outcome)) else unknown
    if readers is not None and not columns.per:  # a rate, perhaps in percent
        events = amounts * readers / (100 if amounts.max() > 1 else 1)
    if readers is None and (size := rows.list_size(columns.text, columns.outcome, columns.per)):
        readers = size.guess_numbers[0].to_numpy(float)
    groups = zip(*(rows.column(name).labels() for name in columns.within), strict=True)
    ledger = {
        "text": _hashes(" ".join(text.casefold().split()) for text in texts),
        "group": _hashes(map("\0".join, groups)) if columns.within else np.zeros(len(texts), dtype=np.int64),
        "day": _days(rows, columns),
        "level": amounts / rows.column(columns.per).numbers().to_numpy(float) if columns.per else amounts,
        "events": events if amounts.min() >= 0 else unknown,
        "readers": unknown if readers is None else readers.astype(float),
    }
    for name in dict.fromkeys([*columns.adjust, *by]):
        if name == columns.per or name not in rows.names:
            continue
        column = rows.column(name)
        if (kind := kind_of(column)) == "number":
            ledger[NUMBER + name] = column.guess_numbers[0].to_numpy(float)
        elif kind in ("category", "constant"):
            ledger[KIND + name] = _hashes(column.categories())
    return pd.DataFrame(ledger)


def _hashes(texts: Iterable[str]) -> Codes:
    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<i8")


def _days(rows: Rows, columns: Columns) -> Vector:
    """Since 1970, by the date of publishing if that is held fixed."""
    held = (rows.column(name) for name in columns.adjust if name in rows.names)
    dated = [column for column in held if pd.Series(column.guess_dates[0]).notna().mean() >= MOSTLY_DATED]
    if not dated:
        return np.full(len(rows.table), np.nan)
    dates = pd.to_datetime(pd.Series(min(dated, key=publishing_order).guess_dates[0]), utc=True)
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy() / 86400


def new_rows(ledger: pd.DataFrame, earlier: pd.DataFrame, *, by_group: bool) -> Mask:
    """Those whose text the earlier ledger lacks, or that went out again later. Counts may have grown.

    With `by_group`, a known text in another group is new too. Without dates, no other repeat is.
    """
    keys = ["text", "group"] if by_group else ["text"]
    last = earlier.groupby(keys).day.max().rename("last").reset_index()
    found = ledger[[*keys, "day"]].merge(last, how="left", on=keys, indicator="source")
    return ((found.source == "left_only") | (found.day > found["last"] + SLACK)).to_numpy()


def count_older(ledger: pd.DataFrame, earlier: pd.DataFrame) -> int:
    return int((ledger.day < earlier.day.max() - SLACK).sum())
