"""Words in capitals for emphasis, as opposed to acronyms."""

import regex

from causaltext.features.document import Document
from causaltext.features.lexicon import Span
from causaltext.features.tagging import is_ordinary_word
from causaltext.features.tags import without_tags

_IN_CAPITALS = regex.compile(
    r"(?<![\p{Cased}\d_#@'])\p{Lu}[\p{Lu}\p{M}]++(?:'\p{Lu}{1,2}+)?+(?![\p{Cased}\d_]|-\d)"
)
_DRAWN_OUT = regex.compile(r"(\p{Lu})\1\1")
# Most strings of two or three capitals are acronyms, so the words among them are listed.
_SHORT_WORDS = frozenset(
    "no so do go is be my we he up to of on all and any are bad big but buy can day did die end far few fix "
    "for fun get got guy had has her him his hot how huh its key let lie lot low mad man men mom dad new not "
    "now off old omg one our out own pay run sad say see sex she six ten the too top try two war was way why "
    "win won wow wtf yay yes yet you".split()
)
_SHORT_ABROAD = frozenset(
    "neu nie nur hoy ya muy nada todo hoje não já tout très pas rien sale free live new wow".split()
)
_ACRONYMS = frozenset(
    "aids visa swat prism nexus isis acorn dare madd peta oled laser radar scuba start cares dream star "
    "unesco unicef unhcr covid nascar nasdaq asean nafta lgbtq lgbtqia ascii https msnbc naacp adhd "
    "nato opec lego ikea fifa nasa rest soap spam json html java mars sars noaa epub mini wifi "
    "captcha ussr".split()
)
LONGEST_ACRONYM, LONGEST_ABROAD = 6, 4  # letters; without a dictionary, length must decide sooner


def find_capitals(document: Document) -> list[Span]:
    if not _IN_CAPITALS.search(document.text):
        return []
    text = without_tags(document.text)
    is_emphasis = _is_emphasis_abroad if document.any_script else _is_emphasis
    return [
        match.span()
        for match in _IN_CAPITALS.finditer(text)
        if (word := match[0].lower().removesuffix("'s")) not in _ACRONYMS
        if is_emphasis(word) or (len(word) > 3 and len(set(word)) > 1 and _is_drawn_out(match[0]))
    ]


def _is_drawn_out(word: str) -> bool:
    return bool(_DRAWN_OUT.search(word)) and not set(word) <= set("IVXLW")


def _is_emphasis(word: str) -> bool:
    if len(word) <= 3:
        return word in _SHORT_WORDS
    return "'" in word or len(word) > LONGEST_ACRONYM or is_ordinary_word(word)


def _is_emphasis_abroad(word: str) -> bool:
    return len(word) > LONGEST_ABROAD or word in _SHORT_ABROAD
