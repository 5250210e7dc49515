"""Keeps the classes alike in the habits that the spec leaves out.

Feedback would part them: a judge credits whatever goes with a good outcome, and a small model learns several
habits as one. So each habit has a price in each class, a Lagrange multiplier on its gap to the other classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.features.builtin import ANY_LANGUAGE, BUILT_IN, DEFAULTS
from causaltext.features.feature import Feature
from causaltext.spec import Spec, read_texts
from causaltext_generators.data.prompts import TARGETS

RECENT = 80  # samples of a class that give its rates; one step has too few
SETTLING = 400  # samples of a class, over which a lasting gap doubles its price
HIGHEST_PRICE = 2.0  # so a habit that cannot be parted from one of the spec's gives way to it


@dataclass(frozen=True)
class OffSpecPenalty:
    spec: Spec
    habits: Sequence[Feature]
    weight: float

    @classmethod
    def of(cls, spec: Spec, weight: float) -> Self:
        """The default features that a text has or lacks, but for the spec's own and their parts.

        Counts and shares are left free: they move with any change of wording."""
        named = {each.name for each in spec.features}
        moving = named.union(*(each.parts for each in BUILT_IN.values() if each.name in named))
        is_english = not spec.languages or spec.languages.is_english
        habits = [
            each
            for each in DEFAULTS
            if each.kind == "presence" and each.name not in moving
            if is_english or each.name in ANY_LANGUAGE
        ]
        return cls(spec, habits, weight)

    def costs(self, targets: Codes, texts: Sequence[str], memory: dict[str, Tensor]) -> Vector:
        """Prices come from earlier steps, so that no text sets its own. `memory` is brought up to date."""
        has, empty = self._has(texts), torch.zeros(len(TARGETS), len(self.habits), dtype=torch.float64)
        gaps, lasting = (memory.get(name, empty).cpu().numpy().copy() for name in ("gaps", "lasting"))
        prices = (self.weight * gaps + lasting).clip(-HIGHEST_PRICE, HIGHEST_PRICE)
        for target, gap in zip(targets, has - has.mean(axis=0), strict=True):
            gaps[target] += (gap - gaps[target]) / RECENT
            lasting[target] += self.weight * gap / SETTLING
        lasting = lasting.clip(-HIGHEST_PRICE, HIGHEST_PRICE)
        memory |= {"gaps": torch.from_numpy(gaps), "lasting": torch.from_numpy(lasting)}
        return (prices[targets] * has).sum(axis=1)

    def _has(self, texts: Sequence[str]) -> Matrix:
        """(texts, habits)."""
        documents = read_texts(self.spec, texts)
        return np.array([[each.measure(one) > 0 for each in self.habits] for one in documents], float)
