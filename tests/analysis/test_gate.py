"""Each mistake of a real export, rebuilt with a known truth: the answer must be right, or withheld."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from tables import corpus_of, prepared_of

import causaltext
from causaltext.analysis.gate import Gate
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.revisions import with_calibration
from causaltext.checks.agreement import agreement_doubts
from causaltext.checks.held_results import selection_doubts
from causaltext.checks.ties_between_rows import tie_doubts
from causaltext.report.memo import render_memo

ROWS = 800
THINGS, VERBS = (
    "wok tent rake server bike loan map sofa".split(),
    "broke works shines sold leaks helps".split(),
)


def lines(rng, rows=ROWS):
    return pd.Series(
        [f"The {rng.choice(THINGS)} {rng.choice(VERBS)} near {rng.choice(THINGS)}s" for _ in range(rows)]
    )


def marked(texts, has, mark="?", otherwise="."):
    return texts + np.where(has, mark, otherwise)


def analyze(table, feature="question", **options):
    return causaltext.analyze(table, text="text", outcome="score", features=feature, **options)


def combined(analysis):
    return analysis.effects.query("estimator == 'combined'").iloc[0]


def covers(analysis, truth):
    return combined(analysis).ci_low < truth < combined(analysis).ci_high


def withheld_for(analysis):
    """Checks that it steers nothing, and gives the cause and the flags for a yes."""
    (finding,) = analysis.run.findings
    assert analysis.spec.features == () and combined(analysis).verdict == "unclear"
    assert not analysis.bets.is_bet.any() and analysis.bets.estimate.isna().all()
    memo = render_memo([analysis.run])
    assert "No verdict on" in memo and not re.search("Use a|Don't use|Avoiding|--", memo)
    return finding.rulings[-1].cause, *finding.rulings[-1].if_yes


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sections(rng, count, effect=0):
    section = rng.integers(count, size=ROWS)
    asks = rng.random(ROWS) < 0.15 + 0.7 * (section % 2)
    score = rng.normal(effect * asks - 2 * (section % 2))
    return pd.DataFrame(
        {"text": marked(lines(rng), asks), "score": score, "desk": [f"r/{n}x" for n in section]}
    )


def test_a_forgotten_section_withholds_the_verdict_until_a_flag_answers(cli, rng, tmp_path):
    sections(rng, 4).to_csv(file := tmp_path / "posts.csv", index=False)
    command = (
        "analyze",
        file,
        "--text",
        "text",
        "--outcome",
        "score",
        "--feature",
        "question",
        "--out",
        tmp_path / "run",
    )
    if_yes, if_no = re.search("If so, add (.*); if not, add (.*)", cli(*command).out).groups()
    assert withheld_for(causaltext.Analysis.load(tmp_path / "run")) == ("left_out", "--settled", "desk")
    assert "Was “desk” settled before publishing?" in (tmp_path / "run" / "memo.md").read_text("utf-8")
    assert "Warning" not in cli(*command, *shlex.split(if_yes)).out
    assert covers(causaltext.Analysis.load(tmp_path / "run"), 0)
    assert "Warning" not in cli(*command, *shlex.split(if_no)).out
    assert combined(causaltext.Analysis.load(tmp_path / "run")).verdict == "lowers"


def test_a_column_of_many_values_is_held_fixed_as_groups(rng):
    table = sections(rng, 250)
    assert withheld_for(analyze(table)) == ("left_out", "--within", "desk")
    assert covers(analyze(table, within="desk"), 0)


def test_a_verdict_that_holds_either_way_stands_with_the_smaller_size(rng):
    found = analyze(sections(rng, 4, effect=-1))
    assert combined(found).verdict == "lowers" and covers(found, -1) and covers(found, -2.3)
    assert found.spec.index.weights == pytest.approx([-1], abs=0.25)
    assert "may be larger" in render_memo([found.run])


def test_two_columns_that_each_explain_half_are_tried_together(rng):
    desk, slot = rng.random((2, ROWS)) < 0.5
    asks = rng.random(ROWS) < 0.1 + 0.4 * desk + 0.4 * slot
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(2.0 * desk + 2.0 * slot)})
    found = analyze(table.assign(desk=np.where(desk, "a", "b"), slot=np.where(slot, "am", "pm")))
    assert sorted(withheld_for(found)) == ["--settled", "--settled", "desk", "left_out", "slot"]


def test_adjusting_for_a_result_is_withheld_and_leaving_one_out_costs_nothing(rng):
    asks = rng.random(ROWS) < 0.5
    score = asks + rng.normal(size=ROWS)
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": score})
    table["responses"] = table["x7"] = rng.poisson(np.exp(5 + score / 2))
    assert withheld_for(analyze(table, adjust="x7")) == ("result", "--settled", "x7")
    by_result = analyze(table, by="responses")  # its quarters leave a little of the effect
    (size,) = by_result.bets.itertuples()
    assert size.ci_low < 1 < size.ci_high and "Was “responses” settled" in render_memo([by_result.run])
    assert analyze(table, settled="x7").warnings == ()
    table = table.assign(
        x7=rng.poisson(np.exp(1 + score / 2)),  # too noisy to be known for a result
        word_count=asks, edited=score > 1, preview=pd.Series(["cut \ud83d"] * ROWS, dtype=object),
    )  # fmt: skip
    found = analyze(table)
    assert found.warnings == () and combined(found).verdict == "raises" and covers(found, 1)


def test_a_stock_label_is_allowed_for_even_when_it_is_stripped(rng):
    is_ask = rng.random(ROWS) < 0.25
    asks = rng.random(ROWS) < np.where(is_ask, 0.8, 0.25)
    texts = np.where(is_ask, "Ask HN: ", "") + marked(lines(rng), asks)
    table = pd.DataFrame({"text": texts, "score": rng.normal(-2.0 * is_ask)})
    for found in (analyze(table), analyze(table, strip="^Ask HN: ")):
        assert found.warnings == () and covers(found, 0) and "“ask hn:”" in render_memo([found.run])
        assert found.effects.query("estimator == 'naive'").ci_high.item() < -0.5
    assert analyze(table, adjust_patterns={"mine": "^Ask HN"}).run.remedies == ()


def test_lines_added_after_success_are_ignored_here_and_in_drafts(rng):
    score = rng.normal(size=ROWS)
    edited = rng.random(ROWS) < np.where(score > 0.5, 0.7, 0.05)
    additions = rng.choice(["\n\nEdit: thanks!", "\n\nUPDATE: wow!"], ROWS)
    texts = marked(lines(rng), rng.random(ROWS) < 0.3, "!") + np.where(edited, additions, "")
    table = pd.DataFrame({"text": texts, "score": score})
    found = analyze(table, "exclamation")
    assert found.warnings == () and covers(found, 0) and "We ignored" in render_memo([found.run])
    assert len(found.spec.strip) == 1 and analyze(table, "word_count").run.findings[0].prevalence == 0
    kept = analyze(table, "word_count", keep_edits=True)
    assert kept.spec.strip == () and kept.run.findings[0].prevalence == pytest.approx(edited.mean())
    titled = table.assign(body=texts, text=marked(lines(rng), rng.random(ROWS) < 0.5))
    assert analyze(titled, context_text="body").spec.strip == found.spec.strip


def test_a_second_text_removes_the_confounding_that_its_subject_brings(rng):
    pets = rng.random(ROWS) < 0.5
    words = np.array(["tax bond audit ledger invoice".split(), "puppy kitten leash paws kennel".split()])
    bodies = [" ".join(rng.choice(words[int(pet)], 6)) for pet in pets]
    asks = rng.random(ROWS) < 0.25 + 0.5 * pets
    table = pd.DataFrame({"text": marked(lines(rng), asks), "body": bodies, "score": rng.normal(2.0 * pets)})
    assert covers(found := analyze(table, context_text="body"), 0)
    assert found.effects.query("estimator == 'naive'").ci_low.item() > 0.5


def test_only_a_top_list_is_taken_for_one(rng):
    def is_doubted(scores):
        table = pd.DataFrame({"text": lines(rng, len(scores)), "score": np.sort(scores)[::-1]})
        answers = AnalysisOptions(text="text", outcome="score")
        return any(selection_doubts(corpus_of(table, outcome="score"), answers, ["question"]))

    views = np.round(rng.lognormal(4, 1.5, 5000))
    assert is_doubted(top := np.sort(views)[-500:]) and is_doubted(np.r_[top, 0])
    whole = (
        views,
        rng.poisson(40, 500),
        rng.geometric(0.05, 500),
        rng.lognormal(3, 0.5, 500),
        rng.uniform(5, 9, 500),
    )
    assert not any(map(is_doubted, whole))


def test_texts_picked_for_their_results_get_no_verdict(rng):
    asks = rng.random(8 * ROWS) < 0.5  # questions vary more, and do worse on average
    score = np.exp(rng.normal(5 - 0.8 * asks, np.where(asks, 1.5, 0.7))).round()
    table = pd.DataFrame({"text": marked(lines(rng, 8 * ROWS), asks), "score": score})
    top = table.nlargest(ROWS, "score")
    assert withheld_for(analyze(top, scale="log")) == ("top_list", "--complete")
    assert withheld_for(analyze(table, scale="log", where=f"score >= {top.score.min()}"))[0] == "selected"
    assert combined(analyze(top, scale="log", complete=True)).verdict == "raises"


def test_a_verdict_that_depends_on_the_scale_waits_for_the_users_aim(rng):
    asks = rng.random(3 * ROWS) < 0.5  # a higher mean, and a lower median
    score = np.round(100 * np.exp(rng.normal(-0.3 * asks, np.where(asks, 1.1, 0.2))))
    table = pd.DataFrame({"text": marked(lines(rng, 3 * ROWS), asks), "score": score})
    for scale in ("raw", "log"):
        assert withheld_for(analyze(table, scale=scale)) == ("scale", "--aim", "total")
    verdicts = [combined(analyze(table, aim=aim)).verdict for aim in ("total", "typical")]
    assert verdicts == ["raises", "lowers"]


def test_columns_that_confound_nothing_cost_no_finding(analysis, rng):
    assert analysis.warnings == ()
    for _ in range(3):
        asks, followers = rng.random(ROWS) < 0.4, np.round(rng.lognormal(6, 1, ROWS))
        table = pd.DataFrame(
            {"text": marked(lines(rng), asks), "score": rng.normal(asks + np.log(followers))}
        )
        table = table.assign(
            followers=followers,
            id=range(ROWS),
            author=[f"u{number}x" for number in rng.integers(300, size=ROWS)],
            desk=np.where(rng.random(ROWS) < 0.2 + 0.6 * asks, "a", "b"),
            created=rng.integers(16e8, 17e8, ROWS),
        )
        assert combined(found := analyze(table)).verdict == "raises" and covers(found, 1)


def trending(rng):
    time = np.linspace(0, 1, ROWS)
    asks = rng.random(ROWS) < 0.15 + 0.7 * time
    return pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(3 * time)})


@pytest.mark.parametrize("clock", ["id", "Nr", "post", "sent"])
def test_a_trend_is_allowed_for_whatever_shows_the_time(clock, rng):
    columns = {
        "id": 10**18 + np.cumsum(rng.integers(1, 10**6, ROWS)),
        "Nr": np.arange(ROWS, 0, -1),
        "post": [f"post-{number}" for number in range(ROWS)],
        "sent": [*pd.date_range("2022-01-01", periods=ROWS - 1).strftime("%m/%d/%y"), "Draft"],
    }
    table = trending(rng).assign(**{clock: columns[clock]})
    found = analyze(table if clock == "Nr" else table.sample(frac=1, random_state=0))
    assert found.spec.columns.adjust == (clock,) and covers(found, 0) and not found.run.findings[0].rulings
    assert found.run.remedies[0].undo == ("--result", clock)


def test_a_trend_down_the_rows_is_asked_about(rng):
    assert withheld_for(analyze(table := trending(rng))) == ("row_order", "--settled", "row")
    assert covers(analyze(table, settled="row"), 0) and not covers(analyze(table, results="row"), 0)


def test_a_file_sorted_by_a_result_shows_no_trend(rng):
    asks = rng.random(ROWS) < 0.5
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(1.0 * asks)})
    by_likes = table.assign(likes=rng.normal(table.score + asks)).sort_values("likes")
    for sorted_table in (table.sort_values("score").assign(id=range(ROWS)), by_likes):
        found = analyze(sorted_table)
        assert found.warnings == found.run.remedies == () and covers(found, 1)


def test_a_group_that_stands_for_no_group_does_not_set_the_size(rng):
    alone, asks = np.arange(ROWS) >= ROWS / 2, rng.random(ROWS) < 0.5
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(1.5 * (asks & alone))})
    table["test"] = np.where(alone, "-1", (np.arange(ROWS) // 4).astype(str))
    found = analyze(table.assign(day=rng.integers(100, size=ROWS)), within="test", cluster="day")
    (ruling,) = found.run.findings[0].rulings
    assert (
        ruling.as_asked.estimate > 0.5 and abs(combined(found).estimate) < 0.3 and found.spec.features == ()
    )
    assert ruling.if_no == ("--where", "test != -1") and found.run.comparison.clustered_by == "day"


def test_estimators_that_disagree_withhold_the_verdict(analysis):
    question, *others = analysis.run.findings
    opposite = question.effects["neural"].model_copy(
        update={"estimate": -1.0, "ci_low": -2.0, "ci_high": 0.0}
    )
    findings = [question.model_copy(update={"effects": question.effects | {"neural": opposite}}), *others]
    gate = Gate(findings, {}, seed=0)
    for doubt in agreement_doubts(findings):
        gate.rule(doubt, None)
    assert question.is_clear and [finding.is_withheld for finding in gate.findings] == [True] + [False] * len(
        others
    )


@pytest.mark.parametrize(("noise", "stays"), [(1, True), (30, False)])
def test_intervals_that_prove_too_short_cost_the_findings(noise, stays, analysis, rng):
    errors = noise * rng.normal(size=400)
    results = pd.DataFrame(
        {"run": range(400), "planted": 1, "truth": 1, "p_adjusted": 0, "estimate": 1 + errors}
    )
    results = results.assign(ci_low=results.estimate - 1.96, ci_high=results.estimate + 1.96)
    assert with_calibration(analysis.run, results).spec.features == analysis.spec.features * stays


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"results": "dsek"}, "Did you mean 'desk'"),
        ({"results": "desk", "adjust": "desk"}, "both a result"),
        ({"aim": "x"}, "typical"),
    ],
)
def test_an_answer_that_cannot_be_right_is_refused(options, message, rng):
    with pytest.raises(causaltext.InputError, match=message):
        analyze(sections(rng, 4), **options)


def test_a_stock_text_in_every_fold_is_estimated_without_its_copies_too(rng):
    table = pd.DataFrame(
        {
            "text": marked(lines(rng) + " " + lines(rng), rng.random(ROWS) < 0.5),
            "score": rng.normal(size=ROWS),
        }
    )
    table["test"] = np.arange(ROWS) // 4

    def doubts(texts):
        found = prepared_of(table.assign(text=texts), outcome="score", within="test")
        return list(tie_doubts(found.corpus, found.design, found.options, [], leaning=["question"]))

    (doubt,) = doubts(table.text.mask(table.index % 4 == 0, "Our weekly letter?"))
    assert doubt.cause == "stock_texts" and len(doubt.other_way.outcome) == pytest.approx(601, abs=3)
    assert doubts(table.text) == []


@pytest.mark.parametrize("name", ["budget", "followers", "page_fans", "domain_score", "days_since_last_send"])
def test_a_confounder_that_all_but_fixes_the_outcome_is_asked_about_under_any_name(name, rng):
    size = rng.normal(size=ROWS)
    asks = rng.random(ROWS) < 1 / (1 + np.exp(-size))
    table = pd.DataFrame({"text": marked(lines(rng), asks), name: np.exp(8 + size).round()})
    table["score"] = rng.poisson(table[name] * rng.lognormal(-3, 0.3, ROWS))
    assert withheld_for(analyze(table, scale="log")) == ("left_out", "--settled", name)


def test_authors_with_two_posts_each_are_asked_about(rng):
    author = np.arange(300) // 2
    asks = rng.random(300) < 0.15 + 0.7 * (author % 2)
    table = pd.DataFrame({"text": marked(lines(rng, 300), asks), "score": rng.normal(3 * (author % 2))})
    assert withheld_for(analyze(table.assign(author=[f"u{n}x" for n in author])))[1] == "--within"


@pytest.mark.parametrize("options", [{"adjust": "tier"}, {"adjust": "rank"}, {"within": "comments"}])
def test_holding_a_band_a_rank_or_a_count_of_results_fixed_is_asked_about(options, rng):
    asks = rng.random(ROWS) < 0.5
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(1.0 * asks)})
    table = table.assign(
        tier=pd.qcut(table.score, 5, labels=list("abcde")).astype(str),
        rank=table.score.rank(ascending=False),
        comments=rng.poisson(np.exp(3 + table.score / 2)),
    )
    found = analyze(table, **options)
    assert covers(found, 1) and found.run.findings[0].rulings[0].cause == "result"


def test_the_numbering_of_a_sorted_export_is_not_taken_for_time(rng):
    asks = rng.random(ROWS) < 0.5
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(1.0 * asks)})
    table = table.assign(comments=rng.poisson(np.exp(table.score - 1))).sort_values("comments")
    found = analyze(table.assign(id=range(ROWS)))
    assert found.warnings == found.run.remedies == () and covers(found, 1)
    unseen = table.iloc[np.argsort(rng.normal(table.score))].drop(columns="comments")
    assert covers(found := analyze(unseen.assign(No=range(ROWS))), 1) and found.run.remedies == ()


def test_an_effect_that_only_the_log_scale_shows_is_not_reported_as_nothing(rng):
    asks = rng.random(ROWS) < 0.5
    table = pd.DataFrame(
        {"text": marked(lines(rng), asks), "score": rng.lognormal(6 + 0.7 * asks, 1.5).round()}
    )
    table.loc[np.argmin(asks), "score"] = table.score.sum() / 3  # one hit
    assert withheld_for(analyze(table))[0] == "scale"
