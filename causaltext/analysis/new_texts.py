"""The texts that an earlier run did not have: its features in them, and what goes with their results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Mask, Vector
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.effects.recent_slope import recent_slope
from causaltext.features.definition import Definition
from causaltext.features.document import Document

MOST_ROWS = 10_000  # of the new, and of the others


@dataclass(frozen=True)
class NewTexts:
    prepared: Prepared
    is_new: Mask

    def is_measured_alike(self, earlier: Definition) -> bool:
        """Whether today's feature of that name is the same, but for its cut. A concept is learned anew."""
        today, own = self.prepared.measured.get(earlier.name), {"label", "cut"}
        if today is None or earlier.concept or earlier.name in self.prepared.design.gold:
            return False
        return today.definition.model_dump(exclude=own) == earlier.model_dump(exclude=own)

    def values(self, earlier: Definition) -> Vector:
        """By the earlier definition, before its cut. NaN where that cannot be had, or need not be."""
        if self.is_measured_alike(earlier):
            return self.prepared.measured[earlier.name].values
        values, rows = np.full(len(self.is_new), np.nan), np.flatnonzero(self._sampled())
        prose = [self.prepared.corpus.prose[row] for row in rows]
        if feature := earlier.feature():
            values[rows] = [feature.measure(Document(text)) for text in prose]
        elif earlier.concept:
            values[rows] = earlier.concept.measure([text.text for text in prose])
        return values

    def slope(self, regressor: Vector, features: Sequence[str]) -> Estimate | None:
        """Of the outcome, in the units of effects, with all fixed that need not move with `features`."""
        design = self.prepared.design
        rows = self._sampled() & ~np.isnan(regressor)
        if not (rows & self.is_new).any():
            return None
        covariates = design.covariates([name for name in features if name in design.related])
        feature = features[0] if len(features) == 1 and features[0] in design.treatments else None
        elasticity = replace(design, blocks={}).take(self.is_new).elasticity(feature)
        if not elasticity:  # no new text has any of the outcome
            return None
        return recent_slope(
            design.outcome[rows] / elasticity,
            regressor[rows],
            covariates[rows],
            is_new=self.is_new[rows],
            peers=None if design.peers is None else design.peers[rows],
            clusters=design.clusters[rows],
            precision=None if design.precision is None else design.precision[rows],
        )

    def _sampled(self) -> Mask:
        """All rows, or of very many some whole sets of peers."""
        design = self.prepared.design
        sets = np.arange(len(self.is_new)) if design.fixed_effects is None else design.fixed_effects
        steps = [max(-(-np.sum(self.is_new == side) // MOST_ROWS), 1) for side in (False, True)]
        return sets % np.where(self.is_new, steps[1], steps[0]) == 0
