"""The context effect: log p(text | its own context) - log p(text | a random one), per token."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor

from causaltext.base.arrays import Codes
from causaltext_generators import intervals
from causaltext_generators.adapter import LikelihoodModel
from causaltext_generators.context.hinge import gaps
from causaltext_generators.data.prompts import Examples, Part, Prompt
from causaltext_generators.data.words import halves, words_and_marks
from causaltext_generators.intervals import Measure
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.nn.weights import without_dropout

FIELDS: dict[Part, str] = {
    "target": "target",
    "keywords": "keywords",
    "preceding_text": "preceding",
    "story": "story",
}
OPPOSITE = {"low": "high", "high": "low"}


def other_row(own: Hashable, pool: Sequence[Hashable], rng: np.random.Generator) -> int | None:
    """A row of `pool` at random from those that differ from `own`, or None if none does."""
    if pool[row := int(rng.integers(len(pool)))] != own:
        return row
    others = [row for row, each in enumerate(pool) if each != own]
    return int(rng.choice(others)) if others else None


@dataclass(frozen=True)
class Contexts:
    """The examples that have one part of a prompt."""

    part: Part
    examples: Examples
    rows: list[int]  # where each was among those given

    @classmethod
    def of(cls, part: Part, given: Examples) -> Self:
        """For `preceding_text`, a text's first half is its context and the rest its output."""
        pairs = list(zip(given.prompts, given.texts, strict=True))
        if part == "preceding_text":
            cut = map(halves, given.texts)
            pairs = [
                (replace(prompt, preceding=first), rest)
                for prompt, (first, rest) in zip(given.prompts, cut, strict=True)
            ]
        rows = [row for row, (prompt, _) in enumerate(pairs) if getattr(prompt, FIELDS[part])]
        return cls(part, Examples([pairs[row][0] for row in rows], [pairs[row][1] for row in rows]), rows)

    @cached_property
    def keys(self) -> list[Hashable]:
        """Equal for contexts that differ only in case or in the order of their keywords."""
        values = (getattr(prompt, FIELDS[self.part]) for prompt in self.examples.prompts)
        return [
            each.casefold() if isinstance(each, str) else frozenset(map(str.casefold, each))
            for each in values
        ]

    def randomized(self, pool: "Contexts", rng: np.random.Generator) -> "Pairs":
        """Leaves out an example if the pool has no other context for it."""
        return self.paired(pool, [other_row(key, pool.keys, rng) for key in self.keys])

    def nearest(self, pool: "Contexts", rng: np.random.Generator) -> "Pairs":
        """The opposite class, or the other context that is most like each example's, by TF-IDF."""
        if self.part == "target":
            opposites = {key: pool.keys.index(other) for key, other in OPPOSITE.items() if other in pool.keys}
            return self.paired(
                pool, [opposites.get(str(key), other_row(key, pool.keys, rng)) for key in self.keys]
            )
        weigher, vectors = pool._vectors
        orders = np.argsort(-(weigher.transform(self._words) @ vectors.T).toarray(), kind="stable")
        pairs = zip(self.keys, orders.tolist(), strict=True)
        return self.paired(
            pool, [next((row for row in order if pool.keys[row] != key), None) for key, order in pairs]
        )

    @property
    def _words(self) -> list[str]:
        """Keywords are too few to compare, so their texts stand in."""
        if self.part == "keywords":
            return list(self.examples.texts)
        return [getattr(prompt, FIELDS[self.part]) for prompt in self.examples.prompts]

    @cached_property
    def _vectors(self) -> tuple[TfidfVectorizer, Any]:
        weigher = TfidfVectorizer(analyzer=words_and_marks)
        return weigher, weigher.fit_transform(self._words)

    def paired(self, pool: "Contexts", rows: Sequence[int | None]) -> "Pairs":
        """Each example with the context of that row of the pool."""
        field, donors = FIELDS[self.part], {own: row for own, row in enumerate(rows) if row is not None}
        random = [
            replace(self.examples.prompts[own], **{field: getattr(pool.examples.prompts[row], field)})
            for own, row in donors.items()
        ]
        return Pairs(self.examples.take(list(donors)), random, [self.rows[own] for own in donors])


@dataclass(frozen=True)
class Pairs:
    true: Examples
    random: Sequence[Prompt]
    rows: list[int]

    def gaps(
        self, adapter: LikelihoodModel, rng: np.random.Generator, some: slice = slice(None)
    ) -> tuple[Tensor, Tensor]:
        """Both contexts get the same latent noise and no dropout, so that a blind model has no gap."""
        seed, scores = int(rng.integers(2**31)), []
        for prompts in (self.true.prompts, self.random):
            with seeded(seed):
                scores.append(without_dropout(adapter).token_log_probs(prompts[some], self.true.texts[some]))
        return gaps(*scores)

    @torch.no_grad()
    def totals(
        self, adapter: LikelihoodModel, rng: np.random.Generator, *, batch_size: int = 32
    ) -> np.ndarray:
        """(2, outputs): each output's whole gap, and its number of tokens."""
        batches = (slice(start, start + batch_size) for start in range(0, len(self.rows), batch_size))
        sums = [[each.sum(dim=1).double() for each in self.gaps(adapter, rng, some)] for some in batches]
        return torch.cat([torch.stack(each) for each in sums], dim=1).cpu().numpy()


def context_effects(
    adapter: LikelihoodModel, real: Examples, units: Codes, *, seed: int
) -> dict[str, Measure | None]:
    """For each part of the prompt in turn, the others staying true. None if all texts share that part."""
    parts = [part for part in FIELDS if part != "story" or any(prompt.story for prompt in real.prompts)]
    found: dict[str, Measure | None] = dict.fromkeys(parts)
    for part in parts:
        rng, contexts = np.random.default_rng(seed), Contexts.of(part, real)
        if (pairs := contexts.randomized(contexts, rng)).rows:
            gap, tokens = pairs.totals(adapter, rng)
            found[part] = intervals.mean(gap, units[pairs.rows], counts=tokens)
    return found
