"""A random sample of texts for a person to label, and the labels that come back."""

import codecs
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes, Vector
from causaltext.base.errors import InputError
from causaltext.base.output import to_csv
from causaltext.corpus.columns import Column, column_of
from causaltext.corpus.read import read_table

SHEET_ROWS, FIRST_LABELS = 1000, 200
MOST_SKIPPED = 0.03  # of the labels
LARGEST_SET = 10  # rows in a typical group, for groups to be drawn whole
LONGEST_CELL = 32_000  # characters; a spreadsheet holds no more
ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), 1.0),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), 0.0),
}


def sheet_name(concept: str) -> str:
    return f"to_label_{concept.replace(' ', '_')}.csv"


def text_ids(texts: Sequence[str]) -> list[str]:
    """They do not depend on the rows' order, and a spreadsheet takes none for a number."""
    seen, ids = Counter[str](), []
    for text in texts:
        seen[text] += 1
        ids.append("t" + hashlib.sha256(f"{seen[text]} {text}".encode(errors="replace")).hexdigest()[:12])
    return ids


def label_sheet(texts: Sequence[str], rivals: Codes | None) -> bytes:
    """Any number of rows from the top is a random sample. No outcome or guess is shown, to sway no label."""
    ids = _in_random_order(texts, rivals)[:SHEET_ROWS]
    table = pd.DataFrame({"id": ids, "label": "", "text": [texts[row][:LONGEST_CELL] for row in ids.index]})
    return codecs.BOM_UTF8 + to_csv(table)  # by which Excel knows the encoding


def _in_random_order(texts: Sequence[str], rivals: Codes | None) -> pd.Series:
    """The ids, by row. Rivals come together, since only their differences count."""
    place = ids = pd.Series(text_ids(texts))
    if rivals is not None:
        sizes = ids.groupby(rivals).transform("size")
        if sizes.median() <= LARGEST_SET:
            lots = ids.groupby(rivals).transform("min")  # hashed again, or large groups would come first
            place = lots.map(lambda lot: hashlib.sha256(lot.encode()).hexdigest())
        place = place[sizes > 1]
    return ids[place.sort_values(kind="stable").index]


def read_labels(column: Column) -> Vector:
    """1, 0, or NaN for an empty cell."""
    answers = column.categories().str.lower()
    if (unknown := ~answers.isin([*ANSWERS, "", "na"])).any():
        raise InputError(
            f"{column.place(unknown)}, which is neither yes nor no. Write yes, no, 1 or 0, or leave it empty."
        )
    return answers.map(ANSWERS).to_numpy(float)


def read_sheet(path: Path, texts: Sequence[str], rivals: Codes | None = None) -> Vector:
    """A label or NaN for each of `texts`."""
    table = read_table(path)
    ids, labels = (column_of(table, name, path.name) for name in ("id", "label"))
    given = pd.Series(read_labels(labels), ids.labels().to_numpy()).dropna()
    if (given.groupby(level=0).nunique() > 1).any():
        raise InputError(f"{path.name} labels one id both yes and no. Keep one row for each.")
    found = given[~given.index.duplicated()].reindex(text_ids(texts)).to_numpy()
    if len(given) and np.isnan(found).all():
        raise InputError(
            f"No labelled text of {path.name} is among these texts. Use the table and the options of the run "
            "that wrote it."
        )
    listed, drawn = ids.labels(), _in_random_order(texts, rivals)
    skipped = min(_skipped(order.isin(given.index)) for order in (listed, drawn[drawn.isin(listed)]))
    if skipped > MOST_SKIPPED * len(given):
        raise InputError(
            f"{path.name} has {skipped:,} texts without a label above its last one. Skipping hard texts "
            "would bias the result, so give each your best answer."
        )
    return found


def _skipped(is_labelled: pd.Series) -> int:
    places = np.flatnonzero(is_labelled)
    return int(places[-1] + 1 - len(places)) if len(places) else 0
