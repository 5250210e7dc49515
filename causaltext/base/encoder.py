"""The one text encoder: a pretrained model that puts texts of like meaning near each other."""

import math
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import Field

from causaltext.base.arrays import Matrix
from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained
from causaltext.base.records import Record
from causaltext.base.text_cache import TextCache

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SPECIAL_TOKENS = 4  # the most that a tokenizer adds to a text, with one to spare for a word cut in two
BATCH_CHARACTERS, MOST_REMEMBERED = 60_000, 50_000
WORTH_A_GPU = 5_000_000  # characters; fewer are read before torch has started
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


class _TorchEncoder:
    """Any sentence encoder, on a GPU if there is one."""

    def __init__(self, source: Pretrained) -> None:
        self._model = source.sentence_encoder()
        self._tokenizer, self.most_tokens = self._model.tokenizer, self._model.max_seq_length or math.inf
        if self._model.transformers_model is not None and self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.convert_ids_to_tokens(0)  # masked, so any will do

    def token_starts(self, text: str) -> list[int]:
        read = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return [start for start, _ in read.offset_mapping]

    def vectors(self, texts: Sequence[str]) -> Matrix:
        return self._model.encode(texts, batch_size=64, normalize_embeddings=True, show_progress_bar=False)


class Encoder:
    def __init__(self, name: str, option: str, revision: str | None = None) -> None:
        """`option` is the flag that names it."""
        from causaltext.base.onnx_models import MeanEncoder

        self._source = source = Pretrained(_in_full(name), option, revision)
        is_default = source.is_as_measured and source.name in (DEFAULT_ENCODER, MULTILINGUAL_ENCODER)
        self._model = source.built(MeanEncoder) if is_default else _TorchEncoder(source)
        self.name, self.revision = source.pinned()
        # A folder's weights can be swapped without a trace in its dates.
        version = self.revision or (source.changed(), self._encode([PROBE])[0].round(4).tolist())
        self._question = f"{self.name} {version}"
        self._known: dict[str, np.ndarray] = {}

    def identity(self) -> EncoderId:
        return EncoderId(name=self.name, revision=self.revision, probe=self.probe())

    def probe(self) -> tuple[float, ...]:
        return tuple(self.encode([PROBE])[0, :PROBE_NUMBERS].astype(float).round(5).tolist())

    def encode(self, texts: Sequence[str], *, keep: bool = False, progress: bool = False) -> Matrix:
        """(texts, width), in rows of length 1. Recent texts are remembered, and with `keep` also on disk."""
        from causaltext.base.parallel import tracked  # a spec has no other use for joblib

        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        with TextCache("vectors", self._question, on_disk=keep) as cache:
            stored = cache.recall(wanted := set(texts))
            self._known |= {text: np.frombuffer(vector, np.float32) for text, vector in stored.items()}
            new = sorted(
                wanted.difference(stored if keep else self._known), key=lambda text: (len(text), text)
            )
            sizes = np.cumsum([len(text) + 20 for text in new])
            if new and sizes[-1] > WORTH_A_GPU:
                self._use_any_gpu()
            ends = np.flatnonzero(np.diff(sizes // BATCH_CHARACTERS)) + 1
            batches = [new[start:end] for start, end in pairwise([0, *ends, len(new)]) if end > start]
            for batch in tracked(
                batches, "Reading for meaning", total=len(batches), show=progress and bool(new)
            ):
                self._known.update(zip(batch, self._encode(batch), strict=True))
                if keep:
                    cache.store({text: self._known[text].tobytes() for text in batch})
        return np.array([self._known[text] for text in texts]) if len(texts) else self.encode([PROBE])[:0]

    def _use_any_gpu(self) -> None:
        if not isinstance(self._model, _TorchEncoder) and find_spec("torch"):
            import torch

            if torch.cuda.is_available():
                self._model = _TorchEncoder(self._source)

    def _encode(self, texts: Sequence[str]) -> Matrix:
        """A text too long for the model is the mean of its parts."""
        parts = [self._parts(text) for text in texts]
        flat = [part for some in parts for part in some]
        sums = np.add.reduceat(self._model.vectors(flat), np.cumsum([0, *map(len, parts[:-1])]))
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)

    def _parts(self, text: str) -> list[str]:
        """Of about equal length."""
        room = self._model.most_tokens - SPECIAL_TOKENS
        if len(text.encode(errors="ignore")) <= room:
            return [text or " "]
        starts = self._model.token_starts(text)
        count = math.ceil(len(starts) / room)
        cuts = [0, *(starts[len(starts) * part // count] for part in range(1, count)), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]


def _in_full(name: str) -> str:
    """As sentence-transformers reads it: a name without an owner is mostly one of its own."""
    if "/" in name or Path(name).is_dir():
        return name
    from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

    return name if name.lower() in ORIGINAL_TRANSFORMER_MODELS else f"sentence-transformers/{name}"


_loaded: list[Encoder] = []  # the last one


def load_encoder(name: str, option: str, revision: str | None = None) -> Encoder:
    wanted = str(Path(name).resolve()) if Path(name).is_dir() else _in_full(name)
    if not any(each.name == wanted and revision in (None, each.revision) for each in _loaded):
        _loaded[:] = [Encoder(name, option, revision)]
    return _loaded[0]
