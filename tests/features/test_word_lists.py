import pytest

import causaltext
from causaltext.base.markup import strip_markup
from causaltext.features.document import Document
from causaltext.features.word_lists import read_word_list


def read(tmp_path, content, name="list.txt"):
    (tmp_path / name).write_bytes(content)
    return read_word_list("mine", tmp_path / name).weights


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "café\ndon't stop\n"),
        ("list.txt", "\ufeffCafé \r\n\r\n# a remark\r\nDon’t  stop"),
        ("list.txt", "cafe\u0301\rdo not stop\rcafé\r"),
        ("list.csv", 'Word,\ncafé,\n"don\'t stop",\n'),
        ("list.csv", "term;weight\ncafé;1,0\ndon't stop;1\n"),
    ],
)
def test_a_list_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert read(tmp_path, content.encode(), name) == {"café": 1, "do not stop": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("café".encode("cp1252"), "Save it as UTF-8"),
        ("wok".encode("utf-16-le"), "not UTF-8"),
        (b"\n", "holds no words"),
        (b"happ*", "use --pattern"),
        (b"wok, pan, pot", "one word or phrase on each"),
        (b"wok,1\nwok,2", "two different weights"),
        (b"wok,1\npan,nan", "Give it a number"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(causaltext.InputError, match=message):
        read(tmp_path, content)


def test_whole_words_and_phrases_count_once_each():
    words = read_word_list("mine", {"cat": 2, "hot dog": -0.5})
    values = [words.value(Document(strip_markup(each))) for each in ("Cat's cat", "A HOT dog, cat", "Cats")]
    assert values == [2, 1.5, 0]


def test_a_listed_feature_is_estimated_and_the_spec_needs_no_file(cli, posts, tmp_path):
    thrifty = posts.text.str.contains(r"\b(?:cheap|basic)\b")
    posts.assign(comments=posts.comments + 4 * thrifty).to_csv(tmp_path / "posts.csv")
    (listed := tmp_path / "thrift words.txt").write_text("cheap\nbasic\n")
    options = "--text", "text", "--outcome", "comments", "--feature", "question", "--word-list", listed
    assert cli("analyze", tmp_path / "posts.csv", *options, "--out", tmp_path / "run").status == 0
    listed.unlink()
    spec = causaltext.Spec.load(tmp_path / "run")
    assert (
        spec.features[-1].name == "thrift_words" and spec.features[-1].ci_low < 4 < spec.features[-1].ci_high
    )
    assert causaltext.score(spec, "A Cheap wok.").records[0]["helps"][0]["words"] == ["Cheap"]
