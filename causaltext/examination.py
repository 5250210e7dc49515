"""All that an analysis learns of one feature. It runs in a worker, and returns no fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext.breakdowns import by_subgroup, dose_of
from causaltext.checks.diagnostics import diagnose
from causaltext.checks.scale import rescaled_estimate
from causaltext.corpus.levels import Levels
from causaltext.design import Design
from causaltext.effects.dose import Dose
from causaltext.effects.estimators import Fitted
from causaltext.effects.inference import Estimate, infer
from causaltext.effects.overlap import NotEstimableError, Population
from causaltext.effects.sample import Sample
from causaltext.effects.scores import raw_difference
from causaltext.findings import Breakdown, Diagnostics
from causaltext.vectors import Vector

MOST_INFLUENCES = 100_000


@dataclass(frozen=True)
class Examined:
    """None of it allows yet for the number of features."""

    estimates: dict[str, tuple[Estimate, int]]  # by estimator, with the rows that count
    diagnostics: Diagnostics
    rescaled: Estimate | None
    breakdown: Breakdown | None
    dose: Dose | None = None


@dataclass(frozen=True, kw_only=True)
class Examiner:
    design: Design
    fit: Callable[..., Fitted]
    population: Population
    seed: int
    other_scale: Vector | None  # the outcome on it
    levels: Levels | None

    def __call__(self, feature: str, doses: Vector | None) -> Examined | str:
        """Or the reason that it is not estimable. `doses` are its values, if it is to get a curve."""
        with threadpool_limits(1):  # the same numbers on any number of cores
            try:
                found = self._without_curve(feature)  # its fits are freed before the curve needs memory
            except NotEstimableError as reason:
                return str(reason)
            if doses is None:
                return found
            return replace(found, dose=dose_of(self.design, feature, doses, self.seed))

    def _without_curve(self, feature: str) -> Examined:
        design, compared = self.design, self.design.compared(feature)
        fitted = self.fit(design.lean_sample(feature), population=self.population, seed=self.seed)
        rescaled = None
        if self.other_scale is not None:
            rescaled = _compact(rescaled_estimate(fitted, self.other_scale[compared], self.seed))
        estimates = {"naive": _naive(design.pooled(feature))} | {
            name: (_compact(fitted.estimate(name)), int(np.count_nonzero(scores.weights)))
            for name, scores in fitted.scores.items()
        }
        return Examined(
            estimates,
            diagnose(design, feature, fitted, estimates["combined"][0], seed=self.seed),
            rescaled,
            by_subgroup(fitted, self.levels, compared, self.population) if self.levels else None,
        )


def _naive(pooled: Sample) -> tuple[Estimate, int]:
    return _compact(infer(raw_difference(pooled.outcome, pooled.treated), pooled)), len(pooled.outcome)


def _compact(estimate: Estimate) -> Estimate:
    """Influences serve only for the estimates' correlations, and sums of independent clusters keep those."""
    merged = np.arange(len(estimate.influence)) % MOST_INFLUENCES
    return replace(estimate, influence=np.bincount(merged, weights=estimate.influence).astype(float))
