"""Edits that a rule can make, without a model."""

import re
from collections.abc import Iterator
from itertools import pairwise

from causaltext.features.mark_edits import mark_edits, replaced
from causaltext.features.tagging import is_ordinary_word, tag_of
from causaltext_generators.adapters.gpt2.grammar import is_known_edit
from causaltext_generators.data.casing import is_titled
from causaltext_generators.data.words import document

TIMES = frozenset(
    "day morning afternoon evening night week weekend month year time "
    "spring summer fall autumn winter season".split()
)
POINTING = {
    "a": ("this",),
    "an": ("this",),
    "the": ("this", "these"),
    "those": ("these",),
    "here's": ("this is",),
}


def rule_edits(draft: str) -> list[str]:
    """Versions that each put in or take out one habit."""
    edits = (*mark_edits(document(draft), is_titled=is_titled(draft)), *_pointing(draft))
    tidy = (re.sub(r" +(?=[.,!?:](?:\s|$))", "", " ".join(text.split())) for text in edits)
    return [text for text in dict.fromkeys(tidy) if text and text != draft]


def _pointing(draft: str) -> Iterator[str]:
    """With a "this" or "these" more, or with none before a noun."""
    tokens, plain = document(draft).tokens, {}
    for (word, start, end), following in pairwise(tokens):
        written = str.capitalize if draft[start].isupper() else str.lower
        for other in POINTING.get(word, ()):
            words = other.title() if is_titled(draft) and not other.isalpha() else written(other)
            if is_known_edit(draft, version := replaced(draft, {(start, end): words})):
                yield version
        if word in ("this", "these") and _is_thing(following.word, is_plural=word == "these"):
            is_first = word == "this" and not start and following.word[0] not in "hue"
            article = "an" if following.word[0] in "aio" else "a"
            plain[start, end] = written(article if is_first and following.word != "one" else "the")
    yield replaced(draft, plain)


def _is_thing(word: str, *, is_plural: bool) -> bool:
    """After "this", as opposed to a verb or a time: "this works", "this weekend"."""
    is_noun = tag_of(word) in (("NNS", "CD") if is_plural else ("NN",))
    return is_noun and is_ordinary_word(word) and word.removesuffix("s") not in TIMES
