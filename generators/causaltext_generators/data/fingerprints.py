"""Hashes of the texts that a model has met, so that it can be evaluated on any file without holding them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes, Mask
from causaltext_generators.data.words import document, ngrams

RUN = 8  # words


def fingerprints(texts: Iterable[str]) -> Codes:
    """A number per text that ignores case, from which the text cannot be read back."""
    digests = (hashlib.blake2b(text.casefold().encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<i8").astype(np.int64)


def _words(text: str) -> list[str]:
    return [token.word for token in document(text).words]


def _wholes(texts: Iterable[str]) -> Codes:
    return fingerprints(" ".join(_words(text)) for text in texts)


@dataclass(frozen=True)
class Seen:
    used: Codes  # texts that fitted or tuned the generator or a judge
    wholes: Codes  # the generator's training texts, without punctuation
    runs: Codes  # every run of words in those

    @classmethod
    def of(cls, parts: dict[str, pd.DataFrame]) -> Self:
        used = [text for name, rows in parts.items() if name != "test" for text in rows.text]
        return cls.of_texts(list(parts["generator"].text.drop_duplicates()), used)

    @classmethod
    def of_texts(cls, texts: Sequence[str], used: Sequence[str] = ()) -> Self:
        runs = fingerprints(run for text in texts for run in ngrams(_words(text), RUN))
        return cls(np.unique(fingerprints(used)), np.unique(_wholes(texts)), np.unique(runs))

    def new_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those with no used text in their unit."""
        return rows[~rows.unit.isin(rows.unit[np.isin(fingerprints(rows.text), self.used)])]

    def is_copy(self, texts: Sequence[str]) -> Mask:
        return np.isin(_wholes(texts), self.wholes)

    def borrows(self, texts: Sequence[str]) -> Mask:
        """Whether each text shares a run of words with a training text."""
        runs = [ngrams(_words(text), RUN) for text in texts]
        known = np.isin(fingerprints(run for some in runs for run in some), self.runs)
        return np.array(
            [each.any() for each in np.split(known, np.cumsum([len(some) for some in runs])[:-1])]
        )
