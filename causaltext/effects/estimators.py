"""The estimators of one treatment's effect, from a sample to their scores."""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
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
from causaltext.effects.inference.scores import Scores, score
from causaltext.effects.inference.standard_errors import Estimate, infer
from causaltext.effects.learners.cross_fitting import CrossFitter
from causaltext.effects.learners.folds import learning_variance
from causaltext.effects.learners.stacking import stack
from causaltext.effects.observations import HeldOutFits, Observations

# Overlap is judged on the combined propensity, which would let one estimator keep an extreme weight.
MAX_ODDS_RATIO = 3.0

# The share of extreme rows that draws a warning. Overlap weights are meant to pass over some.
NOTEWORTHY = {"all": 0.05, "overlap": 0.25}


@dataclass(frozen=True)
class Fitted:
    sample: Observations
    fits: Mapping[str, HeldOutFits]  # each estimator's
    combined: HeldOutFits
    scores: Mapping[str, Scores]  # each estimator's, and "combined"
    held_out: Mask | None = None  # without cross-fitting: the rows that no model was trained on
    folds: int | None = None
    by_econml: float | None = None

    def estimate(self, estimator: str) -> Estimate:
        scores = self.scores[estimator]
        found = infer(scores, self.sample, held_out=self.held_out)
        if estimator == "econml" and self.by_econml is not None:
            found = replace(found, estimate=self.by_econml)
        allowance = learning_variance(scores.residuals) if self.held_out is None else 0
        return replace(found, std_error=math.hypot(found.std_error, math.sqrt(allowance)))

    @property
    def propensity(self) -> Vector:
        return self.combined.propensity

    @property
    def extreme_rows(self) -> int:
        """Rows whose treatment is almost fully predictable."""
        return int(np.sum(~in_bounds(self.propensity, self.sample.treated)))


@contextmanager
def _repeatably() -> Iterator[None]:
    """One thread gives the same numbers on any number of cores. A sample's values are finite already."""
    with threadpool_limits(1), config_context(assume_finite=True, skip_parameter_validation=True):
        yield


def fit_effect(sample: Observations, *, population: Population, seed: int) -> Fitted:
    """Cross-fit `neural` and `econml` on shared folds, and combine them. Raises NotEstimableError."""
    sample = sample.comparable()
    return Refitter(sample, population=population, seed=seed).fit(sample.outcome)


class Refitter:
    """Gives what `fit_effect` would for each new outcome. `sample` must hold only comparable rows."""

    def __init__(self, sample: Observations, *, population: Population, seed: int) -> None:
        check_counts(sample)
        self._sample, self._population = sample, population
        self._fitter = CrossFitter(sample, seed=seed)

    def fit(self, outcome: Vector) -> Fitted:
        """Raises NotEstimableError."""
        import_econml()  # here, so that only the processes that fit pay for EconML
        from causaltext.effects.learners.dr_learner import econml_effect

        sample = replace(self._sample, outcome=np.asarray(outcome, dtype=float))
        with _repeatably():
            fitted = score_fits(sample, self._fitter.fits(sample.outcome), self._population)
            own, weights = fitted.fits["econml"], fitted.scores["econml"].weights
            by_econml = econml_effect(sample.response, sample.treated, own, weights)
        return replace(fitted, folds=len(self._fitter.splits), by_econml=by_econml)

    def estimate(self, outcome: Vector) -> Estimate:
        return self.fit(outcome).estimate("combined")


@cache
def import_econml() -> None:
    """On a stack of its own: EconML keeps the traceback of an optional import, and so every caller's data."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(import_module, "econml.dr").result()


def score_fits(sample: Observations, fits: Mapping[str, HeldOutFits], population: Population) -> Fitted:
    """Of one estimator or two. Rows are trimmed or weighted once, so that all describe the same ones.

    Raises NotEstimableError.
    """
    combined = reduce(partial(stack, sample), fits.values())
    propensity = combined.propensity
    weights = population_weights(propensity, sample.treated, population)
    if sample.precision is not None:
        weights = weights * sample.precision / np.mean(weights * sample.precision)
    low, high = (expit(logit(propensity) + sign * np.log(MAX_ODDS_RATIO)) for sign in (-1, 1))
    fits = {name: replace(own, propensity=np.clip(own.propensity, low, high)) for name, own in fits.items()}
    scores = {
        name: score(sample.response, sample.treated, own, weights)
        for name, own in (fits | {"combined": combined}).items()
    }
    contrast = scores["combined"].contrast
    effective = min(effective_rows(contrast[arm]) for arm in (sample.treated, ~sample.treated))
    if effective < MIN_EFFECTIVE_ROWS:
        remedy = ". Try --population overlap" if population == "all" else ""
        raise NotEstimableError(
            f"overlap is poor, and after weighting, one side is worth only {int(effective)} rows{remedy}"
        )
    return Fitted(sample, fits, combined, scores)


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
