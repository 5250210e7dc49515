"""What a generator is asked for, and prompts paired with their texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from causaltext.base.arrays import Codes
from causaltext.spec import Spec

TARGETS = ("low", "medium", "high")
CLASSES = (*TARGETS, None)
Part: TypeAlias = Literal["target", "keywords", "preceding_text", "story"]  # of a prompt


@dataclass(frozen=True, kw_only=True)
class Prompt:
    target: str | None  # one of TARGETS; None for a training text that had no rival, and so has no class
    topic: int  # from 0
    keywords: tuple[str, ...]
    preceding: str = ""  # text to continue
    source: str = ""  # a rival text for the same story; only for an adapter that can rewrite
    story: str = ""  # what the text is to be about


@dataclass(frozen=True)
class Examples:
    prompts: Sequence[Prompt]
    texts: Sequence[str]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | Codes) -> "Examples":
        return Examples([self.prompts[row] for row in rows], [self.texts[row] for row in rows])

    @cached_property
    def lengths(self) -> Codes:
        return np.array([len(text) for text in self.texts])


def best_target(spec: Spec) -> str:
    return "high" if spec.outcome.better == "higher" else "low"
