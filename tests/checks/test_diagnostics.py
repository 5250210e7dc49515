from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from worlds import confounded

from causaltext.checks.calibration import estimate_worlds, rates
from causaltext.checks.diagnostics import gap_weights, largest_differences
from causaltext.checks.planted_outcomes import World, plant, shuffled_outcome
from causaltext.checks.sensitivity import covariate_strengths, robustness_value
from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.overlap import effective_rows
from causaltext.run.design import TOPIC


def test_a_confounder_that_made_the_whole_effect_is_as_strong_as_the_robustness_value():
    sample = confounded(0, rows=20_000, effect=0.0, shape=lambda x: 0.8 * x[:, 0])
    blind = fit_effect(replace(sample, covariates=sample.covariates[:, 1:]), population="all", seed=0)
    scores = blind.scores["combined"]
    strengths = covariate_strengths(sample, {"hidden": 1, "idle": sample.covariates.shape[1] - 1})
    assert robustness_value(scores.estimate, scores) == pytest.approx(strengths["hidden"], rel=0.1)
    assert strengths["idle"] < 0.002 < 0.1 < strengths["hidden"]


def test_balance_and_effective_rows_match_a_hand_calculation():
    block, treated = np.array([[-1.0], [3.0], [-1.0], [-1.0]]), np.array([True, True, False, False])
    gaps = np.array([gap_weights(treated), gap_weights(treated, np.array([3, 1, 1, 1]))])
    assert largest_differences(block, gaps) == pytest.approx([2 / np.sqrt(3), 1 / np.sqrt(3)])
    assert effective_rows(np.array([3.0, 1.0])) == 1.6


def test_weighting_balances_the_topic_that_confounds_the_decoy(analysis):
    decoy = next(each for each in analysis.run.findings if each.definition.name == "exclamation")
    topic = next(each for each in decoy.diagnostics.balance if each.covariate == TOPIC)
    assert topic.before > 0.5 > 0.2 > topic.after
    assert decoy.diagnostics.sensitivity.strongest_covariate == TOPIC
    assert decoy.diagnostics.effective_treated < decoy.prevalence * decoy.rows
    assert all(0.5 < each.outcome_r2 < 0.8 for each in decoy.diagnostics.nuisance_errors.values())


def test_a_whole_is_credited_with_what_its_part_carries(analysis):
    design = analysis.run.design
    outcome = 5.0 * design.treatments["first_person_singular"] + np.random.default_rng(0).normal(0, 0.3, 1200)
    world = World(outcome, {"first_person_singular": 5.0})
    results = estimate_worlds(design, ["pronoun_share", "question"], [world], population="all", seed=0)
    whole, unrelated = results.itertuples()
    assert whole.truth > 0.5
    assert whole.estimate == pytest.approx(whole.truth, abs=0.1)
    assert unrelated.truth == 0


def test_a_shuffled_outcome_keeps_its_tail_and_clustering():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(1000), 3)
    outcome = rng.lognormal(size=1000)[labels] + rng.normal(0, 0.1, 3000)
    shuffled = shuffled_outcome(outcome, labels, rng)
    assert abs(np.corrcoef(outcome, shuffled)[0, 1]) < 0.1
    assert stats.skew(shuffled) == pytest.approx(stats.skew(outcome), rel=0.05)
    assert np.corrcoef(shuffled[::3], shuffled[1::3])[0, 1] > 0.95


def test_planted_confounding_misleads_the_raw_difference(analysis):
    treated = analysis.run.design.treatments["exclamation"] == 1

    def raw_z(confounding):
        world = plant(
            analysis.run.design,
            ["exclamation"],
            effect=0,
            confounding=confounding,
            rng=np.random.default_rng(0),
        )
        return abs(stats.ttest_ind(world.outcome[treated], world.outcome[~treated]).statistic)

    assert raw_z("none") < 3 < 6 < raw_z("linear")


def test_rates_match_a_hand_count():
    rows = [
        (0, 1, 1, 1.1, 0.5, 1.5, 0.01),
        (0, 0, 0, 0.5, 0.1, 0.9, 0.04),
        (1, 1, 1, -1, -2, -0.5, 0.01),
        (1, 0, 0.4, 0.5, 0.1, 0.9, 0.01),  # run 1 has no null feature, so it cannot have a false finding
        (2, 0, 0, 0.1, -0.3, 0.5, 0.9),
    ]
    results = pd.DataFrame(
        rows, columns=["run", "planted", "truth", "estimate", "ci_low", "ci_high", "p_adjusted"]
    )
    assert rates(results) == {"coverage": (3, 5), "false_finding": (1, 2), "detection": (1, 2)}
