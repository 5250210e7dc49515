"""An instruction model with its tokenizer: requests in words in, replies or their probabilities out."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained
from causaltext_generators.adapter import Base, Sample
from causaltext_generators.adapters.bases import identify
from causaltext_generators.adapters.hf.network import Network, Request
from causaltext_generators.data.prompts import CLASSES, Prompt
from causaltext_generators.nn.matmul import CAN_HALVE, halve, speed_up

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MOST_TOKENS = 2048  # of a request and its reply


def load_base(name: str | Path, revision: str | None) -> tuple[Any, Any, Base]:
    source = Pretrained(name, "`train --base`", revision)
    tokenizer, host = _chat_tokenizer(source), source.model(AutoModelForCausalLM)
    return host, tokenizer, identify(source, host)


def load_untuned(name: str) -> "LanguageModel":
    """It can write, but not learn."""
    source = Pretrained(name, "--model")
    tokenizer, host = _chat_tokenizer(source), source.model(AutoModelForCausalLM, dtype="auto")
    if torch.cuda.is_available():
        return LanguageModel(host.float(), tokenizer).cuda()
    if CAN_HALVE:
        # Weights stay in memory, once read, until their model is dropped. So a twin supplies half of them.
        halve(host.base_model, source.model(AutoModelForCausalLM, dtype="auto").base_model, slice(0, None, 2))
        halve(host.base_model, host.base_model, slice(None))
    return LanguageModel(host.float(), tokenizer)


def _chat_tokenizer(source: Pretrained) -> Any:
    source.config()
    if not (tokenizer := source.tokenizer()).chat_template or tokenizer.eos_token_id is None:
        raise InputError(
            f"{str(source.name)!r} has no chat template, so it was not made to follow instructions. Pass "
            f"{source.option} an instruction model, such as {DEFAULT_MODEL}."
        )
    return tokenizer


class LanguageModel(nn.Module):
    def __init__(self, host: Any, tokenizer: Any) -> None:
        super().__init__()
        speed_up(host)
        self.network, self._tokenizer = Network(host, len(CLASSES)), tokenizer
        self.context = min(getattr(host.config, "max_position_embeddings", None) or MOST_TOKENS, MOST_TOKENS)
        own = np.ravel(host.generation_config.eos_token_id or []).tolist()
        self.end: int = tokenizer.eos_token_id
        self._ends = {self.end, *own}

    def request(self, said: str, prompt: Prompt, *, room: int) -> Request:
        """The reply starts with the prompt's preceding text, and `room` tokens must fit after that."""
        turn = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": said}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        tokens = self._tokenizer.encode(turn, add_special_tokens=False, verbose=False)
        tokens += self.encode(prompt.preceding)[-self.context // 4 :]
        if len(tokens) + room > self.context:
            raise InputError(
                f"The story and its instructions have {len(tokens):,} tokens, and this model reads "
                f"{self.context:,} with its reply. Shorten the story, or choose another model."
            )
        return Request(tuple(tokens), CLASSES.index(prompt.target))

    def encode(self, text: str) -> list[int]:
        """A text that spells out a special token stays text."""
        return self._tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )

    def sample(
        self, requests: Sequence[Request], *, limit: int, one_line: bool, temperature: float
    ) -> list[Sample]:
        ends = self._ends | (self._line_ends if one_line else set())
        return [
            Sample(self._tokenizer.decode(trace, skip_special_tokens=True), trace, finished=trace[-1] in ends)
            for trace in self.network.sample(requests, limit=limit, ends=ends, temperature=temperature)
        ]

    def log_probs(self, requests: Sequence[Request], texts: Sequence[Sequence[int]]) -> list[Tensor]:
        return self.network.log_probs(requests, texts)

    @cached_property
    def _line_ends(self) -> set[int]:
        pieces = self._tokenizer.batch_decode([[token] for token in range(len(self._tokenizer))])
        return {token for token, piece in enumerate(pieces) if "\n" in piece}
