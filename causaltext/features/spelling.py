"""Telling words from gibberish, by the pairs of letters that the analysed texts use."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Set
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from causaltext.base.records import Record
from causaltext.features.tagging import english_tags

MOST_TEXTS, CHARACTERS = 2000, 300
COVERED = 0.99  # the share of all pairs of letters that the usual ones make up
TAIL = 0.002  # the share of held-out texts beyond the cut
LEAST_CUT, FEWEST_PAIRS = 0.25, 8  # a name or an abbreviation may have a few rare pairs


class Spelling(Record):
    is_english: bool = Field(description="Then no word of the dictionary is rare.")
    usual_pairs: str = Field(description="Of letters, separated by spaces; _ is the edge of a word.")
    most_rare_share: float = Field(description="Hardly any held-out text has a larger share of other pairs.")

    @classmethod
    def fit(cls, texts: Iterable[str], *, is_english: bool, seed: int) -> Self:
        distinct = sorted(set(texts))
        sample = random.Random(seed).sample(distinct, min(len(distinct), MOST_TEXTS))
        halves = sample[::2], sample[1::2]
        shares = [
            _rare_share(text, usual, is_english)
            for usual, held_out in zip(map(_usual_pairs, halves), reversed(halves), strict=True)
            for text in held_out
        ]
        return cls(
            is_english=is_english,
            usual_pairs=" ".join(sorted(_usual_pairs(sample))),
            most_rare_share=max(np.quantile(shares, 1 - TAIL, method="higher"), LEAST_CUT),
        )

    def is_gibberish(self, text: str) -> bool:
        return _rare_share(text, self._usual, self.is_english) > self.most_rare_share

    @cached_property
    def _usual(self) -> frozenset[str]:
        return frozenset(self.usual_pairs.split())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text[:CHARACTERS].lower())


def _pairs(word: str) -> list[str]:
    return [f"_{word}_"[start : start + 2] for start in range(len(word) + 1)]


def _usual_pairs(texts: Iterable[str]) -> set[str]:
    counts = Counter(pair for text in texts for word in _words(text) for pair in _pairs(word))
    usual, left = set(), COVERED * counts.total()
    for pair, count in counts.most_common():
        if left > 0:
            usual.add(pair)
        left -= count
    return usual


def _rare_share(text: str, usual: Set[str], is_english: bool) -> float:
    words, dictionary = _words(text), english_tags() if is_english else {}
    total = sum(len(word) + 1 for word in words)
    unknown = [word for word in words if word not in dictionary and word.title() not in dictionary]
    rare = sum(pair not in usual for word in unknown for pair in _pairs(word))
    return rare / total if total >= FEWEST_PAIRS else 0.0
