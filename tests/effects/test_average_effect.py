import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from worlds import confounded

from causaltext import InputError, average_effect


def arrays(seed=0):
    sample = confounded(seed)
    return sample.outcome, sample.treated, sample.covariates


def test_the_same_seed_gives_the_same_numbers_and_leaves_global_randomness_alone():
    state = torch.get_rng_state()
    first = average_effect(*arrays(), seed=3)
    assert torch.equal(state, torch.get_rng_state())
    torch.manual_seed(99)
    assert average_effect(*arrays(), seed=3) == first
    assert average_effect(*arrays(), seed=4).estimate != first.estimate


def test_the_outcomes_units_carry_through():
    outcome, treated, covariates = arrays()
    base, scaled = (average_effect(y, treated, covariates) for y in (outcome, 1e-6 * outcome + 5))
    assert (scaled.estimate, scaled.std_error) == pytest.approx(
        (base.estimate / 1e6, base.std_error / 1e6), rel=0.01
    )


@pytest.mark.parametrize("kind", ["binary", "count"])
def test_binary_and_count_outcomes_give_differences_in_means(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    treated = rng.random(4000) < expit(0.7 * x)
    mean = expit if kind == "binary" else np.exp
    observed = mean(0.7 * x + 0.5 * treated)
    outcome = rng.random(4000) < observed if kind == "binary" else rng.poisson(observed)
    truth = np.mean(mean(0.7 * x + 0.5) - mean(0.7 * x))
    found = average_effect(pd.Series(outcome), list(treated), x)
    assert (
        abs(found.estimate - truth)
        < 3 * found.std_error
        < outcome[treated].mean() - outcome[~treated].mean() - truth
    )


def test_no_covariates_give_about_the_raw_difference():
    outcome, treated, _ = arrays()
    found = average_effect(
        outcome, treated, np.empty((600, 0)), clusters=[f"c{row // 3}" for row in range(600)]
    )
    assert found.estimate == pytest.approx(outcome[treated].mean() - outcome[~treated].mean(), abs=0.02)


def test_too_few_treated_rows_give_a_warning_and_no_number():
    outcome, _, covariates = arrays()
    with pytest.warns(UserWarning, match="too few rows"):
        found = average_effect(outcome, np.arange(600) < 5, covariates)
    assert np.isnan([found.estimate, found.std_error, found.ci_low, found.ci_high]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y, t, x: (y[1:], t, x), "599 rows"),
        (lambda y, t, x: (y, t * 2, x), "both 0 and 1"),
        (lambda y, t, x: (0 * y, t, x), "does not vary"),
        (lambda y, t, x: (np.r_[np.nan, y[1:]], t, x), "index 0"),
        (lambda y, t, x: (y, t, ["a"] * 600), "must be numeric"),
    ],
)
def test_bad_arrays_are_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        average_effect(*change(*arrays()))


def test_lalonde_with_cps_controls_warns_and_is_not_confidently_wrong(data):
    nsw, cps = (pd.read_stata(data / "lalonde" / f"{name}_mixtape.dta") for name in ("nsw", "cps"))
    table = pd.concat([nsw[nsw.treat == 1], cps]).drop(columns="data_id")
    arrays = table.re78, table.treat, table.drop(columns=["treat", "re78"])
    with pytest.warns(UserWarning, match='Try population="overlap"'):
        found = average_effect(*arrays)
    assert found.ci_low < 1794 < found.ci_high
    with pytest.warns(UserWarning, match="carry little weight"):
        found = average_effect(*arrays, population="overlap")
    assert -1000 < found.ci_low < 1794 < found.ci_high < 4500  # the experiment's; the raw gap is -8,500


def test_missing_covariates_are_adjusted_for_and_counted():
    outcome, treated, covariates = arrays()
    table = pd.DataFrame(covariates).astype("Float64")
    table.iloc[:20, -1] = pd.NA
    with pytest.warns(UserWarning, match="20 rows lack a covariate"):
        found = average_effect(outcome, treated, table)
    assert found.estimate == pytest.approx(
        average_effect(outcome, treated, covariates).estimate, abs=found.std_error / 2
    )
