"""The context regularizer as a loss of the second training stage.

A gap can grow merely because the wrong context scores worse. In that stage the trainer has the
likelihood-only model as a yardstick, and holds true-context perplexity to it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from causaltext.base.errors import InputError
from causaltext_generators.adapter import Adapter
from causaltext_generators.context.effect import Contexts, Pairs
from causaltext_generators.context.hinge import LEVELS, MARGIN, hinge_losses
from causaltext_generators.data.prompts import Part
from causaltext_generators.nn.weights import using
from causaltext_generators.training.objectives import Batches, Loss, Step
from causaltext_generators.training.settings import Settings

MEASURED_BATCHES = 8


@dataclass
class Regularized:
    """Another loss, and the hinges on one part of the prompt. Several parts take turns."""

    loss: Callable[[Adapter, Step], Loss]
    batches: Batches
    settings: Settings
    corpus: dict[Part, Contexts] = field(init=False)
    usual_gaps: dict[Part, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.corpus = {part: Contexts.of(part, self.batches.examples) for part in self.settings.context}
        for part, contexts in self.corpus.items():
            if len(set(contexts.keys)) < 2:
                raise InputError(
                    f"The training texts do not differ in {part}. Take it out of the setting context."
                )

    def __call__(self, adapter: Adapter, step: Step) -> Loss:
        part = self.settings.context[step.overall % len(self.settings.context)]
        margins, other = self._margins(adapter, step, part), self.loss(adapter, step)
        rng = np.random.default_rng(int(torch.randint(2**31, ())))
        own = Contexts.of(part, self.batches[step.batch])
        pairs = self.pairs(own, own if self.settings.context_source == "batch" else self.corpus[part], rng)
        if not pairs.rows:
            return other
        gap, real = self.gaps(adapter, pairs, rng)
        hinges = hinge_losses(gap, real, margins)
        total = sum(self.settings.context_weights()[level] * each for level, each in hinges.items())
        # Strictness rises when true-context perplexity nears its limit.
        return Loss(
            other.total + total / max(step.strictness, 1),
            other.terms | {f"{part}_effect": gap[real].mean().item()},
        )

    def pairs(self, own: Contexts, pool: Contexts, rng: np.random.Generator) -> Pairs:
        """Each true context with a wrong one."""
        is_nearest = self.settings.context_source == "nearest" and own.rows
        return own.nearest(pool, rng) if is_nearest else own.randomized(pool, rng)

    def gaps(self, adapter: Adapter, pairs: Pairs, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Each token's gap, and the places that the hinges act on."""
        return pairs.gaps(adapter, rng)

    def _margins(self, adapter: Adapter, step: Step, part: Part) -> dict[str, float]:
        """By default a little over the gap that likelihood alone gave, which differs a hundredfold between
        parts and corpora. A single token is only asked not to suffer from its context."""
        given = {level: getattr(self.settings, f"context_{level}_margin") for level in LEVELS}
        return {
            level: self._usual_gap(adapter, step, part) + MARGIN if given[level] is None else given[level]
            for level in self.settings.context_weights()
        }

    def _usual_gap(self, adapter: Adapter, step: Step, part: Part) -> float:
        if part not in self.usual_gaps:
            rng, corpus = np.random.default_rng(0), self.corpus[part]
            rows = rng.permutation(corpus.rows)[: MEASURED_BATCHES * self.batches.size]
            pairs = self.pairs(Contexts.of(part, self.batches.examples.take(rows)), corpus, rng)
            with using(adapter, step.reference):
                gap, tokens = pairs.totals(adapter, rng).sum(axis=1)
            self.usual_gaps[part] = max(gap / tokens, 0)
        return self.usual_gaps[part]
