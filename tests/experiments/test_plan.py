import json
import math
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
from scipy.special import expit, logit
from tiny import one_liners

from causaltext import analyze, plan
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.numerics.slices import SendSpread, best_slice
from causaltext.run.findings import ShrunkEffect
from causaltext.run.opening import open_run

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize(("rate", "lift", "variants"), [(0.013, 0.1, 2), (0.4, 0.2, 4)])
def test_the_planned_size_has_its_power_under_the_rule_of_decide_and_half_of_it_has_not(rate, lift, variants):
    size, rng = plan(rate=rate, lift=lift, variants=variants).record["per_variant"], np.random.default_rng(0)

    def power(each):
        counts = 1.9 * rng.binomial(
            round(each / 1.9), [rate * (1 + lift)] + [rate] * (variants - 1), (600, variants)
        )
        called = (
            call_test(hits, np.full(variants, each * 1.0), VariantPrior(), looks_ahead=False)
            for hits in counts
        )
        return np.mean([one.records[0]["call"] == "winner" for one in called])

    assert power(size) == pytest.approx(0.8, abs=0.05) and power(size // 2) < 0.5


def test_the_smallest_lift_of_an_audience_needs_that_audience(cli):
    small = json.loads(cli("plan", "--rate", "1,3%", "--audience", "50,000", "--json").out)
    found = plan(rate=0.013, lift=small["smallest_lift"], daily=3000).record
    assert found["total"] == pytest.approx(50_000, rel=0.002) and found["days"] == 17


def earned(rate, audience, each, rng, *, sign=1, leads=(0, 0, 0), tested=slice(None)):
    """Over many sends whose rivals differ as `plan` assumes, with real counts."""
    spreads = rng.choice(SendSpread.usual(rate).cases, (60_000, 1))
    rates = expit(logit(rate) + np.array(leads) + spreads * rng.standard_normal((60_000, len(leads))))
    tried = rates[:, tested]
    leaders = (sign * rng.binomial(each, tried) + rng.random(tried.shape)).argmax(axis=1)
    total = (
        each * tried.sum(axis=1) + (audience - each * tried.shape[1]) * tried[np.arange(len(tried)), leaders]
    )
    return sign * (total.mean() / audience / rates.mean() - 1)


@pytest.mark.parametrize(("rate", "audience", "sign"), [(0.013, 5000, 1), (0.4, 2000, 1), (0.01, 50_000, -1)])
def test_the_planned_slice_earns_the_stated_gain_and_a_far_smaller_or_larger_one_less(rate, audience, sign):
    own = plan(rate=rate, audience=audience, variants=3, better="higher" if sign > 0 else "lower").record
    gains = [
        earned(rate, audience, round(own["test_each"] * factor), np.random.default_rng(0), sign=sign)
        for factor in (1, 0.25, 3)
    ]
    assert gains[0] == pytest.approx(own["expected_gain"], rel=0.1) and gains[0] > 1.05 * max(gains[1:])
    assert own["gain_low"] < own["expected_gain"] < own["gain_high"]


def test_a_draft_with_a_poor_forecast_gets_no_place_and_the_others_earn_more_without_it():
    leads, rng = np.array([0.1, -0.4, 0.05, 0.1, -0.5]), np.random.default_rng(0)
    found = best_slice(0.013, 5000, 5, SendSpread.usual(0.013), forecast=leads)
    blind = best_slice(0.013, 5000, 5, SendSpread.usual(0.013))
    assert found.tested == [0, 2, 3] and blind.tested == [0, 1, 2, 3, 4]
    assert earned(0.013, 5000, found.each, rng, leads=leads, tested=found.tested) > 0.03 + earned(
        0.013, 5000, blind.each, rng, leads=leads
    )


def test_a_forecast_however_sure_is_still_tested_and_its_gain_doubted():
    found = best_slice(0.013, 5000, 3, SendSpread.about(0.25, 0.01), forecast=np.array([0.5, -0.2, -0.3]))
    assert found.each * len(found.tested) >= 250 and found.gain_low < 0.7 * found.gain


@pytest.mark.parametrize("audience", [2, 3, 7, 100, 10**9])
def test_any_audience_gets_a_slice_that_fits_in_it(audience):
    own = plan(rate="2%", audience=audience).record
    assert 2 <= 2 * own["test_each"] <= audience and own["expected_gain"] >= 0


def test_a_run_with_a_skilled_forecast_chooses_the_drafts_and_names_get_no_forecast(meaning_run):
    drafts = [
        f"A {word} report on debt and taxes" for word in ("terrifying", "weekly", "horrifying", "routine")
    ]
    own = plan(meaning_run, rate="2%", audience=5000, drafts=drafts).record
    assert {0, 2} <= set(own["tested"]) and min(own["forecast"][::2]) > max(own["forecast"][1::2])
    assert plan(meaning_run, rate="2%", audience=5000, drafts=["A", "B"]).record["forecast"] is None


@pytest.mark.parametrize(
    ("outcome", "values", "per", "rate"),
    [
        ("Click-through rate (%)", lambda rng: rng.normal(4.5, 0.5, 40).round(2), None, 0.045),
        ("Opens", lambda rng: np.r_[1100, rng.binomial(1000, 0.4, 39)], "Recipients", 0.417),
    ],
)
def test_a_ready_made_rate_and_opens_that_now_and_then_exceed_the_list_give_the_rate(
    outcome, values, per, rate
):
    table = one_liners(40)[["text"]].assign(**{outcome: values(np.random.default_rng(0))}, Recipients=1000)
    run = analyze(table, text="text", outcome=outcome, per=per, features=["question"])
    found = plan(run, audience=5000)
    assert found.record["rate"] == pytest.approx(rate, rel=0.05) and found.record["test_each"]
    assert found.warnings == []


def test_a_small_list_is_told_so_and_how_many_sends_to_pool(cli, tmp_path):
    found = plan(rate="2%", lift="20%", audience=4000)
    assert (
        found.record["sends_for_a_habit"] > found.record["sends"] == math.ceil(found.record["total"] / 4000)
    )
    assert repr(found).startswith("Today, send") and "too few for one send" in repr(found)
    assert "enough for one send" in repr(plan(rate="2%", lift="20%", audience=400_000))
    assert "no lift at all" in cli("plan", "--rate", "40%", "--audience", 4, "--plot", tmp_path / "a.pdf").out


def test_drafts_are_told_apart_by_their_features():
    one, several = (
        plan(rate=0.02, drafts=["Woks work", other]) for other in ("Woks work?", "Do you own 3 woks?")
    )
    assert one.record["differences"] == [{"feature": "question", "label": "a question mark", "drafts": [1]}]
    assert "answers one question" in repr(one) and "differ in 3 ways" in repr(several)


def test_a_run_gives_the_rate_the_audience_and_the_bets():
    found = plan(FIXTURES / "run_v4").record
    assert 0.04 < found["rate"] < 0.08 and found["audience"] == 1150
    run = open_run(FIXTURES / "run_v4")
    asks = next(finding for finding in run.findings if finding.definition.name == "question")
    assert found["questions"] == [] and asks.verdict == "unclear" and not asks.is_bet
    bet = ShrunkEffect(estimate=-0.0001, probability_helps=0.1, probability_hurts=0.8, more_texts=None)
    betting = plan(run.model_copy(update={"findings": (asks.model_copy(update={"shrunk": bet}),)}), daily=100)
    assert [question["advice"] for question in betting.record["questions"]] == ["Don't use a question mark"]
    assert "go by the odds" in repr(betting)
    assert plan(FIXTURES / "run_v3", rate="2%").record == plan(rate="2%").record | {"next_habit": ANY}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give --rate"),
        ("--rate 1,3", "as in 1,3%"),
        ("--rate 0", "from 0.0001%"),
        ("--rate 130%", "below 100%"),
        ("--rate 2% --lift 10", "as in 10%"),
        ("--rate 2% --lift -5%", "positive"),
        ("--rate 80% --lift 50%", "above 100%"),
        ("--rate 2% --variants 1", "2 or more"),
        ("--rate 2% --audience 1", "whole number"),
        ("--rate 2% --draft A", "two different drafts"),
    ],
)
def test_a_doubtful_number_is_refused_by_name(cli, arguments, message):
    shown = cli("plan", *arguments.split())
    assert shown.status == 2 and message in shown.err


def test_where_lower_is_better_the_lift_is_a_fall(cli, tmp_path):
    fall, rise = plan(rate=0.02, lift=0.5, better="lower", audience=20_000), plan(rate=0.01, lift="100%")
    assert fall.record["total"] == rise.record["total"] and fall.record["smallest_lift"] < 0
    assert "a fall of 50% (from 2.0% to 1.0%)" in repr(fall)
    assert cli("plan", "--rate", "2%", "--better", "lower", "--plot", tmp_path / "a.png").status == 0
    assert "cannot fall" in cli("plan", "--rate", "2%", "--lift", "100%", "--better", "lower").err
