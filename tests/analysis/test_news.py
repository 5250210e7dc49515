"""What a run says of the time since the one that it is like."""

import re

import exports
import newsletters
import numpy as np
import pandas as pd
import pytest
import themed
from report.test_brief import JARGON

import causaltext
from causaltext.report.brief import Brief
from causaltext.report.memo import render_memo
from causaltext.report.page import render_report

OLD, EFFECT = 200, 0.03
OPTIONS = {"text": "subject", "outcome": "opens", "per": "delivered", "features": ["question", "exclamation"]}


def sends(question=EFFECT, exclamation=0.0):
    """The effects are those on the newer half. The older half is always the same."""
    is_new, exclaims = np.arange(2 * OLD) >= OLD, np.random.default_rng(1).random(2 * OLD) < 0.3
    table = newsletters.sends(np.random.default_rng(0), effect=EFFECT, rows=2 * OLD)
    asks = table.subject.str.endswith("?")
    change = is_new * ((question - EFFECT) * asks + exclamation * exclaims)
    subjects = table.subject.where(~exclaims, table.subject.str.replace(" works", " works!"))
    return table.assign(subject=subjects, opens=table.opens + (change * table.delivered).round().astype(int))


@pytest.fixture(scope="module")
def earlier():
    return causaltext.analyze(sends()[:OLD], **OPTIONS)


def statuses(analysis):
    return {development.feature: development.status for development in analysis.run.news.developments}


def told(analysis):
    section = Brief(analysis.run).news
    said = " ".join([section.opening, *(f"{line.head} {line.detail}" for line in section.lines)])
    assert not re.findall(JARGON, said)
    return said


@pytest.mark.parametrize("start", [0, OLD // 2, OLD], ids=["cumulative", "rolling", "only new"])
def test_advice_that_still_works_has_held_and_paid_off(start, earlier):
    table = sends()
    table.loc[: OLD - 1, "opens"] += 9  # older counts have grown
    later = causaltext.analyze(table[start:], like=earlier)
    (payoff,) = later.run.news.payoffs
    assert later.run.news.new_rows == OLD and statuses(later) == {"question": "held"}
    assert 0 < payoff.found.ci_low < EFFECT < payoff.found.ci_high and "advice paid off" in told(later)
    for page in (render_memo([later.run]), render_report(later.run), later._repr_html_()):
        assert page.index("Since last time") < page.lower().index("a question mark")


@pytest.mark.parametrize(("now", "status"), [(0, "faded"), (-0.02, "reversed")])
def test_advice_that_has_stopped_working_is_taken_back_and_stays_so(now, status, earlier):
    later = causaltext.analyze(sends(now), like=earlier)
    assert statuses(later) == {"question": status} and "We take back" in told(later)
    assert not later.spec.features and not causaltext.analyze(sends(now), like=later).spec.features
    assert (
        now or causaltext.analyze(sends(now), **OPTIONS).spec.features
    )  # the average over both still shines


def test_effects_that_shrink_with_the_whole_outcome_have_not_faded(earlier):
    young = sends()[OLD:].assign(opens=lambda table: table.opens // 4)
    assert statuses(causaltext.analyze(young, like=earlier)) == {"question": "held"}


def test_no_change_is_claimed_across_two_ways_of_comparing(earlier):
    later = causaltext.analyze(sends(0), like=earlier, population="all")
    assert statuses(later) == {"question": "untold"} and "do not let us say" in told(later)


def test_an_effect_that_appears_is_told_from_one_that_more_texts_make_clear(earlier):
    later = causaltext.analyze(sends(exclamation=0.04), like=earlier)
    assert statuses(later)["exclamation"] == "appeared" and "a real change" in told(later)
    table = newsletters.sends(np.random.default_rng(0), effect=0.008, rows=900)
    few = causaltext.analyze(table[:100], **OPTIONS)
    many = causaltext.analyze(table, like=few)
    assert not few.spec.features and statuses(many) == {"question": "now_clear"}
    assert "no sign that your readers have changed" in told(many)


def test_the_same_texts_are_no_news_even_if_their_counts_have_grown(earlier):
    table = sends()[:OLD]
    assert "same texts and results" in told(causaltext.analyze(table, like=earlier))
    grown = causaltext.analyze(table.assign(opens=table.opens + 40)[::-1], like=earlier)
    assert told(grown) == "Nothing is new: the last analysis had all of these texts."


def test_a_subject_that_goes_out_again_is_a_new_text(earlier):
    table = sends()[: OLD + 5]
    table.loc[OLD:, "subject"] = table.subject[0]
    assert causaltext.analyze(table, like=earlier).run.news.new_rows == 5


@pytest.mark.parametrize("count", [1, 4, 30, 90])
def test_a_tiny_month_keeps_the_earlier_advice_and_nothing_fades(count, earlier, tmp_path):
    earlier.save(tmp_path)
    month = sends(0)[OLD : OLD + count]
    later = causaltext.analyze(month, like=tmp_path, out=tmp_path)
    asking = month.subject.str.contains("?", regex=False).sum()
    assert statuses(later) == {"question": "untold"} and f"({asking} of {count} did)" in told(later)
    assert causaltext.Spec.load(tmp_path) == earlier.spec and "still last time's" in told(later)
    assert causaltext.analyze(sends()[: OLD + 90], like=tmp_path).run.news.new_rows == 90


@pytest.mark.parametrize("start", [0, OLD], ids=["cumulative", "only new"])
def test_a_hit_is_named_as_text_but_no_fluke_old_hit_or_change_of_level(start, earlier):
    table = sends()[: OLD + 10]
    table.loc[OLD:, "opens"] += 500
    assert causaltext.analyze(table[start:], like=earlier).run.news.hits == ()
    table.loc[[OLD - 5, OLD + 4], "opens"] += 1200
    table.loc[OLD + 4, "subject"] = "A <i> tag & 2 * 3"
    table.loc[OLD + 6, ["delivered", "opens"]] = 60, 36
    later = causaltext.analyze(table[start:], like=earlier)
    assert [hit.text for hit in later.run.news.hits] == ["A <i> tag & 2 * 3"]
    assert "A &lt;i&gt; tag" in render_report(later.run) and r"A \<i\> tag" in render_memo([later.run])


def test_where_less_is_better_a_drop_pays_off_and_beats_expectation():
    table = sends().rename(columns={"opens": "unsubscribes"})
    table.loc[[OLD + 20, OLD + 40], "unsubscribes"] = 400, 3500
    first = causaltext.analyze(table[:OLD], **OPTIONS | {"outcome": "unsubscribes"})
    later = causaltext.analyze(table, like=first)
    assert [hit.text for hit in later.run.news.hits] == [table.subject[OLD + 20]]
    assert "bear out this advice: don't use a question mark" in told(later)
    assert "advice paid off" in told(later) and later.run.news.payoffs[0].found.estimate < 0


def test_only_rivals_are_compared_so_a_popular_test_is_no_hit():
    rng, test = np.random.default_rng(0), np.arange(600) // 3
    asks, level = rng.random(600) < 0.2 + 0.6 * (test % 2), np.where(test % 2, 0.02, 0.2)
    table = pd.DataFrame({"test": test, "title": exports.titles(rng, 600) + np.where(asks, "?", "")})
    table = table.assign(shown=20_000, clicks=rng.binomial(20_000, level + 0.004 * asks))
    options = {"text": "title", "outcome": "clicks", "per": "shown", "within": "test", "features": "question"}
    later = causaltext.analyze(table, like=causaltext.analyze(table[:300], **options))
    assert statuses(later) == {"question": "held"} and later.run.news.hits == ()
    assert table.clicks[asks].mean() < table.clicks[~asks].mean()


def test_the_forecast_is_judged_on_new_texts_and_a_concept_keeps_its_new_name(meaning_run):
    first, table = causaltext.Analysis.load(meaning_run), themed.headlines(150, seed=5)[0]
    first.rename("fear", "dread")
    later = causaltext.analyze(table, like=first, meaning=False)
    assert later.run.news.picks.ci_low > 0.6 and "forecast beat a coin toss" in told(later)
    assert later.run.request.options["concepts"]["dread"]["yes"] == themed.fear()["fear"]["yes"]
    shuffled = table.assign(clicks=table.clicks.to_numpy()[::-1])
    assert (
        causaltext.analyze(
            shuffled, like=first, meaning=False, concepts=None, features="question"
        ).run.news.picks.ci_low
        < 0.5
    )
