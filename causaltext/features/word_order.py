"""Telling writing from a jumble of words, as learned from the analysed texts and spoiled copies of them."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from causaltext.base.arrays import Matrix, Vector
from causaltext.base.records import Record
from causaltext.features.word_pairs import EVIDENCE, WordPairs, bare

FEWEST_WORDS = 4  # the order of fewer says too little
END_WORDS = 12  # of a long text, this many are read at each end
FEWEST_TEXTS, MOST_PAIRS, MOST_SEEN = 100, 400_000, 10_000
FORMULAIC = 300  # texts; if so many are nearly all alike, new ones will be too
FOLDS, FOLDS_IF_FEW, FEW_TEXTS = 4, 8, 600
SPOILED, STUFFING_WORDS = 600, 300
TAIL = 0.0125  # the share of held-out texts beyond the cut
LEAST_CUT = 1.0  # log odds; formulaic texts are all far below it, and a draft need not follow their formula

# For each way of spoiling a text, what to say of a draft that looks so.
JUMBLED = "its words seem to be in no order"
FAULTS = (JUMBLED, JUMBLED, "it seems to end in a heap of words", "it seems to begin with a heap of words")
SHARES = np.array([8, 2, 4, 1]) / 15  # the prior over those ways


class WordOrder(Record):
    pairs: WordPairs
    weights: tuple[tuple[float, ...], ...] = Field(
        description="The log odds of a shuffle, a heap, and a heap at the end or the start, against a real "
        "text: for each, weights on the evidence of the pairs, and a constant."
    )
    cut: float = Field(description="About 1% of held-out texts have higher log odds of being spoiled.")

    @classmethod
    def fit(cls, texts: Iterable[str], *, is_english: bool, seed: int) -> Self | None:
        """None if too few texts are long enough and unlike each other."""
        from sklearn.linear_model import LogisticRegression  # using a spec has no need of it

        draw = random.Random(seed)
        distinct = sorted(set(map(_capitalized, texts)))
        drawn = map(str.split, draw.sample(distinct, min(len(distinct), MOST_SEEN)))
        candidates = [_ends(words) for words in drawn if len(words) >= FEWEST_WORDS]
        if len(sample := _varied_sample(candidates)) < FEWEST_TEXTS:
            if len(candidates) < FORMULAIC:
                return None
            sample = candidates[:FORMULAIC]
        blocks: list[list[Matrix]] = [[] for _ in range(1 + len(FAULTS))]
        folds = FOLDS_IF_FEW if len(sample) < FEW_TEXTS else FOLDS
        for fold in range(folds):
            rest = [text for place, text in enumerate(sample) if place % folds != fold]
            pairs, held_out = WordPairs.fit(rest, is_english=is_english), sample[fold::folds]
            spoiled = _spoiled((2 * held_out)[: SPOILED // folds], rest, draw)
            for block, versions in zip(blocks, (held_out, *spoiled), strict=True):
                block.append(pairs.evidence(list(map(_ends, versions))))
        kinds = list(map(np.vstack, blocks))
        evidence, labels = np.vstack(kinds), np.repeat(range(len(kinds)), list(map(len, kinds)))
        centre, scale = evidence.mean(axis=0), np.maximum(evidence.std(axis=0), 0.1)
        model = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
        model.fit((evidence - centre) / scale, labels)
        weights = np.c_[model.coef_ / scale, model.intercept_ - model.coef_ @ (centre / scale)]
        weights = weights[1:] - weights[0]
        weights[:, -1] += np.log(SHARES)
        weights = weights.round(3)
        real = np.sort(_of_any_fault(_log_odds(kinds[0], weights)))
        return cls(
            pairs=WordPairs.fit(sample, is_english=is_english),
            weights=weights.tolist(),
            cut=round(max(real[-int(TAIL * (len(real) + 1))], LEAST_CUT), 3),
        )

    def faults(self, texts: Sequence[str]) -> list[str | None]:
        """For each text, a clause that says what is wrong with its order, if anything."""
        texts = list(map(_capitalized, texts))
        split = {row: words for row, text in enumerate(texts) if len(words := text.split()) >= FEWEST_WORDS}
        odds = _log_odds(self.pairs.evidence(list(map(_ends, split.values()))), np.array(self.weights))
        found = {
            row: FAULTS[kind]
            for row, kind, total in zip(split, odds.argmax(axis=1), _of_any_fault(odds), strict=True)
            if total > self.cut
        }
        return list(map(found.get, range(len(texts))))

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if list(map(len, self.weights)) != [EVIDENCE + 1] * len(FAULTS):
            raise ValueError(f"the word order needs {len(FAULTS)} rows of {EVIDENCE + 1} weights")
        return self


def _log_odds(evidence: Matrix, weights: Matrix) -> Matrix:
    """(texts, faults)."""
    return evidence @ weights[:, :-1].T + weights[:, -1]


def _of_any_fault(log_odds: Matrix) -> Vector:
    return np.logaddexp.reduce(log_odds, axis=1)


def _capitalized(text: str) -> str:
    """A text typed in haste has no capital at all, which says nothing of its order."""
    return text.capitalize() if text.islower() else text


def _ends(words: list[str]) -> list[str]:
    return words if len(words) <= 2 * END_WORDS else words[:END_WORDS] + words[-END_WORDS:]


def _varied_sample(texts: Iterable[list[str]]) -> list[list[str]]:
    """Without near copies, such as rival headlines: one that is held out must be as new as a draft is."""
    sample, seen, pairs = [], set[tuple[str, ...]](), 0
    for words in texts:
        plain = list(map(bare, words))
        triples = set(zip(plain, plain[1:], plain[2:], strict=False))
        if 2 * len(triples & seen) <= len(triples):
            sample.append(words)
            seen |= triples
            if (pairs := pairs + len(words) * (len(words) + 1)) > MOST_PAIRS:
                break
    return sample


def _spoiled(
    texts: Sequence[list[str]], others: Sequence[list[str]], draw: random.Random
) -> list[list[list[str]]]:
    """The texts in each of the ways of FAULTS. Heaps are of words that the `others` often have."""
    counts = Counter(word for text in others for word in text if bare(word) == word.lower())
    usual = [word for word, _ in counts.most_common(STUFFING_WORDS)] or others[0]

    def heap(fewest: int, most: int) -> list[str]:
        return draw.choices(usual, k=draw.randint(fewest, most))

    return [
        [draw.sample(text, len(text)) for text in texts],
        [heap(6, 20) for _ in texts],
        [text + heap(4, 8) for text in texts],
        [heap(4, 8) + text for text in texts],
    ]
