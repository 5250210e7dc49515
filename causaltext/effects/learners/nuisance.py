"""The propensity and outcome models: a penalized regression, which both estimators start from.

For `econml` it grows the terms that it misses, and trees learn what is left. They start at zero and stop
early, so they add nothing unless held-out rows support it.
"""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import count_distinct, demean, group_means, group_sizes, recode
from causaltext.effects.learners.boosting import boost
from causaltext.effects.learners.folds import assign_folds, validation_rows
from causaltext.effects.learners.learning import Predictor, Task, nothing
from causaltext.effects.learners.linear import logistic, ridge, scaled_ridges
from causaltext.effects.learners.nonlinear_terms import Term, expand, search_terms
from causaltext.effects.observations import Observations

# Keeps log-odds finite. Rows this extreme are trimmed, or carry no weight.
PROPENSITY_LIMIT = 1e-6

# How large the effect's variation with a covariate may be, relative to the covariate's own coefficient.
INTERACTION_SCALES = (0.0, 0.4, 1.5)

FEWEST_APART = 50  # units, for an arm to get an outcome model of its own
CLEARLY_LESS = 0.93  # of the shared model's error
ABOUT_AS_MUCH = 1.05  # is enough where the shared model already finds that the effect varies greatly

TERM_SEARCHES = 3
TREE_COLUMNS = 12  # of the largest coefficients, and as many again of the likeliest missed terms
TERM_SCALE = 4.0  # a term has passed a test to enter, so it is shrunk less than the covariates


@dataclass(frozen=True)
class Context:
    """What a nuisance model may know of each row. It holds whole groups."""

    covariates: Matrix
    units: Codes
    groups: Codes | None = None
    share: Vector | None = None  # of treated rows in the row's group
    precision: Vector | None = None  # of the row's outcome

    @classmethod
    def of(cls, sample: Observations) -> "Context":
        sample = sample.in_double_precision()
        if sample.groups is None:
            return cls(sample.covariates, sample.units, precision=sample.precision)
        groups = recode(sample.groups)
        return cls(
            sample.covariates, sample.units, groups, group_means(sample.treated, groups), sample.precision
        )

    def take(self, rows: Mask) -> "Context":
        """Without groups."""
        precision = None if self.precision is None else self.precision[rows]
        return Context(self.covariates[rows], self.units[rows], precision=precision)

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """Least squares on such rows weighs each by its precision."""
        return values if self.precision is None else (values.T * np.sqrt(self.precision)).T

    def centre(self, values: np.ndarray) -> np.ndarray:
        return values if self.groups is None else demean(values, self.groups)

    @cached_property
    def centred(self) -> Matrix:
        return self.centre(self.covariates)


class _Model(ABC):
    """A regression, until it is `boosted`."""

    _coefficients: Vector
    _free: int  # how many of them come first, without a penalty
    _fitted: Vector  # the regression's predictions for its own rows

    def __init__(self, context: Context, target: Vector, treated: Mask | None, *, seed: int) -> None:
        self._terms: list[Term] = []
        self._scale = 0.0  # of the covariates' interactions with treatment
        self._trees: Predictor = nothing
        self._split_on: list[int] = []  # among the factors
        self._seed, self.folds = seed, assign_folds(context.units, treated=treated, seed=seed)
        self._residuals = self._fit_linear(context, target, treated)

    def boosted(self, context: Context, target: Vector, treated: Mask | None) -> Self:
        """A copy with the terms that it misses, and trees for the rest. It takes the same rows."""
        model, residuals, factors = copy(self), self._residuals, self._factors(context, treated)
        for _ in range(TERM_SEARCHES):
            found = search_terms(factors, residuals, model._terms, context.units, context.groups)
            if not found.terms:
                break
            model._terms = [*model._terms, *found.terms]
            residuals = model._fit_linear(context, target, treated)
        model._split_on = sorted({*model._weightiest(context, factors), *found.leads[:TREE_COLUMNS]})
        model._grow_trees(context, target, treated)
        return model

    def _weightiest(self, context: Context, factors: Matrix) -> list[int]:
        """The covariates that count most in the regression, those in its terms, and any treatment."""
        width = context.covariates.shape[1]
        spreads = np.sqrt(np.einsum("ij,ij->j", context.centred, context.centred))
        order = np.argsort(-np.abs(self._coefficients[self._free :][:width]) * spreads)
        in_terms = [column for term in self._terms for column in term.columns]
        return [*order[:TREE_COLUMNS], *in_terms, *range(width, factors.shape[1])]

    def _grow_trees(self, context: Context, target: Vector, treated: Mask | None) -> None:
        self._trees = boost(self._task(context, target, treated))

    def _tree_inputs(self, context: Context, treated: Mask | None) -> Matrix:
        factors = self._factors(context, treated)
        return np.hstack(
            [factors.take(self._split_on, axis=1), expand(factors, self._terms)], dtype=np.float32
        )

    def _factors(self, context: Context, treated: Mask | None) -> Matrix:
        return context.covariates

    def _with_terms(self, context: Context, treated: Mask | None) -> Matrix:
        if not self._terms:
            return context.centred
        terms = TERM_SCALE * expand(self._factors(context, treated), self._terms)
        return np.hstack([context.centred, context.centre(terms)])

    def _times_coefficients(self, free: Matrix, penalized: Matrix) -> Vector:
        of_free, of_penalized = np.split(self._coefficients, [free.shape[1]])
        return free @ of_free + penalized @ of_penalized

    @abstractmethod
    def _fit_linear(self, context: Context, target: Vector, treated: Mask | None) -> Vector:
        """Fit the regression with the current terms, and return its residuals times their weights."""

    @abstractmethod
    def _task(self, context: Context, target: Vector, treated: Mask | None) -> Task: ...


class PropensityModel(_Model):
    """P(treated | covariates); with groups, given the group's treated share and how the row differs."""

    def predict(self, context: Context) -> Vector:
        inputs = self._inputs(context)
        propensity = expit(self._linear(context) + self._trees(inputs))
        return np.clip(propensity, PROPENSITY_LIMIT, 1 - PROPENSITY_LIMIT)

    def _fit_linear(self, context: Context, target: Vector, treated: Mask | None) -> Vector:
        columns, earlier = self._columns(context), self._coefficients if self._terms else None
        self._free = columns[0].shape[1]
        self._coefficients = logistic(*columns, target == 1, self.folds, earlier)
        self._fitted = self._times_coefficients(*columns)
        return target - expit(self._fitted)

    def _task(self, context: Context, target: Vector, treated: Mask | None) -> Task:
        validation = validation_rows(self.folds)
        return Task(self._inputs(context), target, self._fitted, True, validation, None, self._seed)

    def _linear(self, context: Context) -> Vector:
        return self._times_coefficients(*self._columns(context))

    def _inputs(self, context: Context) -> Matrix:
        inputs = context.centre(self._tree_inputs(context, None))
        return (
            inputs
            if context.share is None
            else np.column_stack([inputs, logit(context.share).astype(np.float32)])
        )

    def _columns(self, context: Context) -> tuple[Matrix, Matrix]:
        ones, penalized = np.ones((len(context.units), 1)), self._with_terms(context, None)
        if context.groups is None:
            return ones, penalized
        sizes = group_sizes(context.groups)[:, None]  # scales a deviation to the gap from the row's rivals
        return np.column_stack([ones, logit(context.share)]), penalized * (sizes / (sizes - 1))


class OutcomeModel(_Model):
    """E[target | covariates, treatment], or given the covariates alone when `treated` is None.

    Without groups the effect may vary with the covariates, and arms that differ wholly get a model each.
    With groups the target is a deviation from the group's mean: the regression has fixed effects and one
    effect for all rows (the scores pick up its variation), and the trees have a within-group loss.
    """

    def __init__(self, context: Context, target: Vector, treated: Mask | None, *, seed: int) -> None:
        super().__init__(context, target, treated, seed=seed)
        self._arms = self._apart(context, target, treated)

    def predict(self, context: Context, treated: Mask | None) -> Vector:
        if self._arms and treated is not None:
            return np.where(
                treated, self._arms[1].predict(context, None), self._arms[0].predict(context, None)
            )
        return self._linear(context, treated) + context.centre(
            self._trees(self._tree_inputs(context, treated))
        )

    def _grow_trees(self, context: Context, target: Vector, treated: Mask | None) -> None:
        if self._terms:
            self._arms = self._apart(context, target, treated)
        if self._arms and treated is not None:
            arms = zip(self._arms, (~treated, treated), strict=True)
            self._arms = tuple(model.boosted(context.take(arm), target[arm], None) for model, arm in arms)
        else:
            super()._grow_trees(context, target, treated)

    def _apart(self, context: Context, target: Vector, treated: Mask | None) -> tuple["OutcomeModel", ...]:
        """Regressions without and with treatment, if one cannot serve both."""
        if treated is None or context.groups is not None or not self._fails_an_arm(context, target, treated):
            return ()
        return tuple(
            OutcomeModel(context.take(arm), target[arm], None, seed=self._seed) for arm in (~treated, treated)
        )

    def _fails_an_arm(self, context: Context, target: Vector, treated: Mask) -> bool:
        """Whether the rarer arm's own regression predicts its held-out rows clearly better than this one."""
        arm = treated if treated.mean() < 0.5 else ~treated
        own, folds = context.take(arm), self.folds[arm]
        if count_distinct(own.units) < FEWEST_APART or not np.ptp(folds):
            return False
        squares = context.weighted(target - self._fitted) ** 2
        shared = self._error * squares[arm].sum() / (squares.sum() or 1)
        free, penalized, wanted = map(own.weighted, (np.ones((arm.sum(), 1)), own.covariates, target[arm]))
        needed = ABOUT_AS_MUCH if self._scale == max(INTERACTION_SCALES) else CLEARLY_LESS
        return bool(ridge(free, penalized, wanted, folds).error < needed * shared)

    def _fit_linear(self, context: Context, target: Vector, treated: Mask | None) -> Vector:
        self._rate = 0.0 if treated is None else treated.mean()
        if treated is not None and context.groups is None and not self._terms:
            free, penalized, wanted = map(context.weighted, (*self._columns(context, treated, 1.0), target))
            last = context.covariates.shape[1]
            fits = scaled_ridges(free, penalized, wanted, self.folds, last=last, scales=INTERACTION_SCALES)
        else:
            free, penalized, wanted = map(
                context.weighted, (*self._columns(context, treated, self._scale), target)
            )
            fits = {self._scale: ridge(free, penalized, wanted, self.folds)}
        self._free = free.shape[1]
        self._scale = min(fits, key=lambda scale: fits[scale].error)
        self._coefficients, self._error = fits[self._scale].coefficients, fits[self._scale].error
        self._fitted = self._linear(context, treated)
        return context.weighted(context.weighted(target - self._fitted))

    def _task(self, context: Context, target: Vector, treated: Mask | None) -> Task:
        inputs, start = self._tree_inputs(context, treated), self._fitted
        return Task(
            inputs,
            target,
            start,
            False,
            validation_rows(self.folds),
            context.groups,
            self._seed,
            context.precision,
        )

    def _factors(self, context: Context, treated: Mask | None) -> Matrix:
        if treated is None or context.groups is not None:
            return context.covariates
        return np.column_stack([context.covariates, 2 * (treated - self._rate)])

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
