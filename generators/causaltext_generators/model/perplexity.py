"""How probable a generator finds real texts."""

import numpy as np
import torch
from torch import Tensor

from causaltext.base.arrays import Vector
from causaltext_generators.adapter import LikelihoodModel
from causaltext_generators.data.prompts import Examples
from causaltext_generators.nn.weights import without_dropout


def text_log_probs(
    adapter: LikelihoodModel, examples: Examples, *, batch_size: int = 32
) -> tuple[Vector, Vector]:
    """Each text's log probability and its number of tokens."""
    without_dropout(adapter)
    found: list[Tensor] = []
    with torch.no_grad():
        for start in range(0, len(examples), batch_size):
            rows = slice(start, start + batch_size)
            found += adapter.perplexity_log_probs(examples.prompts[rows], examples.texts[rows])
    return np.array([each.sum().item() for each in found]), np.array([len(each) for each in found], float)


def perplexity(adapter: LikelihoodModel, examples: Examples) -> float:
    log_probs, tokens = text_log_probs(adapter, examples)
    return float(np.exp(-log_probs.sum() / tokens.sum()))
