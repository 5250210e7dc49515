import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causaltext import InputError, Spec, score
from causaltext.simulate.posts import simulate_posts
from causaltext.spec import SpecFeature
from causaltext_generators.data.writable_features import without_features

PLAIN = "The wok is useful for dinner. We compared the pan with several others. Read more on soup."
ASKING = PLAIN.replace("The wok is useful for dinner.", "Is the wok useful for dinner?")
NEGATED = PLAIN.replace("is useful", "is never useful")


def with_index(spec, weights, covariance):
    """A spec of question and number alone."""
    features = tuple(
        each.model_copy(update={"std_error": 1, "ci_low": -1.9, "ci_high": 1.9, "prevalence": 0.25})
        for name in ("question", "number")
        for each in spec.features
        if each.name == name
    )
    index = spec.index.model_copy(update={"weights": weights, "covariance": covariance})
    return spec.model_copy(update={"features": features, "index": index})


@pytest.fixture
def needs_slides(analysis):
    spec = with_index(analysis.spec, (2, 1), ((1, 0), (0, 1)))
    slides = spec.features[1].model_dump() | {"name": "slides", "source": "column", "from_text": False}
    return spec.model_copy(update={"features": (spec.features[0], SpecFeature(**slides))})


def test_the_change_and_its_interval_match_a_hand_calculation(analysis):
    spec = with_index(analysis.spec, (2, -1), ((0.04, 0.01), (0.01, 0.09)))
    (found,) = score(spec, "Why?").records
    margin = 1.959964 * np.sqrt(0.75**2 * 0.04 - 2 * 0.75 * 0.25 * 0.01 + 0.25**2 * 0.09)
    assert (found["score"], found["change"]) == pytest.approx((2, 1.75))
    assert (found["ci_low"], found["ci_high"]) == pytest.approx((1.75 - margin, 1.75 + margin))


def test_the_analysed_texts_have_no_expected_change_on_average(analysis, posts):
    assert score(analysis.spec, posts.text).table.change.mean() == pytest.approx(0, abs=1e-9)


def test_reasons_name_their_words_and_each_edit_gains_what_it_promises(analysis):
    negated, plain, asking = score(analysis.spec, [NEGATED, PLAIN, ASKING]).records
    assert [(each["feature"], each["words"]) for each in negated["hurts"]] == [("negation", ["never"])]
    assert [(each["feature"], each["words"]) for each in asking["helps"]] == [("question", ["?"])]
    promised = {each["feature"]: each["change"] for each in negated["edits"]}
    assert list(promised.values()) == sorted(promised.values(), reverse=True)
    assert promised["negation"] == pytest.approx(plain["score"] - negated["score"])
    assert promised["question"] == pytest.approx(asking["score"] - plain["score"])


@pytest.mark.parametrize(
    ("variance", "verdict"), [(0.01, "Draft 2 leads, by +1.00"), (1, "Too close to call: drafts 1 and 2")]
)
def test_rivals_are_too_close_to_call_only_within_the_uncertainty(analysis, variance, verdict):
    found = score(with_index(analysis.spec, (2, 1), ((variance, 0), (0, variance))), ["Top 3", "Why?"])
    assert found.table["rank"].tolist() == [2, 1] and verdict in repr(found)


def test_rivals_with_the_same_features_tie(analysis):
    found = score(analysis.spec, [PLAIN, PLAIN.replace("wok", "pot")])
    assert found.table.too_close_to_call.all() and "have the same features" in repr(found)


def test_only_drafts_unlike_the_analysed_texts_are_flagged(analysis):
    assert (score(analysis.spec, simulate_posts(500, seed=2).text).table.unlike != "").mean() < 0.04
    short, foreign = score(analysis.spec, ["Wok?", "Dies ist ein ganz anderer Text. " * 6]).table.unlike
    assert "it has 1 word," in short and "0% of its words are common" in foreign


def test_a_spec_of_format_1_scores_and_says_what_it_cannot_check():
    found = score(Path(__file__).parent.parent / "fixtures" / "run_v1", "Why?")
    assert found.records[0]["unlike"] is None and "Analyze again" in repr(found)


def test_a_file_gives_the_same_json_lines_as_its_drafts_in_order(cli, saved_run, tmp_path):
    drafts = [NEGATED, "=1+1, “quoted”\n\nand <b>bold</b>", ASKING]
    pd.DataFrame({"Draft": drafts}).to_csv(tmp_path / "drafts.csv", index=False, encoding="utf-8-sig")
    direct = cli("score", saved_run / "spec.json", *drafts, "--json").out
    options = "--file", tmp_path / "drafts.csv", "--text", "Draft", "--out", tmp_path / "scores.csv"
    assert cli("score", saved_run, *options, "--json").out == direct
    records = [json.loads(line) for line in direct.splitlines()]
    assert [each["text"] for each in records] == drafts
    assert [each["score"] for each in records] == pytest.approx(Spec.load(saved_run).score(drafts))
    assert pd.read_csv(tmp_path / "scores.csv").text[1].startswith("'=")
    assert "exists already" in cli("score", saved_run, *options).err


def test_drafts_stay_text_in_a_terminal_and_a_notebook(cli, saved_run, analysis):
    hostile = "[red]A\x1b[2J <script>alert(1)</script> wok?"
    shown = cli("score", saved_run, hostile).out
    assert "[red]A" in shown and "\x1b" not in shown
    page = score(analysis.spec, hostile)._repr_html_()
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "a question mark</td>" in analysis._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Fine?", "  "], "Draft 2 is empty"),
        (["<br>"], "Draft 1 is empty"),
        ([], "Give either"),
        (["--text", "A draft"], "names a column"),
        (["--file", "drafts.csv", "--text", "titel"], "Did you mean 'title'?"),
        (["--file", "drafts.csv", "--text", "title"], "Row 3 of drafts.csv is empty"),
    ],
)
def test_bad_drafts_are_refused_by_name(cli, saved_run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("drafts.csv").write_text("title,id\nWhy?,1\n,2\n")
    shown = cli("score", saved_run, *arguments)
    assert shown.status == 2 and message in shown.err


def test_a_feature_that_text_cannot_give_is_named_or_read_from_its_column(needs_slides):
    with pytest.raises(InputError, match="'slides' comes from a column"):
        score(needs_slides, "Why?")
    table = pd.DataFrame({"text": ["Why?", "So."], "slides": [0, 4]})
    assert score(needs_slides, table).table.score.tolist() == [2, 1]
    with pytest.raises(InputError, match="Give every draft a number"):
        score(needs_slides, table.assign(slides=[1, None]))


def test_in_an_unshrunk_spec_with_few_clusters_the_allowance_for_rivals_follows_the_t_distribution(analysis):
    spec, width = with_index(analysis.spec, (2, 1), ((1, 0), (0, 1))), stats.t.isf(0.025, 4)
    features = tuple(
        each.model_copy(update={"ci_low": -width, "ci_high": width, "shrunk": None}) for each in spec.features
    )
    found = score(spec.model_copy(update={"features": features}), ["Why 3?", "Why?", "Top 3", "So."]).records
    assert found[1]["behind_leader"]["ci_high"] == pytest.approx(-1 + stats.t.isf(0.025 / 3, 4))


def test_an_analysis_scores_as_its_spec_and_says_why_the_total_is_not_the_effect(analysis):
    assert score(analysis, "Why?").records == score(analysis.spec, "Why?").records
    assert "of texts have a question mark already" in repr(score(analysis, "Why?"))
    with pytest.raises(InputError, match="is no spec"):
        score({"comments": analysis}, "Why?")


def test_an_empty_spec_gives_no_number(analysis):
    empty = without_features(analysis.spec, [each.name for each in analysis.spec.features])
    assert not any(map(str.isdigit, repr(score(empty, "Why?")).partition("Warning")[0]))


def test_a_draft_stuffed_with_one_word_is_unlike_the_corpus(analysis, posts):
    stuffed, real = score(analysis, ["not " * 30, posts.text[0]]).records
    assert "repeat an earlier one" in stuffed["unlike"][0] and real["unlike"] == []


def test_a_narrow_code_page_keeps_the_minus_sign(analysis, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert b"Hurts: -2" in repr(score(analysis, "It is not.")).encode("cp1252")


def test_an_older_spec_measures_escape_codes_as_it_always_did(analysis):
    features = tuple(feature.model_copy(update={"version": 1}) for feature in analysis.spec.features)
    newer = analysis.spec.model_copy(update={"features": features})
    older = newer.model_copy(update={"format_version": 3})
    assert [spec.measure("Wok_x000D_").number[0] for spec in (older, newer)] == [1, 0]
