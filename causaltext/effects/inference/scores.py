"""Doubly robust scores: equations 1-3 of "CaM-Gen: Causally-aware Metric-guided Text Generation"."""

from dataclasses import dataclass

import numpy as np

from causaltext.base.arrays import Mask, Vector
from causaltext.effects.observations import HeldOutFits

NEARLY_CERTAIN = 1 - 1e-9  # EconML divides by what a chance lacks of 1


@dataclass(frozen=True)
class Scores:
    """Per-row terms of one estimate, which is the mean of `weights * values`."""

    values: Vector
    weights: Vector  # the target population; mean 1
    contrast: Vector  # what one unit of a row's outcome adds to `weights * values`
    residuals: Vector

    @property
    def estimate(self) -> float:
        return float(np.mean(self.weights * self.values))


def doubly_robust_scores(outcome: Vector, treated: Mask, fits: HeldOutFits, correction: Vector) -> Vector:
    """One score per row, whose mean is the average effect if either fit is right."""
    return fits.if_treated - fits.if_untreated + correction * (outcome - fits.expected(treated))


def arm_chances(treated: Mask, propensity: Vector, weights: Vector) -> tuple[Vector, Vector]:
    """Of being untreated and treated, each scaled so that its arm stands for the whole population.

    Unscaled, a miscalibrated propensity would leave part of the outcome model's error in the estimate and
    out of its standard error.
    """

    def scaled(chance: Vector, arm: Mask) -> Vector:
        return np.minimum(chance * np.sum(weights[arm] / chance[arm]) / weights.sum(), NEARLY_CERTAIN)

    return scaled(1 - propensity, ~treated), scaled(propensity, treated)


def score(outcome: Vector, treated: Mask, fits: HeldOutFits, weights: Vector) -> Scores:
    """Scores for a weighted population."""
    of_untreated, of_treated = arm_chances(treated, fits.propensity, weights)
    correction = np.where(treated, 1 / of_treated, -1 / of_untreated)
    values = doubly_robust_scores(outcome, treated, fits, correction)
    return Scores(values, weights, weights * correction, outcome - fits.expected(treated))


def raw_difference(outcome: Vector, treated: Mask) -> Scores:
    """The difference in means, as scores, so that it shares the inference of the other estimators."""
    ones = np.ones(len(outcome))
    fits = HeldOutFits(ones * treated.mean(), ones * outcome[treated].mean(), ones * outcome[~treated].mean())
    return score(outcome, treated, fits, ones)
