import json
import re
import shutil

import pandas as pd
import pytest
from tiny import one_liners

import causaltext
from causaltext import InputError
from causaltext_generators import write
from causaltext_generators.data.casing import HouseStyle, in_sentence_case

STORY = (
    "A study of 40 banks found that mortgages have become far more expensive this year. Experts call the "
    "rise in debt frightening, and say that savings are shrinking."
)
GOOD = [
    "Mortgages have become far more expensive",
    "The rise in debt is frightening, experts say",
    "Savings are shrinking, according to experts",
]


@pytest.fixture
def suggest(meaning_run, endpoint):
    def call(replies, story=STORY, run=meaning_run, **options):
        endpoint.replies = replies
        return write(run, story, model="m", endpoint=endpoint.url, **options)

    return call


def test_suggestions_differ_and_come_in_the_order_of_the_forecast(suggest, meaning_run):
    found = suggest([*GOOD, "Mortgages have become much more expensive"])
    assert len(found.records) == 3 and set(GOOD[1:]) < set(found.table.text)
    forecasts = list(causaltext.rank(meaning_run, list(found.table.text)).table.forecast)
    assert list(found.table.forecast) == pytest.approx(sorted(forecasts, reverse=True), abs=1e-5)
    assert "fear" in str([each["helps"] for each in found.records]) and "not a measured result" in repr(found)
    assert len(suggest(GOOD, n=2).records) == 2


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("A study of 50 banks found expensive mortgages", "invented a number"),
        ("Mortgages in Texas have become more expensive", "invented a name"),
        ('Experts call debt "a total disaster"', "invented a quotation"),
        ("Her mortgages have become more expensive", "invented a person"),
        ("Watch mortgages become far more expensive", "invented a video"),
        ("Mortgages have become cheaper this year", "contradicted the story"),
        ("Expensive mortgages are forcing families to move", "said more than the story"),
        ("Mortgages are more expensive. Really?", "added a stock phrase"),
        ("Frightening, frightening debt is frightening experts", "read badly"),
        ("Here is a headline about mortgages", "read badly"),
        ("A nurse finds mortgages expensive", "left the story"),
        ("Kittens enjoy playing in the garden", "left the story"),
        (("Mortgages have become far more", "length"), "came empty or cut off"),
    ],
)
def test_an_unfaithful_candidate_is_refused_with_its_fault(suggest, reply, fault):
    found = suggest([reply])
    assert found.records == [] and fault in found.warnings[-1] and "No candidate passed" in repr(found)


def test_a_copy_of_the_users_own_text_is_refused_even_if_the_story_has_it(suggest, meaning_run):
    own = causaltext.Analysis.load(meaning_run).run.best_texts[0]
    assert "copied an earlier text" in suggest([own], story=f"{own} {STORY}").warnings[-1]


def test_only_what_is_ahead_of_a_draft_is_offered(suggest):
    best, middle, _ = suggest(GOOD).table.text
    assert list(suggest(GOOD, draft=middle).table.text) == [best]
    assert "Found nothing better than your draft" in repr(suggest(GOOD, draft=best))


def test_a_jumble_is_not_offered_and_as_a_draft_sets_no_bar(suggest):
    jumble = "frightening debt savings mortgages banks and report"
    assert "unlike any analysed text" in suggest([jumble]).warnings[-1]
    found = suggest(GOOD, draft=jumble)
    assert len(found.records) == 3 and "Nothing is compared with your draft" in found.warnings[0]
    assert "against your average text" in repr(found)


def test_a_run_without_a_ranker_orders_by_the_index(suggest, endpoint):
    table = one_liners(300).assign(clicks=lambda rows: rows.text.str.contains("3") * 10 + rows.index % 3)
    run = causaltext.analyze(table, text="text", outcome="clicks", features=["number"])
    found = suggest([GOOD[0], "The study covered 40 banks"], run=run)
    assert list(found.table.text) == ["The study covered 40 banks", GOOD[0]]
    assert found.records[0]["forecast"] is None and "use: a number" in str(endpoint.requests[0])


def test_a_file_of_stories_resumes_after_a_failure(cli, meaning_run, endpoint, tmp_path):
    run = shutil.copytree(meaning_run, tmp_path / "run")
    pd.DataFrame({"lede": [STORY, f"{STORY} It is so."]}).to_csv(file := tmp_path / "s.csv", index=False)
    command = (
        "write",
        run,
        "--file",
        file,
        "--text",
        "lede",
        "--model",
        "m",
        "--endpoint",
        endpoint.url,
        "--json",
    )
    endpoint.replies, endpoint.statuses = GOOD, [200] * 4 + [401]
    assert cli(*command).status == 2
    endpoint.requests.clear()
    shown = cli(*command)
    assert [json.loads(line)["story"] for line in shown.out.splitlines()] == [0, 0, 0, 1, 1, 1]
    assert all("It is so" in str(each) for each in endpoint.requests)


def test_a_local_model_that_writes_nonsense_gets_nothing_through(meaning_run, tiny_instruct):
    found = write(meaning_run, STORY, model=tiny_instruct)
    assert found.records == [] and "No candidate passed" in found.warnings[-1]


def test_bad_input_is_refused_by_name(meaning_run, tiny_base, tmp_path):
    for story, options, message in (
        (" ", {}, "story is empty"),
        ("word " * 21_000, {}, "the limit is 100,000"),
        (None, {}, "Give --story"),
        (STORY, {"n": 99}, "20 at most"),
        (STORY, {"model": tiny_base}, "no chat template"),
        (STORY, {"model": tmp_path}, "Cannot load"),
        (STORY, {"endpoint": "http://127.0.0.1:1/v1"}, "needs --model"),
        ("Die Mieten sind in diesem Jahr in fast allen Städten deutlich gestiegen.", {}, "only in English"),
    ):
        with pytest.raises(InputError, match=message):
            write(meaning_run, story, **options)


def test_a_suggestion_takes_the_users_capitals():
    titled = HouseStyle.of(["The Best of Times for Us All", "A Tale of Two Great Cities"])
    assert titled.apply("The end of 'normal' iPhones.") == "The End of 'Normal' iPhones"
    assert (
        in_sentence_case("Why Apple Sold NASA A Phone", "Buyers went to Apple for phones.")
        == "Why Apple sold NASA a phone"
    )


def test_where_lower_is_better_the_order_and_the_advice_turn(suggest, meaning_run, endpoint, tmp_path):
    spec = causaltext.Spec.load(folder := shutil.copytree(meaning_run, tmp_path / "run"))
    outcome = spec.outcome.model_copy(update={"better": "lower"})
    spec.model_copy(update={"outcome": outcome}).save(folder / "spec.json")
    higher, lower = suggest(GOOD), suggest(GOOD, run=folder)
    assert list(lower.table.text) == list(higher.table.text)[::-1]
    assert list(lower.table.forecast) == pytest.approx(list(higher.table.forecast)[::-1], abs=1e-5)
    first, last = (
        request["messages"][-1]["content"] for request in (endpoint.requests[0], endpoint.requests[-1])
    )
    assert [bool(re.search("Avoid: .*fear", request)) for request in (first, last)] == [False, True]
