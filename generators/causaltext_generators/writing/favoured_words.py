"""The words that a trained model may bring into a draft: those that claim nothing, and near synonyms."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np

from causaltext.base.arrays import Vector
from causaltext.base.encoder import load_encoder
from causaltext.features.document import Document
from causaltext.features.lexicon import valences
from causaltext.spec import Spec, degrees_of
from causaltext_generators.data.facts import DIGITS, FILLERS, absent_people, numbers
from causaltext_generators.data.writable_features import without_features

SIMILAR, SIMILAR_IN_TONE = 0.8, 0.65
MARKS = (".", ",", ":", "?", "!", "'s")


class Meanings:
    """Of texts and single words. It keeps the words' vectors, which every draft needs again."""

    def __init__(self, name: str) -> None:
        self._encode = load_encoder(name, "--encoder").encode
        self._words: dict[str, Vector] = {}

    def similarities(self, draft: str, versions: Sequence[str]) -> Vector:
        vectors = self._encode([draft, *versions])
        return vectors[1:] @ vectors[0]

    def near(self, words: Collection[str], others: Collection[str]) -> set[str]:
        """Those of `words` that mean about the same as one of the `others`."""
        if new := sorted({*words, *others} - self._words.keys()):
            self._words |= dict(zip(new, self._encode(new), strict=True))
        return {word for word in words if any(self._are_synonyms(word, each) for each in others)}

    def _are_synonyms(self, one: str, other: str) -> bool:
        """An encoder puts "real" as near to "fake" as "hard" to "difficult", so their tones must agree."""
        tone, other_tone = (np.sign(valences().get(word, 0)) for word in (one, other))
        needed = SIMILAR_IN_TONE if tone else SIMILAR
        return bool(tone == other_tone and self._words[one] @ self._words[other] >= needed)


load_meanings = lru_cache(maxsize=1)(Meanings)


def claims(document: Document) -> Counter[str]:
    """The words that say something. Numbers are checked as facts."""
    words = (token.word for token in document.tokens)
    return Counter(word for word in words if word not in FILLERS and word not in DIGITS and word[0].isalpha())


def favour_for(
    spec: Spec, draft: Document, vocabulary: Iterable[str], meanings: Meanings
) -> Callable[[str], float]:
    """From -1 to 1, what a word or mark does for the index; -inf for one that would add a claim."""
    own = {token.word for token in (*draft.tokens, *draft.words)}
    free = {*FILLERS, *MARKS, *numbers(draft), ""} - absent_people(own)
    gains = _gains(spec, draft.text, sorted({*vocabulary, *free, *own}))
    helpful = [word for word, gain in gains.items() if gain > 0 and word not in FILLERS]
    allowed = free | meanings.near(helpful, claims(draft)) | {word for word in own if gains[word] < 0}
    most = max(abs(gains[word]) for word in allowed) or 1
    return lambda word: gains[word.lower()] / most if word.lower() in allowed else -math.inf


def _gains(spec: Spec, draft: str, words: list[str]) -> dict[str, float]:
    """Only features that a single word triggers count, and one that helps only if the draft lacks it."""
    spec = without_features(spec, [each.name for each in spec.features if each.concept])
    own, blank, *alone = degrees_of(spec, spec.measure([draft, "", *words]))
    weights = [
        merit * (each.ramp is not None or (each.cut == 0 and not (has and merit > 0)))
        for each, merit, has in zip(
            spec.features, spec.outcome.sign * np.array(spec.index.weights), own, strict=True
        )
    ]
    return dict(zip(words, ((np.array(alone) - blank) @ weights).tolist(), strict=True))
