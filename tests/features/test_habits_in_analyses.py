import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import prepare
from causaltext.corpus.build import build_corpus
from causaltext.corpus.read import read_source
from causaltext.report.advice import advice_for

WORDS = (
    "garden rent kitchen river market school winter bridge letter office train coffee museum island".split()
)


def letters(rows=600):
    """A how-to gains 1, and a subtitle 2."""
    rng = np.random.default_rng(0)

    def phrase():
        return " ".join(rng.choice(WORDS, 4))

    how_to, emoji, subtitle, series, colon = rng.random((5, rows)) < 0.35
    titles = [
        f"{f'Part {row}: ' * int(series[row])}{'How to find' if how_to[row] else 'Now to find'} {phrase()}"
        f"{': again' * int(colon[row])}{' 🎉' * int(emoji[row])}{' ends tonight' * (row < 5)}"
        for row in range(rows)
    ]
    return pd.DataFrame(
        {
            "title": titles,
            "subtitle": [phrase() * int(has) for has in subtitle],
            "views": 10 + how_to + 2 * subtitle + rng.normal(size=rows),
        }
    )


def prepared(table, **keywords):
    options = AnalysisOptions(text="title", outcome="views", **keywords)
    return prepare(build_corpus(read_source(table, options), options), options)


def test_common_habits_are_estimated_and_a_rare_one_only_on_request():
    found = prepared(letters())
    assert {"how_to", "emoji", "series_tag", "two_parts", "has_subtitle"} <= set(found.wanted)
    assert "urgency" in found.design.blocks and not {"urgency", "merge_tag"} & set(found.wanted)
    assert not found.asked and not found.notes
    assert prepared(letters(), features=["urgency"]).wanted == ["urgency"]


def test_a_series_tag_is_not_adjusted_for_its_colon_but_a_colon_is_for_the_tag():
    design = prepared(letters()).design
    assert "two_parts" not in design.confounders(["series_tag"])
    assert "series_tag" in design.confounders(["two_parts"])


def test_a_users_feature_takes_a_habits_name():
    table = letters().assign(list=np.arange(600) % 2)
    found = prepared(
        table, patterns={"how_to": "river"}, word_lists={"urgency": ["train"]}, feature_columns=["list"]
    )
    sources = [found.measured[name].definition.source for name in ("how_to", "urgency", "list")]
    assert sources == ["pattern", "words", "column"] and not found.design.related["list"]
    with pytest.raises(causaltext.InputError, match="already a feature"):
        prepared(table, patterns={"number": "river"})


def test_habits_that_need_english_are_no_obstacle_in_another_language():
    found = prepared(letters(), language="it")
    assert {"emoji", "two_parts"} <= set(found.wanted) and "how_to" not in found.measured
    assert prepared(letters(), language="it", features=["how_to"]).measured["how_to"].obstacle


def test_a_subtitle_is_not_adjusted_for_itself_but_other_features_are():
    table = letters()
    assert ("--context-text", "subtitle") in causaltext.inspect(table).options
    assert ("--context-text", "subtitle") not in causaltext.inspect(table[table.subtitle != ""]).options
    analysis = causaltext.analyze(
        table, text="title", outcome="views", context_text="subtitle", features=["has_subtitle", "how_to"]
    )
    assert "subtitle (text)" in analysis.run.design.confounders(["how_to"])
    effects = {feature.name: feature.effect for feature in analysis.spec.features}
    assert effects == pytest.approx({"has_subtitle": 2, "how_to": 1}, abs=0.3)
    assert {advice_for(finding).do for finding in analysis.run.findings} == {
        "Add a subtitle",
        "Frame it as a how-to",
    }
    drafts = pd.DataFrame({"title": ["Now to find rent"] * 2, "has_subtitle": [1, 0]})
    scores = causaltext.score(analysis, file=drafts).table.sort_values("rank").score
    assert scores.tolist() == pytest.approx([2, 0], abs=0.3)
    written = drafts[["title"]].assign(subtitle=["On the river", ""])
    assert causaltext.score(analysis, file=written).table.sort_values("rank").score.equals(scores)
    assert causaltext.score(analysis, "Now to find rent").table.score.tolist() == [0]
