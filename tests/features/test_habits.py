import time
from dataclasses import replace

import pytest

from causaltext.base.markup import Prose, strip_markup
from causaltext.features.builtin import BUILT_IN, OPTIONAL
from causaltext.features.document import Document


def has(name, text, *, any_script=False):
    return BUILT_IN[name].measure(Document(replace(strip_markup(text), any_script=any_script))) > 0


# By feature, the texts that have it and the look-alikes that do not, each parted by semicolons.
CASES = {
    "how_to": (
        "How to fold a shirt; Rent Is Up. Here's How To Pay Less; 🔥 how not to pitch; "
        "A beginner's guide to tea",
        "How I folded a shirt; Kids Who Know How To Cook; How tough is it?",
    ),
    "list": (
        "7 ways to save; Ten Dogs That Surf; The 5 best laptops of the year; Our top 10; "
        "Bake it in 3 easy steps",
        "3 Dogs Die In A Fire; 5 years ago I quit; 12-Year-Old Builds Robots; Save 20% on 3 shirts; "
        "The top 1% pay less; Part 2 ideas",
    ),
    "number": (
        "Three cheers; Twenty-one pilots; A dozen eggs; Only $5; 10x faster; Run a 5k; Her 2nd try; "
        "Best of 2024; "
        "One chart on rent; A 7-year-old; The #1 reason; Half off, or 50%; Raised $4K; Ep. 4: 3 myths",
        "A 4D film; The PS4; COVID-19 cases; H1N1 is back; 3D printing; A 4K screen; No one knows; "
        "One of us; "
        "This one works; Which one is it?; Windows 11 is out; Ep. 4: Rent; Part Two; Letter #12; Since 9/11",
    ),
    "named_person": (
        "Jon Stewart Takes On Rent; What Obama's plan costs; Bill Gates Has A Plan; Ask Dr. Okonjo; "
        "Sarah, it is "
        "here; A talk with Ngozi Adeyemi; Will Smith Is Back; an hour with maria lopez",
        "This Bill Will Mark The End; Will Norway Let Me In?; A Day In San Diego; From Paris To Hong Kong; "
        "Parking at Kennedy Airport; The President Speaks; Hope And Grace Win; get max wifi; Hi *|FNAME|*",
    ),
    "two_parts": (
        "Rent: a history; Rent | The Daily; Ep. 4: Rent",
        "Open at 10:30; Won 3:1; Read this:; Nice :); See https://a.org/b; Rent - a history",
    ),
    "series_tag": (
        "Letter #12; #12: Rent; Ep. 4 is here; Rent (Part 2); Issue 31; Vol. 3; S2E5 recap; "
        "Part II; Day 3: Rome",
        "The #1 reason; Your order #4417; Part of the plan; The part I hate; A 3 day trip; #rent",
    ),
    "capitals": (
        "Get it FREE; This Is NEVER Okay; Do NOT open; DON'T go; LAST CHANCE; Nooo, NOOOO",
        "NASA And The USA; Our CEO on TV; I got a US visa; UNESCO and the WHO; A PS4 in WWII; "
        "AIDS and COVID-19",
    ),
    "urgency": (
        "Last chance to join; Sale ends tonight; Only 3 left; Hurry!; Register Now; 48 hours only; "
        "Don’t miss it",
        "The last king; What I ate today; Now and then; He left in a hurry; How the film ends",
    ),
    "merge_tag": (
        "Hi *|FNAME|*, look; {{ first_name }}, look; For {first_name}; For %FIRSTNAME%; For [[name]]; "
        "For %%name%%; For {{contact.first_name|default:'you'}}; For [First Name]; *|FNAME|* *|LNAME|*",
        "Up 5% and down 7%; Rent [video]; Rent | NEWS | Today; The set {1, 2}; \\frac{abc}{def}",
    ),
    "holding_back": (
        "Rent is up. Here's why; You Won’t Believe It; This one trick cuts rent; "
        "What Happened Next Was Odd; "
        "Then He Did This.; The real reason rent is up",
        "Rent is up because of rates; This town cut rent; What happens when a visa expires?; "
        "Here's how to cook",
    ),
    "negative_words": (
        "He lies to us; The lies in her book; Stop lying; A deadly fire",
        "What lies beneath; The road that lies ahead; Lying down; The answer lies in rent; "
        "A bus stop; Low tide",
    ),
    "positive_words": (
        "Free shipping; We care; A great day",
        "Gluten free bread; Gluten-free bread; Health care costs; A United States credit card; Great Britain",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_habit_fires_on_what_it_names_and_not_on_look_alikes(name):
    having, lacking = (texts.split("; ") for texts in CASES[name])
    assert [text for text in having if not has(name, text)] == []
    assert [text for text in lacking if has(name, text)] == []


@pytest.mark.parametrize(
    "tag",
    ["*|FNAME|*", "*|MERGE3|*", "[[name]]", "%FIRSTNAME%", '{{ first_name | default: "you" }}', "[NAME]"],
)
def test_a_merge_tag_sets_off_no_other_habit(tag):
    others = ("brackets", "capitals", "two_parts", "quotation", "number", "named_person")
    assert has("merge_tag", f"Hi {tag}, look")
    assert [name for name in others if has(name, f"Hi {tag}, look")] == []
    assert all(has(name, f'Hi {tag}: look at "two" FREE gifts (from Oprah)') for name in others)


def test_a_body_has_a_titles_form_only_in_its_opening():
    title, body = "How to save: 7 ways, Part 2. Here's why", "We met and talked for a while. " * 12
    for name in ("how_to", "two_parts", "list", "series_tag", "holding_back"):
        assert has(name, f"{title}\n\n{body}")
        assert not has(name, f"{body}{title}") and not has(name, f"We met.\n\n{title}")


@pytest.mark.parametrize(
    ("name", "having", "lacking"),
    [
        ("number", ["7 Tipps", "5つの方法", "Le 3ème jour", "٣ طرق"], ["Die PS4", "Ein 3D Film", "Folge 4"]),
        ("capitals", ["Envío GRATIS", "Это ВАЖНО"], ["La ONU y la UNESCO", "東京の天気"]),
        ("two_parts", ["Loyers : la hausse", "家賃：その歴史", "家賃｜新聞"], ["Um 10:30"]),
    ],
)
def test_habits_that_need_no_english_work_in_other_languages(name, having, lacking):
    assert [text for text in having + lacking if has(name, text, any_script=True)] == having


@pytest.mark.parametrize("unit", ["1", "1,", "a-", "A", "{{", "[[a", "%a", "*|", "#1 ", "Mr ", "what he "])
def test_a_huge_repetitive_text_takes_seconds(unit):
    document, started = Document(Prose((unit * 200_000)[:200_000], 0, 0)), time.process_time()
    for name in (*OPTIONAL, "number", "negative_words"):
        BUILT_IN[name].measure(document)
    assert time.process_time() - started < 10  # work that grew as the square would take hours
