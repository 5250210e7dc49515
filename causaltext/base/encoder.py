"""The one text encoder: a pretrained model that puts texts of like meaning near each other."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from causaltext.base.arrays import Matrix
from causaltext.base.pretrained import Pretrained

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

SPECIAL_TOKENS = 4  # the most that a tokenizer adds to a text, with one to spare for a word cut in two


class Encoder:
    def __init__(self, name: str, option: str) -> None:
        """`option` is the flag that names it."""
        self._model = Pretrained(name, option).sentence_encoder()
        self._tokenizer = self._model.tokenizer
        if self._model.transformers_model is not None and self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.convert_ids_to_tokens(0)  # masked, so any will do

    def encode(self, texts: Sequence[str], *, progress: bool = False) -> Matrix:
        """(texts, width), in rows of length 1. A text too long for the model is the mean of its parts."""
        parts = [self._parts(text) for text in texts]
        flat = [part for some in parts for part in some]
        vectors = self._model.encode(flat, normalize_embeddings=True, show_progress_bar=progress).astype(
            float
        )
        if len(flat) == len(texts):
            return vectors
        sums = np.add.reduceat(vectors, np.cumsum([0, *map(len, parts[:-1])]))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def _parts(self, text: str) -> list[str]:
        """Of about equal length."""
        room = (self._model.max_seq_length or math.inf) - SPECIAL_TOKENS
        if len(text.encode(errors="ignore")) <= room:
            return [text]
        spans = self._tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        ).offset_mapping
        count = math.ceil(len(spans) / room)
        cuts = [0, *(spans[len(spans) * part // count][0] for part in range(1, count)), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]


load_encoder = lru_cache(maxsize=1)(Encoder)
