"""Versions of a text that each lose or gain one kind of mark, and keep its wording."""

import re
from collections.abc import Iterator, Mapping

from causaltext.features.builtin import BUILT_IN
from causaltext.features.document import Document
from causaltext.features.lexicon import Span


def mark_edits(document: Document, *, is_titled: bool) -> Iterator[str]:
    """Some may equal the text, or have a space too many."""
    text = document.text
    yield replaced(text, dict.fromkeys(_spans("emoji", document), ""))
    yield re.sub(r"(?<!\S)#(?=[^\W\d])", "", re.sub(r"(?: #[^\W\d]\w*)+$", "", text))
    asides = [(start, end) for start, end in _spans("brackets", document) if text[start - 1 : start] == " "]
    yield replaced(text, dict.fromkeys(asides, ""))
    yield replaced(text, {span: text[slice(*span)][1:-1] for span in _spans("quotation", document)})
    quiet = {
        (start, end): text[start:end].capitalize() if is_titled or not start else text[start:end].lower()
        for start, end in _spans("capitals", document)
    }
    yield replaced(text, quiet)
    if "!" in text:
        yield re.sub(r"(?<!\?)!+(?=\s)", ".", text).replace("!", "")
    elif text[-1].isalnum() or text[-1] == ".":
        yield text.rstrip(".") + "!"


def replaced(text: str, parts: Mapping[Span, str]) -> str:
    for (start, end), part in sorted(parts.items(), reverse=True):
        text = text[:start] + part + text[end:]
    return text


def _spans(name: str, document: Document) -> list[Span]:
    find = BUILT_IN[name].find
    assert find
    return find(document)
