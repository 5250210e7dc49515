"""One text, split into words and sentences. The rules for English never depend on its capitalization.

Stored specs rely on both sets of rules, so a change to either needs a new spec format."""

import re
from functools import cached_property
from typing import NamedTuple

import regex

from causaltext.base.markup import Prose
from causaltext.base.scripts import UNSPACED
from causaltext.features.tagging import word_classes

# Apostrophes, hyphens and "&" join a word; so do the dots of "U.S." and the separators of "1,000.5".
_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W_]+(?:(?:['&*-]|\*\*+|(?<=\d)[.,:](?=\d))[^\W_]+)*")
_SENTENCE_END = re.compile(r"(?:[!?][.!?]*|(?<!\.)\.(?!\.))[\"')\]]*(?=\s)|\n")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|jr|sr|vs|etc|inc|sen|rep|gov|gen|lt|sgt|fig|al|approx)|(?<![\w'])[a-z])$",
    re.IGNORECASE,
)
_CLITIC = re.compile(r"(.+?)(n't|'(?:s|m|re|ve|ll|d))$")
_FULL_FORMS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_IRREGULAR = {
    "can't": ("can", "not"),
    "cannot": ("can", "not"),
    "won't": ("will", "not"),
    "shan't": ("shall", "not"),
    "ain't": ("is", "not"),
    "let's": ("let", "us"),
    "y'all": ("you", "all"),
}
_TAKES_IS = {"he", "she", "it", "that", "there", "here", "what", "who", "where", "when", "why", "how"}

# In any script. A word holds its combining marks; without spaces, each character stands for a word.
_LETTERS = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{N}}][\p{{M}}\u200c\u200d]*)+"
_ANY_WORD = regex.compile(
    rf"(?=\p{{L}}){UNSPACED}\p{{M}}*|(?:[\p{{Lu}}\p{{Ll}}]\.){{2,}}|\p{{Nd}}+(?={UNSPACED})"
    rf"|{_LETTERS}(?:(?:['&*·-]|(?<=\d)[.,:](?=\d)){_LETTERS})*"
)
_PART = regex.compile(r"(?i)(?:\p{L}|\p{L}*qu)'(?=\p{L}{2}|[ay]\b)|[^-]+")  # l'eau and avez-vous have two
# A point after one letter, a small number or a title, or before a small letter, ends nothing: z. B., 3. Mai.
_ANY_SENTENCE_END = regex.compile(
    r"(?:[!?]+|(?<!\.|(?<![\w'.,])(?:[\p{Lu}\p{Ll}]|\d\d?|(?i:dr|dra|sr|sra|mr|mrs|mme|prof|st|nr|vs|bzw|ca)))"
    r"\.(?!\.| \p{Ll}))(?=[\"')\]]*\s)"
    rf"|(?<={UNSPACED})[!?]+|(?![.!?])\p{{Sentence_Terminal}}|(?<=\p{{Greek}});|\n"
)


class Token(NamedTuple):
    word: str  # lower case
    start: int  # of the written word in the text; both halves of a contraction share it
    end: int


class Document:
    def __init__(self, prose: Prose) -> None:
        self.text = prose.text
        self.links = prose.links
        self.images = prose.images
        self.any_script = prose.any_script

    @cached_property
    def words(self) -> list[Token]:
        """Words as written: "don't" is one."""
        matches = _ANY_WORD.finditer(self.text) if self.any_script else _WORD.finditer(self.text)
        return [Token(match[0].lower(), *match.span()) for match in matches]

    @cached_property
    def tokens(self) -> list[Token]:
        """Words with contractions written out: "don't" is "do" and "not"."""
        if self.any_script:
            parts = (_PART.finditer(self.text, start, end) for _, start, end in self.words)
            return [Token(part[0].lower(), *part.span()) for some in parts for part in some]
        return [Token(part, start, end) for word, start, end in self.words for part in write_out(word)]

    @cached_property
    def word_classes(self) -> list[str]:
        """One per token."""

        return word_classes([token.word for token in self.tokens])

    @property
    def paragraph_count(self) -> int:
        return self.text.count("\n") + 1 if self.text else 0

    @property
    def sentence_count(self) -> int:
        if self.any_script:
            return sum(_ANY_WORD.search(each) is not None for each in _ANY_SENTENCE_END.split(self.text))
        ends = [
            match.end()
            for match in _SENTENCE_END.finditer(self.text)
            if match[0] != "."
            or not _ABBREVIATION.search(self.text, max(match.start() - 8, 0), match.start())
        ]
        spans = zip([0, *ends], [*ends, len(self.text)], strict=True)
        return sum(_WORD.search(self.text, start, end) is not None for start, end in spans)


def write_out(word: str) -> tuple[str, ...]:
    """The words that a lower-case contraction stands for. A possessive is its noun alone."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if "'" not in word or not (match := _CLITIC.match(word)):
        return (word,)
    stem, clitic = match.groups()
    if clitic == "'s":
        return (stem, "is") if stem in _TAKES_IS else (stem,)
    return stem, _FULL_FORMS[clitic]
