"""A generator that learns nothing: it sends an endpoint the findings and examples of the class asked for."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import torch

from causaltext.base.endpoint.failures import Unanswered
from causaltext.base.endpoint.served_model import Reply, ServedModel
from causaltext.base.errors import InputError, Notice
from causaltext.base.records import Record, load_record
from causaltext_generators.adapter import Sample, Setup, Writer
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.data.prompts import TARGETS, Prompt

STORED_CHARACTERS, LONGEST_EXAMPLE = 40_000, 2000  # the first for each class
SPARE_TOKENS, TOKENS_PER_WORD = 60, 4


class Stored(Record):
    format_version: Literal[1]
    model: str  # as the endpoint names it
    instructions: Instructions


class ChatModel(Writer):
    reads_stories = is_remote = True

    def __init__(self, model: str, instructions: Instructions) -> None:
        self._model, self._instructions = model, instructions
        self._served: ServedModel | None = None
        self._has_written = False

    @classmethod
    def build(cls, setup: Setup) -> Self:
        if not setup.base:
            raise InputError("The chat adapter needs --base, the model's name at the endpoint.")
        examples: dict[str, list[str]] = {target: [] for target in TARGETS}
        room = dict.fromkeys(TARGETS, STORED_CHARACTERS)
        for prompt, text in zip(setup.prompts, setup.texts, strict=True):
            if prompt.target and len(text) <= min(room[prompt.target], LONGEST_EXAMPLE):
                examples[prompt.target].append(text)
                room[prompt.target] -= len(text)
        return cls(setup.base, Instructions.of(setup.spec, setup.texts, examples))

    def save(self, folder: Path) -> None:
        stored = Stored(format_version=1, model=self._model, instructions=self._instructions)
        (folder / "chat.json").write_bytes(stored.to_json())

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_record(Stored, folder / "chat.json", kind="model", version=1, made_by="train")
        return cls(stored.model, stored.instructions)

    def connect(self, endpoint: str) -> None:
        self._served = ServedModel(self._model, endpoint)

    def sample(self, prompts: Sequence[Prompt], *, temperature: float = 1.0) -> list[Sample]:
        """An unanswered request is an error until the model has written a text, and then a warning."""
        if self._served is None:
            raise InputError(
                "A chat model stores no address, and contacts only one that you name. Add --endpoint."
            )
        say, rows, found = self._instructions, defaultdict[Prompt, list[int]](list), {}
        for row, prompt in enumerate(prompts):
            rows[prompt].append(row)
        tokens, failures = SPARE_TOKENS + TOKENS_PER_WORD * say.words, []
        for prompt, own in rows.items():
            seed = int(torch.randint(2**30, ()))
            try:
                replies = self._served.replies(
                    say.request(prompt), len(own), temperature=temperature, tokens=tokens, seed=seed
                )
                self._has_written = True
            except Unanswered as failure:
                replies = [Reply("", finished=False)] * len(own)
                failures.append(failure)
            for row, reply in zip(own, replies, strict=True):
                found[row] = Sample(say.text_in(reply.text), None, reply.finished)
        if failures and not self._has_written:
            raise failures[0]
        if failures:
            warnings.warn(f"Some texts are missing. {failures[0]}", Notice, stacklevel=2)
        elif found and not any(each.finished for each in found.values()):
            message = (
                f"{self._model!r} ran past {tokens} tokens in every reply. Use a model that keeps to a "
                "length, or if this one thinks, turn that off at the server."
            )
            warnings.warn(message, Notice, stacklevel=2)
        return [found[row] for row in range(len(prompts))]
