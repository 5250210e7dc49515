"""The propensity and outcome models: a penalized regression, and a flexible learner for what it leaves.

The two estimators differ only in the flexible learner. It starts at zero and stops early, so it adds
nothing unless held-out rows support it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.special import expit, logit

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.folds import Splits, assign_folds, in_batches, training_rows, validation_rows
from causaltext.effects.groups import demean, group_means, group_sizes, recode
from causaltext.effects.linear import logistic, ridge, scaled_ridges
from causaltext.effects.nonlinear_terms import Term, emphasize, expand, missed_terms
from causaltext.effects.sample import HeldOutFits, Sample

# Keeps log-odds finite. Rows this extreme are trimmed, or carry no weight.
PROPENSITY_LIMIT = 1e-6

# How large the effect's variation with a covariate may be, relative to the covariate's own coefficient.
INTERACTION_SCALES = (0.0, 0.4, 1.5)

TERM_SEARCHES = 3
TERM_SCALE = 4.0  # a term has passed a test to enter, so it is shrunk less than the covariates


@dataclass(frozen=True)
class Task:
    """Learn f so that `start + f(inputs)` predicts `target`: as log-odds if `binary`, else as a mean.

    With `groups`, only deviations from each group's mean count.
    """

    inputs: Matrix
    target: Vector
    start: Vector
    binary: bool
    validation: Mask
    groups: Codes | None
    seed: int


Predictor: TypeAlias = Callable[[Matrix], Vector]
Learner: TypeAlias = Callable[[Task], Predictor]


def nothing(inputs: Matrix) -> Vector:
    """The predictor of a learner that found nothing to add."""
    return np.zeros(len(inputs))


@dataclass(frozen=True)
class Context:
    """What a nuisance model may know of each row. It holds whole groups."""

    covariates: Matrix
    units: Codes
    groups: Codes | None = None
    share: Vector | None = None  # of treated rows in the row's group

    @classmethod
    def of(cls, sample: Sample) -> "Context":
        sample = sample.in_double_precision()
        if sample.groups is None:
            return cls(sample.covariates, sample.units)
        groups = recode(sample.groups)
        return cls(sample.covariates, sample.units, groups, group_means(sample.treated, groups))

    def centre(self, values: np.ndarray) -> np.ndarray:
        return values if self.groups is None else demean(values, self.groups)


class _Model(ABC):
    """A regression that grows the terms it misses, then hands its residual to the learner."""

    _coefficients: Vector

    def __init__(
        self, context: Context, target: Vector, treated: Mask | None, *, learner: Learner, seed: int
    ) -> None:
        self._terms: list[Term] = []
        self._scale = 0.0  # of the covariates' interactions with treatment
        self._folds = assign_folds(context.units, treated=treated, seed=seed)
        residuals = self._fit_linear(context, target, treated)
        for _ in range(TERM_SEARCHES):
            scaled = residuals / (residuals.std() or 1)
            factors = self._factors(context, treated)
            if not (found := missed_terms(factors, scaled, self._terms, context.units, context.groups)):
                break
            self._terms += found
            residuals = self._fit_linear(context, target, treated)
        self._left_over = self._task(context, target, treated, seed)
        self._rest = learner(self._left_over)

    def with_learner(self, learner: Learner) -> Self:
        """The same regression, completed by another learner."""
        other = copy(self)
        other._rest = learner(self._left_over)
        return other

    def _factors(self, context: Context, treated: Mask | None) -> Matrix:
        return context.covariates

    def _with_terms(self, context: Context, treated: Mask | None) -> Matrix:
        if not self._terms:
            return context.centre(context.covariates)
        terms = TERM_SCALE * expand(self._factors(context, treated), self._terms)
        return context.centre(np.hstack([context.covariates, terms]))

    def _times_coefficients(self, free: Matrix, penalized: Matrix) -> Vector:
        of_free, of_penalized = np.split(self._coefficients, [free.shape[1]])
        return free @ of_free + penalized @ of_penalized

    @abstractmethod
    def _fit_linear(self, context: Context, target: Vector, treated: Mask | None) -> Vector:
        """Fit the regression with the current terms, and return its residuals."""

    @abstractmethod
    def _task(self, context: Context, target: Vector, treated: Mask | None, seed: int) -> Task: ...


class PropensityModel(_Model):
    """P(treated | covariates); with groups, given the group's treated share and how the row differs."""

    def __init__(self, context: Context, treated: Mask, *, learner: Learner, seed: int) -> None:
        super().__init__(context, treated * 1.0, treated, learner=learner, seed=seed)

    def predict(self, context: Context) -> Vector:
        inputs = self._inputs(context)
        propensity = expit(self._linear(context) + self._rest(inputs))
        return np.clip(propensity, PROPENSITY_LIMIT, 1 - PROPENSITY_LIMIT)

    def _fit_linear(self, context: Context, target: Vector, treated: Mask | None) -> Vector:
        self._coefficients = logistic(*self._columns(context), target == 1, self._folds)
        return target - expit(self._linear(context))

    def _task(self, context: Context, target: Vector, treated: Mask | None, seed: int) -> Task:
        validation = validation_rows(self._folds)
        return Task(self._inputs(context), target, self._linear(context), True, validation, None, seed)

    def _linear(self, context: Context) -> Vector:
        return self._times_coefficients(*self._columns(context))

    def _inputs(self, context: Context) -> Matrix:
        inputs = context.centre(emphasize(context.covariates, self._terms))
        return inputs if context.share is None else np.column_stack([inputs, logit(context.share)])

    def _columns(self, context: Context) -> tuple[Matrix, Matrix]:
        ones, penalized = np.ones((len(context.units), 1)), self._with_terms(context, None)
        if context.groups is None:
            return ones, penalized
        sizes = group_sizes(context.groups)[:, None]  # scales a deviation to the gap from the row's rivals
        return np.column_stack([ones, logit(context.share)]), penalized * sizes / (sizes - 1)


class OutcomeModel(_Model):
    """E[target | covariates, treatment], or given the covariates alone when `treated` is None.

    Without groups the effect may vary with the covariates. With groups the target is a deviation from the
    group's mean: the regression has fixed effects and one effect for all rows (the scores pick up its
    variation), and the learner models single rows under a within-group loss.
    """

    def predict(self, context: Context, treated: Mask | None) -> Vector:
        return self._linear(context, treated) + context.centre(self._rest(self._inputs(context, treated)))

    def _fit_linear(self, context: Context, target: Vector, treated: Mask | None) -> Vector:
        self._rate = 0.0 if treated is None else treated.mean()
        if treated is not None and context.groups is None and not self._terms:
            columns, interactions = self._columns(context, treated, 1.0), context.covariates.shape[1]
            fits = scaled_ridges(*columns, target, self._folds, last=interactions, scales=INTERACTION_SCALES)
        else:
            fits = {self._scale: ridge(*self._columns(context, treated, self._scale), target, self._folds)}
        self._scale = min(fits, key=lambda scale: fits[scale].error)
        self._coefficients = fits[self._scale].coefficients
        return target - self._linear(context, treated)

    def _task(self, context: Context, target: Vector, treated: Mask | None, seed: int) -> Task:
        inputs, start = self._inputs(context, treated), self._linear(context, treated)
        return Task(inputs, target, start, False, validation_rows(self._folds), context.groups, seed)

    def _factors(self, context: Context, treated: Mask | None) -> Matrix:
        if treated is None or context.groups is not None:
            return context.covariates
        return np.column_stack([context.covariates, 2 * (treated - self._rate)])

    def _inputs(self, context: Context, treated: Mask | None) -> Matrix:
        return emphasize(self._factors(context, treated), self._terms)

    def _linear(self, context: Context, treated: Mask | None) -> Vector:
        return self._times_coefficients(*self._columns(context, treated, self._scale))

    def _columns(self, context: Context, treated: Mask | None, scale: float) -> tuple[Matrix, Matrix]:
        ones, penalized = np.ones((len(context.units), 1)), self._with_terms(context, treated)
        if treated is None:
            return ones, penalized
        if context.share is not None:
            return (treated - context.share)[:, None], penalized
        if scale:
            penalized = np.hstack([penalized, context.covariates * (scale * (treated - self._rate))[:, None]])
        return np.column_stack([ones, treated]), penalized


def held_out_fits(
    models: Sequence[tuple[PropensityModel, OutcomeModel]], sample: Sample, splits: Splits
) -> HeldOutFits:
    """Each row's predictions from the pair of models that did not see its fold."""
    propensity, (learned, _) = np.empty(len(sample.treated)), training_rows(splits)
    for (model, _), (_, test) in zip(models, splits, strict=True):
        for rows in in_batches(test, sample.groups):
            propensity[rows] = model.predict(Context.of(sample.take(rows)))
    if len(learned) < len(propensity) and sample.groups is None:
        # Thinning may have spared a rare arm. With groups, the models are told each one's own share.
        shift = logit(sample.treated.mean()) - logit(sample.treated[learned].mean())
        propensity = expit(logit(propensity) + shift)
    return HeldOutFits(propensity, *potential_outcomes([model for _, model in models], sample, splits))


def potential_outcomes(
    models: Sequence[OutcomeModel], sample: Sample, splits: Splits
) -> tuple[Vector, Vector]:
    """Held-out predictions with and without treatment."""
    if_treated, if_untreated = np.empty((2, len(sample.treated)))
    for model, (_, test) in zip(models, splits, strict=True):
        for rows in in_batches(test, sample.groups):
            held_out, everyone = Context.of(sample.take(rows)), np.ones(len(rows), dtype=bool)
            if_treated[rows] = model.predict(held_out, everyone)
            if_untreated[rows] = model.predict(held_out, ~everyone)
    return if_treated, if_untreated
