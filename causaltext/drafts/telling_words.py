"""The words of a draft that move its forecast most."""

import math
import re
from collections.abc import Sequence

import numpy as np

from causaltext.base.scripts import is_unspaced
from causaltext.drafts.reading import Reader
from causaltext.features.document import Document

MOST_PARTS, MOST_REASONS, MOST_COMPARED = 24, 3, 100
SLIGHT = 0.25  # of the strongest word's part in a forecast
WORD = re.compile(r"\w+(?:['&.,-]\w+)*|[?!]+")
# Without one of these a text is merely broken, so its forecast says nothing of the word.
JOINING = frozenset(
    "a an the and or but of to in on at by for from with as is are was were be been do does did has have had "
    "it its it's that so than then into about will would can".split()
)


def idle_words(documents: Sequence[Document]) -> frozenset[str]:
    """Those that explain no difference between the drafts."""
    words = [set(WORD.findall(document.text.lower())) for document in documents[:MOST_COMPARED]]
    return JOINING | (set.intersection(*words) if words[1:] else set())


def telling_words(
    document: Document, reader: Reader, idle: frozenset[str], sign: int
) -> dict[str, list[str]]:
    """The words, or in a long text the stretches, without which the forecast would move most."""
    text = document.text[:2000]
    spans = [each.span() for each in WORD.finditer(text)]
    size = math.ceil(len(spans) / MOST_PARTS) or 1
    if document.any_script:
        spans = [(start, end) for _, start, end in document.words if end <= len(text)]
        size = max(math.ceil(len(spans) / MOST_PARTS), 2 if is_unspaced(text) else 1)
        idle = idle - JOINING
    spans = [(spans[start][0], spans[start : start + size][-1][1]) for start in range(0, len(spans), size)]
    spans = [(start, end) for start, end in spans if text[start:end].lower() not in idle]
    versions = [text, *(" ".join((text[:start] + text[end:]).split()) for start, end in spans)]
    whole, *without = reader.raw_forecasts(versions)
    parts = sign * (whole - np.array(without))
    least, order = SLIGHT * np.abs(parts).max(initial=0), np.argsort(-np.abs(parts), kind="stable")
    return {
        side: list(
            dict.fromkeys(text[slice(*spans[each])][:60] for each in order if way * parts[each] > least)
        )[:MOST_REASONS]
        for side, way in (("for", 1), ("against", -1))
    }
