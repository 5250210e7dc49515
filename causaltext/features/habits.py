"""Choices that editors make. Each is estimated where enough texts have it."""

from dataclasses import replace

from causaltext.features.capitals import find_capitals
from causaltext.features.feature import Feature, presence
from causaltext.features.people import find_people
from causaltext.features.stock_phrases import find_holding_back, find_urgency
from causaltext.features.tags import find_merge_tags
from causaltext.features.title_forms import (
    find_dividers,
    find_how_to,
    find_lists,
    find_series_tags,
)

HABITS: tuple[Feature, ...] = (
    presence("how_to", find_how_to, "how-to wording"),
    replace(presence("list", find_lists, "a numbered list (“7 ways”)"), parts=frozenset({"number"})),
    replace(presence("named_person", find_people, "a person's name"), topical=True),
    presence("two_parts", find_dividers, "two parts around a colon or bar"),
    replace(
        presence("series_tag", find_series_tags, "a series tag (“Part 2”)"),
        carriers=frozenset({"two_parts", "brackets"}),
    ),
    presence("capitals", find_capitals, "a word in capitals"),
    presence("urgency", find_urgency, "urgent wording (“last chance”)"),
    presence("merge_tag", find_merge_tags, "a merge tag, such as the reader's name"),
    replace(
        presence("holding_back", find_holding_back, "a teaser that holds back the point"),
        parts=frozenset({"demonstrative"}),
    ),
)
# A text can honestly have these only if its story does.
FACTUAL = tuple(
    habit for habit in HABITS if habit.name in ("named_person", "series_tag", "urgency", "merge_tag")
)
