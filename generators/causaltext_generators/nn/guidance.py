"""Sampling that leans toward texts of merit: a few draws of each token, and the best of them is kept."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from causaltext.base.arrays import Vector
from causaltext_generators.nn.sampling import draw

DRAWS, LIKELIEST = 3, 50


class Guide:
    """`merit` rates unfinished texts, each given as its row and its tokens so far; -inf for a lost cause."""

    def __init__(
        self, merit: Callable[[Sequence[tuple[int, list[int]]]], Vector], draws: int = DRAWS
    ) -> None:
        self._draws = draws
        self._merit, self._log_probs = merit, defaultdict[int, list[float]](list)
        self._lost: set[int] = set()

    def draw(
        self, logits: Tensor, temperature: float, texts: Mapping[int, list[int]], ends: Container[int]
    ) -> list[int]:
        """One token for each of the `texts`, by row. The first draw alone decides whether a text ends, or a
        merit that grows with length would never let one."""
        likeliest, tokens = logits.topk(min(LIKELIEST, logits.shape[1]))
        columns = torch.stack([draw(likeliest, temperature) for _ in range(self._draws)], dim=1)
        options = {
            row: own[:1] if own[0] in ends else [each for each in dict.fromkeys(own) if each not in ends]
            for row, own in zip(texts, tokens.gather(1, columns).tolist(), strict=True)
        }
        rivals = [(row, token) for row, own in options.items() if own[1:] for token in own]
        found = self._merit([(row, [*texts[row], token]) for row, token in rivals]) if rivals else ()
        merits = dict(zip(rivals, found, strict=True))
        chosen = [max(own, key=lambda token: merits.get((row, token), 0)) for row, own in options.items()]
        for row, token, log_probs in zip(texts, chosen, logits.log_softmax(dim=1), strict=True):
            self._log_probs[row].append(log_probs[token].item())
            if merits.get((row, token)) == -np.inf:
                self._lost.add(row)
        return chosen

    def has_given_up(self, row: int) -> bool:
        return row in self._lost

    def fluency(self, row: int) -> float:
        """The mean log probability of the row's tokens."""
        return float(np.mean(self._log_probs[row]))
