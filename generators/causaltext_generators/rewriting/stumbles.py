"""Slips that a small model makes when it edits, and that it rates as fluent."""

import re

from causaltext.features.document import Document
from causaltext.features.tagging import tag_of
from causaltext_generators.words import content_words

AUXILIARY = "(?:is|are|was|were|do|does|did|can|could|would|will|should|have|has)(?:n't)?"
QUESTION_OPENING = (
    rf"(?:(?:wh(?:at|y|o|ere|en|ich)|how)(?:'s| (?:\w+ )?{AUXILIARY})|{AUXILIARY}|ever|want|what if)"
)
UNMARKED_QUESTION = re.compile(rf"(?:^|(?<=[.!?:] )){QUESTION_OPENING} [^.!?]*(?:[.!]|$)")


def stumbles(draft: Document, version: Document) -> bool:
    """Whether it has more slips of some kind: repeats, open brackets, wrong articles, unmarked questions."""
    return any(after > before for before, after in zip(_slips(draft), _slips(version), strict=True))


def _disagree(word: str, following: str) -> bool:
    return (word, tag_of(following)) in (("a", "NNS"), ("an", "NNS"))


def _slips(document: Document) -> tuple[int, ...]:
    text, words = document.text.lower(), content_words(document.text)
    tokens = [token.word for token in document.tokens]
    return (
        len(words) - len(set(words)),
        len(re.findall(r"\b(\w+) \1\b", text)),
        text.count('"') % 2 + abs(text.count("(") - text.count(")")),
        len(
            re.findall(
                r"\b(?:an?|the|this|these) (?:an?|the|this|these)\b|\ba [aeio]|\ban [^\Waeiouh\d]", text
            )
        ),
        sum(map(_disagree, tokens, tokens[1:])),
        len(UNMARKED_QUESTION.findall(text)),
    )
