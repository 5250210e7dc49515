"""Changes of fact that a sentence encoder overlooks: names, numbers, people, negations and quotations."""

import re

from causaltext.features.builtin import BUILT_IN
from causaltext.features.document import Document
from causaltext.features.lexicon import NEGATIONS
from causaltext.features.tagging import may_be_name
from causaltext_generators.words import FUNCTION_WORDS

DIGITS = "zero one two three four five six seven eight nine ten eleven twelve".split()
NUMBER_WORD = re.compile(
    r"(?:thir|four|for|fif|six|seven|eigh|nine)t(?:een|y|ie)(?:th)?|twent(?:y|ieth)|(?:hundred|thousand|dozen)s?"
    r"|[mb]illions?|trillions?|half|quarter|twice|double|triple|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th"
)
# A pronoun on the left may be added only if the draft has a word on the right.
PEOPLE = {
    "he him his himself": "man guy boy dad father husband son brother king gentleman mr dude grandpa",
    "she her hers herself": "woman lady girl mom mother wife daughter sister queen actress mrs ms grandma",
    "i me my mine myself": "",
}


def changed_fact(draft: Document, version: Document) -> str | None:
    """The kind of fact that the version adds or loses, if any."""
    before, after = ({token.word for token in each.tokens} for each in (draft, version))
    if numbers(draft) != numbers(version):
        return "number"
    if _names(version, before) or _names(draft, after, certain=True):
        return "name"
    if after & absent_people(before):
        return "person"
    if len({sum(token.word in NEGATIONS for token in each.tokens) for each in (draft, version)}) > 1:
        return "negation"
    return None if _quotations(version) <= _quotations(draft) else "quotation"


def absent_people(words: set[str]) -> set[str]:
    """The pronouns that would bring someone new into a text of these words."""
    absent = (own for own, nouns in PEOPLE.items() if words.isdisjoint(f"{own} {nouns}".split()))
    return {pronoun for each in absent for pronoun in each.split()}


def numbers(document: Document) -> set[str]:
    """ "Three" and "3" are the same number."""
    found = set(re.findall(r"[$€£]?\d+(?:[.,:]\d+)*%?", document.text))
    for part in (part for token in document.tokens for part in token.word.split("-")):
        if part in DIGITS:
            found.add(str(DIGITS.index(part)))
        elif NUMBER_WORD.fullmatch(part):
            found.add(part)
    return found


def _names(document: Document, known: set[str], *, certain: bool = False) -> list[str]:
    """Those outside `known`. In Title Case, capitals say nothing, so there a word is judged by itself."""
    text, found = document.text, []
    content = [text[start] for word, start, _ in document.tokens if word not in FUNCTION_WORDS]
    title_case = sum(map(str.isupper, content)) > 0.7 * len(content)
    for word, start, end in document.tokens:
        if word in known or not word[0].isalpha() or not text[start:end].lower().startswith(word):
            continue
        is_capital, opens = (
            text[start].isupper(),
            not re.search(r"[\w,]\s+$", text[max(start - 3, 0) : start]),
        )
        is_acronym = text[start:end].isupper() and end - start > 1 and not text.isupper()
        is_marked = is_acronym or (is_capital and not title_case and not opens and word != "i")
        if is_marked or (word not in FUNCTION_WORDS and may_be_name(word, certain=certain or not is_capital)):
            found.append(word)
    return found


def _quotations(document: Document) -> set[str]:
    find = BUILT_IN["quotation"].find
    assert find is not None
    return {" ".join(re.findall(r"\w+", document.text[start:end].lower())) for start, end in find(document)}
