"""What the analysed texts were like, so that a draft of another kind can be recognized."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from causaltext.base.arrays import Codes
from causaltext.base.records import Record, added
from causaltext.features.document import Document
from causaltext.features.spelling import Spelling
from causaltext.features.word_order import WordOrder

COMMON_WORDS, MIN_TEXTS = 2000, 5
TAIL = 0.005  # the share of the analysed texts beyond each limit

MIN_REPEATED = 0.4  # share of words; any text may repeat a few
FEWEST_TO_REPEAT = 5  # words; "Run, Forrest, run, run" is no stuffing


class Profile(Record):
    fewest_words: int
    most_words: int
    common_words: str = Field(description="The words that the most texts have, separated by spaces.")
    least_common_share: float = Field(description="Nearly every text has this share of common words.")
    most_repeated_share: float = added(0.75, "Hardly any text repeats a larger share of its words.")
    spelling: Spelling | None = added(None, "To recognize gibberish.")
    word_order: WordOrder | None = added(None, "To recognize shuffled and stuffed texts.")

    @classmethod
    def of(cls, words: Sequence[Sequence[str]], lengths: Codes) -> Self:
        """From each distinct text's tokens, and its length in words as written."""
        texts = Counter(word for each in words for word in set(each))
        ranked = sorted(texts, key=lambda word: (-texts[word], word))[:COMMON_WORDS]
        common = [word for word in ranked if texts[word] >= MIN_TEXTS]
        # As a new text would find them: without the words that each text itself helps onto the list.
        safe = {word for word in common if texts[word] > texts[common[-1]]}
        return cls(
            fewest_words=int(np.quantile(lengths, TAIL, method="lower")),
            most_words=int(np.quantile(lengths, 1 - TAIL, method="higher")),
            common_words=" ".join(common),
            most_repeated_share=np.quantile(list(map(_repeated, words)), 1 - TAIL, method="higher"),
            least_common_share=np.quantile([_share(each, safe) for each in words], TAIL, method="lower"),
        )

    def with_models(self, texts: Sequence[str], *, is_english: bool, seed: int) -> Self:
        """Of the cleaned texts' spelling and word order."""
        spelling = Spelling.fit(texts, is_english=is_english, seed=seed)
        word_order = WordOrder.fit(texts, is_english=is_english, seed=seed)
        return self.model_copy(update={"spelling": spelling, "word_order": word_order})

    def faults(self, documents: Sequence[Document]) -> list[str | None]:
        """For each text, a clause that says why it is no plausible one of those analysed, if it is none."""
        texts = [document.text for document in documents]
        orders = self.word_order.faults(texts) if self.word_order else [None] * len(texts)
        return list(map(self._fault, documents, orders))

    def _fault(self, document: Document, of_order: str | None) -> str | None:
        tokens = [token.word for token in document.tokens]
        if not tokens:
            return "it has no words" if self.fewest_words else None
        if self.spelling and self.spelling.is_gibberish(document.text):
            return "its letters do not seem to spell words"
        if len(tokens) >= FEWEST_TO_REPEAT and (repeats := self._repeats(tokens)):
            return repeats
        # The cut was set on the analysed texts, so it does not hold for other words or for far fewer.
        has_usual_words = _share(tokens, self._common) >= self.least_common_share
        return of_order if has_usual_words and 2 * len(tokens) >= self.fewest_words else None

    def _repeats(self, tokens: Sequence[str]) -> str | None:
        if (repeats := _repeated(tokens)) > max(self.most_repeated_share, MIN_REPEATED):
            return f"{repeats:.0%} of its words repeat an earlier one"
        return None

    def differences(self, document: Document) -> Iterator[str]:
        """Clauses that say how the text is unlike those analysed."""
        if not self.fewest_words <= (words := len(document.words)) <= self.most_words:
            yield (
                f"it has {words:,} word{'' if words == 1 else 's'}, where nearly all have "
                f"{self.fewest_words:,} to {self.most_words:,}"
            )
        tokens = [token.word for token in document.tokens]
        if repeats := self._repeats(tokens):
            yield repeats
        if (share := _share(tokens, self._common)) < self.least_common_share:
            yield (
                f"{share:.0%} of its words are common in them, where nearly all have "
                f"{self.least_common_share:.0%} or more"
            )

    def is_familiar(self, document: Document) -> bool:
        """Then it is in their language, and no detector need be loaded."""
        return _share([token.word for token in document.tokens], self._common) > 0.5

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset(self.common_words.split())


def _share(words: Sequence[str], common: Container[str]) -> float:
    return sum(map(common.__contains__, words)) / max(len(words), 1)


def _repeated(words: Sequence[str]) -> float:
    return 1 - len(set(words)) / len(words) if words else 0.0
