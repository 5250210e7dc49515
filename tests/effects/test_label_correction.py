from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.label_correction import corrected_effect
from causaltext.effects.observations import Observations
from causaltext.effects.regression import regression_effect


def world(seed, *, rows=1200, size=1, whole=False, labels=200, curved=False):
    """The effect is 1. Rivals share a confounder, and are misjudged together."""
    rng, groups = np.random.default_rng(seed), np.arange(rows) // size
    covariates = rng.normal(size=(rows, 5))
    confounder = covariates[:, 0] ** 2 - 1 if curved else covariates[:, 0]
    confounder = confounder + (rng.normal(size=rows)[groups] if size > 1 else 0)
    truth = rng.random(rows) < expit(confounder)
    measured = truth ^ (rng.random(rows)[groups] < 0.15)
    sets = groups if whole else np.arange(rows)
    drawn = rng.choice(sets.max() + 1, labels // (size if whole else 1), replace=False)
    outcome = truth + confounder + rng.normal(size=rows)
    sample = Observations(outcome, measured, covariates, groups, groups, groups if size > 1 else None)
    return sample, np.where(np.isin(sets, drawn), truth, np.nan)


def corrected(sample, truth):
    return corrected_effect(sample, truth, sample.treated * 1.0, seed=0)


def covers(estimate):
    return estimate.ci_low <= 1 <= estimate.ci_high


@pytest.mark.parametrize("options", [{}, {"size": 4}, {"size": 4, "whole": True}], ids=str)
def test_intervals_cover_with_flipped_labels_only_when_corrected(options):
    worlds = [world(seed, **options) for seed in range(150)]
    found = []
    for one in worlds:
        with suppress(NotEstimableError):
            found.append(corrected(*one).estimate)
    assert len(found) > 140
    assert 0.91 <= np.mean(list(map(covers, found))) <= 0.99
    assert np.mean([estimate.estimate for estimate in found]) == pytest.approx(1, abs=0.05)
    assert np.mean([covers(regression_effect(sample, seed=0)[0]) for sample, _ in worlds[:30]]) < 0.2


def test_a_curved_confounder_is_held_fixed():
    found = [corrected(*world(seed, curved=True)).estimate.estimate for seed in range(30)]
    assert np.mean(found) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("size", [1, 4])
def test_with_every_row_checked_it_is_weighted_least_squares(size):
    sample, truth = world(0, size=size, labels=1200)
    sample = replace(sample, precision=1.0 + sample.units % 3, covariates=sample.covariates[:, :1] > 0)
    found, plain = corrected(sample, truth), regression_effect(replace(sample, treated=truth == 1), seed=0)[0]
    assert found.estimate.estimate == pytest.approx(plain.estimate)
    assert found.estimate.std_error == pytest.approx(plain.std_error, rel=0.1)
    assert found.labels_to_halve is None


def test_the_further_labels_that_are_asked_for_halve_the_error():
    first = [corrected(*world(seed, rows=8000)) for seed in range(5)]
    then = [
        corrected(*world(seed, rows=8000, labels=200 + found.labels_to_halve))
        for seed, found in enumerate(first)
    ]
    errors = [np.mean([found.estimate.std_error for found in some]) for some in (first, then)]
    assert errors[1] / errors[0] == pytest.approx(0.5, abs=0.06)


def test_a_handful_of_labels_gives_no_estimate():
    with pytest.raises(NotEstimableError, match="check more"):
        corrected(*world(0, labels=15))


def test_a_few_clusters_are_enough():
    sample, truth = world(0)
    found = corrected(replace(sample, clusters=sample.units % 8, units=sample.units % 8), truth).estimate
    assert covers(found) and found.degrees_of_freedom <= 7
