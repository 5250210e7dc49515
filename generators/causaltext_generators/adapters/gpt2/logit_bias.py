"""A bias on the logits toward a topic's words, which is counted from the training texts.

Gradients do not find it on a CPU: a topic is one faint token of the prompt.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from causaltext_generators.data.prompts import CLASSES

SHRINKAGE = 10  # of a token toward no topic, as by this many uses
STRENGTH = 0.6  # sampling below temperature 1 magnifies the bias


class TopicBias(nn.Module):
    """Its table covers the shortlist, and one more column of zeros for all other tokens."""

    column: Tensor  # (vocabulary,)
    by_topic: Tensor  # (topics, columns)

    def __init__(self, listed: Tensor, topics: int) -> None:
        super().__init__()
        count = int(listed.sum())
        self.register_buffer("column", torch.where(listed, listed.cumsum(0) - 1, count), persistent=False)
        self.register_buffer("by_topic", torch.zeros(topics, count + 1))

    def forward(
        self, tokens: Tensor, classes: Tensor, topics: Tensor, before: Sequence[tuple[list[int], int]]
    ) -> Tensor:
        """(positions, tokens). `before` has each position's text, and how many of its tokens are written."""
        return self.by_topic[:, self.column[tokens]][topics]

    def fit(self, texts: Sequence[Sequence[int]], topics: Sequence[int]) -> None:
        """From the log of how much commoner each token is in the topic than in all texts."""
        counts = torch.zeros_like(self.by_topic)
        for text, topic in zip(texts, topics, strict=True):
            counts[topic, self.column[list(text)]] += 1  # once a text, however often it repeats the token
        shares = (counts.sum(dim=1, keepdim=True) + 1) / (counts.sum() + len(counts))
        others = (counts - 1).clamp(min=0)  # or a text would vouch for its own words
        spread = (others + SHRINKAGE * shares) / (others.sum(dim=0) + SHRINKAGE)
        self.by_topic[:] = STRENGTH * (spread / shares).log()


class StoredBias(TopicBias):
    """Some stored models also hold biases by class. They still write with them, and nothing fits any."""

    marks: Tensor  # (features, columns): what a token adds to each feature of the spec
    each_use: Tensor  # (classes, features): multiplies the marks
    first_use: Tensor  # (classes, features): added for a token that would give the text a feature it lacks
    ending: Tensor  # (classes, places): added for the end
    by_class: Tensor  # (classes, columns)
    content: Tensor  # (vocabulary,): begins a content word, which a class favours only once

    def __init__(
        self, listed: Tensor, topics: int, content: Tensor, *, end: int, features: int, places: int,
        calibrated: bool,
    ) -> None:  # fmt: skip
        super().__init__(listed, topics)
        self.end, columns = end, self.by_topic.shape[1]
        self.register_buffer("content", content, persistent=False)
        self.register_buffer("marks", torch.zeros(features, columns))
        self.register_buffer("each_use", torch.zeros(len(CLASSES), features))
        self.register_buffer("first_use", torch.zeros(len(CLASSES), features))
        self.register_buffer("ending", torch.zeros(len(CLASSES), places))
        self.register_buffer("by_class", torch.zeros(len(CLASSES), columns), persistent=calibrated)

    def forward(
        self, tokens: Tensor, classes: Tensor, topics: Tensor, before: Sequence[tuple[list[int], int]]
    ) -> Tensor:
        columns, places = self.column[tokens], tokens.new_tensor([place for _, place in before])
        written = torch.stack([torch.isin(tokens, tokens.new_tensor(text[:place])) for text, place in before])
        marks = self.marks[:, columns]
        gives = (marks > 0).float()
        lacks = written.float() @ gives.T == 0
        biases = self.each_use[classes] @ marks + (self.first_use[classes] * lacks) @ gives
        biases = torch.where(written & self.content[tokens], biases.clamp(max=0), biases)
        biases += super().forward(tokens, classes, topics, before)
        biases += self.by_class[:, columns][classes]
        biases[:, tokens == self.end] += self.ending[
            classes, places.clamp(max=self.ending.shape[1] - 1), None
        ]
        return biases
