"""Title Case and sentence case. Models write better in the latter, where a capital also marks a name."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from causaltext.features.tagging import may_be_name
from causaltext.features.tags import without_merge_tags
from causaltext_generators.data.facts import is_title_case
from causaltext_generators.data.words import FUNCTION_WORDS, document

WORD = re.compile(r"(?<![\w@#/.])(?<!\w['’])[^\W\d_]+(?:['’][^\W\d_]+)?")


def is_titled(text: str) -> bool:
    """Whether it is in Title Case. "Taylor Swift visits New York" is not."""
    words = WORD.findall(without_merge_tags(text))
    has_small = any(word.islower() and len(word) > 3 and word not in FUNCTION_WORDS for word in words)
    return is_title_case(document(text)) and not has_small


def _each_word(respell: Callable[[re.Match[str]], str], text: str) -> str:
    """A merge tag stays as it is."""
    masked = without_merge_tags(text)
    return WORD.sub(lambda match: match[0] if masked[match.start()] == "_" else respell(match), text)


def in_sentence_case(text: str, source: str = "") -> str:
    """A name that is also a common word loses its capital, unless the `source` shows that it is one."""
    if not is_titled(text):
        return text
    names = set() if is_titled(source) else set(re.findall(r"(?<=[\w,] )[A-Z]\w+", source))

    def lowered(match: re.Match[str]) -> str:
        word, stem = match[0], re.split("['’]", match[0])[0]
        opens = re.search(r"(?:^|[.!?]\S* )\W*$", text[: match.start()])
        keeps = (
            opens or stem in {"I", *names} or not stem.istitle() or may_be_name(stem.lower(), certain=True)
        )
        return word if keeps else word.lower()

    return _each_word(lowered, text)


@dataclass(frozen=True)
class HouseStyle:
    """How the user's texts are capitalized and ended."""

    title_case: bool
    small: frozenset[str]  # words that Title Case leaves in lower case
    full_stop: bool  # after a single sentence

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        titled = [text for text in texts if is_titled(text)]
        written = Counter(word for text in titled for word in text.split()[1:])
        small = frozenset(
            word for word in written if word.islower() and written[word] > written[word.title()]
        )
        single = [text for text in texts if document(text).sentence_count == 1 and text[-1] not in "?!"]
        stops = sum(text.endswith(".") for text in single)
        return cls(2 * len(titled) > len(texts), small & FUNCTION_WORDS, 2 * stops > len(single))

    def apply(self, text: str) -> str:
        def raised(match: re.Match[str]) -> str:
            word = match[0]
            return word.capitalize() if word.islower() and word not in self.small else word

        if not self.full_stop and document(text).sentence_count == 1:
            text = re.sub(r"(?<=\w\w)\.$", "", text)
        return _each_word(raised, text) if self.title_case else text
