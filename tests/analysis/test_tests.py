"""`analyze --tests`: randomized evidence beside the history, and above it."""

import numpy as np
import pandas as pd
import pytest
from tiny import one_liners

import causaltext
from causaltext import Analysis, InputError, analyze, decide, plan
from causaltext.report.memo import render_memo

COLUMNS = {"text": "text", "outcome": "clicks", "per": "shown"}
TEXTS = one_liners(3000).text.str[:-1].drop_duplicates().to_numpy()
DRAFTS = ["Soup is good", "Soup is good?"]


def history(count, lift):
    rng = np.random.default_rng(0)
    asks = rng.random(count) < 0.5
    texts = TEXTS[:count] + np.where(asks, "?", "")
    return pd.DataFrame(
        {"text": texts, "clicks": rng.binomial(5000, 0.03 * (1 + lift * asks)), "shown": 5000}
    )


def logged(file, count, lift, outcome="clicks", rate=0.03):
    clicks = np.random.default_rng(1).binomial(2500, [rate, rate * (1 + lift)] * count)
    texts = [text + mark for text in TEXTS[-count:] for mark in ("", "?")]
    table = pd.DataFrame({"test": np.arange(2 * count) // 2, "text": texts, outcome: clicks, "shown": 2500})
    decide(table, **COLUMNS | {"outcome": outcome}, within="test", log=file)
    return file


@pytest.fixture(scope="module")
def asking(tmp_path_factory):
    """A history in which questions gain 40%."""
    folder = tmp_path_factory.mktemp("asking") / "run"
    assert (
        analyze(history(200, 0.4), **COLUMNS, features=["question"], out=folder).spec.features[0].effect > 0
    )
    return folder


def again(run, log, **options):
    """With too few new texts for an analysis, so that only the tests can change anything."""
    return analyze(history(204, 0.4)[200:], like=run, tests=log, **options)


def gain_of_asking(found):
    plain, asks = causaltext.score(found.spec, DRAFTS).records
    return (asks["score"] - plain["score"]) / 0.03


def test_tests_that_point_the_other_way_overturn_the_advice_in_the_brief_and_the_spec(cli, tmp_path):
    history(200, 0.4).to_csv(file := tmp_path / "posts.csv", index=False)
    flags = ("--text", "text", "--outcome", "clicks", "--per", "shown", "--feature", "question")
    shown = cli(
        "analyze", file, *flags, "--tests", logged(tmp_path / "log.csv", 30, -0.2), "--out", tmp_path / "run"
    )
    memo = (tmp_path / "run" / "memo.md").read_text()
    assert "30 tests overturn what your past texts suggest: it hurts" in shown.out
    assert (
        "Next step: Don't use a question mark" in shown.out and "Use a question mark" not in memo + shown.out
    )
    assert "**A question mark.** In your" in memo.partition("## Avoid")[2]
    assert gain_of_asking(Analysis.load(tmp_path / "run")) == pytest.approx(-0.2, abs=0.05)


def test_tests_that_agree_confirm_the_advice_and_set_its_size(asking, tmp_path):
    found = again(asking, logged(tmp_path / "log.csv", 40, 0.2))
    assert "40 tests confirm" in render_memo([found.run])
    assert (
        gain_of_asking(found) == pytest.approx(0.2, abs=0.05) and gain_of_asking(Analysis.load(asking)) > 0.33
    )


def test_tests_that_settle_nothing_still_move_the_size_toward_theirs(asking, tmp_path):
    found = again(asking, logged(tmp_path / "log.csv", 6, 0.25))
    assert "Not settled after 6 tests" in render_memo([found.run])
    assert 0.2 < gain_of_asking(found) < gain_of_asking(Analysis.load(asking)) - 0.02


def test_tests_that_find_nothing_take_the_advice_away_but_a_few_noisy_ones_do_not(asking, tmp_path):
    nothing = again(asking, logged(tmp_path / "many.csv", 30, 0), out=tmp_path / "run")
    assert nothing.spec.features == () and "that advice is gone" in render_memo([nothing.run])
    assert analyze(history(204, 0.4)[200:], like=tmp_path / "run").spec.features == ()
    few = again(tmp_path / "run", logged(tmp_path / "few.csv", 5, 0.3, rate=0.002))
    assert gain_of_asking(few) == pytest.approx(gain_of_asking(Analysis.load(asking)), abs=0.03)
    assert "Not settled after 5 tests" in render_memo([few.run])


@pytest.mark.parametrize("outcome", ["opens", "Clicks from opens"])
def test_tests_of_another_outcome_change_nothing(asking, tmp_path, outcome):
    found = again(asking, logged(tmp_path / "log.csv", 30, -0.2, outcome, 0.4))
    assert found.spec == Analysis.load(asking).spec and "change none of its advice" in render_memo(
        [found.run]
    )


def test_a_history_too_short_for_any_effect_takes_its_advice_from_the_tests(tmp_path):
    found = analyze(
        history(40, 0), **COLUMNS, tests=logged(tmp_path / "log.csv", 30, 0.25), out=tmp_path / "run"
    )
    assert found.run.is_description and gain_of_asking(found) == pytest.approx(0.25, abs=0.06)
    assert "**Next step.** Use a question mark" in (tmp_path / "run" / "memo.md").read_text()
    assert found.refute().empty and plan(found).record["next_habit"]["feature"] != "question"
    found.drop("question")
    assert "**Next step.** Use a question mark" not in render_memo([found.run])


def test_a_log_needs_no_export(cli, tmp_path):
    shown = cli("analyze", "--tests", logged(tmp_path / "log.csv", 24, 0.3), "--out", tmp_path / "run")
    assert "24 tests settle it: it helps" in shown.out and "In the spec: question" in shown.out
    assert analyze(like=tmp_path / "run").spec.features == Analysis.load(tmp_path / "run").spec.features


def test_a_log_too_short_to_analyse_alone_points_to_plan(tmp_path):
    with pytest.raises(InputError, match="plan --log"):
        analyze(tests=logged(tmp_path / "log.csv", 6, 0.3))


def test_a_schedule_by_post_counts_as_tests(asking, tmp_path):
    plan(posts=60, habit="question", out=(file := tmp_path / "schedule.csv"))
    posts = pd.read_csv(file)
    results = np.random.default_rng(0).lognormal(6, 0.1, 60) * np.where(posts.version == "with", 0.7, 1)
    posts.assign(result=results.round()).to_csv(file, index=False)
    assert "30 pairs of posts overturn" in render_memo([again(asking, file).run])


def test_a_file_that_is_no_log_is_refused(tmp_path):
    history(40, 0).to_csv(file := tmp_path / "posts.csv", index=False)
    with pytest.raises(InputError, match="no test log"):
        analyze(file, **COLUMNS, tests=file)
