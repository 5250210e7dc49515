"""An edit has one size and one direction, wherever advice is given."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from exports import titles

import causaltext
from causaltext.analysis.revisions import with_refutations
from causaltext.exports.direction import usual_direction
from causaltext.report.memo import render_memo
from causaltext.run.findings import Refutation

ROWS = 1500


def counted(mean, factor, outcome="clicks"):
    """A question multiplies the mean by `factor`."""
    rng = np.random.default_rng(0)
    asks = rng.random(ROWS) < 0.4
    counts = rng.poisson(mean * factor**asks * rng.lognormal(0, 0.3, ROWS))
    return pd.DataFrame({"text": titles(rng, ROWS) + np.where(asks, "?", ""), outcome: counts, "sent": 1000})


def analyze(table, **options):
    return causaltext.analyze(table, text="text", outcome=table.columns[1], features="question", **options)


@pytest.mark.parametrize("scale", ["raw", "log"])
def test_dropping_what_halves_the_outcome_doubles_it_in_the_memo_the_table_and_the_score(scale):
    found = analyze(counted(100, 0.5), scale=scale)
    (bet,), scored = found.bets.itertuples(), causaltext.score(found, ["How it works?", "How it works"])
    amount, share = map(
        float, re.search(r"gains about (\S+) clicks \((\d+)%", render_memo([found.run])).groups()
    )
    assert bet.advice == "avoid" and bet.relative_gain == pytest.approx(1, abs=0.1)
    assert amount == pytest.approx(bet.gain, abs=0.05) and share == round(100 * bet.relative_gain)
    (edit,) = scored.records[0]["edits"]
    assert edit["change"] == pytest.approx(-bet.estimate) == pytest.approx(np.diff(scored.table.score)[0])
    assert f"question mark: +{f'{share:.0f}%' if scale == 'log' else amount}" in repr(scored)
    assert abs(bet.estimate) < abs(found.spec.features[0].effect)


@pytest.mark.parametrize("mean", [0.3, 2, 50])
def test_a_percentage_on_the_log_scale_is_that_of_the_outcome_however_small_the_counts(mean):
    found = analyze(table := counted(mean, 2), scale="log")
    (feature,), spec = found.spec.features, found.spec
    means = np.log(table.clicks.groupby(table.text.str.endswith("?")).mean())
    assert feature.ci_low < means[True] - means[False] < feature.ci_high
    assert feature.effect == pytest.approx(np.log(2), abs=0.15)
    assert "1 + clicks" not in repr(causaltext.score(found, "Why?"))
    is_high = np.log1p(table.clicks) > spec.outcome.class_cuts[1]
    seen = is_high.groupby(table.text.str.endswith("?")).mean()
    assert spec.class_probabilities(["No", "No?"]).high.tolist() == pytest.approx(seen.tolist(), abs=0.08)


def test_two_features_that_are_nearly_one_count_once():
    found = causaltext.analyze(
        counted(100, 2), text="text", outcome="clicks", features="question", patterns={"mark": r"\?$"}
    )
    assert len(found.spec.features) == 2
    assert found.spec.score("Why?")[0] == pytest.approx(found.spec.features[0].shrunk.estimate, rel=0.01)


@pytest.mark.parametrize(
    "name",
    [
        "Unsubscribes",
        "unsub_rate",
        "Spam complaints",
        "HardBounces",
        "Cost per click",
        "Avg. CPC",
        "Abmeldungen",
        "Amount spent (USD)",
        "Average position",
        "Subscribers lost",
        "Pro plan cancellations",
        "Per-send unsubscribes",
        "Not delivered",
        "Revenue lost",
    ],
)
def test_what_nobody_wants_more_of_is_lower_by_default(name):
    assert usual_direction(name) == "lower"


@pytest.mark.parametrize(
    "name",
    [
        "Clicks",
        "Subscribers",
        "Time spent",
        "Clicks per cost",
        "Opens excluding bounces",
        "Non-bounce visits",
        "Return on ad spend",
        "costume_views",
        "clicks/spend",
        "Return on spend",
        "Abandoned cart revenue",
        "Cost savings",
        "Revenue to cost ratio",
    ],
)
def test_other_outcomes_are_higher_by_default(name):
    assert usual_direction(name) == "higher"


def test_everything_follows_the_direction_and_the_index_stays_the_outcome():
    table = counted(20, 2, "unsubscribes")
    found, drafts = analyze(table, per="sent"), ["How it works?", "How it works"]
    memo, (asks, plain) = render_memo([found.run]), causaltext.score(found, drafts).records
    assert "want it to go down" in memo and "**Next step.** Don't use a question mark" in memo
    assert (asks["rank"], plain["rank"]) == (2, 1) and asks["score"] > plain["score"] and not plain["edits"]
    assert asks["edits"][0]["change"] < 0 < asks["hurts"][0]["change"] and not plain["too_close_to_call"]
    assert np.mean(["?" in text for text in found.run.best_texts]) < 0.1
    assert causaltext.plan(found, lift="10%").record["lift"] == -0.1
    assert causaltext.decide(arms={"A": (140, 20000), "B": (40, 20000)}, run=found).call.startswith(
        "Pick “B”"
    )
    assert "**Next step.** Use a question" in render_memo([analyze(table, per="sent", better="higher").run])


@pytest.mark.parametrize(("flags", "winner"), [((), "Calm"), (("--better", "higher"), "Shouty")])
def test_decide_picks_the_fewer_unsubscribes_unless_told_otherwise(flags, winner, cli, tmp_path):
    (file := tmp_path / "test.csv").write_text("subject,unsubscribes,sent\nShouty,140,20000\nCalm,40,20000\n")
    shown = cli("decide", file, "--text", "subject", "--outcome", "unsubscribes", "--per", "sent", *flags)
    assert f"Pick “{winner}”" in shown.out and "counts as better" in shown.out


def test_rank_follows_the_direction(meaning_run):
    run, drafts = (
        causaltext.Analysis.load(meaning_run).run,
        ["A deadly storm is coming", "A nice day", "Cake"],
    )
    outcome = run.spec.outcome.model_copy(update={"better": "lower"})
    lower = run.model_copy(update={"spec": run.spec.model_copy(update={"outcome": outcome})})
    up, down = (causaltext.rank(own, drafts).table for own in (run, lower))
    assert (up["rank"] + down["rank"] == 4).all() and up.forecast.equals(down.forecast)
    assert (down.beats_next.dropna() > 0.5).all()


@pytest.mark.parametrize("way", ["in place", "copied over"])
def test_a_dropped_feature_leaves_the_brief_and_all_that_reads_drafts(way, cli, run_folder, tmp_path):
    if way == "in place":
        assert cli("drop", run_folder, "question").status == 0
        assert (
            "question mark" not in (run_folder / "memo.md").read_text("utf-8").split("## Your questions")[0]
        )
    else:
        cli("drop", run_folder, "question", "--out", tmp_path / "less.json")
        shutil.copy(tmp_path / "less.json", run_folder / "spec.json")
    run = causaltext.Analysis.load(run_folder).run
    assert "question" not in [feature.name for feature in run.spec.features] and run.spec.features
    assert "Use a question" not in render_memo([run]) + cli("score", run_folder, "No").out
    assert with_refutations(run, []).spec == run.spec


def test_a_spec_of_another_run_is_refused(run_folder):
    analyze(counted(100, 2)).spec.save(run_folder / "spec.json")
    with pytest.raises(causaltext.InputError, match="another run"):
        causaltext.Analysis.load(run_folder)


def test_a_refuted_feature_leaves_the_spec_until_it_passes(analysis):
    test = Refutation(feature="question", refuter="data_subset", passed=False, expected=0, simulations=2)
    failed = causaltext.Analysis(with_refutations(analysis.run, [test]))
    assert failed.spec.score("Why?")[0] == 0 and "Use a question" not in render_memo([failed.run])
    assert (
        failed.effects.query("feature == 'question' and estimator == 'combined'").verdict.item() == "unclear"
    )
    assert with_refutations(failed.run, [test.model_copy(update={"passed": True})]).spec == analysis.spec


def test_a_part_that_only_goes_with_a_cause_gets_no_weight_of_its_own():
    rng, table = np.random.default_rng(1), counted(100, 2)
    table["text"] += np.where(table.text.str.endswith("?") & (rng.random(ROWS) < 0.7), "?", "")
    found = causaltext.analyze(
        table, text="text", outcome="clicks", features="question", patterns={"twice": r"\?\?"}
    )
    weights = dict(
        zip((feature.name for feature in found.spec.features), found.spec.index.weights, strict=True)
    )
    assert min(feature.effect for feature in found.spec.features) > 50
    assert weights == pytest.approx({"question": 105, "twice": 0}, abs=12)


def test_the_best_texts_are_no_flukes_of_tiny_audiences():
    rng, table = np.random.default_rng(0), counted(2, 20, "clicks")
    is_tiny = rng.random(len(table)) < 0.4
    sent, rates = np.where(is_tiny, 30, 20_000), 0.03 * np.exp(rng.normal(0, 0.3, len(table)))
    table = table.assign(sent=sent, clicks=rng.binomial(sent, rates))
    table["text"] = [
        f"{text} {'tiny' if tiny else 'large'}" for text, tiny in zip(table.text, is_tiny, strict=True)
    ]
    best = analyze(table, per="sent").run.best_texts[:10]
    unshrunk = table.text[(table.clicks / table.sent).nlargest(10).index]
    assert sum("tiny" in text for text in best) == 0 and unshrunk.str.contains("tiny").sum() >= 8
