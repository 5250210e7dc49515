from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from worlds import confounded, covers, grouped

import causaltext
from causaltext.effects.estimators import fit_effect
from causaltext.effects.precision import precision_weights
from causaltext.effects.regression import regression_effect


def rates(seed, rows=300, spread=0.01):
    """Audiences of 50 to 50,000, and an effect of two points."""
    rng, sample = np.random.default_rng([seed, 1]), confounded(seed, rows=rows)
    totals = np.geomspace(50, 50_000, rows).round()
    true = 0.3 + 0.02 * sample.treated + 0.02 * sample.covariates[:, 0] + rng.normal(0, spread, rows)
    return replace(sample, outcome=rng.binomial(totals.astype(int), true.clip(0, 1)) / totals), totals


def test_precision_weights_cut_the_error_and_still_cover():
    found = {"equal": [], "weighted": []}
    for sample, totals in map(rates, range(60)):
        weighted = replace(sample, precision=precision_weights(sample.outcome, totals, None))
        for name, each in (("equal", sample), ("weighted", weighted)):
            found[name].append(fit_effect(each, population="overlap", seed=0).estimate("combined"))
    errors = {name: np.mean([(each.estimate - 0.02) ** 2 for each in some]) for name, some in found.items()}
    assert errors["weighted"] < 0.6 * errors["equal"]
    assert np.mean([covers(each, 0.02) for each in found["weighted"]]) >= 0.9


def test_weights_flatten_when_true_rates_vary_more_than_counts_do():
    def ratio(spread):
        sample, totals = rates(0, 3000, spread)
        weights = precision_weights(sample.outcome, totals, None)
        return weights.max() / weights.min()

    assert ratio(0.15) < 1.5 < 5 < ratio(0.005)


def test_rivals_share_a_weight():
    sample = grouped(0, groups=50)
    weights = precision_weights(sample.outcome, np.arange(10.0, 210), sample.groups)
    assert np.ptp(weights.reshape(50, 4), axis=1).max() < 1e-12


def test_the_plain_regression_is_least_squares_with_fixed_effects():
    sample = grouped(0, groups=60)
    columns = np.column_stack([sample.treated, sample.covariates, np.eye(60)[sample.groups]])
    found, rows = regression_effect(sample, seed=0)
    assert (found.estimate, rows) == (pytest.approx(np.linalg.lstsq(columns, sample.outcome)[0][0]), 240)
    assert regression_effect(confounded(0, rows=45, columns=40), seed=0) is None


def test_inspect_suggests_weights_and_the_run_keeps_and_states_them(posts, tmp_path):
    rng = np.random.default_rng(0)
    shown = rng.permutation(np.geomspace(50, 50_000, 300).astype(int))
    clicks = rng.binomial(shown, 0.3 + 0.02 * posts.text[:300].str.contains("?", regex=False))
    table = pd.DataFrame({"text": posts.text[:300], "impressions": shown, "clicks": clicks})
    assert "--weights precision" in causaltext.inspect(table).command
    alike = table.assign(impressions=5000 + table.index, clicks=rng.binomial(5000, 0.3, 300))
    assert "--weights" not in causaltext.inspect(alike).command

    options = {"text": "text", "outcome": "clicks", "features": ["question"], "population": "overlap"}
    plain = causaltext.analyze(table, **options, per="impressions").effects.set_index("estimator")
    causaltext.analyze(table, **options, per="impressions", weights="precision", out=tmp_path)
    stored = causaltext.Analysis.load(tmp_path)
    weighted = stored.effects.set_index("estimator")
    assert (weighted.std_error / plain.std_error)[["combined", "regression"]].max() < 0.5
    assert stored.spec.weights == "precision" and stored.run.design.precision is not None
    assert stored.spec.index.weights[0] == pytest.approx(0.02, abs=0.004)
    assert "precision of its rate" in (tmp_path / "report.html").read_text("utf-8")
    assert stored.refute(simulations=3).passed.all()
    with pytest.raises(causaltext.InputError, match="needs a --per column"):
        causaltext.analyze(table, **options, weights="precision")
