"""Forms that a title takes: a how-to, a list, two parts, an instalment, a teaser. And urgent wording.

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
_CLAUSE = r"(?:^[\W_]{0,60}+|(?<=[.:!?|–—,-] )[\"']?)"  # where one starts


def _opening(text: str) -> str:
    return text[:OPENING].partition("\n")[0]


def _lower(text: str) -> str:
    """Of the same length. Matching it is much faster than ignoring case."""
    return text.replace("İ", "I").lower()


def _in_opening(pattern: str) -> Finder:
    compiled = re.compile(pattern)
    return lambda document: [
        match.span(match.lastindex or 0) for match in compiled.finditer(_lower(_opening(document.text)))
    ]


# "Kids who know how to cook" promises no instructions.
find_how_to = _in_opening(
    rf"{_CLAUSE}(how (?:not )?to)\b"
    r"|\b(?:here's|here is|this is|learn|see|discover|find out|on|and|exactly|you) (how (?:not )?to)\b"
    r"|\b(how-tos?|step[- ]by[- ]step|tutorial|how you can|(?:beginner's|beginners'?|ultimate|complete|quick|a)"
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
    rf"(?<![\w$£€#.,/:-])(?P<count>{_COUNT})\+?(?= (?P<rest>[\w'\" ,&-]{{1,70}}))|\btop[ -](?P<top>{_COUNT})\b(?!%| percent)"
)
_LIST_OPENS = re.compile(rf"{_CLAUSE}(?<!, )(?:(?:here are|here's|check out|the|these|my|our) ){{0,2}}$")
_NAMES_ITEMS = re.compile(rf"(?:(?!(?:of|in|on|to|and|or|for|the)\b)[\w'\"-]+,? ){{0,3}}(?:{_ITEMS})\b")
_PLURALS = frozenset({"people", "women", "men", "children", "times"})


def find_lists(document: Document) -> list[Span]:
    """A count of the items to come: "7 ways to", "10 dogs that", "top 5". Not "3 dogs die in a fire"."""
    text = _lower(_opening(without_tags(document.text)))
    return [match.span() for match in _LIST.finditer(text) if match["top"] or _counts_items(text, match)]


def _counts_items(text: str, count: re.Match[str]) -> bool:
    words = re.findall(r"[\w'-]+", count["rest"])
    if not words or words[0] in _MEASURES or words[0].removesuffix("-old") in ("year", "month", "week"):
        return False
    if _NAMES_ITEMS.match(count["rest"]):
        return True
    if not _LIST_OPENS.search(text, 0, count.start()):
        return False
    if words[:2] == ["of", "the"]:
        return any(tag_of(word) in ("JJS", "RBS") for word in words[2:3])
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


_WH = "why|what|how|who|where|when"
_VAGUE = (
    "thing|things|trick|reason|secret|mistake|word|words|question|habit|change|idea|fact|way|rule|tip|hack"
)
_ADJECTIVE = "(?:one|simple|weird|little|tiny|easy|surprising|shocking|real|hidden|single|unexpected|strange)"
find_holding_back = _in_opening(
    rf"\b(?:here's|here is|here are|this is|that's|guess|find out|see|hear) (?:exactly |just )?(?:{_WH})\b(?! to\b)"
    r"|\bhere(?:'s| is) (?:the|a|one|some|something|proof)\b"
    r"|\bwhat (?:happen(?:s|ed)|came|comes) (?:next|when|after|then|if you)\b(?![^.!]*\?)"
    r"|\bwhat (?:\w+ ){1,3}(?:did|does|said|says|found|saw) (?:next|will|is|was|might|may)\b"
    r"|\byou(?: won't|'ll never| will never| will not| wouldn't|'d never| might not| may not) "
    r"(?:believe|guess|expect)\b"
    r"|\b(?:will|might|may|'ll|gonna|going to) (?:\w+ly )?(?:surprise|shock|amaze|astound|stun) you\b"
    r"|\byou(?:'ll| will| might| may|'d) be (?:surprised|shocked|amazed)\b"
    r"|\b(?:wait|until|till?|'til) (?:(?:until|till?|'til) )?you (?:see|hear|find out|learn|realize)\b|\bwait for it\b"
    r"|\bnot (?:what|who|why|where|how) you(?:'d| would| might)? (?:think|expect)\b"
    rf"|\b(?:this|these|the|one) (?:{_ADJECTIVE} ){{1,2}}(?:{_VAGUE}|truth|story)\b"
    rf"|\b(?:this|these|one) (?:{_VAGUE})\b(?! [a-z]+\?)(?<!one way)(?<!this way)"
    r"|\bthe (?:secret|truth|reason) (?:to|about|behind|of|why)\b"
    r"|\bwhat (?:no one|nobody|they|you) (?:\w+ )?(?:tells?|told|don't|didn't|won't|never)\b"
    r"|\b(?:did|does|do|doing|said|says|say|saw|see|found|got|made|try|read|watch|hear|heard|like|with|of|about|to)"
    r" (this)(?=[.!:…]|$)|\b(?:then|until|and|but) (this) happen"
    r"|\b(?:did|does|do|doing|said|says|found|finds|noticed|discovered|saw|has|have) (something)(?: \w+){0,2}[.!]*$"
    r"|\bsomething (?:\w+ ){0,2}happen(?:s|ed)\b|\bthe (?:answer|results?|reason|twist|catch|best part)\?"
)

_SOON = (
    r"today|tonight|tomorrow|soon|(?:at )?midnight|this week(?:end)?|(?:on )?(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|in \w+ (?:hours?|hrs|days?|minutes?)"
)
_URGENT = re.compile(
    r"\b(?:(?:last|final) (?:chance|call|reminder|notice)|(?:last|final) (?:few )?(?:hours|days?)(?= to | for |[:!]|$)"
    r"|hurry(?<!a hurry)|urgent(?:ly)?|asap|act (?:fast|quickly)|don't (?:miss|wait|delay)|do not (?:miss|wait)"
    rf"|(?:ends?|ending|expires?|expiring|closes?|closing|due|gone) (?:{_SOON})|about to expire"
    r"|(?:today|tonight|this week(?:end)?|\w+ (?:hours?|days?)) only|only (?:today|tonight)|limited[- ]time(?! in)"
    r"|(?:hours?|hrs|days?|minutes?|spots?|seats?|tickets?|few|only \d+) (?:left|remaining|to go)"
    r"|(?:time is|time's) (?:running out|almost up|up)|running out of time|clock is ticking|now or never"
    r"|before (?:it's|it is|they're|they are) (?:too late|gone)|while (?:supplies|stocks?|they|it) lasts?"
    r"|while you (?:still )?can|(?:selling|going) (?:out )?fast|almost (?:gone|sold out|over)|flash sale"
    r"|action (?:required|needed)|deadline(?= is| today| tonight| tomorrow| approach|[:!])|breaking(?=:| news)"
    r"|(?:act|buy|shop|order|book|register|apply|join|call|donate|give|vote|claim|save|subscribe|sign up|enroll|rsvp"
    r"|renew|watch|read|see|stop|know)(?: this| it| yours)? (?:right now|now|today|immediately))\b"
)


def find_urgency(document: Document) -> list[Span]:
    """Anywhere in a text, since a call to act often closes it."""
    return [match.span() for match in _URGENT.finditer(_lower(document.text))]
