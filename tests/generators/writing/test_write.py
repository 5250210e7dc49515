import json
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest
from tiny import one_liners

import causaltext
from causaltext import InputError
from causaltext.drafts.reading import Reader
from causaltext_generators import Sample, write
from causaltext_generators.data.casing import HouseStyle, in_sentence_case
from causaltext_generators.data.claims import miscounts_people, names_nobody
from causaltext_generators.data.instructions import inert
from causaltext_generators.data.words import document
from causaltext_generators.writing.checks import Checks
from causaltext_generators.writing.pipeline import Pipeline
from causaltext_generators.writing.stories import Story

STORY = (
    "A study of 40 banks found that mortgages have become far more expensive this year. Experts call the "
    "rise in debt frightening, and say that savings are shrinking."
)
GOOD = [
    "Mortgages have become far more expensive",
    "The rise in debt is frightening, experts say",
    "Savings are shrinking, according to experts",
]
CALM = "A new study of the banks came out this year"


@pytest.fixture
def suggest(meaning_run, endpoint):
    def call(replies, story=STORY, run=meaning_run, **options):
        endpoint.replies = replies
        return write(run, story, model="m", endpoint=endpoint.url, **options)

    return call


@pytest.fixture(scope="module")
def counted_run():
    table = one_liners(300).assign(clicks=lambda rows: rows.text.str.contains("3") * 10 + rows.index % 3)
    return causaltext.analyze(table, text="text", outcome="clicks", features=["number"])


def test_suggestions_differ_and_come_in_the_order_of_the_forecast(suggest, meaning_run):
    found = suggest([*GOOD, "Mortgages have become much more expensive"])
    assert len(found.records) == 3 and set(GOOD[1:]) < set(found.table.text)
    forecasts = list(causaltext.rank(meaning_run, list(found.table.text)).table.forecast)
    assert forecasts == sorted(forecasts, reverse=True)
    assert "fear" in str([each["helps"] for each in found.records]) and "not a measured result" in repr(found)
    assert len(suggest(GOOD, n=2).records) == 2


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("A study of 50 banks found expensive mortgages", "invented a number"),
        ("Mortgages in Texas have become more expensive", "invented a name"),
        ('Experts call debt "a total disaster"', "invented a quotation"),
        ("Mortgages became far more expensive today", "invented a time"),
        ("Her mortgages have become more expensive", "invented a person"),
        ("Watch mortgages become far more expensive", "invented a video"),
        ("Mortgages have become cheaper this year", "contradicted the story"),
        ("Expensive mortgages are forcing families to move", "said more than the story"),
        ("Mortgages are more expensive. Really?", "added a stock phrase"),
        ("Frightening, frightening debt is frightening experts", "read badly"),
        ("Here is a headline about mortgages", "read badly"),
        ("Kittens enjoy playing in the garden", "strayed from the story"),
    ],
)
def test_an_unfaithful_candidate_is_refused_with_its_fault(suggest, reply, fault):
    found = suggest([reply])
    assert found.records == [] and fault in found.warnings[-1] and "No candidate passed" in repr(found)


def test_a_model_that_finishes_nothing_is_blamed_and_not_the_story(suggest):
    with pytest.warns(UserWarning, match="ran past"):
        found = suggest([("Mortgages have become far more", "length")])
    assert found.records == [] and "The model gave no finished text" in found.warnings[-1]


def test_a_copy_of_the_users_own_text_is_refused_even_if_the_story_has_it(suggest, meaning_run):
    own = causaltext.Analysis.load(meaning_run).run.best_texts[0]
    assert "copied an earlier text" in suggest([own], story=f"{own} {STORY}").warnings[-1]


def test_a_line_that_was_picked_for_its_forecast_is_given_no_number(suggest):
    for found in (suggest(GOOD), suggest(GOOD, draft=CALM)):
        assert found.records[0]["forecast"] is None and not re.search(r"\d%|[+−]\d", repr(found))


def test_a_draft_stays_first_unless_a_line_is_clearly_ahead(suggest):
    best, _, worst = suggest(GOOD).table.text
    beaten, kept = suggest(GOOD, draft=CALM), suggest(GOOD, draft=best)
    assert beaten.records[0]["text"] in GOOD and beaten.records[0]["standing"] == "ahead"
    assert CALM not in list(beaten.table.text)
    assert (kept.records[0]["text"], kept.records[0]["standing"]) == (best, "draft")
    assert "Keep it" in repr(kept) and worst not in list(kept.table.text)


def test_by_effects_alone_a_line_is_ahead_only_if_it_gains_one(suggest, counted_run):
    same, more = "Savings are shrinking, experts say", "A study of 40 banks found expensive mortgages"
    assert list(suggest([same], draft=GOOD[0], run=counted_run).table.standing) == ["draft", "level"]
    found = suggest([same, more], draft=GOOD[0], run=counted_run)
    assert list(found.table.standing) == ["ahead", "level"] and "gains a number" in repr(found)


def test_a_doubted_authors_best_sure_line_goes_first(counted_run, monkeypatch):
    likely, sure = "The study covered 40 banks", GOOD[0]
    checker = SimpleNamespace(chances=lambda _, text: [0.95 if text == likely else 0.999, 0])
    monkeypatch.setattr("causaltext_generators.writing.checks.load_checker", lambda _: checker)

    def chosen(draft="", **options):
        checks = Checks(counted_run.spec, [], typical_words=6, **options)
        pipeline = Pipeline(Reader(counted_run.run), checks)
        samples = [Sample(text, None, True) for text in (likely, sure)]
        return [each["text"] for each in pipeline.choose(Story(STORY, draft), samples, 5, Counter())]

    assert chosen() == [likely, sure] and chosen(doubts_author=True) == [sure, likely]
    assert likely in chosen(GOOD[1]) and likely not in chosen(GOOD[1], doubts_author=True)


def test_the_first_suggestion_is_shown_before_the_others_are_checked(suggest, monkeypatch):
    events, check = [], Checks.fault_of_meaning
    monkeypatch.setattr(Checks, "fault_of_meaning", lambda *given: events.append("check") or check(*given))
    suggest(GOOD, on_suggestion=lambda so_far: events.append(len(so_far.records)))
    assert events[:4] == ["check", 1, "check", 2]


def test_the_command_prints_each_part_once(cli, suggest, meaning_run, endpoint):
    wanted = repr(suggest(GOOD))
    shown = cli("write", meaning_run, "--story", STORY, "--model", "m", "--endpoint", endpoint.url)
    assert shown.out.split() == wanted.split()


@pytest.mark.parametrize(
    ("story", "bad", "good"),
    [
        (
            "An artist aged a man's face by decades in a short film.",
            "An artist shows a man's face when he was younger",
            "An artist aged a man's face by decades",
        ),
        (
            "A teacher stopped giving homework. She said that her pupils now read more.",
            "The teacher who said homework was unnecessary",
            "The teacher who stopped giving homework",
        ),
        (
            "A scientist warns that the ice is melting. She has measured it for years.",
            "She warns that the ice is melting",
            "A scientist warns that the ice is melting",
        ),
        (
            "These kids broke the law in order to survive.",
            "This kid broke the law to survive",
            "These kids broke the law to survive",
        ),
    ],
)
def test_a_line_adds_no_circumstance_or_speech_and_says_who_is_meant(suggest, story, bad, good):
    assert list(suggest([bad, good], story=story).table.text) == [good]


@pytest.mark.parametrize(
    ("story", "line"),
    [
        ("Students owe more on their loans than ever.", "Student loans are bigger than ever"),
        ("Elon Musk sold shares in Tesla. He needs cash.", "Musk sold his shares in Tesla"),
        ("A plumber had his van stolen.", "How a plumber lost his van"),
    ],
)
def test_people_are_found_and_counted_as_a_reader_would(story, line):
    assert not miscounts_people(document(story), document(line))
    assert not names_nobody(document(story), document(line))


@pytest.mark.parametrize("tag", ["*|FNAME|*", "{{first_name}}", "{{Name}}", "[FIRSTNAME]"])
def test_a_merge_tag_survives_letter_for_letter(counted_run, tag):
    draft = f"{tag}, your order has shipped"
    assert list(write(counted_run, draft=draft, vary="exclamation").table.text) == [f"{draft}!", draft]
    titled = HouseStyle.of(["The Best Of Times"]).apply(draft)
    assert tag in titled and tag in in_sentence_case(titled) and tag in inert(draft)
    checks, story = Checks(counted_run.spec, []), Story(draft, draft)
    faults = [
        checks.fault_of_wording(story, Sample(f"{each}, your order has now shipped", None, True))
        for each in (tag, tag[:-1], "{{nick_name}}")
    ]
    assert faults == [None, "read badly", "read badly"]


def test_a_jumble_is_not_offered_and_as_a_draft_sets_no_bar(suggest):
    jumble = "frightening debt savings mortgages banks and report"
    assert "unlike any analysed text" in suggest([jumble]).warnings[-1]
    found = suggest(GOOD, draft=jumble)
    assert len(found.records) == 3 and "Nothing is compared with your draft" in found.warnings[0]


def test_a_run_without_a_ranker_orders_by_the_index(suggest, endpoint, counted_run):
    found = suggest([GOOD[0], "The study covered 40 banks"], run=counted_run)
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
    assert found.records == [] and re.search("No candidate passed|no finished text", found.warnings[-1])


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
    first, last = (
        request["messages"][-1]["content"] for request in (endpoint.requests[0], endpoint.requests[-1])
    )
    assert [bool(re.search("Avoid: .*fear", request)) for request in (first, last)] == [False, True]
