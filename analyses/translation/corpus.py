"""Parallel text: one row per sentence, with `document`, `previous_source`, `source` and `target`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from causaltext.corpus.read import read_table

SENTENCES = ("previous_source", "source", "previous_target", "target")
HELD_OUT = {"test": 0.1, "validation": 0.03}


def read_parallel(paths: list[Path]) -> pd.DataFrame:
    """A table, or three files of equally many lines: source, target and document id.

    A table in document order needs `document`; one that has `previous_source` does not. `wrong_target`, a
    translation with one wrong pronoun, is optional.
    """
    if len(paths) == 3:
        lines = [path.read_text("utf-8-sig").removesuffix("\n").split("\n") for path in paths]
        if len(set(map(len, lines))) > 1:
            sys.exit(f"The three files must have equally many lines, not {[len(each) for each in lines]}.")
        table = pd.DataFrame(dict(zip(("source", "target", "document"), lines, strict=True)))
    elif len(paths) == 1:
        table = read_table(paths[0]).reset_index(drop=True).fillna("").astype(str)
    else:
        sys.exit("Name one table, or three files: source, target and document ids.")
    if not ({"source", "target"} <= set(table) and {"document", "previous_source"} & set(table)):
        sys.exit(f"{paths[0]} needs the columns source, target, and document or previous_source.")
    if "document" not in table:
        table["document"] = table.index
    if "previous_source" not in table:
        table["previous_source"] = table.groupby("document").source.shift(fill_value="")
    return table


def split(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By document. A row is dropped if it shares a sentence, as text or as context, with an earlier part."""
    documents, ids = pd.factorize(table.document)
    place = np.random.default_rng(0).permutation(len(ids))[documents] / len(ids)
    part_of = np.searchsorted(np.cumsum(list(HELD_OUT.values())), place, side="right")
    sentences = table.filter(SENTENCES).map(lambda each: " ".join(each.casefold().split()))
    parts, taken = {}, set[str]()
    for number, name in enumerate((*HELD_OUT, "training")):
        rows = (part_of == number) & ~sentences.isin(taken).any(axis=1)
        parts[name] = table[rows]
        taken |= set(sentences[rows].to_numpy().ravel()) - {""}
    return parts
