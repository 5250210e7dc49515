"""Sequences of tokens: batching them with little padding, and drawing them under a seed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from causaltext.base.errors import check_seed

MAX_TOKENS = 512  # with padding; a longer text goes alone


def longest_sample(lengths: Sequence[int]) -> int:
    """In tokens: a quarter more than nearly every training text has."""
    return int(1.25 * np.quantile(lengths, 0.99)) + 1


def draw(logits: Tensor, temperature: float) -> Tensor:
    """One column for each row."""
    if temperature == 0:
        return logits.argmax(dim=1)
    # Inverting the distribution function takes one random number a row; multinomial takes one a column.
    totals = (logits / temperature).softmax(dim=1).cumsum(dim=1, dtype=torch.float64)
    points = torch.rand(len(logits), 1, dtype=torch.float64, device=logits.device) * totals[:, -1:]
    return torch.searchsorted(totals, points, right=True)[:, 0]


def likely(logits: Tensor, temperature: float, min_p: float) -> Tensor:
    """Min-p sampling: below temperature 1, a token needs this share of the likeliest one's probability."""
    if temperature >= 1 or not min_p:
        return logits
    return logits.masked_fill(logits < logits.amax(dim=1, keepdim=True) + math.log(min_p), -math.inf)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's own random numbers as they were."""
    check_seed(seed)
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if torch.cuda.is_available() else []):
        torch.manual_seed(seed)
        yield


def like_lengths(lengths: Sequence[int]) -> list[list[int]]:
    """The rows, in batches of texts that are about equally long."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[row] > MAX_TOKENS:
            batches.append([])
        batches[-1].append(row)
    return batches
