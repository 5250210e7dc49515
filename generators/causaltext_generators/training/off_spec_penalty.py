"""Holds the features that the spec left out at the rates of the likelihood-only model.

Feedback moves them in two ways, and each has its remedy. The other losses credit whatever goes with a good
outcome, so that credit is taken back. A small model learns several habits as one, so an excess has a price.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.features.builtin import ANY_LANGUAGE, BUILT_IN, DEFAULTS
from causaltext.features.feature import Feature, choose_cut
from causaltext.spec import Spec, has_features, read_texts
from causaltext_generators.data.prompts import TARGETS

REMEMBERED = 240  # samples of each target; one step has too few to give a rate
SHRINKAGE = 5  # of a feature's credit toward 0, as by about 25 samples with none
MOST_TEXTS = 500  # that set the cuts
IMPLIED = 0.8  # one feature implies another if it takes away this share of the chance of lacking it


@dataclass(frozen=True)
class OffSpecPenalty:
    spec: Spec
    cuts: Sequence[tuple[Feature, float]]
    weight: float

    @classmethod
    def of(cls, spec: Spec, real: Sequence[str], weight: float = 1) -> Self:
        """The default features, but for the spec's own, their parts and those that they are part of.

        A word list or a pattern names no parts, so the real texts show which ones must move with it. They
        also show any that is the only alternative to a feature of the spec."""
        named = {each.name for each in spec.features}
        moving = named.union(*(each.parts for each in BUILT_IN.values() if each.name in named))
        is_english = not spec.languages or spec.languages.is_english
        texts = real[:: -(-len(real) // MOST_TEXTS)]
        documents = read_texts(spec, texts)
        cuts = [
            (each, choose_cut(np.array([each.measure(one) for one in documents], dtype=float), each.kind))
            for each in DEFAULTS
            if each.name not in moving and not each.parts & named
            if is_english or each.name in ANY_LANGUAGE
        ]
        own, others = has_features(spec, texts), cls(spec, cuts, weight).has(texts)
        custom = own[:, [each.source != "builtin" for each in spec.features]]
        ties = np.vstack([_implies(np.hstack([custom, 1 - own]), others), _implies(others, custom).T])
        return cls(spec, [each for each, tied in zip(cuts, ties.T, strict=True) if not tied.any()], weight)

    def has(self, texts: Sequence[str]) -> Matrix:
        """(texts, features)."""
        documents = read_texts(self.spec, texts)
        return np.array([[each.measure(one) > cut for each, cut in self.cuts] for one in documents], float)

    def costs(
        self,
        targets: Codes,
        texts: Sequence[str],
        *,
        usual: Sequence[str],
        other_costs: Matrix,
        memory: dict[str, Tensor],
    ) -> Vector:
        """`usual` holds the likelihood-only model's texts for the same prompts, and `other_costs` is
        (prompts, samples of each). Prices come from earlier steps, so that no text sets its own."""
        has, count = self.has(texts), len(self.cuts)
        shapes = {"excess": (len(TARGETS), count), "moments": (len(TARGETS), count, count + 1)}
        excess, moments = (
            memory.get(name, torch.zeros(shape)).cpu().numpy() for name, shape in shapes.items()
        )
        # By target, a regression of the other costs on the features, among one prompt's samples.
        slopes = np.linalg.solve(moments[..., :-1] + SHRINKAGE * np.eye(count), moments[..., -1:])[..., 0]
        costs = ((self.weight * excess - slopes)[targets] * has).sum(axis=1)

        both = np.dstack([has.reshape(*other_costs.shape, count), other_costs])
        centred = (both - both.mean(axis=1, keepdims=True)).reshape(len(texts), -1)
        for target, gap, row in zip(targets, has - self.has(usual), centred, strict=True):
            excess[target] += (gap - excess[target]) / REMEMBERED
            moments[target] += np.outer(row[:-1], row) - moments[target] / (2 * REMEMBERED)
        memory |= {"excess": torch.from_numpy(excess), "moments": torch.from_numpy(moments)}
        return costs


def _implies(first: Matrix, second: Matrix) -> Mask:
    """(first's features, second's), from (texts, features) of each."""
    by_chance = np.outer(first.sum(axis=0), 1 - second.mean(axis=0))
    return first.T @ (1 - second) < (1 - IMPLIED) * by_chance
