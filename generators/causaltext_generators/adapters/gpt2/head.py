"""The output layer, which is nearly half of a small GPT-2's arithmetic, over no more tokens than are needed.

The generator writes from a shortlist, the tokens of its training texts, and from its own prompt's tokens.
Its likelihood loss estimates the other tokens' total probability from a random few. Perplexity is exact.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from causaltext.base.matmul import linear

MIN_SHORTLIST = 8000  # filled up with the lowest ids, which in byte-pair encoding are the commonest tokens
DRAWN = 2000


def shortlist(texts: Iterable[Sequence[int]], vocabulary: int) -> list[int]:
    used = {token for text in texts for token in text}
    others = [token for token in range(vocabulary) if token not in used]
    return sorted([*used, *others[: max(MIN_SHORTLIST - len(used), 0)]])


@dataclass(frozen=True)
class Head:
    tokens: Tensor  # (columns,), ascending
    weight: Tensor  # (columns, width)
    offsets: Tensor | None  # (texts, columns), added to the logits

    @classmethod
    def full(cls, weight: Tensor) -> "Head":
        return cls(torch.arange(len(weight), device=weight.device), weight, None)

    @classmethod
    def writing(cls, weight: Tensor, listed: Tensor, own: Sequence[Sequence[int]]) -> "Head":
        """`listed` marks the shortlist. A text may also use its `own` tokens, but not its neighbours'."""
        allowed = listed.repeat(len(own), 1)
        for row, some in zip(allowed, own, strict=True):
            row[[token for token in some if token < len(listed)]] = True
        tokens = allowed.any(dim=0).nonzero()[:, 0]
        return cls(tokens, weight[tokens], torch.where(allowed[:, tokens], 0, -math.inf))

    @classmethod
    def estimating(cls, weight: Tensor, listed: Tensor, texts: Sequence[Sequence[int]]) -> "Head":
        exact = listed.clone()
        exact[[token for text in texts for token in text]] = True
        rest = (~exact).nonzero()[:, 0]
        if len(rest) <= DRAWN:
            return cls.full(weight)
        tokens = torch.cat([exact.nonzero()[:, 0], rest[torch.randperm(len(rest))[:DRAWN]]]).sort()[0]
        offsets = torch.where(exact[tokens], 0, math.log(len(rest) / DRAWN))
        return cls(tokens, weight[tokens], offsets.expand(len(texts), -1))

    def logits(self, hidden: Tensor, texts: Tensor) -> Tensor:
        """(positions, columns). `texts` says which text each position belongs to."""
        logits = linear(hidden, self.weight)
        return logits if self.offsets is None else logits + self.offsets[texts]

    def columns(self, tokens: Tensor) -> Tensor:
        return torch.searchsorted(self.tokens, tokens)
