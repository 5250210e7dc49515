from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from worlds import confounded, covers, grouped, unadjusted

from causaltext import average_effect
from causaltext.analysis.options import AnalysisOptions
from causaltext.effects.estimators import Refitter, fit_effect
from causaltext.effects.groups import demean
from causaltext.effects.inference.overlap import NotEstimableError, population_weights
from causaltext.effects.inference.standard_errors import infer
from causaltext.effects.learners import nuisance
from causaltext.effects.learners.boosting import boost
from causaltext.effects.learners.folds import assign_folds
from causaltext.effects.learners.learning import Task
from causaltext.effects.learners.network import Network
from causaltext.effects.learners.neural import NeuralModel
from causaltext.effects.observations import HeldOutFits, Observations, standardize
from causaltext.effects.paper_procedure import held_out_tenth

ESTIMATORS = ("neural", "econml", "combined")


def quick(sample, population="all"):
    return fit_effect(sample, population=population, seed=0).estimate("combined")


def test_intervals_cover_under_confounding_only_when_adjusted():
    samples = [confounded(seed) for seed in range(200)]
    adjusted = [quick(sample) for sample in samples]
    assert 0.91 <= np.mean([covers(each, 0.3) for each in adjusted]) <= 0.99
    assert np.mean([covers(unadjusted(sample), 0.3) for sample in samples]) < 0.5


def test_the_default_covers_the_overlap_effect_where_it_varies_and_texts_are_repeated():
    population, rng, found, alone = (
        AnalysisOptions(text="t", outcome="o").chosen_population,
        np.random.default_rng(0),
        [],
        [],
    )

    def world(texts):
        x = rng.normal(size=(texts, 3))
        return x, expit(x[:, 0] - 1), 0.5 + x[:, 0] / 2

    _, chance, effect = world(10**6)
    truth = np.average(effect, weights=chance * (1 - chance))
    for _ in range(150):
        (x, chance, effect), text = world(400), np.repeat(np.arange(400), 3)
        treated = rng.random(400) < chance
        outcome = (x[:, 0] + effect * treated + rng.normal(size=400))[text] + rng.normal(0, 0.3, 1200)
        sample = Observations(outcome, treated[text], standardize(x)[text], text, text)
        fitted = fit_effect(sample, population=population, seed=0)
        found.append(fitted.estimate("combined"))
        alone.append(infer(fitted.scores["combined"], replace(sample, clusters=np.arange(1200))))
    assert 0.91 <= np.mean([covers(estimate, truth) for estimate in found]) <= 0.99
    assert np.mean([estimate.ci_low > 0 for estimate in found]) > 0.95
    assert np.mean([covers(estimate, 0.5) for estimate in found]) < 0.8  # the effect over all texts
    assert np.mean([covers(estimate, truth) for estimate in alone]) < 0.85


@pytest.mark.parametrize("shape", [lambda x: x[:, 0], lambda x: np.abs(x[:, 0]) + x[:, 1] * x[:, 2]])
def test_a_within_group_effect_comes_back_within_five_percent(shape):
    sample = grouped(0, groups=1500, shape=shape)
    fitted = fit_effect(sample, population="overlap", seed=0)
    for estimator in ESTIMATORS:
        assert fitted.estimate(estimator).estimate == pytest.approx(0.1, rel=0.05)
    assert unadjusted(sample).estimate > 0.5


def test_nonlinear_confounding_is_removed_among_many_idle_covariates():
    sample = confounded(0, rows=3000, columns=40, shape=lambda x: x[:, 0] ** 2 + x[:, 1] * x[:, 2])
    assert fit_effect(sample, population="all", seed=0).estimate("combined").estimate == pytest.approx(
        0.3, abs=0.15
    )
    design = np.column_stack([sample.treated, np.ones(3000), sample.covariates])
    assert np.linalg.lstsq(design, sample.outcome)[0][0] > 1


def test_where_the_linear_step_and_the_trees_miss_the_confounding_the_network_is_followed():
    slant = np.resize([1, -1], 30) / np.sqrt(30)
    sample = confounded(0, rows=4000, columns=30, shape=lambda x: 1.5 * np.abs(x @ slant))
    neural, econml, combined = map(fit_effect(sample, population="overlap", seed=0).estimate, ESTIMATORS)
    assert econml.ci_low > max(neural.ci_high, 0.5)
    assert (neural.estimate, combined.estimate) == pytest.approx((0.3, 0.3), abs=0.1)
    with pytest.warns(UserWarning, match="disagree"):
        average_effect(sample.outcome, sample.treated, sample.covariates)


def train_network(task):
    rows = len(task.target)
    start, treated = HeldOutFits(np.full(rows, 0.5), task.start, task.start), np.arange(rows) % 2 == 0
    context = nuisance.Context(
        task.inputs, np.arange(rows), task.groups, None if task.groups is None else start.propensity
    )
    model = NeuralModel(context, task.target, treated, start, validation=task.validation, seed=0)
    return lambda _: model.predict(context, start).expected(treated)


@pytest.mark.parametrize("learner", [boost, train_network])
@pytest.mark.parametrize("with_groups", [False, True])
def test_a_learner_finds_a_curve_and_adds_next_to_nothing_to_noise(learner, with_groups):
    rng = np.random.default_rng(0)
    x, groups = rng.normal(size=(2000, 3)), np.arange(2000) // 4
    curve, noise = np.cos(2 * x[:, 0]), rng.normal(0, 0.3, 2000)
    shift = 3 * rng.normal(size=500)[groups] * with_groups

    def learn(target):
        return learner(
            Task(x, target, np.zeros(2000), False, groups % 5 == 0, groups if with_groups else None, 0)
        )(x)

    found = learn(curve + noise + shift)
    assert np.corrcoef(*(demean(own, groups if with_groups else None) for own in (found, curve)))[0, 1] > 0.9
    assert learn(noise).std() < 0.1


def test_duplicating_rows_within_clusters_does_not_shrink_the_error():
    sample = confounded(0, rows=800)
    copies = sample.take(np.repeat(np.arange(800), 4))
    once, repeated = (
        fit_effect(each, population="all", seed=0).estimate("combined") for each in (sample, copies)
    )
    assert repeated.std_error > 0.95 * once.std_error
    assert quick(replace(copies, clusters=np.arange(3200))).std_error < 0.65 * once.std_error


def test_folds_keep_units_whole_and_share_out_a_rare_treatment():
    units = np.repeat(np.arange(200), 3)
    treated = np.isin(units, np.arange(10))
    folds = assign_folds(units, treated=treated, seed=0)
    assert (folds.reshape(200, 3) == folds[::3, None]).all()
    assert np.bincount(folds[treated]).tolist() == [6] * 5
    assert np.bincount(folds).tolist() == [120] * 5


def test_a_rare_treatment_survives_trimming_but_its_hopeless_rows_do_not():
    rng = np.random.default_rng(0)
    propensity = np.r_[np.full(9000, 0.01), np.full(1000, 0.0001)]
    weights = population_weights(propensity, rng.random(10_000) < propensity, "all")
    assert (weights[:9000] > 0).all()
    assert (weights[9000:] == 0).all()


@pytest.mark.parametrize("population", ["all", "overlap"])
def test_a_treatment_that_the_covariates_reveal_gets_no_number(population):
    sample = confounded(0)
    revealing = replace(sample, covariates=np.column_stack([sample.covariates, 2.0 * sample.treated - 1]))
    with pytest.raises(NotEstimableError, match="predict it almost perfectly"):
        quick(revealing, population)


def test_an_outcome_that_is_constant_within_groups_gets_no_number():
    sample = grouped(0)
    with pytest.raises(NotEstimableError, match="outcome is the same"):
        quick(replace(sample, outcome=np.log1p(sample.groups)), "overlap")


def test_reusing_propensities_gives_the_same_estimate_as_fitting_afresh():
    sample, other = confounded(0), confounded(1).outcome
    reused = Refitter(sample, population="all", seed=0).estimate(other)
    afresh = quick(replace(sample, outcome=other))
    assert (reused.estimate, reused.std_error) == pytest.approx((afresh.estimate, afresh.std_error))


def test_the_papers_split_holds_out_a_tenth_of_every_part_of_the_outcome():
    outcome = np.random.default_rng(0).permutation(1000) * 1.0
    assert np.bincount(outcome[held_out_tenth(outcome, 23)].astype(int) // 100).tolist() == [10] * 10


def test_the_networks_gradient_is_the_slope_of_its_output():
    rng = np.random.default_rng(0)
    network, inputs, slopes = (
        Network.untrained([3, 8, 8, 2], rng),
        rng.normal(size=(20, 3)).astype(np.float32),
        rng.normal(size=(20, 2)),
    )
    network.weights[:] = rng.normal(size=len(network.weights))
    gradient, step = (
        network.gradient(network.activations(inputs), slopes).copy(),
        rng.normal(0, 1e-3, len(network.weights)),
    )
    before = np.sum(slopes * network(inputs))
    network.weights += step
    assert np.sum(slopes * network(inputs)) - before == pytest.approx(gradient @ step, rel=0.02)


def test_a_rare_arm_is_not_predicted_by_the_other_arms_curves(monkeypatch):
    sample = confounded(0, rows=750, columns=12)
    x, rng = sample.covariates, np.random.default_rng(1)
    treated = rng.random(750) < 0.2
    outcome = np.where(treated, x[:, 0], np.exp(1 + x[:, :4].sum(axis=1) / 2)) + rng.normal(size=750)

    def error():
        fitted = fit_effect(replace(sample, treated=treated, outcome=outcome), population="all", seed=0)
        return fitted.scores["econml"].residuals[treated].std()

    apart = error()
    monkeypatch.setattr(nuisance, "FEWEST_APART", 10**6)
    assert apart < 1.15 < 1.3 < error()
