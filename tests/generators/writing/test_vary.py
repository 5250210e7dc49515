import json

import pytest
from tiny import one_liners

import causaltext
from causaltext import InputError
from causaltext.features.builtin import BUILT_IN
from causaltext.features.example_pairs import PAIRS
from causaltext_generators import write
from causaltext_generators.data.words import document
from causaltext_generators.writing.edits import rule_edits

DRAFT = "Why mortgages cost more this year"


@pytest.fixture(scope="module")
def run():
    table = one_liners(300).assign(clicks=lambda rows: rows.index % 7)
    return causaltext.analyze(table, text="text", outcome="clicks", features=["number"])


@pytest.fixture
def vary(run, endpoint):
    def call(draft, feature, replies=("",), **options):
        endpoint.replies = list(replies)
        return write(run, draft=draft, vary=feature, model="m", endpoint=endpoint.url, **options)

    return call


@pytest.mark.parametrize(
    ("feature", "having", "lacking"),
    [
        ("exclamation", "Our spring sale starts today!", "Our spring sale starts today"),
        ("emoji", "Our spring sale starts today 🌷", "Our spring sale starts today"),
        ("brackets", "Our spring sale starts today (at last)", "Our spring sale starts today"),
        ("capitals", "Meet the FREE app that plans meals", "Meet the free app that plans meals"),
        ("demonstrative", "This Teacher Stopped Giving Homework", "A Teacher Stopped Giving Homework"),
    ],
)
def test_a_rule_makes_what_it_can_without_a_model(vary, endpoint, feature, having, lacking):
    found = vary(having, feature)
    assert list(found.table.text) == [having, lacking] and list(found.table.is_draft) == [True, False]
    assert not endpoint.requests


@pytest.mark.parametrize(
    ("draft", "versions"),
    [
        ("Is this real?", []),
        ("Does the sale end this weekend?", ["Does this sale end this weekend?"]),
        ("How does your 401(k) work?", []),
        ("Will you join us at #PyCon again?", ["Will you join us at PyCon again?"]),
        ("(Almost) everything on sale?", []),
    ],
)
def test_no_rule_breaks_a_draft(draft, versions):
    assert rule_edits(draft) == versions


def test_a_draft_full_of_names_is_not_taken_for_title_case(vary):
    version = "Why is Taylor Swift visiting New York?"
    assert vary("Why Taylor Swift is visiting New York", "question", [version]).records[0]["text"] == version


def test_the_version_that_flips_the_habit_and_changes_least_else_is_taken(vary):
    least = "Why do mortgages cost more this year?"
    replies = [
        "Why mortgages cost so much more this year",
        "Why do mortgages cost more, this year of all?",
        least,
    ]
    found = vary(DRAFT, "question", replies)
    assert list(found.table.text) == [least, DRAFT] and found.records[0]["also_differs"] == []
    other = vary(DRAFT, "question", ["Why does a mortgage cost more this year?"])
    assert "also differ in: “a” or “an”" in repr(other)


@pytest.mark.parametrize(
    "reply", ["Why do mortgages cost 9% more this year?", "Why do mortgages cost less this year?", DRAFT]
)
def test_no_pair_is_better_than_an_unfaithful_one(vary, reply):
    found = vary(DRAFT, "question", [reply])
    assert found.records == [] and "Found no faithful version with a question mark" in repr(found)


def test_a_fact_is_added_only_from_the_story(vary):
    with pytest.raises(InputError, match="would have to invent it"):
        vary(DRAFT, "number")
    story, version = (
        "Mortgages cost 9% more this year, as rates rose.",
        "Mortgages cost 9% more this year",
    )
    assert (
        vary("Mortgages cost more this year", "number", [version], story=story).records[0]["text"] == version
    )


def test_the_command_gives_both_versions_and_refuses_bad_input_by_name(cli, run, tmp_path):
    run.save(folder := tmp_path / "run")
    shown = cli("write", folder, "--draft", DRAFT, "--vary", "exclamation", "--json")
    found = [json.loads(line) for line in shown.out.splitlines()]
    assert [(each["version"], each["text"]) for each in found] == [("with", f"{DRAFT}!"), ("without", DRAFT)]
    assert "Did you mean 'question'" in cli("write", folder, "--draft", DRAFT, "--vary", "questoin").err
    assert "--vary needs --draft" in cli("write", folder, "--story", DRAFT, "--vary", "question").err


@pytest.mark.parametrize("name", PAIRS)
def test_each_example_pair_shows_its_habit(name):
    for lacking, having in PAIRS[name]:
        less, more = (BUILT_IN[name].measure(document(text)) for text in (lacking, having))
        assert more > less and (less == 0 or BUILT_IN[name].kind == "count"), having
