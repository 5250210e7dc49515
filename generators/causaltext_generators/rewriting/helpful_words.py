"""Which words an adapter should try to bring into a draft, and which it must not."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from causaltext.spec import Spec, degrees_of
from causaltext.toolkit import Document
from causaltext_generators.data.facts import FILLERS, absent_people, numbers
from causaltext_generators.rewriting.checks import Meanings, claims

MARKS = (".", ",", ":", "?", "!", "'s")


def favour_for(
    spec: Spec, draft: Document, vocabulary: Iterable[str], meanings: Meanings
) -> Callable[[str], float]:
    """From -1 to 1, what a word or mark does for the index; -inf for one that the checks would refuse."""
    own = {token.word for token in (*draft.tokens, *draft.words)}
    free = {*FILLERS, *MARKS, *numbers(draft), ""} - absent_people(own)
    gains = _gains(spec, draft.text, sorted({*vocabulary, *free, *own}))
    helpful = [word for word, gain in gains.items() if gain > 0 and word not in FILLERS]
    allowed = free | meanings.near(helpful, claims(draft)) | {word for word in own if gains[word] < 0}
    most = max(abs(gains[word]) for word in allowed) or 1
    return lambda word: gains[word.lower()] / most if word.lower() in allowed else -math.inf


def _gains(spec: Spec, draft: str, words: list[str]) -> dict[str, float]:
    """Only features that a single word triggers count, and one that helps only if the draft lacks it."""
    own, blank, *alone = degrees_of(spec, spec.measure([draft, "", *words]))
    weights = [
        weight * (each.ramp is not None or (each.cut == 0 and not (has and weight > 0)))
        for each, weight, has in zip(spec.features, spec.index.weights, own, strict=True)
    ]
    return dict(zip(words, ((np.array(alone) - blank) @ weights).tolist(), strict=True))
