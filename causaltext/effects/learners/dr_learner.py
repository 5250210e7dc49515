"""The `econml` estimate: EconML's LinearDRLearner, on the boosted models' held-out predictions.

The models are cross-fitted beforehand, because the rows' weights depend on the propensities. EconML forms
the doubly robust outcomes and fits its final stage. Its interval ignores clusters, so none is asked for.
"""

from typing import Self

import numpy as np
from econml.dr import LinearDRLearner
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.effects.inference.scores import arm_chances
from causaltext.effects.observations import HeldOutFits


class _Propensity(ClassifierMixin, BaseEstimator):
    """The first two columns are each arm's chance."""

    def fit(self, table: Matrix, treatment: Vector, sample_weight: Vector | None = None) -> Self:
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, table: Matrix) -> Matrix:
        return table[:, :2]

    def predict(self, table: Matrix) -> np.ndarray:
        return table[:, :2].argmax(axis=1)


class _Outcome(RegressorMixin, BaseEstimator):
    """The next two are each arm's outcome. EconML appends the treatment."""

    def fit(self, table: Matrix, response: Vector, sample_weight: Vector | None = None) -> Self:
        return self

    def predict(self, table: Matrix) -> Vector:
        return np.where(table[:, 4] == 1, table[:, 3], table[:, 2])


def econml_effect(response: Vector, treated: Mask, fits: HeldOutFits, weights: Vector) -> float:
    learner = LinearDRLearner(
        model_propensity=_Propensity(), model_regression=_Outcome(), min_propensity=0, cv=1
    )
    table = np.column_stack(
        [*arm_chances(treated, fits.propensity, weights), fits.if_untreated, fits.if_treated]
    )
    learner.fit(response, treated.astype(int), W=table, sample_weight=weights, inference=None)
    return float(learner.ate())
