"""Self-training: where a real text says more than its story, the untuned model's drafts stand in for it.

A real headline knows the whole article. A small model that learns it from the opening alone learns to make
things up, and loses the sense with which it came. Its drafts begin as the user's texts do.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

import numpy as np
from accelerate.utils import broadcast_object_list

from causaltext_generators.adapter import Adapter
from causaltext_generators.data.casing import HouseStyle
from causaltext_generators.data.facts import FILLERS
from causaltext_generators.data.grounding import fair_grounding, is_faithful
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.words import FUNCTION_WORDS
from causaltext_generators.training.checkpoint import Checkpoint
from causaltext_generators.training.progress import Display
from causaltext_generators.training.settings import Settings

DRAWS, OPENING_WORDS, STORIES_AT_ONCE = 4, 2, 6
TIME_SHARES = (0.25, 0.03)  # of the budget at most, for the training and for the validation texts
FEWEST_TEXTS = 30  # to learn from, or a quarter of a small part


def self_trained(
    adapter: Adapter,
    parts: Sequence[Examples],
    settings: Settings,
    seconds: float,
    state: Checkpoint,
    display: Display,
) -> list[Examples]:
    """The training and the validation texts. Drafts are kept in the checkpoint, so they are made once."""
    plans = [SelfTraining.of(part, settings.min_grounding) for part in parts]
    if not any(plan.loose for plan in plans):
        return list(parts)
    if "drafts" not in state.recipe:
        display.say(
            f"{len(parts[0]) - len(plans[0].kept):,} of the {len(parts[0]):,} training texts say more than "
            "their story, which would teach the model to invent. It drafts others in their place first, "
            "which on a CPU takes a second or two for each of up to "
            f"{min(settings.drafted_stories, len(plans[0].loose)):,} stories."
        )
        drafts = [
            plan.draft(adapter, settings.drafted_stories, share * seconds)
            for plan, share in zip(plans, TIME_SHARES, strict=True)
        ]
        state.recipe["drafts"] = broadcast_object_list([drafts])[0]
    found = [plan.examples(drafts) for plan, drafts in zip(plans, state.recipe["drafts"], strict=True)]
    if found[0] is None:
        display.warn(
            [
                "Too few texts and drafts keep to their story, so the model learns your texts as they are, "
                "and will invent. Give fuller stories, more --minutes or a larger --base."
            ]
        )
    return [own or real for own, real in zip(found, parts, strict=True)]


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

    def draft(self, adapter: Adapter, stories: int, seconds: float) -> list[tuple[int, str]]:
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

    def examples(self, drafts: Sequence[tuple[int, str]]) -> Examples | None:
        """None if too few texts and drafts keep to their story."""
        pairs = [*((row, self.real.texts[row]) for row in self.kept), *drafts]
        if len(pairs) < min(FEWEST_TEXTS, len(self.real) / 4):
            return None
        return Examples([self.real.prompts[row] for row, _ in pairs], [text for _, text in pairs])


def _opening(text: str) -> str:
    """Its first words, as far as they say nothing of its own story."""
    return " ".join(
        takewhile(lambda word: word.lower() in FUNCTION_WORDS | FILLERS, text.split()[:OPENING_WORDS])
    )
