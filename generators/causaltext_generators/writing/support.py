"""Whether a story bears a text out, by a model of entailment."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from causaltext.base.arrays import Matrix
from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained
from causaltext_generators.nn.matmul import speed_up

DEFAULT_CHECKER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LABELS = ("entailment", "contradiction")
MOST_TOKENS, BATCH = 512, 8


class Checker:
    def __init__(self, name: str) -> None:
        source = Pretrained(name, "--checker")
        labels = {label.lower(): column for column, label in source.config().id2label.items()}
        if not labels.keys() >= set(LABELS):
            raise InputError(
                f"{name!r} does not tell entailment from contradiction. Pass --checker a model such as "
                f"{DEFAULT_CHECKER}."
            )
        self._columns, self._tokenizer = [labels[each] for each in LABELS], source.tokenizer()
        self._model = source.model(AutoModelForSequenceClassification)
        speed_up(self._model)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")

    @torch.no_grad()
    def chances(self, story: str, texts: Sequence[str]) -> Matrix:
        """(texts, 2): that the story entails each, and that it contradicts it."""
        found = [np.empty((0, len(LABELS)))]
        for start in range(0, len(texts), BATCH):
            some = list(texts[start : start + BATCH])
            pairs = self._tokenizer(
                [story] * len(some), some, truncation=True, max_length=MOST_TOKENS, padding=True,
                split_special_tokens=True, return_tensors="pt",
            )  # fmt: skip
            logits = self._model(**pairs.to(self._model.device)).logits
            found.append(logits.softmax(dim=1)[:, self._columns].cpu().numpy())
        return np.concatenate(found)


load_checker = lru_cache(maxsize=1)(Checker)
