"""Keeps a sample from repeating a run of tokens. A small model that does so once goes on to the limit."""

from collections import defaultdict
from collections.abc import Sequence

from torch import Tensor

RUN, PENALTY = 5, 30.0  # tokens; nats


class Runs:
    """Those of one text so far."""

    def __init__(self) -> None:
        self.tail: tuple[int, ...] = ()
        self.followers: defaultdict[tuple[int, ...], frozenset[int]] = defaultdict(frozenset)

    @property
    def repeating(self) -> frozenset[int]:
        """The tokens that would now complete a run for the second time."""
        return self.followers[self.tail]

    def add(self, token: int) -> None:
        self.followers[self.tail] |= {token}
        self.tail = (*self.tail, token)[1 - RUN :]


def repeating_at(text: Sequence[int]) -> list[frozenset[int]]:
    """For each of its places."""
    runs, found = Runs(), []
    for token in text:
        found.append(runs.repeating)
        runs.add(token)
    return found


def without(logits: Tensor, tokens: Tensor, barred: Sequence[frozenset[int]]) -> Tensor:
    """`logits` is (positions, tokens), and `barred` has a set for each position."""
    if not any(barred):
        return logits
    penalties = logits.new_zeros(logits.shape)
    for position, some in enumerate(barred):
        for token in some:
            penalties[position, tokens == token] = PENALTY
    return logits - penalties
