"""The conditioned GPT-2 of the paper.

Departures: low-rank tuning by default; class and topic are learned embeddings beside the vocabulary, not
new entries in it; the query's affine map is diagonal; samples come from a shortlist (see `head`); four biases
track keywords and repetition (see `keyword_coverage`); a counted bias favours a topic's words (see
`logit_bias`).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from peft import LoraConfig, inject_adapter_in_model
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import GPT2LMHeadModel, PreTrainedTokenizerBase

from causaltext.base.errors import InputError
from causaltext.base.matmul import speed_up
from causaltext.base.records import Record, load_record
from causaltext_generators.adapter import NO_FEEDBACK, Adapter, Base, Sample, Setup, StageName
from causaltext_generators.adapters.bases import StoredBase, keep_base, open_base
from causaltext_generators.adapters.gpt2.base import DEFAULT_BASE, load_base
from causaltext_generators.adapters.gpt2.control import Control
from causaltext_generators.adapters.gpt2.editing import MOST_ADDED, Editing, fluent
from causaltext_generators.adapters.gpt2.grammar import is_known_edit
from causaltext_generators.adapters.gpt2.head import Head, shortlist
from causaltext_generators.adapters.gpt2.logit_bias import StoredBias, TopicBias
from causaltext_generators.adapters.gpt2.network import Network, Prefix
from causaltext_generators.adapters.keyword_coverage import (
    COVERAGE_RATE,
    Coverage,
    content_tokens,
    keyword_tokens,
)
from causaltext_generators.data.prompts import CLASSES, Prompt
from causaltext_generators.nn.sampling import longest_sample
from causaltext_generators.nn.weights import restore, snapshot

KEYWORDS, TEXT, FIRST_TOPIC = range(len(CLASSES), len(CLASSES) + 3)  # markers after those of the classes
MIN_CONTEXT = 16
MAX_DRAFT_TOKENS, MAX_PROPOSALS, PROPOSED_TOKENS = 150, 120, 2400
PAPER_LOSSES = ("likelihood", "metric", "topic", "causal_reference")


class GPT2Options(Record):
    embedding: bool = Field(True, description="A site of control, as are the next two.")
    query: bool = True
    layer_norm: bool = True
    coverage: bool = Field(True, description="Learned biases against repeated words.")
    # These five are as in stored models that lack them. No user sets the two that describe a `StoredBias`.
    keyword_bias: bool = Field(
        True, description="With coverage, favours missing keywords, at a cost in sense."
    )
    min_p: float = Field(
        0,
        ge=0,
        le=1,
        description="Below temperature 1, a token needs this share of the likeliest one's probability.",
    )
    leaning: bool = Field(False, description="Favours the topic's words, and stops loops.")
    class_biases: bool = Field(True, frozen=True)
    calibration: bool = Field(False, frozen=True)
    rank: int = Field(
        16, ge=0, description="Of low-rank tuning. 0 tunes every weight, which needs lower learning rates."
    )
    learning_rate: float = Field(1e-3, gt=0)
    feedback_learning_rate: float = Field(1e-4, gt=0)
    control_learning_rate: float = Field(1e-3, gt=0, description="For the sites of control, in both stages.")
    max_tokens: int | None = Field(
        None, ge=MIN_CONTEXT, description="Longer texts are cut. Auto: the base's context."
    )


class Stored(StoredBase):
    options: GPT2Options
    topics: int
    longest_sample: int  # tokens
    shortlist: tuple[int, ...]
    content_tokens: tuple[int, ...]
    features: int = 0  # of the spec


class ConditionedGPT2(Adapter):
    Options = GPT2Options  # type: ignore[assignment]
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {"keyword_bias": False, "min_p": 0.2, "leaning": True, "class_biases": False},
        "baseline": {
            "embedding": False,
            "query": False,
            "layer_norm": False,
            "leaning": False,
            **NO_FEEDBACK,
        },
        "paper": {
            **{"coverage": False, "leaning": False, "rank": 0, "epochs": 3, "batch_size": 2},
            **{"learning_rate": 5e-5, "feedback_learning_rate": 1e-5, "min_p": 0.0},
            **{"drift_weight": 0.0, "fluency_weight": 0.0, "hold_weight": 0.0, "feedback_temperature": 1.0},
            **NO_FEEDBACK,
            **{f"{name}_weight": 1.0 for name in PAPER_LOSSES},
        },
    }
    base: Base
    listed: Tensor

    def __init__(
        self, host: GPT2LMHeadModel, tokenizer: PreTrainedTokenizerBase, base: Base, stored: Stored
    ) -> None:
        super().__init__()
        self.tokenizer, self.base, self.stored, options = tokenizer, base, stored, stored.options
        self.context = min(options.max_tokens or host.config.n_positions, host.config.n_positions)
        self.end: int = tokenizer.eos_token_id
        if options.rank:
            layers = ["c_attn", "c_proj", "c_fc"]
            low_rank = LoraConfig(
                r=options.rank, lora_alpha=options.rank, target_modules=layers, fan_in_fan_out=True
            )
            inject_adapter_in_model(low_rank, host)
        speed_up(host)
        control = Control(
            host.transformer, **options.model_dump(include={"embedding", "query", "layer_norm"})
        )
        # Markers start as words that the base can read, and alike for every class and every topic.
        like = [self.end] * len(CLASSES) + [_encode(tokenizer, ":")[-1]] * 2
        like += [_encode(tokenizer, "Keywords")[-1]] * stored.topics
        listed = torch.zeros(host.config.vocab_size, dtype=torch.bool)
        listed[list(stored.shortlist)] = True
        coverage = Coverage(
            len(listed),
            stored.content_tokens,
            self.end,
            learned=options.coverage,
            pushes=options.keyword_bias,
        )
        leaning = TopicBias(listed, stored.topics) if options.leaning else None
        if leaning and options.class_biases:
            leaning = StoredBias(
                listed, stored.topics, coverage.content, end=self.end, features=stored.features,
                places=stored.longest_sample, calibrated=options.calibration,
            )  # fmt: skip
        markers = host.transformer.wte.weight.detach()[like].clone()
        self.network = Network(host, control, coverage, leaning, markers)
        self.register_buffer("listed", listed, persistent=False)
        self.eval()

    @classmethod
    def build(cls, setup: Setup) -> Self:
        host, tokenizer, base = load_base(setup.base or DEFAULT_BASE, None)
        texts = [_whole(tokenizer, text) for text in setup.texts]
        listed = shortlist(texts, len(tokenizer))
        stored = Stored(
            format_version=1,
            base=base.name,
            revision=base.revision,
            base_is_copied=base.folder is not None,
            options=setup.options,
            topics=setup.topics,
            longest_sample=longest_sample([len(text) for text in texts]),
            shortlist=tuple(listed),
            content_tokens=content_tokens(lambda ids: str(tokenizer.decode(ids)), listed),
            features=len(setup.spec.features),
        )
        adapter = cls(host, tokenizer, base, stored)
        if leaning := adapter.network.leaning:
            leaning.fit(texts, [prompt.topic for prompt in setup.prompts])
        return adapter

    def save(self, folder: Path) -> None:
        (folder / "gpt2.json").write_text(self.stored.model_dump_json(), encoding="utf-8")
        save_file(snapshot(self), folder / "weights.safetensors")
        keep_base(self.base, folder, load_base)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_record(Stored, folder / "gpt2.json", kind="model", version=1, made_by="train")
        adapter = cls(*open_base(stored, folder, load_base), stored)
        restore(adapter, load_file(folder / "weights.safetensors"))
        return adapter

    def train(self, mode: bool = True) -> Self:
        """A frozen base cannot overfit, so its dropout would only cost time."""
        return super().train(mode and not self.stored.options.rank)

    def optimizer(self, stage: StageName) -> torch.optim.Optimizer:
        options, network = self.stored.options, self.network
        shared = [network.markers, *(each for each in network.host.parameters() if each.requires_grad)]
        rate = options.learning_rate if stage == "likelihood" else options.feedback_learning_rate
        groups: list[dict[str, Any]] = [
            {"params": shared},
            {"params": list(network.control.parameters()), "lr": options.control_learning_rate},
            {"params": [network.coverage.biases], "lr": COVERAGE_RATE},
        ]
        return torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), weight_decay=0)

    def likelihood_loss(
        self, prompts: Sequence[Prompt], texts: Sequence[str], step: int
    ) -> dict[str, Tensor]:
        prefixes, tokens = self._read(prompts, texts)
        head = Head.estimating(
            self._output_weight, self.listed, [*tokens, *(each.keywords for each in prefixes)]
        )
        return {"likelihood": -torch.cat(self.network.log_probs(prefixes, tokens, head)).mean()}

    def token_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        return self.network.log_probs(*self._read(prompts, texts), Head.full(self._output_weight))

    def sample(self, prompts: Sequence[Prompt], *, temperature: float = 1.0) -> list[Sample]:
        prefixes = [self._prefix(prompt) for prompt in prompts]
        limits = [min(self.stored.longest_sample, self.context - len(prefix.ids)) for prefix in prefixes]
        head = Head.writing(self._output_weight, self.listed, [prefix.ids for prefix in prefixes])
        traces = self.network.sample(
            prefixes, limits, head, temperature=temperature, min_p=self.stored.options.min_p
        )
        return [Sample(self._decode(trace), trace, finished=trace[-1] == self.end) for trace in traces]

    def sample_log_prob(self, prompts: Sequence[Prompt], samples: Sequence[Sample]) -> Tensor:
        prefixes = [self._prefix(prompt) for prompt in prompts]
        head = Head.writing(self._output_weight, self.listed, [prefix.ids for prefix in prefixes])
        log_probs = self.network.log_probs(prefixes, [sample.trace for sample in samples], head, sampled=True)
        return torch.stack([each.sum() for each in log_probs])

    @torch.no_grad()
    def propose_rewrites(self, prompt: Prompt, draft: str, *, favour: Callable[[str], float]) -> list[str]:
        prefix, tokens = self._prefix(prompt), _whole(self.tokenizer, draft)
        if len(tokens) > (room := min(self.context - len(prefix.ids) - MOST_ADDED, MAX_DRAFT_TOKENS)):
            raise InputError(
                f"The draft has {len(tokens):,} tokens, and this model rewrites up to {max(room, 0):,}. "
                "Rewrite it a few sentences at a time."
            )
        head = Head.writing(self._output_weight, self.listed, [[*prefix.ids, *tokens]])
        head = replace(head, offsets=None)  # every sample may use the same tokens
        guide = Editing(tokens, head, self.tokenizer.batch_decode(head.tokens[:, None]), favour)
        most, versions = min(MAX_PROPOSALS, PROPOSED_TOKENS // len(tokens)), dict[tuple[int, ...], int]()
        if count := guide.plan(self.network.distributions(prefix, tokens, head), most):
            limits = [len(tokens) + MOST_ADDED] * count
            traces = self.network.sample([prefix] * count, limits, head, temperature=1, guide=guide)
            edits = guide.completed(traces).items()
            versions |= {ids: kept for ids, kept in edits if is_known_edit(draft, self._decode(list(ids)))}
        # With the draft in view, the model would find any copy of it probable.
        blind = self._prefix(Prompt(target=None, topic=prompt.topic, keywords=()))
        texts = list(map(list, versions))
        own, *others = self.network.log_probs([blind] * (len(texts) + 1), [tokens, *texts], head)
        return [self._decode(texts[row]) for row in fluent(own, others, list(versions.values()))]

    def count_cut(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> int:
        return sum(tokens[-1] != self.end for tokens in self._read(prompts, texts)[1])

    @property
    def _output_weight(self) -> nn.Parameter:
        return self.network.host.lm_head.weight

    def _prefix(self, prompt: Prompt) -> Prefix:
        """Class, topic, keywords and any source or preceding text, each within a quarter of the context."""
        room, first = self.context // 4, self.network.vocabulary
        keywords = _encode(self.tokenizer, ",".join(f" {each}" for each in prompt.keywords))[:room]
        preceding = _encode(self.tokenizer, f" {prompt.preceding}")[-room:] if prompt.preceding else []
        source = _encode(self.tokenizer, f"\n {prompt.source}")[:room] if prompt.source else []
        markers = CLASSES.index(prompt.target), FIRST_TOPIC + prompt.topic, KEYWORDS
        starts = keyword_tokens(partial(_encode, self.tokenizer), prompt.keywords)
        ids = [*(first + marker for marker in markers), *keywords, *source, first + TEXT, *preceding]
        return Prefix(ids, [token for token in keywords if token in starts], prompt.topic)

    def _read(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> tuple[list[Prefix], list[list[int]]]:
        """A text that is cut has no end token, which would teach the model to stop in mid-sentence."""
        prefixes = [self._prefix(prompt) for prompt in prompts]
        return prefixes, [
            _whole(self.tokenizer, text)[: self.context - len(prefix.ids)]
            for prefix, text in zip(prefixes, texts, strict=True)
        ]

    def _decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip()


def _whole(tokenizer: PreTrainedTokenizerBase, text: str) -> list[int]:
    """With its end. After a space, a first word is the same token as the keyword that it copies."""
    return [*_encode(tokenizer, f" {text}"), tokenizer.eos_token_id]


def _encode(tokenizer: PreTrainedTokenizerBase, text: str) -> list[int]:
    """A text that spells out a special token stays text."""
    return tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
