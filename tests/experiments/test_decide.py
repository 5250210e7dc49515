import json
import random

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from statsmodels.stats.proportion import proportion_confint
from tiny import one_liners

import causaltext
from causaltext import InputError, decide
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.fit_prior import fit_prior
from causaltext.experiments.numerics.posterior import draw_rates
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.reading.typed import read_count, read_share, read_split

COLUMNS = {"text": "text", "outcome": "clicks", "per": "shown"}
BINOMIAL = VariantPrior(dispersion=1)


def calls(*arms, **options):
    return [each["call"] for each in decide(arms=dict(zip("ABCD", arms, strict=False)), **options).records]


def series(count, lift, seed=0, shown=20_000):
    """Tests of a question mark."""
    rng, texts = np.random.default_rng(seed), one_liners(500).text.str[:-1].drop_duplicates()[:count]
    rows = [
        (test, text + mark, rng.binomial(shown, level * gain * rng.lognormal(0, 0.05)), shown)
        for test, (text, level) in enumerate(zip(texts, rng.uniform(0.01, 0.05, count), strict=True))
        for mark, gain in (("", 1), ("?", 1 + lift))
    ]
    return pd.DataFrame(rows, columns=["test", "text", "clicks", "shown"])


def test_each_kind_of_result_gets_its_call():
    assert calls("100/10000", "200/10000", "105/10000") == ["behind", "winner", "behind"]
    assert calls("100/10000", "200/10000", "195/10000") == ["behind", "open", "open"]
    assert calls("20000/1000000", "20010/1000000") == ["tie", "tie"]
    assert calls("0/100", "0/100") == calls("1/1", "0/1") == ["open", "open"]
    assert calls("1/10", "10/10000", split="1/1000") == ["open", "open"]
    assert calls("100/100", "10/100") == ["winner", "behind"]


def test_repeated_looks_at_noisy_counts_seldom_give_a_false_winner_unless_the_noise_is_ignored():
    rng, shown = np.random.default_rng(0), 3000.0 * np.arange(1, 21)[:, None] * [1, 1]
    found = []
    for hits in 1.9 * rng.binomial(round(3000 / 1.9), 0.02, (300, 20, 2)).cumsum(axis=1):
        unusual = np.abs(hits[:, 0] - hits[:, 1]) > 2.5 * np.sqrt(hits.sum(axis=1))
        looks = list(zip(hits[unusual], shown[unusual], strict=True))
        found.append(
            [
                any(call_test(*look, prior, looks_ahead=False).call == "winner" for look in looks)
                for prior in (VariantPrior(), VariantPrior(dispersion=1))
            ]
        )
    by_default, if_binomial = np.mean(found, axis=0)
    assert by_default <= 0.05 < 0.09 < if_binomial


def test_chances_are_calibrated_and_the_leaders_lift_is_not_overstated():
    rng, shown, found = np.random.default_rng(0), np.array([2000.0, 3000, 6000]), []
    for rates in expit(logit(0.015) + rng.normal(0, 0.2, (800, 3))):
        hits = rng.binomial(shown.astype(int), rates) * 1.0
        called = call_test(hits, shown, BINOMIAL, looks_ahead=False)
        pair = [called.leader, called.runner_up]
        lifts = (np.log(each[pair]) @ [1, -1] for each in (rates, hits / shown))
        stated = called.records[called.leader]["probability_best"]
        found.append((stated, rates.argmax() == called.leader, np.log1p(called.lead[1]), *lifts))
    stated, right, shrunk, true, raw = np.mean(found, axis=0)
    assert stated == pytest.approx(right, abs=0.04)
    assert shrunk == pytest.approx(true, abs=0.025) and raw > true + 0.05


def test_a_rates_interval_is_that_of_statsmodels_and_a_runaway_is_not_shrunk_away():
    first, second = call_test(np.array([5.0, 50]), np.full(2, 100.0), BINOMIAL).records
    assert (first["rate_low"], first["rate_high"]) == pytest.approx(
        proportion_confint(5, 100, method="jeffreys")
    )
    assert second["lift_low"] < 9 < second["lift_high"] and second["expected_loss"] < 1e-3


def test_the_further_impressions_give_about_even_odds_of_a_call():
    hits, shown, rng = np.array([100.0, 120]), np.full(2, 8000.0), np.random.default_rng(1)
    more = (call_test(hits, shown, BINOMIAL).growth - 1) * shown
    futures = (rng.binomial(more.astype(int), rates) for rates in draw_rates(hits, shown, BINOMIAL)[-400:])
    ended = [
        call_test(hits + each, shown + more, BINOMIAL, looks_ahead=False).call != "open" for each in futures
    ]
    assert 0.42 < np.mean(ended) < 0.62


def test_a_split_is_held_to_the_plan():
    arms = {"A": "80/8000", "B": "20/2000"}
    assert "80.0% / 20.0%" in decide(arms=arms).warnings[0]
    assert calls("80/8000", "80/2000") == calls("80/8000", "80/2000", split="70/30") == ["withheld"] * 2
    assert calls("80/8000", "80/2000", split="80/20") == ["behind", "winner"]
    assert (
        decide(arms=arms, split="80/20").warnings == decide(arms={"A": "1/1010", "B": "1/990"}).warnings == []
    )
    assert "planned" in decide(arms=arms, split=[1, 3]).warnings[0]


def test_a_history_of_small_differences_makes_no_tie_by_itself():
    assert call_test(np.zeros(2), np.ones(2), VariantPrior(spread=0.01)).call == "open"


def test_an_uneven_split_does_not_bias_a_pooled_lift():
    table = pd.DataFrame(
        {"text": ["old", "new"] * 5, "clicks": [900, 200] * 5, "shown": [90_000, 10_000] * 5}
    )
    found = decide(table.assign(test=table.index // 2), **COLUMNS, within="test", split="90/10")
    assert found.pooled.lift[0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("dispersion", [1, 2])
def test_a_historys_spread_and_overdispersion_are_told_apart(dispersion):
    rng, groups = np.random.default_rng(0), np.arange(8000) // 4
    shown = rng.choice([1000, 3000, 20_000], 2000)[groups]
    rates = expit(logit(0.02) + rng.normal(0, 0.4, 2000)[groups] + rng.normal(0, 0.12, 8000))
    found = fit_prior(dispersion * rng.binomial(shown // dispersion, rates) * 1.0, shown * 1.0, groups)
    assert (found.spread, found.dispersion) == pytest.approx((0.12, dispersion), rel=0.1)


def test_a_history_lowers_the_assumed_noise_only_if_its_counts_rule_that_out():
    rng, groups, shown = np.random.default_rng(0), np.arange(200) // 2, np.full(200, 3000.0)
    alike, noisy = (noise * rng.binomial(3000 // noise, 0.05, 200) * 1.0 for noise in (1, 2))
    assert fit_prior(alike, shown, groups).dispersion < 1.4
    assert (
        fit_prior(noisy, shown, groups).dispersion
        == fit_prior(alike[:2], shown[:2], groups[:2]).dispersion
        == 1.9
    )


def test_differences_between_stories_are_not_taken_for_noise():
    rng, shown = np.random.default_rng(0), np.geomspace(500, 20_000, 400).round()
    hits = rng.binomial(shown.astype(int), 0.02 * rng.lognormal(0, 0.8 * (500 / shown) ** 0.3)) * 1.0
    assert (
        fit_prior(hits, shown, None).dispersion
        == 1.9
        < fit_prior(hits, shown, np.arange(400) // 4).dispersion
    )


def test_a_variant_with_no_clicks_beside_plenty_is_called_broken_and_gets_no_lift():
    for broken in ("0/5000", "1/5000"):
        found = decide(arms={"A": broken, "B": "200/5000"})
        assert "broken tracking" in found.call and found.table.lift.isna().all()
        assert set(found.table.call) == {"withheld"}
    assert calls("0/500", "6/500") == ["open", "open"]


def test_a_stray_variant_is_left_out_and_blocks_no_call():
    found = decide(arms={"stray": "1/2", "A": "100/5000", "B": "200/5000"})
    assert list(found.table.call) == ["left_out", "behind", "winner"] and "only 2 readers" in repr(found)
    assert found.records[0]["lift"] is None and found.records[0]["next_share"] == 0
    assert found.records[2]["lift"] == decide(arms={"A": "100/5000", "B": "200/5000"}).records[1]["lift"]


def test_next_shares_are_the_chances_of_being_best_and_steer_traffic_to_the_best_variant():
    rng, rates, rows = np.random.default_rng(0), np.array([0.02, 0.02, 0.03]), []
    shares = np.full(3, 1 / 3)
    for day in range(8):
        for text, shown, rate in zip(
            "ABC", rng.multinomial(3000, shares), rates * (1 + day % 3), strict=True
        ):
            rows += [(day, text, rng.binomial(shown, rate), shown)] if shown else []
        table = decide(pd.DataFrame(rows, columns=["day", "text", "clicks", "shown"]), **COLUMNS).table
        shares = table.next_share.to_numpy()
        assert shares.sum() == pytest.approx(1) and "withheld" not in set(table.call)
    assert shares[2] > 0.9 and list(shares) == list(table.probability_best)


@pytest.mark.parametrize(("guard", "counts"), [("Unsubscribes", [20, 90]), ("Unique clicks", [400, 250])])
def test_a_winner_on_opens_that_clearly_loses_on_a_second_outcome_is_not_picked(guard, counts):
    table = pd.DataFrame({"text": ["calm", "bait"], "opens": [3000, 3600], "sent": 10_000})
    columns = {"text": "text", "outcome": "opens", "per": "sent"}
    found = decide(table.assign(**{guard: counts}), **columns)
    assert f"“bait” wins on opens, but it clearly loses on {guard}" in found.call
    assert "winner" not in set(found.table.call) and found.warnings == [found.call]
    assert decide(table.assign(**{guard: [60, 55]}), **columns).call.startswith("Pick “bait”")
    unknown = table.assign(replies=[400, 250])
    assert decide(unknown, **columns).call.startswith("Pick")
    assert "loses on replies" in decide(unknown, **columns | {"outcome": ["opens", "replies"]}).call


def test_a_few_dozen_tests_are_pooled_by_decide_and_by_analyze_and_become_a_history(cli, tmp_path):
    series(24, 0.2).to_csv(file := tmp_path / "tests.csv", index=False)
    options = ("--text", "text", "--outcome", "clicks", "--per", "shown", "--within", "test")
    assert "Over 24 tests, a question mark: it helps" in cli("decide", file, *options).out
    (found,) = decide(file, **COLUMNS, within="test").pooled.itertuples()
    assert found.lift_low < 0.2 < found.lift_high < found.lift_low + 0.12
    assert list(decide(series(24, 0), **COLUMNS, within="test").pooled.verdict) == ["unclear"]

    assert cli("analyze", file, *options, "--feature", "question", "--out", tmp_path / "run").status == 0
    (effect,) = causaltext.Spec.load(tmp_path / "run").features
    assert effect.ci_low < 0.2 * series(24, 0).clicks.mean() / 20_000 < effect.ci_high
    own, usual = (
        decide(arms={"A": "30/1000", "B": "45/1000"}, run=run).records[1] for run in (tmp_path / "run", None)
    )
    assert own["lift"] < usual["lift"] and causaltext.plan(tmp_path / "run").record["audience"] == 40_000


def test_two_names_that_meet_in_every_test_are_pooled_and_features_that_move_together_are_named():
    table = series(10, 0.3)
    named = decide(table.assign(text=["plain", "bold"] * 10), **COLUMNS, within="test")
    assert named.pooled[["label", "verdict"]].values.tolist() == [["“bold” in place of “plain”", "raises"]]
    texts = ["plain", "Bold "] + ["plain", "bold"] * 9
    untidy = pd.concat([table.assign(text=texts), table[:1].assign(text="third")])
    assert decide(untidy, **COLUMNS, within="test").pooled.tests.tolist() == [10]
    assert "Nothing is pooled" in repr(decide(table[:8], **COLUMNS, within="test"))
    both = decide(table.assign(text=table.text.str.replace("?", " for you?")), **COLUMNS, within="test")
    assert "may belong to either" in repr(both) and set(both.pooled.verdict) == {"unclear"}


def test_a_pooled_lift_allows_for_a_habit_that_often_changed_along_with_it():
    table = series(90, 0)
    both = (table.test < 60) & (table.index % 2 == 1)  # "you" lifts by 30%, and half the time comes with "?"
    table.loc[both, "text"] = "You " + table.text[both].where(table.test < 30, table.text.str.rstrip("?"))
    table.loc[both, "clicks"] = (1.3 * table.clicks[both]).round()
    pooled = decide(table, **COLUMNS, within="test").pooled.set_index("feature")
    assert pooled.verdict.to_dict() == {"question": "unclear", "second_person": "raises"}
    assert abs(pooled.lift["question"]) < 0.04


def test_a_saved_table_gives_what_typed_counts_do(cli, tmp_path):
    text = "Betreff;Klicks;Empfänger\n<b>$a^$ x=1</b>;1.200;50.000\nNein;950;50.000\nSumme;2.150;100.000\n"
    (file := tmp_path / "ab.csv").write_text(text, "utf-8-sig")
    saved = cli(
        "decide",
        file,
        "--text",
        "betreff",
        "--outcome",
        "Klicks",
        "--per",
        "Empfänger",
        "--json",
    )
    arms = ("--arm", "<b>$a^$ x=1</b>=1,200/50 000", "--arm", "Nein=950/50000")
    assert saved.out == cli("decide", *arms, "--json", "--plot", tmp_path / "ab.png").out
    assert [json.loads(line)["call"] for line in saved.out.splitlines()] == ["winner", "behind"]
    assert (tmp_path / "ab.png").read_bytes().startswith(b"\x89PNG")
    assert "<b>x" not in decide(arms={"<b>x</b>": (1, 9), "y": (2, 9)})._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--arm A=1/10", "two variants"),
        ("--arm A=11/10 --arm B=1/10", "more clicks"),
        ("--arm A=1.3%/1000 --arm B=1/10", "count itself"),
        ("--arm A=1,3/1000 --arm B=1/10", "whole number"),
        ("--arm A=11K/1M --arm B=12K/1M", "rounded"),
        ("--arm A=$4120/20000 --arm B=1/10", "an amount"),
        ("--arm A=4120/20000 --arm B=1/10 --outcome revenue", "an amount"),
        ("--arm A=1/10 --arm B=1/10 --name first", "--log"),
        ("--arm A=0/0 --arm B=1/10", "from 1"),
        ("--arm A=-1/10 --arm B=1/10", "whole number"),
        ("--arm A=1/10 --arm A=1/10", "own name"),
        ("--arm 1/10 --arm B=1/10", "NAME=CLICKS/SHOWN"),
        ("--arm A=1/10 --arm B=1/10 --split 1/1/1", "3 shares"),
        ("--arm A=1/10 --arm B=1/10 --plot a.txt", ".png or .pdf"),
        ("", "either a file"),
    ],
)
def test_bad_counts_are_refused_by_name(cli, arguments, message):
    shown = cli("decide", *arguments.split())
    assert shown.status == 2 and message in shown.err


@pytest.mark.parametrize("clicks", [["1.3%", "2%"], [0.013, 0.02], [5, None], [5, 2000], ["5", "many"]])
def test_a_cell_that_is_no_count_is_refused_with_its_row(clicks):
    with pytest.raises(InputError, match=r"'clicks' holds .* in row \d"):
        decide(pd.DataFrame({"text": ["A", "B"], "clicks": clicks, "shown": 1000}), **COLUMNS)


def test_typed_numbers_are_read_exactly_or_refused():
    rng = random.Random(0)
    for _ in range(1000):
        count, percent = rng.randrange(10 ** rng.randint(1, 10)), rng.randint(1, 9999) / 100
        assert read_count(f"{count:,}".replace(",", rng.choice([*",. '", ""])), "n") == count
        typed = f"{percent}{rng.choice(['%', ' %'])}".replace(".", rng.choice(".,"))
        assert read_share(typed, "r") == pytest.approx(percent / 100)
        assert read_split(f"{percent}{rng.choice(['/', ':', ', '])}{percent}") == [0.5, 0.5]
        for read in (lambda text: read_count(text, "n"), lambda text: read_share(text, "r"), read_split):
            try:
                assert np.all(np.array(read("".join(rng.choices("019.,%/- e", k=4)))) >= 0)
            except InputError as error:
                assert "must" in str(error)
