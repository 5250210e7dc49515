"""Sampling that copies a draft, leaves it for a few words where a better word fits, and comes back.

Left to itself, a small model changes a draft's meaning long before it improves it.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from causaltext_generators.adapters.gpt2.head import Head
from causaltext_generators.nn.sampling import draw

FAVOUR = 4.0  # added to the logit of the word that helps most
RETURN = (3.0, 3.0, 2.0, 1.0)  # added to the logits of the draft's next few tokens, once it has been left
MOST_ADDED = 3  # tokens
SAMPLES_PER_OPENING, TEMPERATURE = 2, 0.8
PLACE_DISCOUNT = 0.7  # off the log probability of each further opening at one place, so that places vary
MAX_DISRUPTION, MAX_SURPRISE = 5.0, 14.0  # nats; see `fluent`


class Editing:
    """Each sample has an opening: a place in the draft, and the token that it writes there instead."""

    def __init__(
        self, draft: Sequence[int], head: Head, pieces: Sequence[str], favour: Callable[[str], float]
    ) -> None:
        """`draft` ends with the end token. `pieces` spells each of the head's tokens."""
        self.tokens, self.draft = list(draft), head.columns(head.tokens.new_tensor(draft))
        opens = [piece[:1] == " " or (piece[:1].isascii() and not piece[:1].isalnum()) for piece in pieces]
        helps = [favour(piece.strip()) if ok else -math.inf for piece, ok in zip(pieces, opens, strict=True)]
        self.opens, self.favour = head.tokens.new_tensor(opens).bool(), FAVOUR * head.weight.new_tensor(helps)

    def plan(self, log_probs: Tensor, most: int) -> int:
        """Takes the likeliest openings that bring a word that helps, or replace one that hurts, given the
        (draft's tokens, columns) log probabilities. Returns the number of samples."""
        hurts = self.favour[self.draft].nan_to_num(neginf=0).clamp(max=0)[:, None]
        worth = (self.favour - hurts > 0) & self.opens & self.opens[self.draft, None]
        worth[-1] = False  # nothing follows the end
        merits, columns = torch.where(worth, log_probs + self.favour - hurts, -math.inf).sort(descending=True)
        merits -= PLACE_DISCOUNT * torch.arange(merits.shape[1], device=merits.device)
        best = merits.flatten().topk(min(most // SAMPLES_PER_OPENING, int(worth.sum())))[1]
        best = best.repeat_interleave(SAMPLES_PER_OPENING)
        self.places, self.firsts, self.step = best // merits.shape[1], columns.flatten()[best], 0
        self.returns = torch.full_like(self.places, -1)  # the place in the draft where each came back
        return len(best)

    def draw(self, logits: Tensor, rows: Tensor) -> Tensor:
        """A column for each of the samples `rows`: the end token once a sample is back in the draft."""
        last, places = len(self.draft) - 1, self.places[rows]
        ahead = (places[:, None] + torch.arange(len(RETURN), device=rows.device)).clamp(max=last)
        coming, away = self.draft[ahead], self.step - places
        pull = torch.where(self.opens[coming], logits.new_tensor(RETURN), -math.inf)
        pull[:, 1:][ahead[:, 1:] == last] -= RETURN[0]  # the end would cut the draft short
        must_return = away >= MOST_ADDED
        biases = torch.where(must_return[:, None], -math.inf, self.favour.clamp(max=0))
        biases[:, self.draft[last]] = -math.inf
        columns = draw(
            logits + biases.scatter_reduce(1, coming, pull, "amax", include_self=False), TEMPERATURE
        )
        is_back, which = ((coming == columns[:, None]) & (away > 0)[:, None]).max(dim=1)
        self.returns[rows[is_back]] = ahead.gather(1, which[:, None])[is_back, 0]
        columns = torch.where(is_back, self.draft[last], columns)
        columns = torch.where(away == 0, self.firsts[rows], columns)
        columns = torch.where(away < 0, self.draft[min(self.step, last)], columns)
        self.step += 1
        return columns

    def completed(self, traces: Sequence[list[int]]) -> dict[tuple[int, ...], int]:
        """The distinct versions, each with the number of its last tokens that are the draft's own."""
        return {
            (*trace[:-1], *self.tokens[back:]): len(self.tokens) - back
            for trace, back in zip(traces, self.returns.tolist(), strict=True)
            if back >= 0
        }


def fluent(draft: Tensor, versions: Sequence[Tensor], shared: Sequence[int]) -> list[int]:
    """Which versions read well, the best first, from their tokens' log probabilities.

    Any new word is a surprise. A word that does not fit also disrupts: it makes the words after it unlikely.
    """
    surprise = [float(draft.sum() - each.sum()) for each in versions]
    disruption = [float((draft[-n:] - each[-n:]).sum()) for each, n in zip(versions, shared, strict=True)]
    rows = (
        row
        for row in range(len(versions))
        if surprise[row] <= MAX_SURPRISE and disruption[row] <= MAX_DISRUPTION
    )
    return sorted(rows, key=lambda row: surprise[row] + disruption[row])
