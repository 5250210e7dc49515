"""The regularizer of "Context-Aware Learning for Neural Machine Translation" (Jean and Cho).

It reads per-token log probabilities and nothing else, so it serves any model.
"""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

LEVELS = ("token", "sentence", "batch")
MARGIN = math.log(1.03)  # nats per token: the true context should make each one 3% more probable


def gaps(true: Sequence[Tensor], random: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Each token's log probability with its true context less that with a random one, and which places hold
    a token. Both are (outputs, places). If a context cuts an output short, the shorter one counts."""
    each = [first[: len(second)] - second[: len(first)] for first, second in zip(true, random, strict=True)]
    real = pad_sequence([torch.ones_like(one, dtype=torch.bool) for one in each], batch_first=True)
    return pad_sequence(each, batch_first=True), real


def hinge_losses(gap: Tensor, real: Tensor, margins: Mapping[str, float]) -> dict[str, Tensor]:
    """By level, how far the gap falls short of its margin, per token. Margins are per token too, so a
    sentence's and the batch's grow with their length."""
    losses = {}
    for level, margin in margins.items():
        short = torch.where(real, margin - gap, 0)
        pooled = {"token": short, "sentence": short.sum(dim=1), "batch": short.sum()}[level]
        losses[level] = pooled.relu().sum() / real.sum().clamp(min=1)
    return losses
