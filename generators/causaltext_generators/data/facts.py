"""New facts that a sentence encoder overlooks: names, numbers, times, people and quotations."""

import re
from collections import Counter
from collections.abc import Container

from causaltext.features.builtin import find_quotations
from causaltext.features.document import Document
from causaltext.features.tagging import may_be_name
from causaltext_generators.data.words import FUNCTION_WORDS
from causaltext_generators.data.words import document as read

# "One" and "zero" are often no numerals: "no one", "ground zero".
DIGITS = {
    word: str(value)
    for value, word in enumerate("two three four five six seven eight nine ten eleven twelve".split(), 2)
}
NUMBER_WORD = re.compile(
    r"(?:thir|four|for|fif|six|seven|eigh|nine)t(?:een|y|ie)(?:th|s)?|twent(?:y|ieth|ies)"
    r"|(?:hundred|thousand|dozen)s?"
    r"|[mb]illions?|trillions?|half|quarter|twice|double|triple|zero|one|first|second|third"
    r"|(?:four|fif|six|seven|eigh|nin|ten)th"
)

PRONOUN_ONE = re.compile(r"\b(?:this|that|no|the|which) one\b", re.IGNORECASE)

DEADLINES = frozenset(
    "today tonight tomorrow yesterday weekend monday tuesday wednesday thursday friday "
    "saturday sunday".split()
)
VIDEO = frozenset("video videos clip clips footage film movie ad watch watched watching".split())
MEN = "man men guy boy dad father husband son brother king gentleman mr dude grandpa grandfather"
WOMEN = "woman women lady girl mom mother wife daughter sister queen actress mrs ms grandma grandmother"
# A pronoun on the left may be added only if the draft has a word on the right.
PEOPLE = {
    "he him his himself": MEN,
    "she her hers herself": WOMEN,
    "i me my mine myself": "",
}

# Words that point or join, and claim nothing. They may come and go.
FILLERS = frozenset(
    "a an the this these that those it is are was were am here what why how and so really very actually "
    "of at about like you your he him his she her i me my watch look see check out".split()
)


def invented_fact(source: Document, text: Document) -> str | None:
    """The kind of fact that the text has and its source lacks, if any."""
    words = {part for token in source.tokens for part in (token.word, *token.word.split("-"))}
    known = {form for word in words for form in (word, f"{word}s", word.removesuffix("s"))}
    for name in re.findall(r"[A-Z]\w+(?: [A-Z]\w+)+", source.text):
        initials = [word[0].lower() for word in name.split()]
        known |= {"".join(initials), ".".join(initials)}
    if numbers(read(PRONOUN_ONE.sub("it", text.text))).keys() - numbers(source).keys():
        return "a number"
    if _names(text, known):
        return "a name"
    own = {token.word for token in text.tokens}
    if own & DEADLINES - known:
        return "a time"
    if own & absent_people(known) or any(
        _mentions(Counter(own), nouns) and pronouns.split()[0] in absent_people(known)
        for pronouns, nouns in PEOPLE.items()
    ):
        return "a person"
    if (
        own & {"video", "footage"} or re.search(r"(?i)(?:^|[.:!?] )watch (?!out)", text.text)
    ) and not known & VIDEO:
        return "a video"
    said = " ".join(re.findall(r"\w+", source.text.lower()))
    return "a quotation" if any(f" {each} " not in f" {said} " for each in _quotations(text)) else None


def _mentions(words: Counter[str], nouns: str) -> int:
    return sum(words[noun] + words[f"{noun}s"] for noun in nouns.split())


def absent_people(words: set[str]) -> set[str]:
    """The pronouns that would bring someone new into a text of these words."""
    absent = (own for own, nouns in PEOPLE.items() if words.isdisjoint(f"{own} {nouns}".split()))
    return {pronoun for each in absent for pronoun in each.split()}


def numbers(document: Document) -> Counter[str]:
    """A number is the same as a word and in digits."""
    found = Counter(re.findall(r"(?:(?<!\w)[-−+])?[$€£]?\d+(?:[.,:]\d+)*[^\W\d]*%?", document.text))
    for part in (part for token in document.tokens for part in token.word.split("-")):
        if part in DIGITS or NUMBER_WORD.fullmatch(part):
            found[DIGITS.get(part, part)] += 1
    return found


def is_title_case(document: Document) -> bool:
    initials = [document.text[start] for word, start, _ in document.tokens if word not in FUNCTION_WORDS]
    return sum(map(str.isupper, initials)) > 0.7 * len(initials)


def _names(document: Document, known: Container[str]) -> list[str]:
    """Those outside `known`. In Title Case, capitals say nothing, so there a word is judged by itself."""
    text, title_case, found = document.text, is_title_case(document), []
    for word, start, end in document.tokens:
        if word in known or not word[0].isalpha() or not text[start:end].lower().startswith(word):
            continue
        is_capital = text[start].isupper()
        opens = not re.search(r"[\w,]\s+$", text[max(start - 3, 0) : start])
        is_acronym = text[start:end].isupper() and end - start > 1 and not text.isupper()
        is_marked = is_acronym or (is_capital and not title_case and not opens and word != "i")
        if is_marked or (word not in FUNCTION_WORDS and may_be_name(word, certain=not is_capital)):
            found.append(word)
    return found


def _quotations(document: Document) -> set[str]:
    spans = find_quotations(document)
    return {" ".join(re.findall(r"\w+", document.text[start:end].lower())) for start, end in spans}
