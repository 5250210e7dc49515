"""Splitting parallel text, which has a row for each sentence and the one before it."""

import numpy as np
import pandas as pd

SENTENCES = ("previous_source", "source", "previous_target", "target")
HELD_OUT = {"test": 0.1, "validation": 0.06}


def split(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A row is dropped if it shares a sentence, as text or as context, with an earlier part."""
    place = np.random.default_rng(0).permutation(len(table)) / len(table)
    part_of = np.searchsorted(np.cumsum(list(HELD_OUT.values())), place, side="right")
    sentences = table.filter(SENTENCES).map(lambda each: " ".join(each.casefold().split()))
    parts, taken = {}, set[str]()
    for number, name in enumerate((*HELD_OUT, "training")):
        rows = (part_of == number) & ~sentences.isin(taken).any(axis=1)
        parts[name] = table[rows]
        taken |= set(sentences[rows].to_numpy().ravel()) - {""}
    return parts
