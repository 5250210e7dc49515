"""Authors who write in many periods, each with habits and readers of their own, and no effect."""

import numpy as np
import pytest

from causaltext.effects.dose_response import dose_response
from causaltext.effects.groups import recode
from causaltext.effects.modification import Residuals, effect_among
from causaltext.effects.observations import Observations
from causaltext.effects.recent_slope import recent_slope
from causaltext.effects.regression import regression_effect

ROWS, AUTHORS = 900, 60
PERIODS, EVERY = np.arange(ROWS) // 4, np.ones(ROWS, dtype=bool)


def world(seed):
    rng = np.random.default_rng(seed)
    authors = recode(rng.integers(AUTHORS, size=ROWS))
    dose, outcome = rng.normal(size=(2, AUTHORS))[:, authors] + rng.normal(size=(2, ROWS))
    return Observations(outcome, dose > 0, rng.normal(size=(ROWS, 1)), authors, PERIODS, PERIODS), dose


def from_scores(sample, dose):
    found = effect_among(Residuals(sample, sample.response, dose), EVERY, np.ones(ROWS))
    return found.estimate, found.std_error


def from_regression(sample, dose):
    found, _ = regression_effect(sample, seed=0)
    return found.estimate, found.std_error


def from_new_rows(sample, dose):
    found = recent_slope(
        sample.outcome, dose, sample.covariates, is_new=EVERY, peers=PERIODS, clusters=sample.clusters
    )
    return found.estimate, found.std_error


def from_curve(sample, dose):
    curve = dose_response(dose, sample)
    return curve.effects[-1] - curve.effects[0], curve.error(0, len(curve.knots) - 1)


@pytest.mark.parametrize("method", [from_scores, from_regression, from_new_rows, from_curve])
def test_the_standard_error_is_the_estimates_spread(method):
    estimates, errors = np.array([method(*world(seed)) for seed in range(400)]).T
    assert 0.92 < np.sqrt(np.mean(errors**2)) / estimates.std() < 1.15


def test_a_few_repeats_that_happen_to_agree_are_no_finding():
    """With a skewed outcome their own spread is often tiny. Each text goes to four lists."""
    text, rng, found = np.arange(400) % 100, np.random.default_rng(0), []
    periods, bare = np.arange(400) // 10, np.empty((400, 0))
    for _ in range(400):
        outcome, treated = rng.lognormal(0, 1.2, 100)[text], (rng.permutation(100) < 12)[text]
        sample = Observations(outcome, treated, bare, text, text, periods)
        found.append(effect_among(Residuals(sample, sample.response, treated * 1.0), text >= 0, np.ones(400)))
    assert np.mean([estimate.ci_high < 0 for estimate in found]) < 0.025
