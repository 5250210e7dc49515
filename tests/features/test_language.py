import exports
import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext.features.language import detect_language


@pytest.fixture(scope="module")
def forums(data):
    return pd.read_parquet(data / "reddit_titles.parquet").groupby("forum").title.agg(list)


@pytest.mark.parametrize(("forum", "code"), [("de", "de"), ("Quebec", "fr"), ("mexico", "es")])
def test_real_titles_get_their_language_alone_and_among_english_ones(forum, code, forums, data):
    english = list(pd.read_csv(data / "upworthy.csv").headline[:700])
    assert detect_language(forums[forum][:100]).code == code and detect_language(english).code == "en"
    mixed = detect_language(english + forums[forum][:300])
    assert (mixed.code, mixed.is_mixed) == (code, True)


@pytest.mark.parametrize("words", [1, 2, 3])
def test_english_search_queries_are_english(words, data):
    titles = pd.read_parquet(data / "stackexchange_travel.parquet").title[:400]
    queries = [" ".join([word for word in each.lower().split() if len(word) > 4][:words]) for each in titles]
    assert detect_language(queries).code == "en"


def test_chinese_titles_are_neither_one_word_nor_english():
    rng = np.random.default_rng(0)
    asks = rng.random(exports.ROWS) < 0.5
    table = pd.DataFrame(
        {"text": exports.chinese(rng) + np.where(asks, "？", ""), "clicks": rng.normal(1.0 * asks)}
    )
    found = causaltext.analyze(table, text="text", outcome="clicks")
    effects = found.effects.query("estimator == 'combined'").set_index("feature")
    assert effects.verdict[effects.verdict != "not_estimable"].to_dict() == {"question": "raises"}
    assert all(
        "Chinese" in effects.reason[name] for name in ("word_count", "indefinite_article", "noun_share")
    )


def test_a_named_language_is_taken_as_given(posts):
    found = causaltext.analyze(
        posts[:200], text="text", outcome="comments", features="negation", language="de"
    )
    assert found.effects.reason.str.contains("German").all() and "--language en" in found.warnings[0]
