"""The page's wording of messages that were written for the command line."""

import re
from collections.abc import Iterator

# Flags that have a field on the page. A sentence with any other advises what cannot be done there.
FIELDS = {
    "--rate": "the usual rate",
    "--lift": "the lift",
    "--audience": "the number of readers",
    "--daily": "the readers a day",
    "--split": "the planned split",
    "--draft": "a line",
    "--story": "the story",
    "--text": "the writing",
    "--outcome": "the result",
    "--per": "the count of readers",
}
NOTHING_LEFT = "That cannot be done with this publication. Check what you entered, or start another."

_QUOTED = r"""“[^”]*”|"[^"]*"|(?<!\w)'[^']*'(?!\w)"""  # the user's own words, which are never changed
_SENTENCE = re.compile(rf"(?:{_QUOTED}|.)+?(?:[.?!](?=\s)|\Z)\s*", re.DOTALL)
_FIELD = re.compile(rf"{_QUOTED}|(?:\b(?:the|an?|no) )?({'|'.join(FIELDS)})(?![\w-])")
_JARGON = re.compile(r"(?<![\w-])--[a-z]|`|\bspec\b|\bcommand\b|\bPython\b")


def plainly(message: str) -> str:
    """Empty if all of it is for the command line."""
    said = _FIELD.sub(lambda found: FIELDS[found[1]] if found[1] else found[0], message)
    return "".join(_plain_sentences(said, message)).strip()


def is_plain(message: str) -> bool:
    return not _JARGON.search(re.sub(_QUOTED, "", message))


def _plain_sentences(said: str, written: str) -> Iterator[str]:
    for sentence in filter(is_plain, _SENTENCE.findall(said)):
        opens_with_field = sentence.startswith(tuple(FIELDS.values())) and sentence not in written
        yield sentence[0].upper() + sentence[1:] if opens_with_field else sentence
