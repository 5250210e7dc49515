"""Which words of a text trigger each word-list feature."""

import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from importlib.resources import files
from typing import TypeAlias

import regex

from causaltext.features.document import Document

Span: TypeAlias = tuple[int, int]
Finder: TypeAlias = Callable[[Document], list[Span]]

NEGATIONS = {"not", "no", "never", "none", "nothing", "nobody", "nowhere", "neither", "nor"}
MIN_VALENCE = 1.0  # on VADER's scale from -4 to 4; weaker entries are words such as "number" and "want"
MOSTLY_NEUTRAL = {"like", "well", "kind", "pretty", "please", "party", "play", "played", "playing", "plays"}

# After these, "I" is a numeral and "A" a label.
_NUMBERED = {"war", "chapter", "volume", "act", "phase", "elizabeth"}
_LETTERED = {"vitamin", "hepatitis", "plan", "exhibit", "grade", "option"}
_NEVER_AFTER_ARTICLE = {"is", "was", "and", "or", "to", "for", "in", "of"}


def words_in(words: Container[str]) -> Finder:
    def find(document: Document) -> list[Span]:
        return [
            (token.start, token.end)
            for index, token in enumerate(document.tokens)
            if token.word in words and not _is_namesake(document, index)
        ]

    return find


def _is_namesake(document: Document, index: int) -> bool:
    """Whether the token only looks like a pronoun or article: the US, World War I, vitamin A."""
    tokens, text = document.tokens, document.text
    word, start, end = tokens[index]
    if word not in ("us", "i", "a", "mine"):
        return False
    before = tokens[index - 1].word if index and text[tokens[index - 1].end : start] == " " else ""
    after = tokens[index + 1].word if index + 1 < len(tokens) else ""
    if word == "us":
        return before == "the" or (text[start:end] == "US" and not text.isupper())
    if word == "i":
        return before in _NUMBERED
    if word == "mine":
        return before in ("a", "the", "coal", "gold", "land")
    ends_phrase = not re.match(r"[ .]", text[end : end + 1]) or text[end : end + 2] in (".", ". ")
    return (
        ends_phrase
        or (after in _NEVER_AFTER_ARTICLE and before != "")
        or (before in _LETTERED and after == "")
    )


def matches_of(pattern: str, in_any_script: str = "") -> Finder:
    """The second pattern is an alternative that counts only outside English."""
    english, wider = re.compile(pattern), regex.compile("|".join(filter(None, (pattern, in_any_script))))

    def find(document: Document) -> list[Span]:
        matches = wider.finditer(document.text) if document.any_script else english.finditer(document.text)
        return [match.span() for match in matches]

    return find


def marks_of(pattern: str) -> Finder:
    """For a pattern with Unicode properties, which is the same in every language."""
    compiled = regex.compile(pattern)
    return lambda document: [match.span() for match in compiled.finditer(document.text)]


def sentiment(sign: int) -> Finder:
    return lambda document: words_in(_sentiment_words(sign))(document)


@cache
def valences() -> dict[str, float]:
    """From the VADER lexicon (Hutto and Gilbert), which lists a few words twice."""
    return dict(_rated())


def _rated() -> Iterator[tuple[str, float]]:
    lines = files("vaderSentiment").joinpath("vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    return ((word, float(valence)) for word, valence, *_ in (line.split("\t") for line in lines if line))


@cache
def _sentiment_words(sign: int) -> frozenset[str]:
    """Words rated clearly on one side."""
    words = {word for word, valence in _rated() if sign * valence >= MIN_VALENCE}
    return frozenset(word for word in words if word.isalpha() and len(word) > 2) - NEGATIONS - MOSTLY_NEUTRAL
