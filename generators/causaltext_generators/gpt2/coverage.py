"""Four learned numbers that keep a text on its keywords and off repetition. They start at zero.

A small GPT-2 copies whatever it has seen, whether or not it has used it already. These are added to the
logits of: a keyword not yet written, a keyword already written, any other content word already written,
and the end of the text while a keyword is still missing.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from causaltext_generators.words import FUNCTION_WORDS


def content_tokens(tokenizer: PreTrainedTokenizerBase, tokens: Iterable[int]) -> list[int]:
    """Those that begin a content word."""
    pieces = {token: str(tokenizer.decode([token])).lower() for token in tokens}
    return [
        token
        for token, piece in pieces.items()
        if piece[:1] == " " and len(piece) > 3 and piece[1:].isalpha() and piece[1:] not in FUNCTION_WORDS
    ]


class Coverage(nn.Module):
    content: Tensor

    def __init__(self, content: Tensor, end: int, *, learned: bool) -> None:
        """`content` marks the vocabulary's content tokens."""
        super().__init__()
        self.end = end
        self.biases = nn.Parameter(torch.zeros(4), requires_grad=learned)
        self.register_buffer("content", content, persistent=False)

    def forward(self, tokens: Tensor, wanted: Tensor, written: Tensor) -> Tensor:
        """(positions, tokens), as are the masks: which tokens begin a keyword, and which have occurred."""
        missing = wanted & ~written
        cases = (
            missing,
            wanted & written,
            ~wanted & written & self.content[tokens],
            missing.any(dim=1, keepdim=True) & (tokens == self.end),
        )
        return torch.stack(cases, dim=-1).float() @ self.biases
