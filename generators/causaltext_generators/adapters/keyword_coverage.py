"""Four learned numbers that keep a text on its keywords and off repetition. They start at zero.

A small model loses track of what it has used. These are added to the logits of: a keyword not yet written,
a keyword already written, any other content word already written, and the end of the text while a keyword
is still missing. The first and the last are optional: they force keywords in, at a cost in sense.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from causaltext_generators.data.words import FUNCTION_WORDS

COVERAGE_RATE = 0.05  # for Adam; so few numbers have far to go


def content_tokens(decode: Callable[[list[int]], str], tokens: Iterable[int]) -> tuple[int, ...]:
    """Those that begin a content word."""
    pieces = {token: decode([token]).lower() for token in tokens}
    return tuple(
        token
        for token, piece in pieces.items()
        if piece[:1] == " " and len(piece) > 3 and piece[1:].isalpha() and piece[1:] not in FUNCTION_WORDS
    )


def keyword_tokens(encode: Callable[[str], list[int]], keywords: Iterable[str]) -> list[int]:
    """The first token of each content word."""
    words = (word for keyword in keywords for word in keyword.split())
    return [encode(f" {word}")[0] for word in words if word.lower() not in FUNCTION_WORDS]


@dataclass(frozen=True)
class Written:
    """Finished texts, end to end."""

    tokens: Tensor  # (positions,)
    owners: Tensor  # (positions,): the text
    places: Tensor  # (positions,): within the text
    watched: Tensor  # the tokens that a bias can apply to, ascending
    wanted: Tensor  # (texts, watched): begins one of the text's keywords
    first: Tensor  # (texts, watched): the place of its first use, or past the end


class Coverage(nn.Module):
    content: Tensor

    def __init__(
        self, vocabulary: int, content: Sequence[int], end: int, *, learned: bool, pushes: bool = True
    ) -> None:
        """Unless it `pushes`, the two biases for a missing keyword do nothing."""
        super().__init__()
        self.end, self.pushes = end, pushes
        self.biases = nn.Parameter(torch.zeros(4), requires_grad=learned)
        self.register_buffer("content", torch.zeros(vocabulary, dtype=torch.bool), persistent=False)
        self.content[list(content)] = True

    def forward(self, tokens: Tensor, wanted: Tensor, written: Tensor) -> Tensor:
        """(positions, tokens), as are the masks: which tokens begin a keyword, and which have occurred."""
        missing = wanted & ~written & self.pushes
        cases = (
            missing,
            wanted & written,
            ~wanted & written & self.content[tokens],
            missing.any(dim=1, keepdim=True) & (tokens == self.end),
        )
        return torch.stack(cases, dim=-1).float() @ self.biases

    def wanted(self, keywords: Sequence[Sequence[int]], tokens: Tensor) -> Tensor:
        return torch.stack([torch.isin(tokens, self._ids(some)) for some in keywords])

    def record(self, keywords: Sequence[Sequence[int]], texts: Sequence[Sequence[int]]) -> Written:
        tokens = self._ids(token for text in texts for token in text)
        owners = self._ids(row for row, text in enumerate(texts) for _ in text)
        places = self._ids(place for text in texts for place in range(len(text)))
        others = self._ids([self.end, *(token for some in keywords for token in some)])
        watched = torch.cat([tokens, others]).unique()
        first = places.new_full((len(texts) * len(watched),), len(tokens))
        first.scatter_reduce_(0, owners * len(watched) + torch.searchsorted(watched, tokens), places, "amin")
        return Written(
            tokens, owners, places, watched, self.wanted(keywords, watched), first.view(len(texts), -1)
        )

    def biases_at(self, texts: Written, positions: slice) -> Tensor:
        """(positions, watched)."""
        owners = texts.owners[positions]
        return self(texts.watched, texts.wanted[owners], texts.first[owners] < texts.places[positions, None])

    def _ids(self, ids: Iterable[int]) -> Tensor:
        return torch.tensor(list(ids), dtype=torch.long, device=self.biases.device)
