"""Whether a version means what its draft does, by a sentence encoder.

Whole texts stay close when "gave" becomes "lost", so the words that come and go are compared too.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from causaltext.features.document import Document
from causaltext.features.lexicon import sentiment
from causaltext.vectors import Matrix, Vector
from causaltext_generators.pretrained import loading
from causaltext_generators.rewriting.facts import DIGITS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MIN_WORD_SIMILARITY, BATCH = 0.65, 256

# Words that point or join, and claim nothing. They may come and go.
FILLERS = frozenset(
    "a an the this these that those it is are was were am here what why how and so just really very actually "
    "of at about like you your he him his she her i me my watch look see check out".split()
)


class Encoder:
    def __init__(self, name: str) -> None:
        with loading(name, "--encoder"):
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.model = AutoModel.from_pretrained(name, trust_remote_code=False)
        self.limit = min(
            self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 512)
        )
        self._words: dict[str, Vector] = {}

    def similarities(self, draft: str, versions: Sequence[str]) -> Vector:
        vectors = self._encode([draft, *versions])
        return vectors[1:] @ vectors[0]

    def near(self, words: Collection[str], others: Collection[str]) -> set[str]:
        """Those of `words` that mean about the same as one of the `others`."""
        if new := sorted({*words, *others} - self._words.keys()):
            self._words |= dict(zip(new, self._encode(new), strict=True))
        return {
            word
            for word in words
            if any(self._words[word] @ self._words[each] >= MIN_WORD_SIMILARITY for each in others)
        }

    @torch.no_grad()
    def _encode(self, texts: Sequence[str]) -> Matrix:
        """The mean of each text's token vectors, at length 1."""
        sums = []
        for start in range(0, len(texts), BATCH):
            some = list(texts[start : start + BATCH])
            inputs = self.tokenizer(
                some, padding=True, truncation=True, max_length=self.limit, return_tensors="pt"
            )
            sums.append(
                (self.model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(dim=1)
            )
        return torch.nn.functional.normalize(torch.cat(sums)).numpy().astype(np.float64)


load_encoder = lru_cache(maxsize=1)(Encoder)


def claims(document: Document) -> Counter[str]:
    """The words that say something. Numbers are checked as facts."""
    words = (token.word for token in document.tokens)
    return Counter(word for word in words if word not in FILLERS and word not in DIGITS and word[0].isalpha())


def says_the_same(draft: Document, version: Document, encoder: Encoder) -> bool:
    """Whether every word that comes or goes trades places with a near synonym, and not with its opposite."""
    lost, gained = claims(draft) - claims(version), claims(version) - claims(draft)
    tones = [len(sentiment(sign)(version)) - len(sentiment(sign)(draft)) for sign in (1, -1)]
    return (
        lost.total() == gained.total()
        and tones[0] * tones[1] >= 0
        and encoder.near(lost, gained) == set(lost)
        and encoder.near(gained, lost) == set(gained)
    )
