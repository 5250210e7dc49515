"""Which word follows which in the analysed texts: a log-linear model of neighbours, given a text's words.

It is fitted by iterative scaling, from coarse views of a word to fine ones, so that few texts suffice.
Stored specs rely on the views and on `evidence`, so a change to either needs a new spec format.
"""

import re
from collections import Counter
from collections.abc import Sequence, Set
from functools import cache, cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.base.records import Record
from causaltext.features.document import write_out
from causaltext.features.tagging import english_tags

VIEWS = ("mark", "shape", "class", "tag", "word")
TEMPLATES = (
    "mark shape", "shape shape", "class class", "tag class", "class tag", "tag tag", "word class",
    "class word", "word shape", "shape word", "word tag", "tag word", "word word",
)  # fmt: skip
EVIDENCE = 11  # columns
EDGE = ("^",) * len(VIEWS)  # before the first word and after the last
JOINING = frozenset(("joining", "DT", "IN", "TO", "CC", "PR", "WP", "WR", "WD", "MD"))  # classes
MOST_WORDS, FEWEST_TEXTS, MOST_WEIGHTS = 1000, 2, 5000
ROUNDS, STEP, PSEUDO_COUNT = 2, 0.6, 2.0
STRETCH = slice(3, 9)  # the pairs that a heap of words at one end of a text spans
BATCH, REMEMBERED_WORDS = 2000, 50_000

_PARTS = re.compile(r"(\W*)(.*\w|)(\W*)")


class WordPairs(Record):
    is_english: bool = Field(description="Then words have parts of speech; otherwise endings serve.")
    words: str = Field(description="Those that are known by name, separated by spaces.")
    weights: dict[str, str] = Field(description="For two views of a word: left, right, weight, and so on.")

    @classmethod
    def fit(cls, texts: Sequence[Sequence[str]], *, is_english: bool) -> Self:
        """Each text is split at its spaces."""
        counts = Counter(word for text in texts for word in set(map(bare, text)) if word)
        ranked = sorted(counts, key=lambda word: (-counts[word], word))[:MOST_WORDS]
        words = [word for word in ranked if counts[word] >= FEWEST_TEXTS]
        pairs = _Pairs(texts, frozenset(words), is_english)
        cells = [pd.factorize(pairs.cells(template)) for template in TEMPLATES]
        seen = [np.bincount(codes[pairs.adjacent], minlength=len(names)) for codes, names in cells]
        weights = [np.zeros(len(names)) for _, names in cells]
        odds: Vector = np.ones(len(pairs.left))
        for _ in range(ROUNDS):
            for (codes, _), observed, own in zip(cells, seen, weights, strict=True):
                odds = pairs.balanced(odds)
                expected = np.bincount(codes, odds)
                factors = ((observed + PSEUDO_COUNT * np.exp(-own)) / (expected + PSEUDO_COUNT)) ** STEP
                own += np.log(factors)
                odds *= factors[codes]
        by_chance = pairs.balanced(np.ones(len(odds)))
        worth = [
            own**2 * (observed + np.bincount(codes, by_chance))
            for (codes, _), observed, own in zip(cells, seen, weights, strict=True)
        ]
        least = np.sort(np.concatenate(worth))[-MOST_WEIGHTS:][0]
        stored = {
            template: " ".join(
                f"{pairs.name(template, names[cell])} {own[cell]:.2f}" for cell in np.flatnonzero(use > least)
            )
            for template, (_, names), own, use in zip(TEMPLATES, cells, weights, worth, strict=True)
        }
        return cls(is_english=is_english, words=" ".join(words), weights=stored)

    def evidence(self, texts: Sequence[Sequence[str]]) -> Matrix:
        """(texts, EVIDENCE): how well each one's words follow each other, overall and at either end."""
        rows: list[list[float]] = []
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            pairs = _Pairs(batch, self._known, self.is_english)
            scores = np.zeros(len(pairs.left))
            for template, entries in self._entries.items():
                scores += pairs.table(template, entries)[pairs.cells(template)]
            chances = np.exp(scores)
            for _ in range(5):
                chances = pairs.balanced(chances)
            ends = np.cumsum([len(text) + 1 for text in batch])[:-1]
            ratios, fits = (np.split(each[pairs.adjacent], ends) for each in (np.log(chances), scores))
            rows += map(self._summary, batch, ratios, fits)
        return np.reshape(rows, (len(texts), EVIDENCE))

    def _summary(self, text: Sequence[str], log_chances: Vector, fits: Vector) -> list[float]:
        ratios, words = log_chances + np.log(len(text)), list(map(bare, text))  # against a random order
        known = [word in self._known for word in words]
        return [
            ratios.sum(),
            fits.sum(),
            _disorder(ratios),
            _disorder(ratios[::-1]),
            _disorder(fits[::-1]),
            ratios[0],
            ratios[-1],
            np.log(len(words)),
            len(words) - len(set(words)),
            sum(known[:5]),
            sum(known[-5:]),
        ]

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.words.split())

    @cached_property
    def _entries(self) -> dict[str, list[tuple[str, str, float]]]:
        parts = {template: stored.split() for template, stored in self.weights.items()}
        return {
            template: list(zip(own[::3], own[1::3], map(float, own[2::3]), strict=True))
            for template, own in parts.items()
        }

    @model_validator(mode="after")
    def _is_readable(self) -> Self:
        if not self._entries.keys() <= set(TEMPLATES):
            raise ValueError("the weights name an unknown view of a word")
        return self


class _Pairs:
    """Every ordered pair of places in each text. Its edge is one more place, which closes it to a ring."""

    def __init__(self, texts: Sequence[Sequence[str]], known: Set[str], is_english: bool) -> None:
        written = np.array([word for text in texts for word in ("", *text)], dtype=object)
        places, distinct = pd.factorize(written)
        views = [_views(word, bare(word) in known, is_english) if word else (EDGE, EDGE) for word in distinct]
        sizes = np.array([len(text) + 1 for text in texts])
        starts, rings = np.cumsum(sizes) - sizes, list(map(_ring, sizes))
        left, right, steps = np.hstack(rings)
        offsets = np.repeat(starts, sizes * (sizes - 1))
        self.left, self.right, self.adjacent = left + offsets, right + offsets, steps == 1
        self._firsts = np.flatnonzero(np.diff(self.left, prepend=-1))  # of each place's pairs
        self._codes: dict[tuple[int, str], Codes] = {}  # by side and view: one for each pair
        self._names: dict[tuple[int, str], list[str]] = {}
        for side, rows in enumerate((self.left, self.right)):
            for column, view in enumerate(VIEWS):
                codes, names = pd.factorize(np.array([each[side][column] for each in views], dtype=object))
                self._codes[side, view], self._names[side, view] = codes[places][rows], list(names)

    def cells(self, template: str) -> Codes:
        """Each pair's place in the template's `table`."""
        first, second = template.split()
        return self._codes[0, first] * len(self._names[1, second]) + self._codes[1, second]

    def name(self, template: str, cell: int) -> str:
        first, second = template.split()
        row, column = divmod(cell, len(self._names[1, second]))
        return f"{self._names[0, first][row]} {self._names[1, second][column]}"

    def table(self, template: str, entries: Sequence[tuple[str, str, float]]) -> Vector:
        rows, columns = (
            {name: place for place, name in enumerate(self._names[side, view])}
            for side, view in enumerate(template.split())
        )
        table = np.zeros((len(rows), len(columns)))
        for left, right, weight in entries:
            if left in rows and right in columns:
                table[rows[left], columns[right]] = weight
        return table.ravel()

    def balanced(self, odds: Vector) -> Vector:
        """One step of Sinkhorn's scaling, toward one word before each word and one after it."""
        odds = odds / np.bincount(self.right, odds)[self.right]
        return odds / np.add.reduceat(odds, self._firsts)[self.left]


@lru_cache(REMEMBERED_WORDS)
def bare(written: str) -> str:
    """In lower case, without the marks around it."""
    return _split(written)[1].lower()


def _split(written: str) -> tuple[str, ...]:
    match = _PARTS.fullmatch(written)
    assert match
    return match.groups() if match[2] else (written, "", written)


@lru_cache(REMEMBERED_WORDS)
def _views(written: str, is_known: bool, is_english: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """In the order of VIEWS: as the left word of a pair, and as the right one."""
    before, core, after = _split(written)
    word, shape, opening, closing = core.lower(), _shape(core), before[:1], after[-1:]
    name = word if is_known else f"~{word[-2:]}"
    if is_english and word:
        parts = write_out(word)
        first, last = _tag(parts[0]), "PRP$" if word.endswith("'s") and not parts[1:] else _tag(parts[-1])
        first_class, last_class = ("DT" if tag == "PRP$" else tag[:2] for tag in (first, last))
    else:
        is_short = len(word) < 4
        is_joining = is_short and is_known
        first = last = word if is_joining else f"~{word[-2:]}"
        first_class = last_class = "joining" if is_joining else shape + ("-short" if is_short else "-long")
    # A capital on such a word opens a sentence, where on another it may mark a name or a German noun.
    shape += "-joining" if first_class in JOINING else "-known" if is_known else ""
    pause = "." if closing else ""
    return (
        (closing or "_", shape + closing, last_class + pause, last + pause, name + pause),
        (opening or "_", opening + shape, first_class, first, name),
    )


def _shape(word: str) -> str:
    if not word[:1].isalpha():
        return "9" if word else "-"
    if word.isupper() and word[1:]:
        return "AA"
    return "Aa" if word[0].isupper() else "a"


def _tag(word: str) -> str:
    tags = english_tags()
    if word[:1].isdigit():
        return "CD"
    return tags.get("I" if word == "i" else word) or tags.get(word.title()) or "NN"


@cache
def _ring(size: int) -> Codes:
    """(3, pairs): the left place, the right one, and the steps from one to the other."""
    left, right = np.nonzero(~np.eye(size, dtype=bool))
    return np.array([left, right, (right - left) % size])


def _disorder(ratios: Vector) -> float:
    """High if some opening stretch is likelier in a random order."""
    return float(np.logaddexp.reduce(-np.cumsum(ratios)[STRETCH]))
