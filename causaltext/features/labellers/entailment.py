"""Labels from a model of entailment: does the text bear out the statement? It follows no orders."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from causaltext.base.arrays import Matrix
from causaltext.base.pretrained import Pretrained

DEFAULT_LABELLER = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
MOST_TOKENS = 512


def entailment_column(source: Pretrained) -> int | None:
    """Of the model's output. None if it is another kind of model."""
    labels = source.settings().get("id2label", {})
    return {label.lower(): int(column) for column, label in labels.items()}.get("entailment")


class _TorchClassifier:
    """Any model of entailment, on a GPU if there is one."""

    def __init__(self, source: Pretrained) -> None:
        self._tokenizer, self._model = source.tokenizer(), source.classifier()
        from causaltext.base.matmul import on_fastest_device

        on_fastest_device(self._model.requires_grad_(False))

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        texts, statements = map(list, zip(*pairs, strict=True))
        tokens = self._tokenizer(
            texts,
            statements,
            padding=True,
            truncation=True,
            max_length=MOST_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        )
        return self._model(**tokens.to(self._model.device)).logits.cpu().numpy()


class EntailmentLabeller:
    window = 1000

    def __init__(self, source: Pretrained) -> None:
        from causaltext.base.onnx_models import PairClassifier

        self.name, self.revision = source.pinned()
        self.identity = f"{self.name} {self.revision or source.changed()}"
        is_default = source.is_as_measured and source.name == DEFAULT_LABELLER
        default = partial(PairClassifier, most_tokens=MOST_TOKENS)
        self._model = source.built(default) if is_default else _TorchClassifier(source)
        self._column, self.batch = entailment_column(source), 400 if is_default else 32

    def log_odds(self, statement: str, texts: Sequence[str]) -> list[float]:
        logits = self._model.logits([(text, statement) for text in texts])
        others = [column for column in range(logits.shape[1]) if column != self._column]
        return (logits[:, self._column] - np.logaddexp.reduce(logits[:, others], axis=1)).tolist()


load_entailment = lru_cache(maxsize=1)(EntailmentLabeller)
