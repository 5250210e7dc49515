"""The estimators of one treatment's effect, from a sample to their scores. A new one joins `fit_effect`."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import numpy as np
from scipy.special import expit, logit
from sklearn import config_context
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Mask, Vector
from causaltext.effects.inference.overlap import (
    MIN_EFFECTIVE_ROWS,
    NotEstimableError,
    Population,
    check_counts,
    effective_rows,
    in_bounds,
    population_weights,
)
from causaltext.effects.inference.scores import Scores, combine, score
from causaltext.effects.inference.standard_errors import Estimate, infer
from causaltext.effects.learners.boosting import boost
from causaltext.effects.learners.folds import cross_fitting_splits, learning_variance, training_rows
from causaltext.effects.learners.networks import train_network
from causaltext.effects.learners.nuisance import Context, OutcomeModel, held_out_fits, potential_outcomes
from causaltext.effects.observations import HeldOutFits, Observations

# Overlap is judged on the estimators' mean propensity, which would let one of them keep an extreme weight.
MAX_ODDS_RATIO = 3.0

# The share of extreme rows that draws a warning. Overlap weights are meant to pass over some.
NOTEWORTHY = {"all": 0.05, "overlap": 0.25}


@dataclass(frozen=True)
class Fitted:
    sample: Observations
    fits: Mapping[str, HeldOutFits]
    scores: Mapping[str, Scores]  # each estimator's, and "combined"
    propensity: Vector  # the estimators' mean
    held_out: Mask | None = None  # without cross-fitting: the rows that no model was trained on
    folds: int | None = None

    def estimate(self, estimator: str) -> Estimate:
        scores = self.scores[estimator]
        found = infer(scores, self.sample, held_out=self.held_out)
        allowance = learning_variance(scores.residuals) if self.held_out is None else 0
        return replace(found, std_error=math.hypot(found.std_error, math.sqrt(allowance)))

    @property
    def extreme_rows(self) -> int:
        """Rows whose treatment is almost fully predictable."""
        return int(np.sum(~in_bounds(self.propensity, self.sample.treated)))


def fit_effect(sample: Observations, *, population: Population, seed: int, neural: bool = True) -> Fitted:
    """Cross-fit `econml`, and `neural` unless told not to, on shared folds. Raises NotEstimableError."""
    _import_econml()  # here, so that only the processes that fit pay for EconML
    from causaltext.effects.learners.dr_learner import fit_dr_learner, fold_models

    sample = sample.comparable()
    check_counts(sample)
    splits = cross_fitting_splits(sample.units, sample.groups, treated=sample.treated, seed=seed)
    rows, among_them = training_rows(splits)
    # One thread gives the same numbers on any number of cores. A sample's values are finite already.
    with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
        models = {"econml": fold_models(fit_dr_learner(sample.take(rows), among_them, seed=seed))}
        if neural:
            networks = [
                (propensity.with_learner(train_network), outcome.with_learner(train_network))
                for propensity, outcome in models["econml"]
            ]
            models = {"neural": networks, **models}
        fits = {name: held_out_fits(pairs, sample, splits) for name, pairs in models.items()}
    return replace(score_fits(sample, fits, population), folds=len(splits))


@cache
def _import_econml() -> None:
    """On a stack of its own: EconML keeps the traceback of an optional import, and so every caller's data."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(import_module, "econml.dr").result()


def score_fits(sample: Observations, fits: Mapping[str, HeldOutFits], population: Population) -> Fitted:
    """Trim or weight once, so that all estimators describe the same rows. Raises NotEstimableError."""
    propensity = np.mean([each.propensity for each in fits.values()], axis=0)
    weights = population_weights(propensity, sample.treated, population)
    if sample.precision is not None:
        weights = weights * sample.precision / np.mean(weights * sample.precision)
    low, high = (expit(logit(propensity) + sign * np.log(MAX_ODDS_RATIO)) for sign in (-1, 1))
    scores = {
        name: score(
            sample.response,
            sample.treated,
            replace(each, propensity=np.clip(each.propensity, low, high)),
            weights,
        )
        for name, each in fits.items()
    }
    scores["combined"] = combine(list(scores.values()))
    contrast = scores["combined"].contrast
    effective = min(effective_rows(contrast[arm]) for arm in (sample.treated, ~sample.treated))
    if effective < MIN_EFFECTIVE_ROWS:
        remedy = ". Try --population overlap" if population == "all" else ""
        raise NotEstimableError(
            f"overlap is poor, and after weighting, one side is worth only {int(effective)} rows{remedy}"
        )
    return Fitted(sample, fits, scores, propensity)


def overlap_warning(extreme: Mapping[str, tuple[int, int]], population: Population) -> str | None:
    """One warning for all treatments, given each one's extreme rows and all its rows."""
    poor = [
        f"{name} for {count:,} of {rows:,}"
        for name, (count, rows) in extreme.items()
        if count > rows * NOTEWORTHY[population]
    ]
    if not poor:
        return None
    finding = f"Poor overlap: the covariates almost fully predict {', '.join(poor)} rows."
    if population == "all":
        return f"{finding} Such rows are left out, so an effect describes the rest. Try --population overlap."
    return f"{finding} Such rows carry little weight, so an effect describes the rest."


class Refitter:
    """Gives what `fit_effect` would for each new outcome. `sample` must hold only comparable rows."""

    def __init__(
        self, sample: Observations, *, population: Population, seed: int, neural: bool = False
    ) -> None:
        self._first = fit_effect(sample, population=population, seed=seed, neural=neural)
        self._splits = cross_fitting_splits(sample.units, sample.groups, treated=sample.treated, seed=seed)
        self._population, self._seed = population, seed

    def estimate(self, outcome: Vector) -> Estimate:
        sample = replace(self._first.sample, outcome=np.asarray(outcome, dtype=float))
        with threadpool_limits(1):
            parts = (sample.take(train) for train, _ in self._splits)
            boosted = [
                OutcomeModel(Context.of(part), part.response, part.treated, learner=boost, seed=self._seed)
                for part in parts
            ]
            models = {"econml": boosted}
            if "neural" in self._first.fits:
                models["neural"] = [model.with_learner(train_network) for model in boosted]
            fits = {
                name: HeldOutFits(first.propensity, *potential_outcomes(models[name], sample, self._splits))
                for name, first in self._first.fits.items()
            }
        return score_fits(sample, fits, self._population).estimate("combined")
