"""The paper's CVAE, which writes sentence by sentence from the context so far.

Departures: the first sentence's context is the prompt; tokens are byte pairs, so no word is unknown; the
decoder sees its condition at every step, and has the keyword and repetition biases of `keyword_coverage`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from causaltext.base.errors import InputError
from causaltext.base.records import Record, load_record
from causaltext.spec import Spec, has_features
from causaltext_generators.adapter import NO_FEEDBACK, Adapter, Sample, Setup, StageName
from causaltext_generators.adapters.cvae import bound
from causaltext_generators.adapters.cvae.network import CVAEOptions, Network
from causaltext_generators.adapters.cvae.sampling import LONGEST_SENTENCE, Start, Trace, write
from causaltext_generators.adapters.cvae.tokenizer import END_OF_SENTENCE, END_OF_TEXT, Pieces
from causaltext_generators.adapters.keyword_coverage import (
    COVERAGE_RATE,
    Coverage,
    content_tokens,
    keyword_tokens,
)
from causaltext_generators.data.prompts import CLASSES, Prompt
from causaltext_generators.nn.sampling import longest_sample
from causaltext_generators.nn.weights import restore, snapshot


class Stored(Record):
    format_version: Literal[1]
    options: CVAEOptions
    topics: int
    longest_sample: int  # tokens
    content_tokens: tuple[int, ...]
    spec: Spec  # gives the treatment vector


@dataclass(frozen=True)
class Reading:
    """Texts' sentences, end to end."""

    starts: Sequence[Start]
    texts: Sequence[list[list[int]]]
    owners: Tensor  # (sentences,): the text of each
    x: Tensor
    c: Tensor
    y: Tensor

    @property
    def sentences(self) -> list[list[int]]:
        return [sentence for text in self.texts for sentence in text]


class CVAE(Adapter):
    Options = CVAEOptions  # type: ignore[assignment]
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {
            **{"epochs": 30, "learning_rate_decay": 0.6, "likelihood_share": 0.6, "feedback_steps": 300},
            "fluency_weight": 0.3,  # its own likelihood is a poor judge of that
        },
        "baseline": {"variant": "baseline", **NO_FEEDBACK},
        "metric": {"variant": "metric", "causal_target_weight": 0, "causal_reference_weight": 0},
        "causal": {"variant": "causal"},
        "paper": {**NO_FEEDBACK, "improvement_threshold": 0.996},
    }
    perplexity_is_bound = True

    def __init__(self, pieces: Pieces, stored: Stored) -> None:
        super().__init__()
        self.pieces, self.stored, self.options = pieces, stored, stored.options
        coverage = Coverage(len(pieces), stored.content_tokens, END_OF_TEXT, learned=True)
        markers, treatments = len(CLASSES) + stored.topics, len(stored.spec.features)
        self.network = Network(self.options, coverage, markers=markers, treatments=treatments)

    @classmethod
    def build(cls, setup: Setup) -> Self:
        if setup.base:
            raise InputError("The cvae adapter learns from your texts alone. Leave --base out.")
        if setup.options.variant == "causal" and not setup.spec.features:
            raise InputError(
                "The causal CVAE needs a spec with features that it can write. Use --preset metric."
            )
        pieces = Pieces.fit(setup.texts, setup.options.vocabulary)
        lengths = [sum(map(len, pieces.sentences(text, LONGEST_SENTENCE))) for text in setup.texts]
        stored = Stored(
            format_version=1,
            options=setup.options,
            topics=setup.topics,
            longest_sample=min(longest_sample(lengths), setup.options.max_tokens),
            content_tokens=content_tokens(pieces.decode, range(len(pieces))),
            spec=setup.spec,
        )
        return cls(pieces, stored)

    def save(self, folder: Path) -> None:
        (folder / "cvae.json").write_text(self.stored.model_dump_json(), encoding="utf-8")
        self.pieces.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        save_file(snapshot(self), folder / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_record(Stored, folder / "cvae.json", kind="model", version=1, made_by="train")
        adapter = cls(Pieces(Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())), stored)
        restore(adapter, load_file(folder / "weights.safetensors"))
        return adapter

    def optimizer(self, stage: StageName) -> torch.optim.Optimizer:
        options, biases, classes = self.options, self.network.coverage.biases, self.network.classes.weight
        rate = options.learning_rate if stage == "likelihood" else options.feedback_learning_rate
        groups: list[dict[str, Any]] = [
            {"params": [each for each in self.parameters() if each is not biases and each is not classes]},
            {"params": [biases, classes], "lr": COVERAGE_RATE if stage == "feedback" else 10 * rate},
        ]
        return torch.optim.Adam(groups, lr=rate, fused=True)

    def likelihood_loss(
        self, prompts: Sequence[Prompt], texts: Sequence[str], step: int
    ) -> dict[str, Tensor]:
        """Equation 4, or 5 for the causal variant, and a bag-of-words loss. The baseline has no metric."""
        network, read = self.network, self._read(prompts, [self._sentences(text) for text in texts])
        x, c, y, sentences = read.x, read.c, read.y, read.sentences
        posterior = network.posterior(x, c, y)
        z = posterior.at(torch.randn_like(posterior.mean))
        condition = network.condition(c, z, y)
        tokens = network.ids([token for sentence in sentences for token in sentence])
        whose = network.ids([number for number, sentence in enumerate(sentences) for _ in sentence])
        weight = min((step + 1) / self.options.anneal_steps, 1)
        terms = {
            "reconstruction": -torch.cat(self._log_probs(read, condition)),
            "kl": bound.annealed(bound.latent_divergence(posterior, network.prior(c)), weight),
            "bag_of_words": bound.bag_of_words_loss(network.bag_logits(condition), whose, tokens),
        }
        if self.options.variant != "baseline":
            metric = network.metric_network(torch.cat([c, z], dim=1))
            terms["class"] = bound.metric_loss(metric, y)
        if self.options.variant == "causal":
            t = x.new_tensor(has_features(self.stored.spec, texts))[read.owners]
            terms["class_kl"] = bound.metric_divergence(
                network.metric_recognition(torch.cat([t, x, c], 1)), metric
            )
            terms["treatment"] = bound.treatment_loss(network.treatment_network(x), t)
        return {name: term.sum() / len(tokens) for name, term in terms.items()}

    def token_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        """Under one draw from the prior, which on average is below the true log probability."""
        sentences = [self._sentences(text) for text in texts]
        noise = torch.randn(sum(map(len, sentences)), self.options.latent_size)
        return self._from_prior(self._read(prompts, sentences), noise)

    def perplexity_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        """The variational bound. A draw from the prior scores worse the more the latent learns to carry."""
        network, read = self.network, self._read(prompts, [self._sentences(text) for text in texts])
        posterior = network.posterior(read.x, read.c, read.y)
        z = posterior.at(torch.randn_like(posterior.mean))
        divergence = bound.latent_divergence(posterior, network.prior(read.c))
        return [
            each - divergence[read.owners == row].sum() / len(each)
            for row, each in enumerate(self._log_probs(read, network.condition(read.c, z, read.y)))
        ]

    def sample(self, prompts: Sequence[Prompt], *, temperature: float = 1.0) -> list[Sample]:
        starts = [self._start(prompt) for prompt in prompts]
        traces = write(self.network, starts, limit=self.stored.longest_sample, temperature=temperature)
        tokens = [[token for sentence in trace.sentences for token in sentence] for trace in traces]
        return [
            Sample(self.pieces.decode(some).strip(), trace, finished=some[-1] == END_OF_TEXT)
            for some, trace in zip(tokens, traces, strict=True)
        ]

    def sample_log_prob(self, prompts: Sequence[Prompt], samples: Sequence[Sample]) -> Tensor:
        """Given the noise, whose own probability does not depend on the parameters."""
        traces: list[Trace] = [sample.trace for sample in samples]
        noise = torch.stack([each for trace in traces for each in trace.noise])
        read = self._read(prompts, [trace.sentences for trace in traces])
        return torch.stack([each.sum() for each in self._from_prior(read, noise)])

    def count_cut(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> int:
        return sum(self._sentences(text)[-1][-1] != END_OF_TEXT for text in texts)

    def _sentences(self, text: str) -> list[list[int]]:
        sentences = self.pieces.sentences(text, LONGEST_SENTENCE)
        fitting = sum(end <= self.options.max_tokens for end in accumulate(map(len, sentences)))
        return sentences[: max(fitting, 1)]

    def _start(self, prompt: Prompt) -> Start:
        """The baseline reads its class as a token of the prompt. The others get it as y."""
        own, none, first = CLASSES.index(prompt.target), CLASSES.index(None), len(self.pieces)
        token, y = (own, none) if self.options.variant == "baseline" else (none, own)
        keywords = self.pieces.encode(",".join(f" {each}" for each in prompt.keywords))[:LONGEST_SENTENCE]
        context = [[first + token, first + len(CLASSES) + prompt.topic, *keywords]]
        if prompt.preceding:
            context += [[*each[:-1], END_OF_SENTENCE] for each in self._sentences(prompt.preceding)]
        return Start(context, y, keyword_tokens(self.pieces.encode, prompt.keywords))

    def _read(self, prompts: Sequence[Prompt], texts: Sequence[list[list[int]]]) -> Reading:
        network, starts = self.network, [self._start(prompt) for prompt in prompts]
        whole = [start.context + text for start, text in zip(starts, texts, strict=True)]
        encoded = network.encode([each for some in whole for each in some]).split(
            [len(some) for some in whole]
        )
        x = torch.cat([each[-len(text) :] for each, text in zip(encoded, texts, strict=True)])
        contexts = network.contexts([each[:-1] for each in encoded])
        c = torch.cat([each[-len(text) :] for each, text in zip(contexts, texts, strict=True)])
        owners = network.ids([row for row, text in enumerate(texts) for _ in text])
        return Reading(starts, texts, owners, x, c, network.ids([start.y for start in starts])[owners])

    def _from_prior(self, read: Reading, noise: Tensor) -> list[Tensor]:
        z = self.network.prior(read.c).at(noise.to(read.c.device))
        return self._log_probs(read, self.network.condition(read.c, z, read.y))

    def _log_probs(self, read: Reading, condition: Tensor) -> list[Tensor]:
        network, texts = self.network, [[token for each in text for token in each] for text in read.texts]
        record = network.coverage.record([start.keywords for start in read.starts], texts)
        logits = network.logits(network.outputs(condition, read.sentences))
        logits = logits.index_add(1, record.watched, network.coverage.biases_at(record, slice(None)))
        log_probs = -torch.nn.functional.cross_entropy(logits, record.tokens, reduction="none")
        return list(log_probs.split([len(text) for text in texts]))
