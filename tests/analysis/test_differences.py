"""Effects that differ between kinds of text, and interactions, from the analysis to a draft's score."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext.base.errors import InputError
from causaltext.corpus.options import ReadOptions
from causaltext.drafts.score import read_drafts
from causaltext.effects.groups import demean
from causaltext.effects.modification import Residuals, interaction
from causaltext.effects.observations import Observations
from causaltext.features.segment import Segment
from causaltext.report.brief import Brief
from causaltext.simulate.posts import simulate_posts

ASKING, STATING = "Is the wok good for frying? We tried it.", "The wok is good for frying. We tried it."


@pytest.fixture(scope="module")
def table():
    posts, rng = simulate_posts(1600, seed=3), np.random.default_rng(0)
    return posts.assign(
        section=rng.choice(["news", "advice"], len(posts)),
        desk=rng.choice(["a", "b", "c"], len(posts)),
        asks=posts.text.str.contains("?", regex=False),
        counts=posts.text.str.contains(r"\d"),
        noise=rng.normal(20, 2, len(posts)),
    )


def analyze(table, outcome, features=("question", "number"), **options):
    columns = ["text", *options.get("adjust", ()), *options.get("by", ())]
    data = table[columns].assign(clicks=outcome)
    return causaltext.analyze(data, text="text", outcome="clicks", features=features, **options)


@pytest.fixture(scope="module")
def in_news(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("news") / "run"
    analyze(table, table.noise - 3 * table.asks * (table.section == "news"), adjust=["section"], out=folder)
    return folder


def test_the_brief_says_where_a_question_costs_and_where_it_does_not(in_news):
    found = causaltext.Analysis.load(in_news).differences
    sizes = {"news" in row.texts: row.estimate for row in found.itertuples()}
    assert set(found.feature) == {"question"} and sizes == pytest.approx({True: -3, False: 0}, abs=0.5)
    memo = (in_news / "memo.md").read_text("utf-8")
    assert "“news”, it hurts, by about" in memo and "“advice”, it makes no clear difference" in memo
    assert "Don't use a question mark where section is “news”." in memo
    assert "confirmed a difference for question" in (in_news / "methods.md").read_text("utf-8")


@pytest.mark.parametrize(("section", "cost"), [("news", 3), (" Advice", 0), ("sports", 1.5), (None, 1.5)])
def test_a_draft_is_scored_by_its_section_and_by_the_average_if_that_is_unknown(in_news, section, cost):
    given = section and {"section": section}
    asking, stating = causaltext.score(in_news, [ASKING, STATING], given=given).records
    assert stating["score"] - asking["score"] == pytest.approx(cost, abs=0.5)
    assert bool(asking["edits"]) == bool(asking["hurts"]) == (cost > 0)
    assert asking["too_close_to_call"] == (cost == 0)
    scores = causaltext.Spec.load(in_news).score([ASKING, STATING], given=given)
    assert scores.tolist() == pytest.approx([asking["score"], stating["score"]])


def test_rank_reads_the_section_from_a_file_and_score_from_a_flag(in_news, cli):
    drafts = pd.DataFrame({"text": [ASKING, ASKING], "Section": ["news", "advice"]})
    assert [record["rank"] for record in causaltext.rank(in_news, file=drafts).records] == [2, 1]
    assert "Add --given section=" in " ".join(cli("score", in_news, ASKING).out.split())
    record = json.loads(cli("score", in_news, ASKING, "--given", "section=news", "--json").out)
    assert record["score"] == pytest.approx(-3, abs=0.5) and "news" in record["segments"]["question"]


def test_dropping_a_feature_drops_its_difference(in_news):
    analysis = causaltext.Analysis.load(in_news)
    analysis.drop("question")
    assert analysis.spec.is_empty and analysis.spec.score(ASKING, given={"section": "news"}) == 0


def test_opposite_effects_by_topic_are_found_though_they_cancel_and_steer_a_draft(table):
    helps = table.topic == table.topic[0]
    analysis = analyze(table, table.noise + table.asks * 4 * (helps - helps.mean()))
    asking = table[table.asks]
    right = (analysis.spec.score(asking.text) > 0) == helps[asking.index]
    assert "words such as" in analysis.differences.texts[0] and right.mean() > 0.95
    assert "question" not in [feature.name for feature in analysis.spec.features]
    assert "do the opposite" in Brief(analysis.run).next_step


def test_a_constant_effect_and_a_constant_share_of_unlike_levels_give_no_difference(table):
    level = np.where(table.section == "news", 5, 1)
    for outcome in (table.noise - 2 * table.asks, level * (table.noise - 6 * table.asks)):
        analysis = analyze(table, outcome, adjust=["section"])
        assert analysis.differences.empty and not analysis.spec.modifiers


def test_by_may_repeat(table):
    outcome = table.noise - 3 * table.asks * (table.desk == "b")
    found = analyze(table, outcome, by=["section", "desk"]).subgroups.query("feature == 'question'")
    differs = (found.groupby("by").p_difference_adjusted.first() < 0.05).to_dict()
    assert differs == {"desk": True, "section": False}
    assert found.set_index("level").estimate[["a", "b"]].tolist() == pytest.approx([0, -3], abs=0.6)


def test_an_interaction_is_estimated_reported_and_scored_and_leaves_its_parts_alone(table, tmp_path):
    outcome = table.noise + table.asks + 2 * table.asks * table.counts
    plain = analyze(table, outcome).effects.query("estimator == 'combined'").set_index("feature")
    analysis = analyze(table, outcome, primary=["question : number"], out=tmp_path)
    found = analysis.effects.query("estimator == 'combined'").set_index("feature")
    pair = found.loc["question:number"]
    assert pair.ci_low < 2 < pair.ci_high and (pair.verdict, pair.role) == ("raises", "primary")
    assert pair.p_adjusted == pair.p_value and found.role["question"] == "exploratory"
    assert found.std_error[plain.index].tolist() == plain.std_error.tolist()
    assert "see “Together”" in (tmp_path / "memo.md").read_text("utf-8")
    drafts = [text.replace("it.", ending) for ending in ("it.", "it 3 times.") for text in (STATING, ASKING)]
    scores = analysis.spec.score(drafts)
    assert (scores - scores[0]).tolist() == pytest.approx([0, 1, 0, 3], abs=0.5)
    assert "×" in (tmp_path / "table.tex").read_text("utf-8") and "## Together" in (
        tmp_path / "memo.md"
    ).read_text("utf-8")


def test_a_pure_crossover_is_scored_and_advised_alike_from_both_features_whichever_way_it_is_named(table):
    outcome = table.noise + 4 * (table.asks - table.asks.mean()) * (table.counts - table.counts.mean())
    drafts = [text.replace("it.", ending) for ending in ("it.", "it 3 times.") for text in (STATING, ASKING)]
    truth = 4 * np.outer([0, 1] - table.counts.mean(), [0, 1] - table.asks.mean()).ravel()
    for name in ("question:number", "number:question"):
        records = causaltext.score(analysis := analyze(table, outcome, interact=[name]), drafts).records
        assert [record["change"] for record in records] == pytest.approx(truth.tolist(), abs=0.5)
        assert {edit["advice"] for edit in records[1]["edits"]} == {"Use a number", "Avoid a question mark"}
    analysis.drop(analysis.spec.modifiers[0].feature.name)
    assert not any(modifier.other for modifier in analysis.spec.modifiers)


def test_an_interaction_with_length_that_is_also_found_counts_once(table):
    is_long = table.text.str.split().str.len() > table.text.str.split().str.len().median()
    options = {"features": ["word_count", "question"], "interact": ["word_count:question"]}
    analysis = analyze(table, table.noise + 4 * table.asks * is_long, **options)
    assert set(analysis.differences.feature) == {"question"} and len(analysis.spec.modifiers) == 1


@pytest.mark.parametrize("truth", [0, 1])
def test_an_interaction_comes_back_from_tests_of_two_variants(truth):
    rng, pairs = np.random.default_rng(0), np.arange(6000) // 2
    x, treated = rng.normal(size=(6000, 1)), np.arange(6000) % 2 == 0
    other = rng.normal(x[:, 0]) > 0
    left = demean((treated - 0.5) * (x[:, 0] + truth * other) + rng.normal(0, 0.5, 6000), pairs)
    residuals = Residuals(Observations(left, treated, x, pairs, pairs, pairs), left, treated - 0.5)
    assert interaction(residuals, other, x, np.ones(6000), seed=0)[0].estimate == pytest.approx(
        truth, abs=0.12
    )


def test_a_label_that_differs_only_in_case_keeps_its_own_side():
    segment = Segment(
        inside="", outside="", column="section", values={"News": True, "news": False, "Tips": False}
    )
    sides = segment.of_values(pd.Series(["News", "news", "TIPS", None]))
    assert sides.tolist() == pytest.approx([1, 0, 0, np.nan], nan_ok=True)


def test_an_effect_that_varies_with_what_goes_with_the_other_feature_is_no_interaction(table):
    share = table.groupby("topic").counts.transform("mean")
    outcome = table.noise / 10 + table.asks * 3 * (share - share.mean()) / share.std()
    gaps = outcome.groupby([table.counts, table.asks]).mean().unstack().diff(axis=1)[True]
    pair = analyze(table, outcome, interact=["question:number"]).effects.iloc[-1]
    assert abs(pair.estimate) < 0.15 and gaps[True] - gaps[False] > 1.5


def test_features_that_share_their_words_have_no_interaction(table):
    analysis = analyze(table, table.noise, ["question"], patterns={"asks": r"\?"}, interact=["asks:question"])
    pair = analysis.effects.iloc[-1]
    assert pair.verdict == "not_estimable" and "share words" in pair.reason


@pytest.mark.parametrize(
    ("asked", "message"),
    [("question", "two different"), ("question:question", "two different"), ("question:numbr", "'number'")],
)
def test_a_malformed_interaction_is_refused(table, asked, message):
    with pytest.raises(InputError, match=message):
        analyze(table, table.noise, interact=[asked])


def test_drafts_keep_the_decimal_mark_that_they_were_read_with(in_news):
    drafts = pd.DataFrame({"text": [ASKING], "price": ["1.250"]})
    spec, read = causaltext.Spec.load(in_news), partial(read_drafts, texts=None, file=drafts, text=None)
    prices = [read(spec, reading=ReadOptions(decimal=mark)).column("price").numbers().item() for mark in ".,"]
    assert prices == [1.25, 1250]
