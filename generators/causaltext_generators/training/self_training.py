"""Self-training: where a real text says more than its story, the untuned model's drafts stand in for it.

A real headline knows the whole article. A small model that learns it from the opening alone learns to make
things up, and loses the sense with which it came. Its drafts begin as the user's texts do.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

import numpy as np

from causaltext_generators.adapter import Adapter
from causaltext_generators.data.casing import HouseStyle
from causaltext_generators.data.facts import FILLERS
from causaltext_generators.data.grounding import fair_grounding, is_faithful
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.words import FUNCTION_WORDS

DRAWS, OPENING_WORDS, STORIES_AT_ONCE = 4, 2, 6


@dataclass(frozen=True)
class SelfTraining:
    real: Examples
    least: float  # grounding
    kept: list[int]  # the rows that are learned as they are
    loose: list[int]  # of the others, one for each story, in random order

    @classmethod
    def of(cls, real: Examples, least: float) -> Self:
        kept, loose = [], {}
        for row, (prompt, text) in enumerate(zip(real.prompts, real.texts, strict=True)):
            if not prompt.story or fair_grounding(text, prompt.story) >= least:
                kept.append(row)
            else:
                loose[prompt.story] = row
        return cls(real, least, kept, np.random.default_rng(0).permutation([*loose.values()]).tolist())

    def draft(self, adapter: Adapter, stories: int, seconds: float = math.inf) -> list[tuple[int, str]]:
        """The drafts that keep to their story, each with its row."""
        openings, style = list(map(_opening, self.real.texts)), HouseStyle.of(self.real.texts)
        rng, end, drafts = np.random.default_rng(0), time.monotonic() + seconds, []
        for start in range(0, min(stories, len(self.loose)), STORIES_AT_ONCE):
            rows = np.repeat(self.loose[:stories][start : start + STORIES_AT_ONCE], DRAWS).tolist()
            prompts = [
                replace(self.real.prompts[row], preceding=openings[rng.integers(len(openings))])
                for row in rows
            ]
            for row, prompt, sample in zip(rows, prompts, adapter.draft(prompts), strict=True):
                if sample.finished and is_faithful(sample.text, prompt.story, self.least):
                    drafts.append((row, style.apply(sample.text)))
            if time.monotonic() > end:
                break
        return list(dict.fromkeys(drafts))

    def examples(self, drafts: Sequence[tuple[int, str]]) -> Examples:
        """If neither a text nor a draft keeps to its story, there are only the real texts to learn."""
        pairs = [*((row, self.real.texts[row]) for row in self.kept), *drafts]
        if not pairs:
            return self.real
        return Examples([self.real.prompts[row] for row, _ in pairs], [text for _, text in pairs])


def _opening(text: str) -> str:
    """Its first words, as far as they say nothing of its own story."""
    return " ".join(
        takewhile(lambda word: word.lower() in FUNCTION_WORDS | FILLERS, text.split()[:OPENING_WORDS])
    )
