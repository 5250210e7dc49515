"""A ranker: weights on a text's words, its runs of letters, its meaning and its length."""

import io
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import mul
from pathlib import Path

import numpy as np
import pandas as pd

from causaltext.base.arrays import Matrix, Vector
from causaltext.base.errors import InputError

FILE = "ranker.parquet"
LENGTH_SCALE = 0.1  # of its logarithm, beside blocks whose rows have length 1
MOST_CHARACTERS = 2000  # read for words and letters; the encoder reads all


def _words(text: str) -> list[str]:
    words = re.findall(r"\w+(?:'\w+)?|[^\w\s]", text[:MOST_CHARACTERS].lower())
    return [*words, *map(" ".join, pairwise(words))]


def _letters(text: str) -> list[str]:
    padded = [f" {word} " for word in text[:MOST_CHARACTERS].lower().split()]
    return [
        word[start : start + size]
        for word in padded
        for size in (2, 3, 4)
        for start in range(len(word) - size + 1)
    ]


# Stored rankers rely on these, so a change needs a block of another name.
TERMS: dict[str, Callable[[str], list[str]]] = {"words": _words, "letters": _letters}


def _term_value(terms: list[str], weights: Mapping[str, float]) -> float:
    """The known terms' log counts, as a vector of length 1, times their weights."""
    counts = {term: 1 + math.log(count) for term, count in Counter(terms).items() if term in weights}
    return sum(map(mul, counts.values(), map(weights.get, counts))) / (math.hypot(*counts.values()) or 1)


def dense_columns(texts: Sequence[str], vectors: Matrix) -> Matrix:
    lengths = LENGTH_SCALE * np.log1p([len(text) for text in texts])
    return np.column_stack([vectors, lengths, np.ones(len(texts))])


@dataclass(frozen=True)
class Ranker:
    table: pd.DataFrame  # block, term and weight. The block "dense" ends with the length and a constant

    def forecast(self, texts: Sequence[str], vectors: Matrix) -> Vector:
        """Against the average analysed text, from cleaned texts and their vectors."""
        total = dense_columns(texts, vectors) @ self.table.weight[self.table.block == "dense"].to_numpy()
        for block, weights in self._term_weights.items():
            total += [_term_value(TERMS[block](text), weights) for text in texts]
        return total

    def to_parquet(self) -> bytes:
        return self.table.to_parquet(index=False)

    @cached_property
    def _term_weights(self) -> dict[str, dict[str, float]]:
        parts = {block: self.table[self.table.block == block] for block in TERMS}
        return {
            block: dict(zip(own.term.tolist(), own.weight.tolist(), strict=True))
            for block, own in parts.items()
        }


def read_ranker(folder: Path) -> Ranker:
    try:
        return Ranker(pd.read_parquet(io.BytesIO((folder / FILE).read_bytes()))[["block", "term", "weight"]])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{folder / FILE} is missing or damaged ({error}). Run the analysis again."
        ) from error
