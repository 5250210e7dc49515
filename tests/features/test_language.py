import random
import shlex
import warnings
from dataclasses import replace
from io import BytesIO

import exports
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

import causaltext
from causaltext import InputError
from causaltext.base.markup import strip_markup
from causaltext.features.builtin import BUILT_IN
from causaltext.features.closed_words import read_word_classes
from causaltext.features.document import Document
from causaltext.features.language import detect_language
from causaltext.features.measure import choose_features
from causaltext.report.units import OutcomeUnits

GERMAN = [
    f"{who} {verb} {what} {where}"
    for who in ("Der Bürgermeister", "Die Regierung", "Unsere Nachbarin", "Das Gericht", "Die Schule")
    for verb in ("kauft", "verbietet", "prüft", "schließt")
    for what in ("das Schwimmbad", "die Brücke", "den Bahnhof", "alte Häuser")
    for where in ("in München", "am Wochenende", "nach langem Streit", "für viel Geld")
]

ENDINGS = ["", " heute", " schon wieder", " wohl doch", " und zahlt dafür", " laut einem neuen Bericht"]


def read(text):
    return Document(replace(strip_markup(text), any_script=True))


def combined(analysis):
    return analysis.effects.query("estimator == 'combined'").set_index("feature")


@pytest.fixture(scope="module")
def forums(data):
    return pd.read_parquet(data / "reddit_titles.parquet").groupby("forum").title.agg(list)


@pytest.fixture(scope="module")
def chinese():
    rng = np.random.default_rng(0)
    words = ["美食", *("".join(map(chr, each)) for each in rng.integers(0x4E00, 0x5200, (110, 2)))]
    asks = rng.random(2000) < 0.5
    texts = exports.chinese(rng, 2000).str[:2].replace("美食", "今天")
    texts += ["".join(rng.choice(words, rng.integers(3, 8))) for _ in asks]
    clicks = rng.normal(1.0 * asks + 3 * texts.str.contains("美食"))
    return pd.DataFrame({"text": texts + np.where(asks, "？", ""), "clicks": clicks})


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            "你好吗？我很好。「免费」送3个iPhone",
            {"word_count": 12, "sentence_count": 3, "question": 1, "quotation": 1, "number": 1},
        ),
        (
            "【速報】東京でコーヒー！本当",
            {"word_count": 11, "sentence_count": 2, "brackets": 1, "exclamation": 1, "question": 0},
        ),
        ("भारत में नई नीति", {"word_count": 4, "sentence_count": 1}),
        ("यह सच है। क्या ५ लोग आए?", {"word_count": 7, "sentence_count": 2, "question": 1, "number": 1}),
        (
            "هل تعرف «الحقيقة»؟ هناك ٣ أسباب",
            {"word_count": 6, "sentence_count": 2, "question": 1, "quotation": 1, "number": 1},
        ),
        (
            "Am 3. Mai sagte Dr. Roth z. B. „nein“. Gut",
            {"word_count": 10, "sentence_count": 2, "quotation": 1},
        ),
        ("¿Qué pasa", {"question": 1, "exclamation": 0}),
        ("L'eau d'ici : « c'est bon » ?", {"word_count": 4, "quotation": 1, "question": 1}),
        ("Τι είναι αυτό;", {"question": 1}),
        ("👩‍👩‍👧 ❤ 🇩🇪 1️⃣ © #日本 C# #1 @ana a@b.de", {"emoji": 4, "hashtag": 1, "mention": 1, "brackets": 0}),
    ],
)
def test_features_have_the_right_values_in_any_script(text, values):
    assert {name: BUILT_IN[name].measure(read(text)) for name in values} == values


def test_the_rules_for_english_are_as_they_were():
    document = Document(strip_markup("¿你好吗。「免费」"))
    assert [BUILT_IN[name].measure(document) for name in ("word_count", "sentence_count", "question")] == [
        2,
        1,
        0,
    ]


def test_numbers_after_an_arabic_name_are_kept_out_of_it(analysis):
    columns = analysis.spec.columns.model_copy(update={"outcome": "النقرات"})
    assert OutcomeUnits(analysis.spec.model_copy(update={"columns": columns})).name == "النقرات\u200e"
    assert OutcomeUnits(analysis.spec).name == "comments"


def test_a_feature_can_be_named_in_a_script_with_combining_marks():
    assert choose_features((), {"नीति": "नीति"}, (), ())["नीति"].measure(read("नई नीति")) == 1


def test_tokens_lie_in_order_inside_words_and_lose_no_letter():
    rng = random.Random(0)
    for _ in range(500):
        document = read("".join(rng.choices("al'qu-. ?3日本ーनीतिก้مل。", k=14)))
        ends = [place for token in document.tokens for place in token[1:]]
        assert ends == sorted(ends) and document.sentence_count <= len(document.words)
        letters = [
            sum(map(str.isalpha, each)) for each in (document.text, "".join(t.word for t in document.tokens))
        ]
        assert letters[0] == letters[1]


@pytest.mark.parametrize(
    ("code", "text", "classes"),
    [
        ("fr", "J'ai vu qu'il n'aime pas", {"first_person_singular", "third_person", "negation"}),
        ("fr", "Est-ce qu'il y a un rendez-vous ?", {"indefinite_article"}),
        ("fr", "Avez-vous lu ce livre ?", {"second_person", "demonstrative"}),
        ("es", "Voy a Madrid con el tren", set()),
        ("es", "Él no tiene una casa", {"third_person", "negation", "indefinite_article"}),
        ("de", "Wir haben an diesem Tag keine Zeit", {"first_person_plural", "demonstrative", "negation"}),
        ("pt", "Você viu a casa no Rio?", {"second_person"}),
    ],
)
def test_word_classes_are_those_of_the_language(code, text, classes):
    features = read_word_classes(code, None).features
    assert {name for name, each in features.items() if each.measure(read(text))} == classes


@pytest.mark.parametrize(("forum", "code"), [("de", "de"), ("Quebec", "fr"), ("mexico", "es")])
def test_real_titles_get_their_language_alone_and_among_english_ones(forum, code, forums, data):
    english = list(pd.read_csv(data / "upworthy.csv").headline[:700])
    assert detect_language(forums[forum][:100]).code == code and detect_language(english).is_english
    assert detect_language(english + forums[forum][:300]).shares == pytest.approx(
        {"en": 0.75, code: 0.25}, abs=0.07
    )


@pytest.mark.parametrize("words", [1, 2, 3])
def test_english_search_queries_are_english(words, data):
    titles = pd.read_parquet(data / "stackexchange_travel.parquet").title[:400]
    queries = [" ".join([word for word in each.lower().split() if len(word) > 4][:words]) for each in titles]
    assert detect_language(queries).is_english


def test_chinese_titles_are_counted_in_characters_and_their_words_are_discovered(chinese):
    names = ["question", "word_count", "indefinite_article", "noun_share", "word_length"]
    found = causaltext.analyze(chinese, text="text", outcome="clicks", features=names, discover=True)
    effects = combined(found)
    assert effects.verdict["question"] == "raises" and "characters" in effects.label["word_count"]
    assert all("Chinese" in effects.reason[name] for name in names[2:])
    assert effects.label[effects.verdict == "raises"].str.contains("美|食").any()
    assert found.run.comparison.topic_dimensions > 5
    assert np.diff(found.spec.score(["今天旅行", "今天美食"]))[0] > 0.5


def test_a_word_list_finds_its_words_in_unspaced_text_and_a_plot_can_show_them(chinese):
    found = causaltext.analyze(
        chinese, text="text", outcome="clicks", word_lists={"美食": ["美食"]}, features="美食"
    )
    assert found.spec.measure(["今天美食", "美好食物"])["美食"].tolist() == [1, 0]
    if not any("CJK" in each.name for each in font_manager.fontManager.ttflist):
        pytest.skip("needs a font with Chinese characters")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        found.plot().savefig(BytesIO())


def test_a_mixed_corpus_is_reported_and_its_language_is_held_fixed(posts):
    rng = np.random.default_rng(0)
    texts, german = (
        pd.Series([*GERMAN, *posts.text[:200].str[:70].str.replace("?", "")]),
        np.arange(520) < 320,
    )
    asks = rng.random(520) < np.where(german, 0.7, 0.2)
    table = pd.DataFrame({"text": texts + np.where(asks, "?", ""), "clicks": rng.normal(3.0 * german)})
    found = causaltext.analyze(
        table, text="text", outcome="clicks", features=["question", "first_person_plural"]
    )
    assert found.spec.language_shares == pytest.approx({"de": 0.615, "en": 0.385}, abs=0.02)
    assert "German (6" in found.warnings[0] and "language (detected)" in found.run.comparison.covariates
    assert list(found.effects.query("feature == 'question'").verdict[:2]) == ["raises", "unclear"]
    assert found.run.design.known("first_person_plural").sum() == pytest.approx(320, abs=10)


def test_a_language_without_lists_takes_the_users_own_and_the_spec_keeps_them(tmp_path):
    rng = np.random.default_rng(0)
    denies = rng.random(len(GERMAN)) < 0.4
    table = pd.DataFrame(
        {
            "text": pd.Series(GERMAN) + np.where(denies, " inte", "") + rng.choice(ENDINGS, len(GERMAN)),
            "clicks": rng.normal(2.0 * denies),
        }
    )
    options = {"text": "text", "outcome": "clicks", "features": "negation", "language": "sv"}
    assert "--word-classes" in combined(causaltext.analyze(table, **options)).reason["negation"]
    (file := tmp_path / "sv.toml").write_text('negation = ["inte", "-inte bara"]')
    causaltext.analyze(table, word_classes=file, out=tmp_path / "run", **options)
    file.write_text('negations = ["inte"]')
    spec = causaltext.Spec.load(tmp_path / "run")
    assert spec.measure(["Inte nu", "Inte bara nu", "not now"]).negation.tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="Did you mean 'negation'"):
        causaltext.analyze(table, word_classes=file, **options)


def test_an_export_that_is_all_german_needs_no_flag(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(0), len(GERMAN)
    denies, sent = rng.random(rows) < 0.4, rng.integers(4000, 9000, rows)
    opened = rng.binomial(sent, 0.3 + 0.05 * denies + rng.normal(0, 0.02, rows))
    table = {
        "Versanddatum": [
            f"{1 + row % 28}. {('März', 'Mai', 'Oktober')[row % 3]} {2020 + row // 80}" for row in range(rows)
        ],
        "Betreff": pd.Series(GERMAN) + np.where(denies, " nicht", "") + rng.choice(ENDINGS, rows),
        "Empfänger": [f"{each:,}".replace(",", ".") for each in sent],
        "Öffnungen": [f"{each:,}".replace(",", ".") for each in opened],
        "Öffnungsrate": [f"{100 * each:.1f} %".replace(".", ",") for each in opened / sent],
    }
    pd.DataFrame(table).to_csv("export.csv", sep=";", index=False, encoding="utf-8-sig")
    command = shlex.split(causaltext.inspect("export.csv").command)
    assert " ".join(command[3:9]) == "--text Betreff --outcome Öffnungen --per Empfänger"
    shown = cli(*command[1:], "--meaning", "--feature", "negation")
    assert "The texts are in German" in shown.out and "negation" in shown.out.partition("In the spec:")[2]
    drafts = [
        "Die Stadt kauft das Kino",
        "Die Stadt kauft das Kino nicht",
        "Why the city will never buy this old cinema",
    ]
    plain, denied, english = causaltext.rank("run", drafts).records
    assert denied["forecast"] > plain["forecast"] and "English" not in str(plain["unlike"])
    assert "in English, but the texts are in German" in english["unlike"][0]
    assert english["forecast"] is None and english["implausible"] == english["unlike"][0]
    assert "seems to be in English" in cli("score", "run", drafts[2]).out


def test_marks_are_measured_unasked_in_english_and_leave_their_names_free(posts):
    table = posts[:300].assign(text=lambda rows: rows.text + np.where(rows.index % 2, " 🔥", ""))
    options = {"text": "text", "outcome": "comments"}
    assert "emoji" in causaltext.analyze(table, features="question", **options).run.design.treatments
    for patterns, source in ((None, "builtin"), ({"emoji": "🔥"}, "pattern")):
        (found,) = causaltext.analyze(table, features="emoji", patterns=patterns, **options).run.findings
        assert (found.definition.source, found.prevalence) == (source, 0.5)
