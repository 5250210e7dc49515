"""What a flexible learner is asked to learn, and the loss that it is judged by."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import demean, recode


@dataclass(frozen=True)
class Objective:
    """The loss of a learner's scores for some rows."""

    binary: bool
    target: Vector
    start: Vector
    groups: Codes | None
    weights: Vector

    def loss(self, scores: Vector) -> float:
        if self.binary:
            log_odds = self.start + self._centre(scores)
            return float(np.mean(np.logaddexp(0, log_odds) - self.target * log_odds))
        return float(np.mean(self.weights * self._errors(scores) ** 2))

    def derivatives(self, scores: Vector) -> tuple[Vector, Vector]:
        """Each row's gradient and curvature."""
        if self.binary:
            p = expit(self.start + self._centre(scores))
            return self._centre(p - self.target), p * (1 - p)
        return self.weights * self._errors(scores), self.weights

    def _errors(self, scores: Vector) -> Vector:
        return self._centre(self.start + scores - self.target)

    def _centre(self, values: Vector) -> Vector:
        return values if self.groups is None else demean(values, self.groups)


@dataclass(frozen=True)
class Task:
    """Learn f so that `start + scale * f(inputs)` predicts `target`: as log-odds if `binary`, else as a mean.

    With `groups`, only deviations from each group's mean count.
    """

    inputs: Matrix
    target: Vector
    start: Vector
    binary: bool
    validation: Mask
    groups: Codes | None
    seed: int
    weights: Vector | None = None  # of the squared errors; alike within a group

    @cached_property
    def scale(self) -> float:
        """So that every learner sees errors of size 1."""
        if self.binary:
            return 1.0
        return float(np.sqrt(np.average((self.target - self.start) ** 2, weights=self.weights)))

    @property
    def is_learnable(self) -> bool:
        return self.scale > 0 and self.inputs.shape[1] > 0 and not self.validation.all()

    def on(self, rows: np.ndarray) -> Objective:
        return Objective(
            self.binary,
            self.target[rows] / self.scale,
            self.start[rows] / self.scale,
            None if self.groups is None else recode(self.groups[rows]),
            np.ones(len(rows)) if self.weights is None else self.weights[rows],
        )


Predictor: TypeAlias = Callable[[Matrix], Vector]


def nothing(inputs: Matrix) -> Vector:
    """The predictor of a learner that found nothing to add."""
    return np.zeros(len(inputs))
