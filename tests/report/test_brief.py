import io
import re
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from rich.console import Console

import causaltext
from causaltext.report.brief import Brief
from causaltext.report.doubts import CAUSES
from causaltext.report.memo import render_memo
from causaltext.report.page import render_report
from causaltext.report.terminal import print_findings
from causaltext.report.units import OutcomeUnits, Units
from causaltext.run.findings import Cause, ShrunkEffect

JARGON = (
    r"--\w|\w_\w|\\b|\b(?:interval|significan|confound|estima|covariate|propensit|overlap|spec\b|regress|p-value|"
    r"variance|bootstrap|Bayes|cluster|refut|AUC)|% (?:nouns|verbs|adjectives|adverbs|pronouns)"
)


@pytest.fixture(scope="module")
def small(posts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    table = posts[:300].rename(columns={"comments": "num_comments"})
    patterns = {"cheap_talk": r"\bcheap\b", "never_there": "zzz"}
    return causaltext.analyze(
        table, text="text", outcome="num_comments", patterns=patterns, out=folder
    ), folder


def sections(run):
    return {each.title: each for each in Brief(run).sections}


def changed(run, name, *, effect=None, **fields):
    finding = next(each for each in run.findings if each.definition.name == name)
    effects = dict.fromkeys(finding.effects, finding.effect.model_copy(update=effect or {}))
    finding = finding.model_copy(update={"effects": effects, "asked": False, **fields})
    return run.model_copy(update={"findings": (finding,)})


def test_do_and_avoid_hold_the_planted_effects_each_with_a_pair_of_real_texts(analysis, posts):
    found = sections(analysis.run)
    do, avoid = ({line.head: line for line in found[title].lines} for title in ("Do", "Avoid"))
    assert "Use a question mark." in do and any("negation" in head for head in avoid)
    has, lacks = (each.text for each in do["Use a question mark."].pair)
    assert "?" in has and "?" not in lacks
    assert all(posts.text.str.contains(each.strip("… "), regex=False).any() for each in (has, lacks))


def test_the_brief_has_no_flag_identifier_or_statistical_term(small, analysis, meaning_run):
    for run in (small[0].run, analysis.run, causaltext.Analysis.load(meaning_run).run):
        top = re.search(r'<section class="brief">(.*)</section>', render_report(run), re.DOTALL)[1]
        for page in (render_memo([run]), re.sub("<[^>]*>", "", top)):
            assert not re.findall(JARGON, page)
    assert re.findall(JARGON, render_report(analysis.run))


def test_every_feature_that_the_user_named_gets_an_answer(small):
    cheap, never = sections(small[0].run)["Your questions"].lines
    finding = next(each for each in small[0].run.findings if each.definition.name == "cheap_talk")
    assert Units(small[0].run).amount(finding.effect.estimate, finding).lstrip("+−") in cheap.detail
    assert never.detail.startswith("We cannot tell. 0 of the 300 texts")


@pytest.mark.parametrize(("margin", "little"), [(0.02, True), (2.0, False)])
def test_little_difference_is_said_only_where_the_interval_shows_it(margin, little, analysis):
    effect = {"estimate": 0.0, "ci_low": -margin, "ci_high": margin, "verdict": "unclear"}
    run = changed(analysis.run, "question", effect=effect, shrunk=None)
    assert ("Makes little difference" in sections(run)) == little


@pytest.mark.parametrize(("helps", "head"), [(0.9, "Use a"), (0.1, "Don't use a"), (0.6, None)])
def test_a_bet_needs_a_good_chance_and_says_what_would_settle_it(helps, head, analysis):
    shrunk = ShrunkEffect(
        estimate=helps - 0.5, probability_helps=helps, probability_hurts=1 - helps, more_texts=1123
    )
    run = changed(analysis.run, "question", effect={"verdict": "unclear"}, shrunk=shrunk)
    lines = sections(run)["Worth testing"].lines
    assert [each.head for each in lines] == [f"{head} question mark."] * bool(head)
    assert all("90% likely to help" in each.detail and "1,100 more texts" in each.detail for each in lines)
    assert "A/B tests" in Brief(run).next_step
    assert head or (
        "test first is a question mark" in Brief(run).next_step and "%" not in Brief(run).next_step
    )


def test_bets_cover_every_estimable_feature_and_stay_out_of_the_spec(small):
    analysis, folder = small
    bets, combined = (
        pd.read_csv(folder / "bets.csv"),
        analysis.effects.query("estimator == 'combined'").dropna(subset="estimate"),
    )
    assert bets.feature.tolist() == combined.feature.tolist()
    shrunk = bets.estimate.to_numpy() / combined.estimate.to_numpy()
    assert ((shrunk > 0) & (shrunk < 1)).all()
    assert not set(bets.feature[bets.is_bet]) & {each.name for each in analysis.spec.features}


def test_a_doubt_reaches_the_brief_in_plain_words(posts):
    table = posts[:300].assign(likes=lambda each: 3 * each.comments + np.arange(300) % 3)
    run = causaltext.analyze(
        table, text="text", outcome="comments", features=["question"], adjust=["likes"]
    ).run
    assert "Was “likes” settled before publishing?" in render_memo([run])
    assert not re.findall(JARGON, render_memo([run]))


def test_the_page_the_plot_and_the_terminal_give_the_same_estimate(analysis, saved_run):
    finding = next(each for each in analysis.run.findings if each.definition.name == "question")
    number = Units(analysis.run).amount(finding.effect.estimate, finding).lstrip("+")
    print_findings(analysis.run, Console(file=(screen := io.StringIO()), width=200))
    figure = analysis.plot()
    assert isinstance(figure, Figure)
    (panel,) = figure.axes
    assert finding.effect.estimate in [line.get_xdata()[0] for line in panel.lines]
    page = (saved_run / "report.html").read_text("utf-8")
    assert all(number in each for each in (page, screen.getvalue(), str(panel.texts[:])))
    assert (saved_run / "effects_plot.png").read_bytes().startswith(b"\x89PNG")
    assert (saved_run / "effects_plot.pdf").read_bytes().startswith(b"%PDF")


def test_dollars_and_other_scripts_in_a_name_are_plotted_as_text(posts, tmp_path):
    name = r"$\frac{ 点击 $"
    table = posts[:200].rename(columns={"comments": name})
    figure = causaltext.analyze(table, text="text", outcome=name, features=["question"], out=tmp_path).plot()
    assert name in figure.axes[0].get_xlabel()


def test_no_cause_of_doubt_is_put_in_jargon():
    assert set(CAUSES) == set(get_args(Cause))
    assert not re.findall(JARGON, " ".join(f"{words.reason} {words.question}" for words in CAUSES.values()))


@pytest.mark.parametrize(
    ("outcome", "percent", "gain", "level"),
    [
        ("num_comments", False, "3 num comments", "3 num comments"),
        ("1 Day", False, "3 in “1 Day”", "3 in “1 Day”"),
        ("score", False, "3 in “score”", "3 in “score”"),
        ("Open Rate", True, "3 percentage points of Open Rate", "3%"),
    ],
)
def test_a_number_is_followed_by_its_unit_as_a_person_would_write_it(outcome, percent, gain, level, analysis):
    spec = analysis.spec
    columns, own = (
        spec.columns.model_copy(update={"outcome": outcome}),
        spec.outcome.model_copy(update={"percent": percent}),
    )
    units = OutcomeUnits(spec.model_copy(update={"columns": columns, "outcome": own}))
    assert (f"3 {units.unit}", units.at("3")) == (gain, level)


def test_the_best_bet_is_listed_first_and_should_gain_most(analysis):
    def bet(name, estimate, chance):
        shrunk = ShrunkEffect(
            estimate=estimate, probability_helps=chance, probability_hurts=0, more_texts=None
        )
        return changed(analysis.run, name, effect={"verdict": "unclear"}, shrunk=shrunk).findings[0]

    brief = Brief(
        analysis.run.model_copy(update={"findings": (bet("number", 0.2, 0.9), bet("question", 0.9, 0.8))})
    )
    assert "best bet, 80% likely to help: use a question mark" in brief.next_step
    assert brief.bets.lines[0].head == "Use a question mark."
