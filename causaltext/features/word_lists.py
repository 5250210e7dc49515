"""A list of words and phrases, each with a weight, as one feature."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from causaltext.base.errors import InputError
from causaltext.base.markup import strip_markup
from causaltext.features.document import Document
from causaltext.features.feature import Feature
from causaltext.features.lexicon import Span

WordSource: TypeAlias = str | PathLike[str] | Mapping[str, float] | Iterable[str]

MAX_PHRASE_WORDS, MAX_WEIGHT = 12, 1e9
HEADINGS = {"word", "words", "term", "terms", "phrase", "phrases"}


def phrases(document: Document, longest: int) -> Iterator[tuple[str, Span]]:
    """Every run of up to `longest` words, spelled as a list's entries are."""
    tokens = document.tokens
    for first, (phrase, start, end) in enumerate(tokens):
        yield phrase, (start, end)
        for word, _, end in tokens[first + 1 : first + longest]:
            phrase = f"{phrase} {word}"
            yield phrase, (start, end)


class WordList:
    def __init__(self, weights: Mapping[str, float], written: Mapping[str, float] | None = None) -> None:
        self.weights, self.written = weights, written or weights
        self.longest = min(max(entry.count(" ") + 1 for entry in weights), MAX_PHRASE_WORDS)

    def in_any_script(self) -> "WordList":
        """With its entries split as texts outside English are."""
        split = (Document(replace(strip_markup(each), any_script=True)).tokens for each in self.written)
        entries = (
            " ".join(token.word for token in tokens) + ("'" if written.endswith(("'", "’")) else "")
            for tokens, written in zip(split, self.written, strict=True)
        )
        return WordList(dict(zip(entries, self.written.values(), strict=True)))

    def matches(self, document: Document) -> list[tuple[str, Span]]:
        return [each for each in phrases(document, self.longest) if each[0] in self.weights]

    def value(self, document: Document) -> float:
        """The sum of the weights of the entries that the text has, each counted once."""
        return math.fsum(self.weights[entry] for entry in dict(self.matches(document)))

    def strongest(self, document: Document, sign: float, count: int) -> dict[str, Span]:
        """The text's entries that push its value furthest in the direction of `sign`."""
        found = {entry: span for entry, span in self.matches(document) if sign * self.weights[entry] > 0}
        return {entry: found[entry] for entry in sorted(found, key=lambda e: -abs(self.weights[e]))[:count]}

    def feature(self, name: str) -> Feature:
        def find(document: Document) -> list[Span]:
            return [span for _, span in self.matches(document)]

        label, at_zero = f"a score over {{cut}} on the list “{name}”", None
        if set(self.weights.values()) == {1}:
            label, at_zero = f"more than {{cut}} word(s) from “{name}”", f"a word from “{name}”"
        return Feature(name, "coarse", self.value, label, find, at_zero, topical=False, words=self.weights)


def read_word_list(name: str, source: WordSource | WordList) -> WordList:
    """`source` is a file, some words, or words with their weights."""
    if isinstance(source, WordList):
        return source
    title, given = f"Word list {name!r}", list[tuple[object, object]]()
    if isinstance(source, str | PathLike):
        title, given = Path(source).name, list(_read_file(Path(source)))
    else:
        given = list(source.items()) if isinstance(source, Mapping) else [(each, 1) for each in source]
    weights, spelled = dict[str, float](), dict[str, float]()
    for written, number in given:
        tokens = Document(strip_markup(written)).tokens if isinstance(written, str) else []
        if not 0 < len(tokens) <= MAX_PHRASE_WORDS or str(written).endswith("*"):
            raise InputError(
                f"{title} holds {written!r:.60}, which is not a word or a phrase of up to {MAX_PHRASE_WORDS} "
                "words. For symbols and wildcards, use --pattern."
            )
        entry, weight = " ".join(token.word for token in tokens), _as_number(number)
        if weight is None or not abs(weight) < MAX_WEIGHT:
            raise InputError(f"{title} gives {written!r} the weight {number!r:.60}. Give it a number.")
        if weights.setdefault(entry, weight) != weight:
            raise InputError(f"{title} gives {entry!r} two different weights. Keep one.")
        spelled[str(written)] = weight
    if not weights:
        raise InputError(f"{title} holds no words. Put one word or phrase on each line.")
    return WordList(weights, spelled)


def _read_file(path: Path) -> Iterator[tuple[str, object]]:
    try:
        text = path.read_text("utf-8-sig")
        delimiter = next((each for each in "\t;" if each in text), ",")
        rows = [
            [cell.strip() for cell in row if cell.strip()]
            for row in csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
        ]
    except OSError as error:
        raise InputError(f"Cannot open the word list {path}: {error.strerror}. Check the path.") from error
    except (UnicodeError, csv.Error) as error:
        raise InputError(
            f"Cannot read the word list {path.name}: {error}. Save it as UTF-8 text, one entry to a line."
        ) from error
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as such, one entry to a line.")
    rows = [row for row in rows if row and not re.match(r"#(\s|$)", row[0])]
    weighted = any(len(row) == 2 and _as_number(row[1]) is not None for row in rows)
    is_table = weighted or path.suffix.lower() in (".csv", ".tsv")
    if is_table and rows and _as_number(rows[0][-1]) is None and (weighted or rows[0][0].lower() in HEADINGS):
        rows = rows[1:] if len(rows[0]) == 2 or not weighted else rows
    for row in rows:
        if len(row) != 1 + weighted:
            shape = "a word or phrase and its weight" if weighted else "one word or phrase"
            raise InputError(f"{path.name} has the line {delimiter.join(row)!r:.80}. Put {shape} on each.")
        yield row[0], row[1] if weighted else 1


def _as_number(cell: object) -> float | None:
    try:
        return float(str(cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
