import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from worlds import confounded, grouped, unadjusted

import causaltext
from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.standard_errors import infer
from causaltext.effects.learners import folds
from causaltext.effects.learners.folds import cross_fitting_splits, fold_count, in_batches
from causaltext.simulate.posts import EFFECTS


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(folds, "MOST_LEARNED", 3000)
    monkeypatch.setattr(folds, "MOST_PREDICTED", 1500)
    monkeypatch.setattr(folds, "AMPLE_ROWS", 1000)
    monkeypatch.setattr(folds, "ENOUGH", 400)


@pytest.mark.parametrize(
    ("rows", "treated", "size", "count"),
    [
        (13_000, 6500, 1, 5),
        (15_500, 4000, 1, 3),
        (20_000, 2000, 1, 2),
        (100_000, 900, 1, 5),
        (100_000, 50_000, 500, 5),
    ],
)
def test_folds_are_fewer_only_where_each_model_keeps_ample_data(rows, treated, size, count):
    assert fold_count(np.arange(rows) // size, np.arange(rows) < treated) == count


@pytest.mark.parametrize("size", [4, 400])
def test_thinned_splits_predict_every_row_once_from_other_units(small_limits, size):
    groups = np.arange(20_000) // size
    splits = cross_fitting_splits(groups, groups, treated=np.arange(20_000) % 4 == 0, seed=0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(20_000))
    for train, test in splits:
        assert 1000 < len(train) < 3000 and not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize(
    ("world", "truth"), [(lambda: confounded(0, rows=30_000), 0.3), (lambda: grouped(0, groups=8000), 0.1)]
)
def test_learning_from_a_tenth_of_the_rows_adds_no_sampling_error(small_limits, monkeypatch, world, truth):
    monkeypatch.setattr(folds, "LEARNING_ERROR", 0)  # that allowance has a test of its own
    sample = world()
    thinned = fit_effect(sample, population="overlap", seed=0).estimate("combined")
    monkeypatch.undo()
    whole = fit_effect(sample, population="overlap", seed=0).estimate("combined")
    assert abs(thinned.estimate - truth) < 3 * thinned.std_error < abs(unadjusted(sample).estimate - truth)
    assert thinned.std_error == pytest.approx(whole.std_error, rel=0.05)


@pytest.mark.parametrize(("pairs", "within"), [(50, True), (50, False), (8000, True)])
def test_one_huge_unit_leaves_the_others_enough_to_learn_from(pairs, within):
    units = np.r_[np.zeros(400_000, dtype=int), 1 + np.arange(2 * pairs) // 2]
    splits = cross_fitting_splits(
        units, units if within else None, treated=np.arange(len(units)) % 2 == 0, seed=0
    )
    assert all(min(len(units) - len(test), 3000) <= len(train) < 80_000 for train, test in splits)


def test_a_rare_arm_is_spared_and_its_propensities_stay_true(small_limits):
    sample = confounded(0, rows=60_000, effect=0)
    true = expit(-5.5 + sample.covariates[:, 0])
    treated = np.random.default_rng(1).random(60_000) < true
    fitted = fit_effect(replace(sample, treated=treated), population="all", seed=0)
    assert np.median(fitted.propensity / true) == pytest.approx(1, abs=0.2)
    found = fitted.estimate("combined")
    assert abs(found.estimate) < 3 * found.std_error < unadjusted(fitted.sample).estimate


def test_single_precision_and_thinned_screens_give_the_same_findings(analysis, posts, monkeypatch, tmp_path):
    monkeypatch.setattr("causaltext.base.parallel.MAX_WORKERS", 1)
    monkeypatch.setattr("causaltext.run.design.MANY_ROWS", 800)
    monkeypatch.setattr("causaltext.analysis.estimate.MOST_INFLUENCES", 800)
    features = [*EFFECTS, "word_count"]
    causaltext.analyze(posts, text="text", outcome="comments", features=features, out=tmp_path)
    lean = causaltext.Analysis.load(tmp_path)
    assert lean.run.design.sample("question").covariates.dtype == np.float32 and len(lean.curves)
    both = analysis.effects.merge(lean.effects, on=["feature", "estimator"])
    assert (abs(both.estimate_x - both.estimate_y) < 0.2 * both.std_error_x).all()
    assert both.verdict_x.equals(both.verdict_y)


def test_intervals_allow_for_the_rows_that_no_model_learned_from(small_limits, monkeypatch):
    fitted = fit_effect(confounded(0, rows=12_000), population="all", seed=0)
    scores = fitted.scores["combined"]
    sampling = infer(scores, fitted.sample).std_error
    monkeypatch.setattr(folds, "LEARNING_ERROR", 0.1)
    expected = np.sqrt(sampling**2 + 0.01 * scores.residuals.var() * 3 / 4)
    assert fitted.estimate("combined").std_error == pytest.approx(expected)
    monkeypatch.setattr(folds, "MOST_LEARNED", 12_000)
    assert fitted.estimate("combined").std_error == sampling


@pytest.mark.parametrize("sizes", [[1] * 4000, [3] * 1100, [1400] * 3 + [2] * 900, [5000, 2]])
def test_batches_are_small_and_hold_each_group_whole(small_limits, sizes):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    batches = in_batches(np.arange(len(groups)), groups)
    assert sorted(np.concatenate(batches)) == list(range(len(groups)))
    assert sum(len(set(groups[rows])) for rows in batches) == len(sizes)
    assert all(0 < len(rows) < 1500 + max(sizes) for rows in batches)


FIRST_FIT = """
import gc, weakref
import numpy as np
from causaltext.effects.estimators import fit_effect
from causaltext.effects.observations import Observations

def fit():
    rng, rows = np.random.default_rng(0), np.arange(300)
    sample = Observations(rng.normal(size=300), rows % 2 == 0, rng.normal(size=(300, 3)), rows, rows)
    fit_effect(sample, population="all", seed=0)
    return weakref.ref(sample)

sample = fit()
gc.collect()
print("freed" if sample() is None else "kept")
"""


def test_the_first_fit_of_a_process_does_not_keep_its_data():
    done = subprocess.run([sys.executable, "-c", FIRST_FIT], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "freed"
