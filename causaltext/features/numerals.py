"""Numbers as an editor means them: counts, amounts, ranks and dates, and not the digits of a name."""

import re

import regex

from causaltext.features.document import Document
from causaltext.features.lexicon import Span
from causaltext.features.tagging import tag_of
from causaltext.features.tags import without_tags

NUMBER_WORDS = frozenset(
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand "
    "million billion "
    "trillion dozen hundreds thousands millions billions trillions dozens".split()
)
# A run of digits, with any Latin letters that touch it. Other scripts set words right beside a number.
_FIGURE = regex.compile(
    r"(?<![\p{Latin}\d_])(?:(?P<before>\p{Latin}++-?+))?(?P<digits>\d++(?:[.,:/]\d++)*+)(?P<after>[\p{Latin}\d_]*+)"
    r""
)
_HAS_DIGIT = re.compile(r"\d")
_BEFORE_AMOUNT = frozenset(
    "x rs usd eur gbp top top- under- over- mid- pre- post- sub- age- to- in- of- by- for- and- on- "
    "a-".split()
)
_UNITS = re.compile(
    r"st|nd|rd|th|s|x\d*|[kmb]|bn|mn|mm|mil|[ap]m?|h\d*m?|hrs?|hours?|mins?|minutes?|secs?|days?"
    r"|wks?|weeks?|mo"
    r"|months?|y|yo|yrs?|years?|kgs?|lbs?|oz|ml|l|[ck]m|ft|in|mi|mph|kmh|[kmgt]b|[km]?wh?|v|c|f|ish"
    r"|usd|eur|gbp"
)
_NAMES = frozenset("4k 8k 2g 3g 4g 5g 6g 3m 401k 403b 360p 480p 720p 1080p 9/11 24/7 911".split())
# After these, a number names a thing.
_LABELS = frozenset(
    "apollo windows iphone ios ipad android playstation xbox galaxy pixel boeing airbus formula "
    "route highway "
    "terminal gate platform tier type prop proposition article section channel area covid python gpt "
    "version web".split()
)
_WORD_BEFORE = re.compile(r"(\w+) $")
_IN_NAME = re.compile(r"(?i)7[- ]eleven|one direction|(?:one|two)-(?:way|sided|stop|off|on-one)|one day\b")
_BEFORE_PRONOUN = frozenset(
    "no any every some which each little loved new old good big last next first ground net can does should "
    "would could may might must do".split()
)


def find_numbers(document: Document) -> list[Span]:
    """Words count only in English."""
    figures = _figures(document) if _HAS_DIGIT.search(document.text) else []
    return figures if document.any_script else sorted(figures + _number_words(document))


def _figures(document: Document) -> list[Span]:
    text, found = without_tags(document.text), []
    for match in _FIGURE.finditer(text):
        before, digits, after = (match[part] or "" for part in ("before", "digits", "after"))
        is_money = text[match.start() - 1 : match.start()] in ("$", "€", "£")
        is_unit = (
            not after
            or after == "g"
            or _UNITS.fullmatch(after.lower())
            or (document.any_script and after.isalpha() and after.islower() and after != "d")
        )
        is_name = (digits + after).lower() in _NAMES or _is_in_name(text, match.start())
        if is_money or (is_unit and not is_name and (not before or before.lower() in _BEFORE_AMOUNT)):
            found.append((match.start("digits"), match.end()))
    return found


def _is_in_name(text: str, start: int) -> bool:
    before = _WORD_BEFORE.search(text, max(start - 14, 0), start)
    return bool(_IN_NAME.match(text, start) or (before and before[1].lower() in _LABELS))


def _number_words(document: Document) -> list[Span]:
    found = []
    for index, (word, start, end) in enumerate(document.words):
        first = word.partition("-")[0]
        if first in NUMBER_WORDS or (first in ("one", "zero") and _counts_something(document, index)):
            text = without_tags(document.text)
            if text[start] != "_" and not _is_in_name(text, start):
                found.append((start, start + len(first) if first != word else end))
    return found


def _counts_something(document: Document, index: int) -> bool:
    """As in "one chart" and "one-year-old", but not in "no one", "one of them" or "this one works"."""
    words, (word, start, end) = document.words, document.words[index]
    if index and words[index - 1].word in _BEFORE_PRONOUN and words[index - 1].end + 1 == start:
        return False
    if "-" in word:
        return True
    if index + 1 == len(words) or document.text[end : words[index + 1].start] != " ":
        return False
    following = words[index + 1].word.removesuffix("'s")
    tags = ("NN", "JJ", "NNS") if word == "zero" else ("NN", "JJ")
    return "'" not in following and tag_of(following) in tags
