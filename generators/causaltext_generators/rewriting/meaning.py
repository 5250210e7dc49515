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
from causaltext.features.lexicon import valences
from causaltext.vectors import Matrix, Vector
from causaltext_generators.pretrained import loading
from causaltext_generators.rewriting.facts import DIGITS

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SIMILAR, SIMILAR_IN_TONE, BATCH = 0.8, 0.65, 256

# Words that point or join, and claim nothing. They may come and go.
FILLERS = frozenset(
    "a an the this these that those it is are was were am here what why how and so really very actually "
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
        return {word for word in words if any(self._are_synonyms(word, each) for each in others)}

    def _are_synonyms(self, one: str, other: str) -> bool:
        """An encoder puts "real" as near to "fake" as "hard" to "difficult", so their tones must agree."""
        tone, other_tone = (np.sign(valences().get(word, 0)) for word in (one, other))
        needed = SIMILAR_IN_TONE if tone else SIMILAR
        return bool(tone == other_tone and self._words[one] @ self._words[other] >= needed)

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
    """Whether every word that comes or goes trades places with a near synonym."""
    lost, gained = claims(draft) - claims(version), claims(version) - claims(draft)
    return (
        lost.total() == gained.total()
        and encoder.near(lost, gained) == set(lost)
        and encoder.near(gained, lost) == set(gained)
    )
