import numpy as np
import pytest

import causaltext
from causaltext import InputError
from causaltext.effects.inference.bootstrap import adjusted_by_name
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.simulate.posts import EFFECTS


def test_primary_hypotheses_gain_power_and_keep_their_error_rate():
    rng, false, found, unnamed = np.random.default_rng(0), [], [], []
    for _ in range(400):
        errors = rng.normal(size=20)
        nulls, effects = (
            {str(name): Estimate(z, 1, 20, np.ones(1)) for name, z in enumerate(errors + shift)}
            for shift in (0, 3 * (np.arange(20) == 0))
        )
        adjusted = adjusted_by_name(nulls, ["0", "1"], seed=0)
        false.append(min(adjusted["0"], adjusted["1"]) < 0.05)
        found.append(adjusted_by_name(effects, ["0", "1"], seed=0)["0"] < 0.05)
        unnamed.append(adjusted_by_name(effects, [], seed=0)["0"] < 0.05)
    assert np.mean(false) == pytest.approx(0.05, abs=0.025)
    assert np.mean(found) > np.mean(unnamed) + 0.25


def test_a_primary_feature_allows_for_no_other_and_the_rest_are_exploratory(analysis, posts):
    named = causaltext.analyze(
        posts, text="text", outcome="comments", features=[name for name in EFFECTS if name != "number"],
        primary="number",
    )  # fmt: skip
    before, after = (
        each.effects.query("estimator == 'combined'").set_index("feature") for each in (analysis, named)
    )
    assert after.p_adjusted["number"] == after.p_value["number"] < before.p_adjusted["number"]
    assert after.p_adjusted.drop("number").equals(before.p_adjusted.drop("number"))
    assert after.role.to_dict() == dict.fromkeys(EFFECTS, "exploratory") | {"number": "primary"}
    assert "role" not in before and "Primary: &#39;number&#39;" in named._repr_html_()


def test_a_misspelled_primary_feature_is_refused(posts):
    with pytest.raises(InputError, match="Did you mean 'question'"):
        causaltext.analyze(posts, text="text", outcome="comments", primary="questoin")
