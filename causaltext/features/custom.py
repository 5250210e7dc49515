"""Features that users define."""

from dataclasses import replace

import regex

from causaltext.errors import InputError
from causaltext.features.document import Document
from causaltext.features.feature import Feature, counting
from causaltext.features.lexicon import Span

PATTERN_SECONDS = 2.0  # on one text

_AS_CLEANED = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "\u00a0": " ", "…": r"\.\.\."})


def pattern_feature(name: str, pattern: str) -> Feature:
    """Present when `pattern` matches the cleaned text, ignoring case unless it asks for capitals."""
    about_capitals = "[A-Z]" in pattern or r"\p{Lu}" in pattern
    try:
        compiled = regex.compile(pattern.translate(_AS_CLEANED), 0 if about_capitals else regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        raise InputError(
            f"Pattern {name!r} is not a valid regular expression: {error} in {pattern!r}. "
            "To match a symbol such as ( or ? itself, put a backslash before it."
        ) from error

    def find(document: Document) -> list[Span]:
        try:
            return [match.span() for match in compiled.finditer(document.text, timeout=PATTERN_SECONDS)]
        except TimeoutError as error:
            raise InputError(
                f"Pattern {name!r} ran for over {PATTERN_SECONDS:g} seconds on one text. "
                "Simplify it: nested repeats such as (a+)+ are the usual cause."
            ) from error

    return replace(counting(name, "presence", find, f"the pattern “{name}”"), pattern=pattern)
