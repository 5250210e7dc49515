import numpy as np
import pytest

from causaltext.base.markup import strip_markup
from causaltext.features.builtin import BUILT_IN
from causaltext.features.document import Document
from causaltext.features.feature import choose_cut
from causaltext.features.tagging import word_classes


def value(name, text):
    return BUILT_IN[name].measure(Document(strip_markup(text)))


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        ("question", ["Why?", "Why？"], ["See https://a.org/?q"]),
        ("exclamation", ["Wow!"], ["if a != b"]),
        ("number", ["7 ways", "1,000.5", "seven ways"], ["no one", "4D"]),
        (
            "quotation",
            ["A “real” one", "The 'Best' Dad", "‘Don’t go’, she said"],
            ["It's the kids' dog's", "The '90s kids' show", 'A 5" by 7" print'],
        ),
        (
            "first_person_singular",
            ["I'm here", "on my way", "i think"],
            ["World War I ended", "i.e. that", "A.I. wins", "the coal mine"],
        ),
        (
            "first_person_plural",
            ["Tell Us", "Let’s go", "WHY THEY HATE US"],
            ["US visa rules", "The U.S. Is Big", "In The Us"],
        ),
        ("second_person", ["You’re late", "yourself"], ["young youth"]),
        ("third_person", ["She'd know", "His Dog"], ["they shell the hero"]),
        ("demonstrative", ["This Is It", "these"], ["that thistle"]),
        (
            "indefinite_article",
            ["A Dog", "what an idea", "a 'good' day", "How To Plan A Trip"],
            ["Q&A time", "Take vitamin A.", "Plan A is over", "A-list"],
        ),
        ("negation", ["Don’t", "cannot", "won't", "Never"], ["note the knot"]),
        ("negative_words", ["Death and war"], ["black gay man", "no way"]),
        ("positive_words", ["a wonderful day"], ["looks like rain"]),
    ],
)
def test_a_feature_fires_on_what_it_names_and_not_on_look_alikes(name, has, lacks):
    assert [text for text in has if not value(name, text)] == []
    assert [text for text in lacks if value(name, text)] == []


def test_counts_and_shares_match_a_hand_count():
    text = "Dr. Lee quickly wrote 2 well-known books. Isn't she happy?\n\nYes"
    assert [value(name, text) for name in ("word_count", "sentence_count", "paragraph_count")] == [11, 3, 2]
    short = "She quickly opened the heavy door"
    for word_class in ("noun", "verb", "adjective", "adverb", "pronoun"):
        assert value(f"{word_class}_count", short) == 1
        assert value(f"{word_class}_share", short) == pytest.approx(1 / 6)
    assert value("word_length", short) == pytest.approx(28 / 6)


PLAIN = "You don't know what she said. I'm sure we can't call this a \"terrible mistake\" in 2 days!"


@pytest.mark.parametrize(
    "variant",
    [
        " ".join(word[0].upper() + word[1:] for word in PLAIN.split()),
        PLAIN.upper(),
        PLAIN.replace("'", "’").replace('"t', "“t").replace('"', "”"),
        PLAIN.replace(" ", "\u00a0"),
    ],
)
def test_typography_changes_no_feature_but_that_of_capitals(variant):
    changed = [name for name in BUILT_IN if value(name, variant) != value(name, PLAIN)]
    assert changed == (["capitals"] if variant.isupper() else [])


def test_writing_out_contractions_changes_only_the_word_count():
    long = PLAIN.replace("don't", "do not").replace("I'm", "I am").replace("can't", "can not")
    assert [name for name in BUILT_IN if value(name, long) != value(name, PLAIN)] == ["word_count"]


def test_an_empty_text_has_nothing():
    assert {value(name, "") for name in BUILT_IN} == {0}


@pytest.mark.parametrize(
    ("values", "cut"),
    [([1, 2, 3, 4], 2), ([0] * 9 + [3], 0), ([1] + [5] * 9, 1), (np.linspace(0, 0.4321, 1000), 0.22)],
)
def test_a_cut_is_round_and_leaves_rows_on_both_sides(values, cut):
    assert choose_cut(np.array(values, dtype=float), "count") == cut


def test_word_classes_agree_with_the_ud_english_web_treebank(data):
    classes = {
        "NOUN": "noun",
        "PROPN": "noun",
        "VERB": "verb",
        "AUX": "verb",
        "ADJ": "adjective",
        "ADV": "adverb",
        "PRON": "pronoun",
    }
    right = []
    for sentence in (data / "ud_ewt" / "en_ewt-ud-dev.conllu").read_text("utf-8").split("\n\n"):
        rows = [line.split("\t") for line in sentence.splitlines() if line.split("\t")[0].isdigit()]
        found = word_classes([row[1].lower().replace(" ", "") for row in rows])
        right += [ours == classes[row[3]] for row, ours in zip(rows, found, strict=True) if row[3] in classes]
    print(f"{np.mean(right):.1%} of {len(right)} words")
    assert np.mean(right) > 0.85


def test_a_word_is_tagged_as_by_the_whole_of_textblob():
    from textblob.en.taggers import PatternTagger

    from causaltext.features.tagging import tag_of

    words = "run quickly blorfing blorfed blorfs blorfly blorfable 1,000 3rd well-known".split()
    assert list(map(tag_of, words)) == [PatternTagger().tag(word, tokenize=False)[0][1] for word in words]
