"""Whether a story bears a text out, by a model of entailment."""

import re
from functools import lru_cache

import torch

from causaltext.base.errors import InputError
from causaltext.base.matmul import fastest_device, on_fastest_device
from causaltext.base.pretrained import Pretrained
from causaltext.base.quantize import compact

DEFAULT_CHECKER = "cross-encoder/nli-deberta-v3-base"
LABELS = ("entailment", "contradiction")
MOST_TOKENS = 512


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
        self._model = compact(source.classifier, source.pinned()[1])
        on_fastest_device(self._model)
        self.chances = lru_cache(maxsize=512)(self._chances)  # each round of candidates asks again

    @torch.no_grad()
    def _chances(self, story: str, text: str) -> list[float]:
        """That the story entails the text, and that it contradicts it."""
        pair = self._tokenizer(
            " ".join(map(_as_sentence, story.splitlines())),
            _as_sentence(text),
            truncation=True,
            max_length=MOST_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        )
        return self._model(**pair.to(fastest_device())).logits[0].softmax(dim=0)[self._columns].tolist()


def _as_sentence(line: str) -> str:
    """Such models learned from sentences, and doubt a line for its lack of a full stop."""
    return line if re.search(r"[.!?][\"')]*$", line) else f"{line}."


load_checker = lru_cache(maxsize=1)(Checker)
