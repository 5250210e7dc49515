from dataclasses import replace

import numpy as np
import pytest
from econml.dr import LinearDRLearner
from scipy.special import expit
from worlds import confounded, grouped

from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.scores import doubly_robust_scores, raw_difference, score
from causaltext.effects.learners.stacking import stack
from causaltext.effects.observations import HeldOutFits

OUTCOME = np.array([5.0, 2.0, 1.0, 4.0])
TREATED = np.array([True, True, False, False])
FITS = HeldOutFits(
    np.array([0.5, 0.25, 0.5, 0.8]), np.array([4.0, 3.0, 2.0, 6.0]), np.array([1.0, 1.0, 2.0, 3.0])
)


def test_scores_match_a_hand_calculation():
    scores = doubly_robust_scores(OUTCOME, TREATED, FITS, np.array([2, 4, -2, -5]))
    assert scores == pytest.approx([3 + 1 / 0.5, 2 - 1 / 0.25, 0 + 1 / 0.5, 3 - 1 / 0.2])


def test_the_estimate_weighs_each_arms_residuals_to_a_mean():
    by_hand = 2 + (2 * 1 + 4 * -1) / (2 + 4) - (2 * -1 + 5 * 1) / (2 + 5)
    assert score(OUTCOME, TREATED, FITS, np.ones(4)).estimate == pytest.approx(by_hand)


def test_the_raw_difference_is_the_difference_in_means():
    assert raw_difference(OUTCOME, TREATED).estimate == pytest.approx(3.5 - 2.5)


@pytest.mark.parametrize("population", ["all", "overlap"])
@pytest.mark.parametrize("world", [confounded, grouped])
def test_the_econml_estimate_is_econmls_own_and_its_error_comes_from_equal_scores(
    world, population, monkeypatch
):
    sample = world(0)
    sample = replace(sample, precision=1.0 + sample.clusters % 3)
    fitted = fit_effect(sample, population=population, seed=0)
    assert fitted.estimate("econml").estimate == pytest.approx(fitted.scores["econml"].estimate, rel=1e-9)
    assert fitted.estimate("econml").estimate != pytest.approx(
        fitted.scores["econml"].values.mean(), rel=1e-4
    )
    monkeypatch.setattr(LinearDRLearner, "ate", lambda learner: 7.0)
    assert fit_effect(sample, population=population, seed=0).estimate("econml").estimate == 7.0


def test_stacking_follows_the_better_model_for_each_task_and_halves_equal_ones():
    rng = np.random.default_rng(0)
    sample = confounded(0, rows=4000, effect=0, shape=lambda x: x[:, 0])
    x, noise = sample.covariates[:, 0], rng.normal(0, 0.3, (2, 4000))
    one, other = HeldOutFits(expit(0.7 * x), 0 * x, 0 * x), HeldOutFits(expit(0 * x), x, x)
    both = stack(sample, one, other)
    assert both.propensity == pytest.approx(one.propensity, abs=0.04)
    assert both.if_treated == pytest.approx(x, abs=0.15)
    both = stack(sample, *(HeldOutFits(one.propensity, x + own, x + own) for own in noise))
    assert np.std(both.if_treated - x) < 0.75 * noise.std()


@pytest.mark.parametrize("propensity_right", [True, False])
@pytest.mark.parametrize("outcome_right", [True, False])
def test_the_estimate_is_right_unless_both_models_are_wrong(propensity_right, outcome_right):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200_000)
    treated = rng.random(len(x)) < expit(x)
    outcome = x + 0.3 * treated + rng.normal(size=len(x))
    propensity = expit(x) if propensity_right else np.full(len(x), 0.3)
    fits = HeldOutFits(propensity, *((x + 0.3, x) if outcome_right else (0 * x + 2, 0 * x)))
    error = abs(score(outcome, treated, fits, np.ones(len(x))).estimate - 0.3)
    assert error < 0.03 if propensity_right or outcome_right else error > 0.5
