"""Tags in a text that are no part of its wording: a mail merge's fields, and an instalment's number."""

import re
from functools import lru_cache

from causaltext.features.document import Document
from causaltext.features.lexicon import Span

_FIELD = (
    r"(?:(?:first|last|full|f|l|sur|user|nick|given|company|customer|contact|recipient"
    r"|subscriber)[ _-]?)?name"
    r"|vorname|nombre|pr[eé]nom"
)
# Markdown reads the stars of *|FNAME|* as emphasis, so cleaning may leave only the bars.
_MERGE_TAG = re.compile(
    r"\*\|[^|\n]{1,60}\|\*|(?<!\|)\|(?-i:[A-Z][A-Z\d_:]{2,40})\|"
    r"|\{\{[^{}\n]{1,120}\}\}|\{%[^{}\n]{1,120}%\}|\[\[ ?[^\W\d][^\[\]\n]{0,60}\]\]"
    r"|(?<![\w\\^}])\$?\{!?[^\W\d][\w.]{2,40}(?:[|/,][^{}\n]{0,40})?\}"
    r"|%%[^\W\d][^%\n]{0,60}%%|(?<![\w%])%[^\W\d][\w.:|-]{2,40}%"
    rf"|\[(?:{_FIELD})(?:, ?fallback=[^\]\n]{{0,40}})?\]|\{{ ?(?:{_FIELD}) ?\}}|<<? ?(?:{_FIELD}) ?>>?"
    rf"|(?<!\w)([#$@])\1?(?:{_FIELD})\1\1?",
    re.IGNORECASE,
)
_MAY_HOLD_TAG = re.compile(r"[|{\[%<#$@]")

_COUNTED = r"one|two|three|four|five|six|seven|eight|nine|ten|(?!i \w)(?-i:[IVX]{1,4})(?!')"
_SERIES_TAG = re.compile(
    r"(?<![\w&#])(?:"
    r"(?:(?:eps?|pt|vol)\.?|episode|part|issue|volume|edition|season|chapter|lesson|folge|teil|ausgabe"
    r"|épisode|epis[oó]dio|partie|parte|cap[ií]tulo)"
    r" ?(?:#|no\.? ?)?\d{1,4}[ab]?(?: ?(?:/|of) ?\d{1,3})?"
    rf"|(?:episode|part|pt\.?|vol\.?|volume|season|chapter) (?:{_COUNTED})"
    r"|s\d{1,2} ?[:.]? ?e\d{1,3}"
    r"|(?:(?<![^\n(\[])|(?<=[|:–—-] ))(?:day|week|no\.?|nr\.?|e) ?\d{1,4}(?= ?[:|)\]–—]| -| of |$)"
    r"|(?P<bare>#\d{1,4})"
    r"|(?<=[(\[])[1-9]/[2-9](?=[)\]])"
    r")(?![\w%]|[.,]\d|-[^\W\d])",
    re.IGNORECASE,
)
_MAY_HOLD_SERIES = re.compile(r"(?i)\d|episode|part |pt\b|vol|season|chapter")
# "The #1 reason" is a rank, and "order #4417" a reference.
_BEFORE_RANK = re.compile(
    r"(?i)(?:\b(?:the|a|my|your|our|their|is|are|was|at|to|ranked|ranks|order|invoice|ticket)|'s|'re) $"
)
_AFTER_RANK = re.compile(r"(?i)#1 \w|(?<=[\w.] )#\d \w|#\d+ (?:will|is|was|made)\b")


def find_merge_tags(document: Document) -> list[Span]:
    if not _MAY_HOLD_TAG.search(document.text):
        return []
    return [match.span() for match in _MERGE_TAG.finditer(document.text)]


def series_tags(text: str) -> list[Span]:
    if not _MAY_HOLD_SERIES.search(text):
        return []
    return [
        match.span()
        for match in _SERIES_TAG.finditer(text)
        if not match["bare"]
        or not (
            _BEFORE_RANK.search(text, max(match.start() - 10, 0), match.start())
            or _AFTER_RANK.match(text, match.start())
        )
    ]


@lru_cache(maxsize=1)  # many features ask for the same text in turn
def without_merge_tags(text: str) -> str:
    """With underscores in their place, so that all else stays where it was."""
    if not _MAY_HOLD_TAG.search(text):
        return text
    return _MERGE_TAG.sub(lambda match: "_" * len(match[0]), text)


def outside_merge_tags(document: Document, spans: list[Span]) -> list[Span]:
    if not spans:
        return spans
    text = without_merge_tags(document.text)
    return [(start, end) for start, end in spans if text[start] == document.text[start]]


@lru_cache(maxsize=1)
def without_tags(text: str) -> str:
    """Likewise without series tags."""
    text, parts, done = without_merge_tags(text), [], 0
    for start, end in series_tags(text):
        parts += [text[done:start], "_" * (end - start)]
        done = end
    return "".join([*parts, text[done:]])
