import json

import pandas as pd
import pytest

from causaltext import InputError, convert


@pytest.fixture
def nyt(tmp_path):
    articles = {
        "articleID": ["a", "b", "c"],
        "articleWordCount": [500, 800, 300],
        "headline": ["Rents rise", "Unknown", "No replies"],
        "keywords": [str(["Housing", "Tenants' Rights"]), "[]", "[]"],
        "multimedia": 1,
        **dict.fromkeys(["snippet", "newDesk", "sectionName", "pubDate", "typeOfMaterial", "webURL"], "x"),
    }
    pd.DataFrame(articles).to_csv(tmp_path / "ArticlesJan2017.csv", index=False)
    for month, ids, votes in (("Jan", ["a", "a"], [3, 4]), ("Feb", ["b", "a"], [0, 1])):
        comments = {
            "articleID": ids,
            "commentBody": "Well, yes.<br/>",
            "recommendations": votes,
            "replyCount": 1,
        }
        pd.DataFrame(comments).to_csv(tmp_path / f"Comments{month}2017.csv", index=False)
    return tmp_path


def test_nyt_articles_get_their_comments_totals_across_months(nyt):
    table = convert("nyt", nyt)
    assert table[["headline", "comments", "recommendations", "replies"]].values.tolist() == [
        ["Rents rise", 3, 8, 3],
        ["", 1, 0, 1],
    ]
    assert table.keywords[0] == "Housing; Tenants' Rights"
    assert table.attrs["notes"] == ["Left out 1 articles with no comments in these files."]
    assert convert("nyt-comments", nyt).recommendations.sum() == 8


def test_webhose_gets_the_appendixs_filters_and_classes(tmp_path):
    cases = [(31, "english", 2, 2), (4999, "english", 21, 3), (40, "english", 22, 33)]
    cases += [(30, "english", 5, 5), (5000, "english", 5, 5), (40, "french", 5, 5), (40, "english", 1, 5)]
    for index, (words, language, participants, replies) in enumerate(cases):
        thread = {
            "site": "s",
            "participants_count": participants,
            "replies_count": replies,
            "social": {"facebook": {"likes": 9}},
        }
        article = {
            "title": str(index),
            "text": "word " * words,
            "language": language,
            "published": "2020-03-01",
            "thread": thread,
        }
        (tmp_path / f"news_{index}.json").write_text(json.dumps(article))
    table = convert("webhose", tmp_path)
    assert table.title.tolist() == ["0", "1", "2"]
    assert table.participants_class.tolist() == table.replies_class.tolist() == ["low", "medium", "high"]
    assert table.facebook_likes.tolist() == [9] * 3


def test_upworthy_packages_are_filtered_and_summed_by_the_command(cli, tmp_path):
    rows = [
        ("t1", "i", "One", "2014-11-20 06:43:16", 201446, 100, 1),
        ("t1", "i", "One", "2014-11-20 06:44:00", 201446, 200, 2),
        ("t1", "", "No image", "2014-11-20 06:45:00", 201446, 100, 1),
        ("t2", "i", "Broken", "2014-01-10 12:00:00", 201401, 100, 1),
    ]
    names = [
        "clickability_test_id",
        "eyecatcher_id",
        "headline",
        "created_at",
        "test_week",
        "impressions",
        "clicks",
    ]
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / "packages.csv")
    result = cli("convert", "upworthy", tmp_path / "packages.csv", "--out", tmp_path / "table.parquet")
    assert "broken randomization" in result.out
    assert pd.read_parquet(tmp_path / "table.parquet").values.tolist() == [
        ["t1", "i", "One", "2014-11-17", 300, 3]
    ]


def test_the_wrong_layout_is_named(nyt):
    with pytest.raises(InputError, match="Did you mean 'webhose'"):
        convert("webhouse", nyt)
    with pytest.raises(InputError, match="no column 'clickability_test_id'"):
        convert("upworthy", nyt)
