"""The CVAE's networks. x is a sentence, c its context, y the class, z the latent and t the treatments."""

from collections.abc import Sequence
from typing import Literal, Self

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence

from causaltext.base.records import Record
from causaltext_generators.adapters.cvae.bound import Gaussian
from causaltext_generators.adapters.cvae.tokenizer import END_OF_SENTENCE
from causaltext_generators.adapters.keyword_coverage import Coverage
from causaltext_generators.data.prompts import TARGETS

CLASS_WIDTH = 30


class CVAEOptions(Record):
    """The sizes of the three GRUs and the learning rate are the paper's."""

    variant: Literal["baseline", "metric", "causal"] = "causal"
    vocabulary: int = Field(6000, ge=256)
    word_size: int = Field(200, ge=1)
    encoder_size: int = Field(300, ge=2, multiple_of=2)
    context_size: int = Field(600, ge=1)
    decoder_size: int = Field(400, ge=1)
    latent_size: int = Field(32, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    learning_rate: float = Field(1e-3, gt=0)
    feedback_learning_rate: float = Field(1e-4, gt=0)
    anneal_steps: int = Field(300, ge=1)
    max_tokens: int = Field(1024, ge=16)


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))


class Network(nn.Module):
    def __init__(self, options: CVAEOptions, coverage: Coverage, *, markers: int, treatments: int) -> None:
        """`markers` are ids after the vocabulary's, which only a prompt holds."""
        super().__init__()
        word, x, c, z = options.word_size, options.encoder_size, options.context_size, options.latent_size
        hidden, self.vocabulary, self.coverage = options.decoder_size, len(coverage.content), coverage
        self.dropout = nn.Dropout(options.dropout)
        self.words = nn.Embedding(self.vocabulary + markers, word)
        nn.init.normal_(self.words.weight, std=word**-0.5)
        self.encoder = nn.GRU(word, x // 2, bidirectional=True)
        self.context = nn.GRU(x, c, batch_first=True)
        self.classes = nn.Embedding(len(TARGETS) + 1, CLASS_WIDTH, padding_idx=len(TARGETS))
        self.prior_network = _perceptron(c, hidden, 2 * z)
        self.recognition_network = nn.Linear(x + c + CLASS_WIDTH, 2 * z)
        self.first_state = nn.Linear(c + z + CLASS_WIDTH, hidden)
        self.reminder = nn.Linear(c + z + CLASS_WIDTH, word)  # the same condition, at every step
        self.decoder = nn.GRU(2 * word + CLASS_WIDTH, hidden, batch_first=True)
        self.to_word, self.word_biases = nn.Linear(hidden, word), nn.Parameter(torch.zeros(self.vocabulary))
        self.bag_of_words = _perceptron(c + z + CLASS_WIDTH, hidden, word)
        if options.variant != "baseline":
            self.metric_network = _perceptron(c + z, hidden, len(TARGETS))
        if options.variant == "causal":
            self.metric_recognition = _perceptron(treatments + x + c, hidden, len(TARGETS))
            self.treatment_network = nn.Linear(x, treatments)

    def train(self, mode: bool = True) -> Self:
        """The GRUs have no dropout, and cuDNN gives their gradients only in training mode."""
        super().train(mode)
        for each in (self.encoder, self.context, self.decoder):
            each.train()
        return self

    def ids(self, ids: Sequence[int]) -> Tensor:
        return torch.tensor(ids, dtype=torch.long, device=self.word_biases.device)

    def encode(self, sentences: Sequence[Sequence[int]]) -> Tensor:
        """x: (sentences, encoder size)."""
        packed = pack_sequence([self.ids(each) for each in sentences], enforce_sorted=False)
        _, last = self.encoder(packed._replace(data=self._embed(packed.data)))
        return torch.cat(list(last), dim=1)

    def contexts(self, encoded: Sequence[Tensor]) -> list[Tensor]:
        """For each text's encoded prompt and sentences, c after each of them."""
        states, _ = self.context(pad_sequence(list(encoded), batch_first=True))
        return [each[: len(own)] for each, own in zip(states, encoded, strict=True)]

    def prior(self, c: Tensor) -> Gaussian:
        return Gaussian(*self.prior_network(c).chunk(2, dim=1))

    def posterior(self, x: Tensor, c: Tensor, y: Tensor) -> Gaussian:
        return Gaussian(*self.recognition_network(torch.cat([x, c, self.classes(y)], dim=1)).chunk(2, dim=1))

    def condition(self, c: Tensor, z: Tensor, y: Tensor) -> Tensor:
        return torch.cat([self.dropout(c), z, self.classes(y)], dim=1)

    def decode(self, condition: Tensor, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The decoder's outputs after `tokens`, (sentences, tokens, size), and its last state."""
        if state is None:
            state = self.first_state(condition).tanh()[None]
        constant = torch.cat([self.reminder(condition), condition[:, -CLASS_WIDTH:]], dim=1)
        inputs = torch.cat([self._embed(tokens), constant[:, None].expand(-1, tokens.shape[1], -1)], dim=2)
        return self.decoder(inputs, state)

    def outputs(self, condition: Tensor, sentences: Sequence[list[int]]) -> Tensor:
        """The output before each token of each sentence, end to end."""
        shifted = [self.ids([END_OF_SENTENCE, *each[:-1]]) for each in sentences]
        states, _ = self.decode(condition, pad_sequence(shifted, batch_first=True))
        places = torch.arange(states.shape[1], device=states.device)
        return states[places < self.ids([len(each) for each in sentences])[:, None]]

    def logits(self, outputs: Tensor) -> Tensor:
        return self._against_words(self.to_word(self.dropout(outputs)))

    def bag_logits(self, condition: Tensor) -> Tensor:
        return self._against_words(self.bag_of_words(condition))

    def _against_words(self, vectors: Tensor) -> Tensor:
        """Input and output share their word vectors, which a small corpus needs."""
        return nn.functional.linear(vectors, self.words.weight[: self.vocabulary], self.word_biases)

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.dropout(self.words(tokens) * self.words.embedding_dim**0.5)
