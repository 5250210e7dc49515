"""An instruction model, tuned with LoRA to write the user's texts for a story or for keywords.

Departures from the paper's GPT-2: the class and the topic are words of the request, and the class also adds a
learned vector to the last state. The paper's sites of control inside attention depend on the architecture.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from peft import LoraConfig, inject_adapter_in_model
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor

from causaltext.base.records import Record, load_record
from causaltext_generators.adapter import NO_FEEDBACK, Adapter, Base, Sample, Setup, StageName
from causaltext_generators.adapters.bases import StoredBase, keep_base, open_base
from causaltext_generators.adapters.hf.language_model import LanguageModel, load_base
from causaltext_generators.adapters.hf.network import MIN_P, Request
from causaltext_generators.data.grounding import opening
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.data.prompts import Prompt
from causaltext_generators.nn.sampling import longest_sample
from causaltext_generators.nn.weights import restore, snapshot

DEFAULT_BASE = (
    "HuggingFaceTB/SmolLM2-360M-Instruct"  # smaller than the default of `write`: tuning costs far more
)
DRAFT_TEMPERATURE = 0.2


class HFOptions(Record):
    rank: int = Field(16, ge=1, description="Of low-rank tuning, on every linear layer.")
    learning_rate: float = Field(4e-4, gt=0)
    feedback_learning_rate: float = Field(2e-4, gt=0)
    control_learning_rate: float = Field(0.005, gt=0, description="For the vector that each class adds.")
    # These two are as in stored models that lack them.
    feedback_control_learning_rate: float | None = Field(
        None, gt=0, description="Auto: as in the likelihood stage."
    )
    min_p: float = Field(
        MIN_P,
        ge=0,
        le=1,
        description="Below temperature 1, a token needs this share of the likeliest one's probability.",
    )


class Stored(StoredBase):
    options: HFOptions
    instructions: Instructions
    longest_sample: int  # tokens


class TunedModel(Adapter):
    Options = HFOptions  # type: ignore[assignment]
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {
            **{"min_grounding": 0.6, "batch_size": 8, "likelihood_share": 0.5, "max_perplexity_rise": 0.5},
            **{"feedback_prompts": 3, "feedback_steps": 100, "keywords_weight": 2.5, "hold_weight": 4},
            **{"feedback_control_learning_rate": 0.02, "min_p": 0.3},
            # A model that can write anything soon finds what fools the judge, so it is held closer to itself.
            **{"metric_weight": 0.6, "causal_target_weight": 2.5, "drift_weight": 0.1, "fluency_weight": 0.8},
        },
        "baseline": NO_FEEDBACK,
    }
    reads_stories = True
    base: Base

    def __init__(self, host: Any, tokenizer: Any, base: Base, stored: Stored) -> None:
        super().__init__()
        self.base, self.stored, rank = base, stored, stored.options.rank
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear"), host)
        self.model = LanguageModel(host, tokenizer, stored.options.min_p)
        self._limit = min(stored.longest_sample, self.model.context // 2)
        self.eval()

    @classmethod
    def build(cls, setup: Setup) -> Self:
        host, tokenizer, base = load_base(setup.base or DEFAULT_BASE, None)
        lengths = [len(each) for each in tokenizer(list(setup.texts), verbose=False).input_ids]
        stored = Stored(
            format_version=1,
            base=base.name,
            revision=base.revision,
            base_is_copied=base.folder is not None,
            options=setup.options,
            instructions=Instructions.of(setup.spec, setup.texts, {}),
            longest_sample=longest_sample(lengths),
        )
        return cls(host, tokenizer, base, stored)

    def save(self, folder: Path) -> None:
        (folder / "hf.json").write_bytes(self.stored.to_json())
        save_file(snapshot(self), folder / "weights.safetensors")
        keep_base(self.base, folder, load_base)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_record(Stored, folder / "hf.json", kind="model", version=1, made_by="train")
        adapter = cls(*open_base(stored, folder, load_base), stored)
        restore(adapter, load_file(folder / "weights.safetensors"))
        return adapter

    def train(self, mode: bool = True) -> Self:
        """A frozen base cannot overfit, so its dropout would only cost time."""
        return super().train(False)

    def optimizer(self, stage: StageName) -> torch.optim.Optimizer:
        options, network = self.stored.options, self.model.network
        rate, control_rate = {
            "likelihood": (options.learning_rate, options.control_learning_rate),
            "feedback": (options.feedback_learning_rate, options.feedback_control_learning_rate),
        }[stage]
        groups: list[dict[str, Any]] = [
            {"params": [each for each in network.host.parameters() if each.requires_grad]},
            {"params": [network.steering], "lr": control_rate or options.control_learning_rate},
        ]
        return torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), weight_decay=0)

    def likelihood_loss(
        self, prompts: Sequence[Prompt], texts: Sequence[str], step: int
    ) -> dict[str, Tensor]:
        return {"likelihood": -torch.cat(self.token_log_probs(prompts, texts)).mean()}

    def token_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        return self.model.log_probs(*self._read(prompts, texts))

    def sample(self, prompts: Sequence[Prompt], *, temperature: float = 1.0) -> list[Sample]:
        requests, one_line = self._requests(prompts), self.stored.instructions.is_short
        samples = self.model.sample(requests, limit=self._limit, one_line=one_line, temperature=temperature)
        return [replace(each, text=each.text.strip()) for each in samples]

    def draft(self, prompts: Sequence[Prompt]) -> list[Sample]:
        say = self.stored.instructions
        begun = [
            replace(each, story=opening(each.story), preceding=f'{say.kind.capitalize()}: "{each.preceding}')
            for each in prompts
        ]
        requests = [self.model.request(say.draft_request(each), each, room=self._limit) for each in begun]
        samples = self.model.sample(requests, limit=self._limit, one_line=True, temperature=DRAFT_TEMPERATURE)
        return [
            replace(sample, text=say.text_in(f'"{prompt.preceding}{sample.text}').removeprefix('"'))
            for prompt, sample in zip(prompts, samples, strict=True)
        ]

    def sample_log_prob(self, prompts: Sequence[Prompt], samples: Sequence[Sample]) -> Tensor:
        log_probs = self.model.log_probs(self._requests(prompts), [each.trace for each in samples])
        return torch.stack([each.sum() for each in log_probs])

    def count_cut(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> int:
        return sum(tokens[-1] != self.model.end for tokens in self._read(prompts, texts)[1])

    def _requests(self, prompts: Sequence[Prompt]) -> list[Request]:
        opened = (replace(each, story=opening(each.story)) for each in prompts)
        say = self.stored.instructions.tuned_request
        return [self.model.request(say(each), each, room=self._limit) for each in opened]

    def _read(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> tuple[list[Request], list[list[int]]]:
        """A text that is cut has no end token, which would teach the model to stop in mid-sentence."""
        requests, model = self._requests(prompts), self.model
        return requests, [
            [*model.encode((" " if prompt.preceding else "") + text), model.end][
                : model.context - len(own.prompt)
            ]
            for prompt, own, text in zip(prompts, requests, texts, strict=True)
        ]
