"""Forms that a title takes: a how-to, a list, two parts, an instalment.

In a longer text only the opening has a form, since any body holds a colon or a "how to" somewhere.
"""

import re

import regex

from causaltext.features.document import Document
from causaltext.features.lexicon import Finder, Span
from causaltext.features.numerals import NUMBER_WORDS
from causaltext.features.tagging import tag_of
from causaltext.features.tags import series_tags, without_merge_tags, without_tags

OPENING = 300  # characters of the first paragraph
CLAUSE = r"(?:^[\W_]{0,60}+|(?<=[.:!?|–—,-] )[\"']?)"  # where one starts


def _opening(text: str) -> str:
    return text[:OPENING].partition("\n")[0]


def lower_case(text: str) -> str:
    """Of the same length. Matching it is much faster than ignoring case."""
    return text.replace("İ", "I").lower()


def in_opening(pattern: str) -> Finder:
    compiled = re.compile(pattern)
    return lambda document: [
        match.span(match.lastindex or 0) for match in compiled.finditer(lower_case(_opening(document.text)))
    ]


# "Kids who know how to cook" promises no instructions.
find_how_to = in_opening(
    rf"{CLAUSE}(how (?:not )?to)\b"
    r"|\b(?:here's|here is|this is|learn|see|discover|find out|on|and|exactly|you) (how (?:not )?to)\b"
    r"|\b(how-tos?|step[- ]by[- ]step|tutorial|how you can|(?:beginner's|beginners'?|ultimate"
    r"|complete|quick|a)"
    r" guide(?= (?:to|for)\b))\b"
)

_ITEMS = (
    "ways|things|reasons|tips|tricks|steps|signs|facts|lessons|ideas|rules|mistakes|myths|secrets|questions|"
    "habits|hacks|examples|strategies|tools|takeaways|truths|lies|quotes|charts|photos|pictures|trends|picks"
)
_MEASURES = frozenset(
    "seconds minutes mins hours hrs days nights weeks months years yrs decades centuries dollars bucks cents "
    "euros pounds lbs miles meters metres feet inches degrees points stars olds percent thirds quarters "
    "hundred thousand million billion trillion".split()
)
_COUNT = rf"(?:[2-9]|[1-9]\d|10[01]|{'|'.join(sorted(NUMBER_WORDS - _MEASURES - {'dozen'}))})(?<!s)"
_LIST = re.compile(
    rf"\b(?<![$£€#.,/:-])(?P<count>{_COUNT})\+?(?= (?P<rest>[\w'\" ,&-]{{1,70}}))"
    rf"|\btop[ -](?P<top>{_COUNT})\b(?!%| percent)"
)
_LIST_OPENS = re.compile(rf"{CLAUSE}(?<!, )(?:(?:here are|here's|check out|the|these|my|our) ){{0,2}}$")
_NAMES_ITEMS = re.compile(rf"(?:(?!(?:of|in|on|to|and|or|for|the)\b)[\w'\"-]+,? ){{0,3}}(?:{_ITEMS})\b")
_PLURALS = frozenset({"people", "women", "men", "children", "times"})


def find_lists(document: Document) -> list[Span]:
    """A count of the items to come: "7 ways to", "10 dogs that", "top 5". Not "3 dogs die in a fire"."""
    text = lower_case(without_tags(_opening(document.text)))
    return [match.span() for match in _LIST.finditer(text) if match["top"] or _counts_items(text, match)]


def _counts_items(text: str, count: re.Match[str]) -> bool:
    words = re.findall(r"[\w'-]+", count["rest"])
    if not words or words[0] in _MEASURES or words[0].removesuffix("-old") in ("year", "month", "week"):
        return False
    if _NAMES_ITEMS.match(count["rest"]):
        return True
    if not _LIST_OPENS.search(text, 0, count.start()):
        return False
    if count["count"] in ("2", "two"):  # a pair is seldom a list
        return False
    if words[0] == "of":
        return any(tag_of(word) in ("JJS", "RBS") for word in words[1:4])
    for word, following in zip(words[:5], [*words[1:], ""], strict=False):
        tag = tag_of(word)
        if word in _MEASURES or tag in ("IN", "TO", "DT", "CC"):
            return False
        if tag == "NNS" or word in _PLURALS:
            # A verb next makes it news of a few people or things.
            is_news = following and tag_of(following)[:2] in ("VB", "MD", "RB", "NN", "CC")
            return word == "times" or text[: count.start()].endswith("these ") or not is_news
    return False


# Not the colon of 10:30, 3:1 or :), nor one that only opens a block of text.
_DIVIDER = regex.compile(r"(?<=[^\s:])(?: ?:(?= )|(?<!\d):(?=[\p{L}\"][^/]))|(?<=\P{ASCII}):(?!\d)|\|")
_HAS_WORD = regex.compile(r"[\p{L}\p{N}]")


def find_dividers(document: Document) -> list[Span]:
    if ":" not in document.text[:OPENING] and "|" not in document.text[:OPENING]:
        return []
    text = without_merge_tags(document.text)[: OPENING + 1].partition("\n")[0]
    if len(text) > OPENING:  # a paragraph, and no title
        return []
    return [
        match.span()
        for match in _DIVIDER.finditer(text)
        if _HAS_WORD.search(text, 0, match.start()) and _HAS_WORD.search(text, match.end())
    ]


def find_series_tags(document: Document) -> list[Span]:
    return series_tags(_opening(without_merge_tags(document.text)))
