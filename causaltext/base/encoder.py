"""The one text encoder: a pretrained model that puts texts of like meaning near each other."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import Field

from causaltext.base.arrays import Matrix
from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained
from causaltext.base.records import Record

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SPECIAL_TOKENS = 4  # the most that a tokenizer adds to a text, with one to spare for a word cut in two
BATCH_CHARACTERS, MOST_KEPT = 6000, 50_000
PROBE, PROBE_NUMBERS = "Which words make people read on?", 12


class EncoderId(Record):
    """What stored weights were learned on. Under any other encoder they would be noise."""

    name: str = Field(description="On the Hugging Face Hub, or a folder.")
    revision: str | None = Field(description="Its commit on the hub.")
    probe: tuple[float, ...] = Field(description="The start of its vector for a fixed sentence.")

    def load(self) -> "Encoder":
        if Path(self.name).is_absolute() and not Path(self.name).is_dir():
            raise InputError(
                f"The encoder was in {self.name}, which is gone. Put it back there, or analyze again."
            )
        encoder = load_encoder(self.name, "`analyze --encoder`", self.revision)
        if len(found := encoder.probe()) != len(self.probe) or not np.allclose(found, self.probe, atol=1e-3):
            _loaded.clear()
            raise InputError(
                f"The encoder {self.name!r} has changed since the analysis, so what was learned on it no "
                f"longer "
                "holds. Restore it, or analyze again."
            )
        return encoder


class Encoder:
    def __init__(self, name: str, option: str, revision: str | None = None) -> None:
        """`option` is the flag that names it."""
        self._model = Pretrained(name, option, revision).sentence_encoder()
        self._tokenizer, inner = self._model.tokenizer, self._model.transformers_model
        if inner is not None and self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.convert_ids_to_tokens(0)  # masked, so any will do
        self.name, self.revision = name, revision
        if Path(name).is_dir():
            self.name = str(Path(name).resolve())
        elif inner is not None and revision is None:
            self.revision = Pretrained(inner.name_or_path, option).commit()
        self._known: dict[str, np.ndarray] = {}

    def identity(self) -> EncoderId:
        return EncoderId(name=self.name, revision=self.revision, probe=self.probe())

    def probe(self) -> tuple[float, ...]:
        return tuple(self.encode([PROBE])[0, :PROBE_NUMBERS].astype(float).round(5).tolist())

    def encode(self, texts: Sequence[str], *, progress: bool = False) -> Matrix:
        """(texts, width), in rows of length 1. Recent texts are remembered."""
        from causaltext.base.parallel import tracked  # a spec has no other use for joblib

        if len(self._known) > MOST_KEPT:
            self._known.clear()
        new = sorted({text for text in texts if text not in self._known}, key=lambda text: (len(text), text))
        ends = np.flatnonzero(np.diff(np.cumsum([len(text) + 20 for text in new]) // BATCH_CHARACTERS)) + 1
        batches = [new[start:end] for start, end in pairwise([0, *ends, len(new)]) if end > start]
        for batch in tracked(batches, "Reading for meaning", total=len(batches), show=progress and bool(new)):
            self._known.update(zip(batch, self._encode(batch), strict=True))
        return np.array([self._known[text] for text in texts]) if len(texts) else self.encode([PROBE])[:0]

    def _encode(self, texts: Sequence[str]) -> Matrix:
        """A text too long for the model is the mean of its parts."""
        parts = [self._parts(text) for text in texts]
        flat = [part for some in parts for part in some]
        vectors = self._model.encode(flat, batch_size=64, normalize_embeddings=True, show_progress_bar=False)
        sums = np.add.reduceat(vectors, np.cumsum([0, *map(len, parts[:-1])]))
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)

    def _parts(self, text: str) -> list[str]:
        """Of about equal length."""
        room = (self._model.max_seq_length or math.inf) - SPECIAL_TOKENS
        if len(text.encode(errors="ignore")) <= room:
            return [text or " "]
        read = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        spans, count = read.offset_mapping, math.ceil(len(read.offset_mapping) / room)
        cuts = [0, *(spans[len(spans) * part // count][0] for part in range(1, count)), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]


_loaded: list[Encoder] = []  # the last one


def load_encoder(name: str, option: str, revision: str | None = None) -> Encoder:
    wanted = str(Path(name).resolve()) if Path(name).is_dir() else name
    if not any(each.name == wanted and revision in (None, each.revision) for each in _loaded):
        _loaded[:] = [Encoder(name, option, revision)]
    return _loaded[0]
