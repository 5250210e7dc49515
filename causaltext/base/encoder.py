"""The one text encoder: a pretrained model that puts texts of like meaning near each other."""

from collections.abc import Sequence
from functools import lru_cache

from causaltext.base.arrays import Matrix
from causaltext.base.pretrained import Pretrained

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Encoder:
    def __init__(self, name: str, option: str) -> None:
        """`option` is the flag that names it."""
        self._model = Pretrained(name, option).sentence_encoder()

    def encode(self, texts: Sequence[str], *, progress: bool = False) -> Matrix:
        """(texts, width), in rows of length 1."""
        vectors = self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=progress)
        return vectors.astype(float)


load_encoder = lru_cache(maxsize=1)(Encoder)
