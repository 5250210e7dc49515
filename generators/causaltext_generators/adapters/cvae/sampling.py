"""Sampling from the CVAE: a latent from the prior for each sentence, then its tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from causaltext_generators.adapters.cvae.network import Network
from causaltext_generators.adapters.cvae.tokenizer import END_OF_SENTENCE, END_OF_TEXT
from causaltext_generators.nn.sampling import draw

LONGEST_SENTENCE = 64  # tokens


@dataclass(frozen=True)
class Start:
    context: list[list[int]]  # the prompt, then any preceding sentences
    y: int
    keywords: list[int]  # the first token of each word


@dataclass(frozen=True)
class Trace:
    sentences: list[list[int]] = field(default_factory=list)
    noise: list[Tensor] = field(default_factory=list)  # one vector per sentence

    @property
    def length(self) -> int:
        return sum(map(len, self.sentences))


@torch.no_grad()
def write(network: Network, starts: Sequence[Start], *, limit: int, temperature: float) -> list[Trace]:
    """`temperature` narrows the latent as well as the words."""
    traces, vocabulary = [Trace() for _ in starts], network.ids(range(network.vocabulary))
    wanted = network.coverage.wanted([start.keywords for start in starts], vocabulary)
    written, y = torch.zeros_like(wanted), network.ids([start.y for start in starts])
    encoded = network.encode([each for start in starts for each in start.context])
    c = torch.stack(
        [each[-1] for each in network.contexts(encoded.split([len(each.context) for each in starts]))]
    )
    texts = list(range(len(starts)))
    while texts:
        prior = network.prior(c[texts])
        noise = temperature**0.5 * torch.randn_like(prior.mean)
        condition = network.condition(c[texts], prior.at(noise), y[texts])
        for text, each in zip(texts, noise, strict=True):
            traces[text].sentences.append([])
            traces[text].noise.append(each)
        rows, tokens, state = network.ids(texts), network.ids([END_OF_SENTENCE] * len(texts)), None
        left = network.ids([min(limit - traces[text].length, LONGEST_SENTENCE) for text in texts])
        while len(rows):
            outputs, state = network.decode(condition, tokens[:, None], state)
            biases = network.coverage(vocabulary, wanted[rows], written[rows])
            tokens = draw(network.logits(outputs[:, 0]) + biases, temperature)
            written[rows, tokens] = True
            for text, token in zip(rows.tolist(), tokens.tolist(), strict=True):
                traces[text].sentences[-1].append(token)
            going = (tokens != END_OF_SENTENCE) & (tokens != END_OF_TEXT) & (left > 1)
            rows, tokens, left, condition = (each[going] for each in (rows, tokens, left - 1, condition))
            state = state[:, going].contiguous()
        texts = [
            text
            for text in texts
            if traces[text].sentences[-1][-1] != END_OF_TEXT and traces[text].length < limit
        ]
        if texts:
            x = network.encode([traces[text].sentences[-1] for text in texts])
            c[texts] = network.context(x[:, None], c[texts][None])[1][0]
    return traces
