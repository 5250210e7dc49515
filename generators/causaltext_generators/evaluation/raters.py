"""Pretrained models that rate samples: an untouched language model, and BLEURT."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

from causaltext.base.arrays import Vector
from causaltext.base.errors import InputError
from causaltext.base.matmul import fastest_device
from causaltext.base.parallel import tracked
from causaltext.base.pretrained import Pretrained
from causaltext_generators.adapter import Base
from causaltext_generators.evaluation.trial import Trial
from causaltext_generators.nn.sampling import like_lengths

DEFAULT_LANGUAGE_MODEL = "distilbert/distilgpt2"


def _load(kind: Any, name: str | Path, option: str, revision: str | None = None) -> tuple[Any, Any]:
    source = Pretrained(name, option, revision)
    return source.model(kind).to(fastest_device()), source.tokenizer()


def _context(model: Any, tokenizer: Any) -> int:
    return min(getattr(model.config, "max_position_embeddings", 512), tokenizer.model_max_length)


class LanguageModel:
    def __init__(self, name: str | None, base: Base | None) -> None:
        """The named model, or else the generator's own base before any tuning."""
        self.name = name or (base.name if base else DEFAULT_LANGUAGE_MODEL)
        source: str | Path = self.name
        revision = None
        if base and not name:
            source, revision = (base.folder, None) if base.folder else (base.name, base.revision)
        self.model, self.tokenizer = _load(AutoModelForCausalLM, source, "--language-model", revision)
        starts = [
            each for each in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id) if each is not None
        ]
        if not starts:
            raise InputError(
                f"{self.name!r} has no token that starts a text. Pass a GPT-2 to --language-model."
            )
        self.start = starts[0]

    @torch.no_grad()
    def log_probs(self, texts: Sequence[str], *, progress: bool) -> tuple[Vector, Vector]:
        encoded = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        context = _context(self.model, self.tokenizer)
        ids = [
            torch.tensor([self.start, *each][:context], device=self.model.device)
            for each in encoded.input_ids
        ]
        log_probs, batches = np.zeros(len(texts)), like_lengths([len(each) for each in ids])
        for rows in tracked(batches, "Rating fluency", total=len(batches), show=progress):
            logits = self.model(
                pad_sequence([ids[row] for row in rows], batch_first=True), use_cache=False
            ).logits
            for row, each in zip(rows, logits, strict=True):
                wanted = ids[row][1:]
                log_probs[row] = -torch.nn.functional.cross_entropy(
                    each[: len(wanted)], wanted, reduction="sum"
                )
        return log_probs, np.array([len(each) - 1 for each in ids], dtype=float)


def untouched_model(
    name: str | PathLike[str] | None, base: Base | None, notes: list[str]
) -> LanguageModel | None:
    """None, with a note, if the user named no model and the default cannot be loaded."""
    try:
        return LanguageModel(str(name) if name else None, base)
    except InputError as error:
        if name:
            raise
        notes.append(f"Fluency is not measured. {error}")
        return None


class Bleurt:
    """A regression model over a reference and a candidate, as BLEURT's checkpoints are once converted."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.model, self.tokenizer = _load(AutoModelForSequenceClassification, name, "--bleurt")
        if self.model.config.num_labels != 1:
            raise InputError(
                f"{name!r} has {self.model.config.num_labels} outputs, and a BLEURT checkpoint has one. "
                "Pass another checkpoint to --bleurt."
            )

    @torch.no_grad()
    def rate(self, trial: Trial) -> Vector:
        scores, context = [], _context(self.model, self.tokenizer)
        for real, written in zip(trial.real.texts, trial.matched(trial.written), strict=True):
            pair = self.tokenizer([real], [written], truncation=True, max_length=context, return_tensors="pt")
            scores.append(self.model(**pair.to(self.model.device)).logits.item())
        return np.array(scores)
