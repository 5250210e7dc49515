"""Faults that a model of entailment overlooks: a "she" who is nobody, and new words that pass for facts."""

import re
from itertools import pairwise

from causaltext.features.document import Document
from causaltext.features.people import find_people
from causaltext_generators.data.facts import MEN, WOMEN
from causaltext_generators.data.slips import stems
from causaltext_generators.data.words import FUNCTION_WORDS, content_words

# Words that present a story, and add nothing to it.
FRAMING = frozenset(
    "happen happens happened say says said know think thought look looks watch hear heard way thing things "
    "people need make makes reason truth real story want wanted "
    "talk talks talked tell tells told ask asks asked see sees seeing".split()
)
PERSONS = frozenset(
    f"{MEN} {WOMEN} kid child baby teen teenager toddler student teacher professor parent friend person "
    "stranger neighbor neighbour worker driver doctor nurse officer cop soldier veteran vet judge lawyer "
    "senator president mayor governor leader owner founder boss ceo manager coach player athlete star actor "
    "singer rapper poet writer author reporter anchor host model photographer farmer chef pastor priest nun "
    "pope astronaut engineer expert survivor victim customer landlord tenant passenger twin partner "
    "millionaire billionaire hero candidate grader somebody someone uncle aunt girlfriend boyfriend bride "
    "celebrity dog cat".split()
)
_PLURALS = {person: f"{person}s" for person in PERSONS} | {
    "man": "men",
    "woman": "women",
    "child": "children",
    "baby": "babies",
}
_OTHER_NUMBER = _PLURALS | {plural: person for person, plural in _PLURALS.items()}
_DOER = re.compile(r"(?!.*(?:letter|answer|poster|paper|number|other|super|power|color))\w{3,}[eo]r")
_TRADE = re.compile(r"\w{2,}(?:ist|ian|man)|.*-year-old")
_PRONOUNS = frozenset("he him his she her hers".split())
_REPORTED = re.compile(
    r"\b(?:sa(?:ys?|id)|claim(?:s|ed)?|warn(?:s|ed)?|admit(?:s|ted)?|believe[sd]|thinks|argue[sd]|insist(?:s|ed)"
    r"|call(?:s|ed))\b(?! (?:by|about)\b)([^.!?:]*)"
)
_PROMISE = re.compile(r"\bwhat happens (?:when|if) you\b")  # of a result, which fits any story and is in none
_CIRCUMSTANCE = re.compile(r"\b(?:when|after|before|because|until|while|since) (?!you\b)([^.!?:,]*)")


def names_nobody(source: Document, text: Document) -> bool:
    """Whether it says "he" or "she" of someone who is not in it. The source's capitals tell the names."""
    words = [token.word.removesuffix("'s") for token in text.tokens]
    surnames = {name.lower() for name in re.findall(r"[A-Z][a-z]+ ([A-Z][a-z]+)(?=[,']| [a-z])", source.text)}
    has_name = find_people(text) or not surnames.isdisjoint(set(words) - FUNCTION_WORDS)
    has_person = any(word in PERSONS or _TRADE.fullmatch(word) for word in words) or any(
        word in ("a", "an", "this") and _DOER.fullmatch(following) for word, following in pairwise(words)
    )
    return not (_PRONOUNS.isdisjoint(words) or has_name or has_person)


def miscounts_people(source: Document, text: Document) -> bool:
    """Whether it points at one of the source's several people, or at several where it has one."""
    known = {token.word.removesuffix("'s") for token in source.tokens}
    words = [token.word.removesuffix("'s") for token in text.tokens]
    return any(
        pointer in ("this", "these") and word not in known and _OTHER_NUMBER.get(word) in known
        for pointer, word in pairwise(words)
    )


def new_words(source: str, text: str) -> set[str]:
    known = stems(source)
    return {word for word in content_words(text) if not stems(word) <= known}


def adds_to_a_claim(source: str, text: str) -> bool:
    """Whether what someone said, or when or why a thing happened, is told with words that the source lacks.

    "What she said is moving" reports no speech, so there the rest is free.
    """
    text = text.lower()
    if _PROMISE.search(text) and not _PROMISE.search(source.lower()):
        return True
    reported = (
        match[1]
        for match in _REPORTED.finditer(text)
        if not re.search(r"\bwhat\b[^.!?]*$", text[: match.start()])
    )
    return any(new_words(source, part) - FRAMING for part in (*reported, *_CIRCUMSTANCE.findall(text)))
