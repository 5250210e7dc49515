"""The parts of a long article that bear on a text, since no small model reads a whole one."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from causaltext_generators.data.facts import numbers
from causaltext_generators.data.slips import stems
from causaltext_generators.data.words import document

LONGEST = 400  # characters; a longer sentence is taken in parts
FADING = 0.3  # of a word's worth, once a chosen sentence has it


def sentences_of(text: str) -> list[str]:
    whole = re.split(r"(?<=[.!?])\s+|(?<=[.!?][\"'])\s+|\n", text)
    return [
        part.strip()
        for sentence in whole
        for part in re.findall(rf".{{1,{LONGEST}}}(?:\s|$)|\S{{1,{LONGEST}}}", sentence)
        if part.strip()
    ]


def bearing_on(sentences: Sequence[str], text: str) -> Iterator[list[int]]:
    """Passages as places: that with the most and the rarest words of `text`, then each that adds most.

    Each is a sentence, then the one before, which may say who "she" is, and the one after, which may
    take it back.
    """
    wanted = _terms(text)
    shared = [_terms(sentence) & wanted for sentence in sentences]
    counts = Counter(term for own in shared for term in own)
    worth = {term: math.log(1 + len(sentences) / count) for term, count in counts.items()}
    chosen: set[int] = set()
    while left := [place for place, own in enumerate(shared) if own and place not in chosen]:
        best = max(left, key=lambda place: sum(worth[term] for term in sorted(shared[place])))
        yield (passage := [place for place in (best, best - 1, best + 1) if 0 <= place < len(sentences)])
        chosen.update(passage)
        worth |= {term: FADING * worth[term] for term in shared[best]}


def joined(sentences: Sequence[str], places: Iterable[int], room: int) -> str:
    """As many of the first `places` as fit in `room` characters, in the order of the article."""
    chosen = []
    for place in dict.fromkeys(places):
        if (room := room - len(sentences[place]) - 1) < -1:
            break
        chosen.append(place)
    return " ".join(sentences[place] for place in sorted(chosen))


@lru_cache(maxsize=8192)
def _terms(text: str) -> set[str]:
    return stems(text) | numbers(document(text)).keys()
