"""Rated words that are used in another sense, and so carry no feeling: "lies beneath", "gluten-free"."""

from causaltext.features.document import Document
from causaltext.features.lexicon import Finder, Span, sentiment

# In titles, these mostly name a thing or a measure: United States, credit card, low tide.
USUALLY_NEUTRAL = frozenset(
    "united credit credits security hand holiday holidays share shares shared sharing value values energy "
    "interest interests original natural create created creates creating increase increased supreme grand "
    "alert certain fit fan fans join committed attractions active clear ready sure granted engagement treat "
    "treats chance asset assets vwp low lower lowest lowered drop block blocks cut cuts charges".split()
)
_PLACES = (
    "beneath ahead in within behind beyond under underneath below between down on at outside inside around "
    "awake dormant hidden buried flat still there here low back next near beside"
)
_BEFORE_FALSEHOOD = frozenset("a the his her their these those of big biggest more tell tells told".split())
# Each word, then those just before it and those just after it that show the other sense.
_NEIGHBOURS = {
    "lie lies lying": ("what therein here answer truth future problem secret", _PLACES),
    "free": ("gluten sugar dairy fat duty visa toll hands cage smoke tax feel", "of from range throw"),
    "care": (
        "health child day medical foster skin hair primary intensive take takes taking affordable",
        "act",
    ),
    "save": ("", "as file files"),
    "fire": ("camp wood", "pit pits up department station truck drill tv roasted"),
    "fired": ("wood coal gas", "up"),
    "stop": ("bus pit non one rest tram next first last transit technical", "over in at by"),
    "killer": ("", "app apps feature features whale whales"),
    "war wars": ("star", ""),
    "dead": ("", "sea simple easy"),
    "gross": ("", "domestic income margin profit pay weight"),
    "alone": ("let", ""),
    "blind": ("double", "date test spot"),
    "emergency": ("", "exit passport contact"),
    "great": ("", "britain wall lakes depression war barrier recession"),
    "super": ("", "bowl pac pacs tuesday"),
    "sweet": ("", "potato potatoes corn pepper peppers pea peas"),
    "thanks": ("", "to"),
    "good": ("", "morning afternoon evening friday"),
    "justice": ("of criminal chief court", "department system"),
}
_SENSES = {
    word: (frozenset(before.split()), frozenset(after.split()))
    for words, (before, after) in _NEIGHBOURS.items()
    for word in words.split()
}


def sentiment_in_context(sign: int) -> Finder:
    rated = sentiment(sign)

    def find(document: Document) -> list[Span]:
        if not (spans := rated(document)):
            return spans
        idle = {
            token.start
            for index, token in enumerate(document.tokens)
            if token.word in USUALLY_NEUTRAL or (token.word in _SENSES and _has_other_sense(document, index))
        }
        return [span for span in spans if span[0] not in idle]

    return find


def _has_other_sense(document: Document, index: int) -> bool:
    tokens, text = document.tokens, document.text
    word, start, end = tokens[index]
    before = tokens[index - 1].word if index and text[tokens[index - 1].end : start] == " " else ""
    is_joined = index + 1 < len(tokens) and text[end : tokens[index + 1].start] == " "
    after = tokens[index + 1].word if is_joined else ""
    if word in ("lie", "lies") and (before in _BEFORE_FALSEHOOD or before.isdigit()):
        return False
    return before in _SENSES[word][0] or after in _SENSES[word][1]
