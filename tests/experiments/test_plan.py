import json
import math
from pathlib import Path

import numpy as np
import pytest

from causaltext import plan
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.run.findings import ShrunkEffect
from causaltext.run.opening import open_run

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize(("rate", "lift", "variants"), [(0.013, 0.1, 2), (0.4, 0.2, 4)])
def test_the_planned_size_has_its_power_under_the_rule_of_decide_and_half_of_it_has_not(rate, lift, variants):
    size, rng = plan(rate=rate, lift=lift, variants=variants).record["per_variant"], np.random.default_rng(0)

    def power(each):
        counts = rng.binomial(each, [rate * (1 + lift)] + [rate] * (variants - 1), (600, variants)) * 1.0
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


def test_a_small_list_is_told_so_and_how_many_sends_to_pool(cli, tmp_path):
    found = plan(rate="2%", lift="20%", audience=4000)
    assert (
        found.record["sends_for_a_habit"] > found.record["sends"] == math.ceil(found.record["total"] / 4000)
    )
    assert "too few for one send" in repr(found) and f"{found.record['sends']} sends" in repr(found)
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
    assert [question["advice"] for question in betting.record["questions"]] == ["Do without a question mark"]
    assert "go by the odds" in repr(betting)
    assert "no counts of past readers" in plan(FIXTURES / "run_v3", rate="2%").warnings[0]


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
