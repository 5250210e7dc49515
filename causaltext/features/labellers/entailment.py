"""Labels from a model of entailment: does the text bear out the statement? It follows no orders."""

from collections.abc import Sequence
from functools import lru_cache

import torch

from causaltext.base.matmul import speed_up
from causaltext.base.pretrained import Pretrained

MOST_TOKENS = 512


def entailment_column(source: Pretrained) -> int | None:
    """Of the model's output. None if it is another kind of model."""
    return {label.lower(): column for column, label in source.config().id2label.items()}.get("entailment")


class EntailmentLabeller:
    batch, window = 32, 1000

    def __init__(self, source: Pretrained) -> None:
        self.name, self.revision = source.pinned()
        self.identity = f"{self.name} {self.revision or source.changed()}"
        self._column, self._tokenizer = entailment_column(source), source.tokenizer()
        self._model = source.classifier()
        speed_up(self._model)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")

    @torch.inference_mode()
    def log_odds(self, statement: str, texts: Sequence[str]) -> list[float]:
        pairs = self._tokenizer(
            list(texts),
            [statement] * len(texts),
            padding=True,
            truncation=True,
            max_length=MOST_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        )
        logits = self._model(**pairs.to(self._model.device)).logits
        others = [column for column in range(logits.shape[1]) if column != self._column]
        return (logits[:, self._column] - logits[:, others].logsumexp(dim=1)).tolist()


load_entailment = lru_cache(maxsize=1)(EntailmentLabeller)
