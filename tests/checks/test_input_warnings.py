"""Each mistake of a real export, rebuilt with a known truth."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from tables import corpus_of, prepared_of

import causaltext
from causaltext.checks.input_warnings import habit_warnings, other_metrics, selection_warnings
from causaltext.checks.unused_columns import unused_column_warnings
from causaltext.effects.estimators import fit_effect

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


def look(table, feature="question", adjust=(), **options):
    """The warnings, and a function for the feature's estimate."""
    prepared = prepared_of(table, outcome="score", adjust=adjust, **options)
    corpus, design = prepared.corpus, prepared.design
    warnings = [
        *(warning for *_, warning in other_metrics(corpus)),
        *selection_warnings(corpus),
        *habit_warnings(corpus, patterns=options.get("adjust_patterns", {}).values()),
        *unused_column_warnings(corpus, design, [feature]),
    ]
    return warnings, lambda: fit_effect(
        design.sample(feature), population="all", seed=0, neural=False
    ).estimate("combined")


def covers(estimate, truth):
    found = estimate()
    return found.ci_low < truth < found.ci_high


def advice(warnings):
    (warning,) = warnings
    return shlex.split(re.split(r"\b[Aa]dd (?=--)", warning)[-1])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_adjusting_for_another_metric_erases_an_effect_and_draws_a_warning(rng):
    asks = rng.random(ROWS) < 0.5
    appeal = asks + rng.normal(size=ROWS)
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": appeal + rng.normal(0, 0.2, ROWS)})
    table["responses"] = table["x7"] = rng.poisson(np.exp(3 + appeal / 2))
    warnings, estimate = look(table, adjust=("responses", "x7"))
    assert ["looks like another metric" in each for each in warnings] == [
        True,
        True,
    ] and estimate().ci_high < 0.5
    table = table.drop(columns="x7").assign(
        word_count=asks, edited=appeal > 1, preview=pd.Series(["cut \ud83d"] * ROWS, dtype=object)
    )
    assert "--by 'responses' looks like another metric" in look(table, by="responses")[0][0]
    warnings, estimate = look(table)
    assert warnings == [] and covers(estimate, 1)


@pytest.mark.parametrize(("sections", "option"), [(4, "--adjust"), (250, "--within")])
def test_a_forgotten_section_draws_a_warning_that_names_its_option(sections, option, rng):
    section = rng.integers(sections, size=ROWS)
    asks = rng.random(ROWS) < 0.15 + 0.7 * (section % 2)
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(-2 * (section % 2))})
    table["subreddit"] = [f"r/{each}x" for each in section]
    warnings, estimate = look(table)
    assert advice(warnings) == [option, "subreddit"]
    if option == "--adjust":
        warnings, mended = look(table, adjust=("subreddit",))
        assert estimate().ci_high < -1 and warnings == [] and covers(mended, 0)


def test_a_stock_label_draws_a_warning_and_is_mended_by_its_pattern(rng):
    is_ask = rng.random(ROWS) < 0.25
    asks = rng.random(ROWS) < np.where(is_ask, 0.8, 0.25)
    texts = np.where(is_ask, "Ask HN: ", "") + marked(lines(rng), asks)
    table = pd.DataFrame({"text": texts, "score": rng.normal(-2.0 * is_ask)})
    assert advice(look(table)[0]) == ["--adjust-pattern", "ask_hn=^ask hn:"]
    assert not covers(look(table, strip=["^Ask HN: "])[1], 0)
    warnings, estimate = look(table, strip=["^Ask HN: "], adjust_patterns={"ask_hn": "^Ask HN:"})
    assert warnings == [] and covers(estimate, 0)


def test_lines_added_after_success_draw_a_warning_and_are_mended_by_stripping(rng):
    score = rng.normal(size=ROWS)
    edited = rng.random(ROWS) < np.where(score > 0.5, 0.7, 0.05)
    additions = rng.choice(["\n\nEdit: thanks!", "\n\nUPDATE: a typo."], ROWS)
    texts = marked(lines(rng), rng.random(ROWS) < 0.3, "!") + np.where(edited, additions, "")
    table = pd.DataFrame({"text": texts, "score": score})
    option, pattern = advice(look(table, "exclamation")[0])
    warnings, estimate = look(table, "exclamation", strip=[pattern])
    titled = table.assign(body=texts, text=marked(lines(rng), rng.random(ROWS) < 0.5))
    assert advice(look(titled, context_text="body")[0]) == [option, pattern]
    assert option == "--strip" and warnings == [] and covers(estimate, 0)


def test_a_second_text_removes_the_confounding_that_its_subject_brings(rng):
    pets = rng.random(ROWS) < 0.5
    words = np.array(["tax bond audit ledger invoice".split(), "puppy kitten leash paws kennel".split()])
    bodies = [" ".join(rng.choice(words[int(each)], 6)) for each in pets]
    asks = rng.random(ROWS) < 0.25 + 0.5 * pets
    table = pd.DataFrame({"text": marked(lines(rng), asks), "body": bodies, "score": rng.normal(2.0 * pets)})
    assert not covers(look(table)[1], 0) and covers(look(table, context_text="body")[1], 0)


def test_only_a_top_list_is_taken_for_one(rng):
    def warns(scores):
        table = pd.DataFrame({"text": lines(rng, len(scores)), "score": np.sort(scores)[::-1]})
        corpus = corpus_of(table, outcome="score")
        return any("top posts" in each for each in selection_warnings(corpus))

    views = np.round(rng.lognormal(4, 1.5, 5000))
    assert warns(np.sort(views)[-500:])
    whole = (
        views,
        rng.poisson(40, 500),
        rng.geometric(0.05, 500),
        rng.lognormal(3, 0.5, 500),
        rng.uniform(5, 9, 500),
    )
    assert not any(map(warns, whole))


def test_a_verdict_that_depends_on_the_scale_is_pointed_out(rng):
    asks = rng.random(ROWS) < 0.5
    score = np.round(
        100 * np.exp(rng.normal(-0.3 * asks, np.where(asks, 1.1, 0.2)))
    )  # higher mean, lower median
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": score})
    analysis = causaltext.analyze(table, text="text", outcome="score", features="question", scale="log")
    assert any("'question' (lowers here, raises there)" in each for each in analysis.warnings)


def test_a_clean_file_draws_no_warning(analysis, rng):
    assert analysis.warnings == ()
    for _ in range(3):
        asks, followers = rng.random(ROWS) < 0.4, np.round(rng.lognormal(6, 1, ROWS))
        table = pd.DataFrame(
            {"text": marked(lines(rng), asks), "score": rng.normal(asks + np.log(followers))}
        )
        table = table.assign(
            followers=followers,
            id=range(ROWS),
            author=[f"u{each}x" for each in rng.integers(300, size=ROWS)],
            desk=np.where(rng.random(ROWS) < 0.2 + 0.6 * asks, "a", "b"),
            created=rng.integers(16e8, 17e8, ROWS),
        )
        assert look(table)[0] == look(table, adjust=("followers",))[0] == []


@pytest.mark.parametrize("clock", ["id", "Nr", "post", "row", "sent"])
def test_a_trend_is_found_whatever_shows_the_order(clock, rng):
    time = np.linspace(0, 1, ROWS)
    asks = rng.random(ROWS) < 0.15 + 0.7 * time
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(3 * time)})
    columns = {
        "id": 10**18 + np.cumsum(rng.integers(1, 10**6, ROWS)),
        "Nr": np.arange(ROWS, 0, -1),
        "post": [f"post-{each}" for each in range(ROWS)],
        "sent": [*pd.date_range("2022-01-01", periods=ROWS - 1).strftime("%m/%d/%y"), "Draft"],
    }
    if clock in columns:
        table[clock] = columns[clock]
    table = table.sample(frac=1, random_state=0) if clock in ("id", "post", "sent") else table
    warnings, estimate = look(table)
    assert advice(warnings) == ["--adjust", clock] and not covers(estimate, 0)
    warnings, estimate = look(table, adjust=(clock,))
    assert warnings == [] and covers(estimate, 0)


def test_a_file_sorted_by_a_result_shows_no_trend(rng):
    asks = rng.random(ROWS) < 0.5
    table = pd.DataFrame({"text": marked(lines(rng), asks), "score": rng.normal(1.0 * asks)})
    assert (
        look(table.sort_values("score"))[0]
        == look(table.sort_values("score").assign(id=range(ROWS)))[0]
        == []
    )
    table["likes"] = rng.normal(table.score + asks)
    assert look(table.sort_values("likes"))[0] == []
