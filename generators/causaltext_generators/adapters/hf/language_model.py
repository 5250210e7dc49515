"""An instruction model with its tokenizer: requests in words in, replies or their probabilities out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from causaltext.base.errors import InputError
from causaltext.base.matmul import fastest_device, speed_up
from causaltext.base.pretrained import Pretrained
from causaltext.base.quantize import compact
from causaltext_generators.adapter import Base, Sample
from causaltext_generators.adapters.bases import identify
from causaltext_generators.adapters.hf.network import MIN_P, Network, Request
from causaltext_generators.data.prompts import CLASSES, Prompt
from causaltext_generators.nn.guidance import Guide

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
MOST_TOKENS = 2048  # of a request and its reply
# Some templates say today's date, and a seed would then give other texts tomorrow.
NO_DATE = "{% macro strftime_now(format) %}{% endmacro %}"


def load_base(name: str | Path, revision: str | None) -> tuple[Any, Any, Base]:
    source = Pretrained(name, "`train --base`", revision)
    tokenizer, host = _chat_tokenizer(source), source.language_model()
    return host, tokenizer, identify(source, host)


def load_untuned(name: str) -> "LanguageModel":
    """It can write, but not learn."""
    source = Pretrained(name, "--model")
    tokenizer, load = _chat_tokenizer(source), partial(source.language_model, dtype="auto")
    return LanguageModel(compact(load, source.pinned()[1]), tokenizer).to(fastest_device())


def _chat_tokenizer(source: Pretrained) -> Any:
    source.config()
    if not (tokenizer := source.tokenizer()).chat_template or tokenizer.eos_token_id is None:
        raise InputError(
            f"{str(source.name)!r} has no chat template, so it was not made to follow instructions. Pass "
            f"{source.option} an instruction model, such as {DEFAULT_MODEL}."
        )
    return tokenizer


class LanguageModel(nn.Module):
    def __init__(self, host: Any, tokenizer: Any, min_p: float = MIN_P) -> None:
        super().__init__()
        speed_up(host)
        self.network, self._tokenizer = Network(host, len(CLASSES), min_p), tokenizer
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
            chat_template=NO_DATE + self._tokenizer.get_chat_template(),
        )
        tokens = self._tokenizer.encode(turn, add_special_tokens=False, verbose=False)
        tokens += self.encode(prompt.preceding)[-self.context // 4 :]
        return self._fitting(tokens, prompt.target, room)

    def continuation(self, text: str, *, room: int) -> Request:
        """To go on with `text` as a document, outside any chat."""
        start = self._tokenizer.bos_token_id
        begins = [start] if self._tokenizer.encode("a")[0] == start else []
        return self._fitting([*begins, *self.encode(text)], None, room)

    def encode(self, text: str) -> list[int]:
        """A text that spells out a special token stays text."""
        return self._tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def sample(
        self,
        requests: Sequence[Request],
        *,
        limit: int,
        one_line: bool,
        temperature: float,
        guide: Guide | None = None,
        preamble: Request | None = None,
    ) -> list[Sample]:
        """A `preamble` that begins these requests and later ones is read only once."""
        ends = _Ends(self._ends, self.decode if one_line else None)
        known = preamble.prompt[:-1] if preamble else ()  # its last token may join what follows
        traces = self.network.sample(
            requests, limit=limit, ends=ends, temperature=temperature, guide=guide, preamble=known
        )
        return [Sample(self.decode(trace), trace, finished=trace[-1] in ends) for trace in traces]

    def log_probs(self, requests: Sequence[Request], texts: Sequence[Sequence[int]]) -> list[Tensor]:
        return self.network.log_probs(requests, texts)

    def _fitting(self, tokens: list[int], target: str | None, room: int) -> Request:
        if len(tokens) + room > self.context:
            raise InputError(
                f"The story and its instructions have {len(tokens):,} tokens, and this model reads "
                f"{self.context:,} with its reply. Shorten the story, or choose another model."
            )
        return Request(tuple(tokens), CLASSES.index(target))


@dataclass(frozen=True)
class _Ends:
    """The tokens that end a text."""

    own: set[int]
    decode: Callable[[list[int]], str] | None  # if a line break is one too

    def __contains__(self, token: Any) -> bool:
        return token in self.own or bool(self.decode and "\n" in self.decode([token]))
