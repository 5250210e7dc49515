"""Users' regular expressions, with limits on their size and their run time."""

import math
import time

import regex

from causaltext.base.errors import InputError

MAX_CHARACTERS, MAX_REPEATS = 100_000, 100_000
# Processor time: this much for any one text, and on average the allowance, which is hundreds of times what a
# usual pattern needs.
PATTERN_SECONDS = 2.0
SECONDS_PER_TEXT, SECONDS_PER_CHARACTER = 2e-3, 2e-5
LONG_TEXT = 200  # characters; beyond it the allowance grows as a square, as the cost of (?=.*word) does

_AS_CLEANED = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "\u00a0": " ", "…": r"\.\.\."})


class Pattern:
    """Ignores case unless it asks for capitals. `title` names it in messages."""

    def __init__(self, title: str, source: str, *, cleaned: bool = True, by_line: bool = False) -> None:
        """`cleaned` says that it will meet cleaned text, whose quotation marks are straight."""
        if len(source) > MAX_CHARACTERS or _repeats(source) > MAX_REPEATS:
            raise InputError(
                f"{title} is too large: the limits are {MAX_CHARACTERS:,} characters, and "
                f"{MAX_REPEATS:,} for "
                "its counts in braces multiplied together. Use + in place of a count."
            )
        about_capitals = "[A-Z]" in source or r"\p{Lu}" in source
        flags = (0 if about_capitals else regex.IGNORECASE) | (regex.MULTILINE if by_line else 0)
        try:
            self._compiled = regex.compile(source.translate(_AS_CLEANED) if cleaned else source, flags)
        except (regex.error, RecursionError) as error:
            raise InputError(
                f"{title} is not a valid regular expression: {error} in {source[:200]!r}. "
                "To match a symbol such as ( or ? itself, put a backslash before it."
            ) from error
        self.title, self._overdrawn = title, 0.0

    def spans(self, text: str) -> list[tuple[int, int]]:
        started, left = time.process_time(), max(PATTERN_SECONDS - self._overdrawn, 1e-6)
        try:
            found = [match.span() for match in self._compiled.finditer(text, timeout=left)]
        except TimeoutError as error:
            raise InputError(
                f"{self.title} ran for over {PATTERN_SECONDS:g} seconds on a few texts. "
                "Simplify it: nested repeats such as (a+)+ are the usual cause."
            ) from error
        allowance = SECONDS_PER_TEXT + SECONDS_PER_CHARACTER * len(text) * max(len(text) / LONG_TEXT, 1)
        self._overdrawn = max(self._overdrawn + time.process_time() - started - allowance, 0)
        return found

    def remove(self, text: str) -> str:
        ends = [0, *(end for span in self.spans(text) for end in span), len(text)]
        return "".join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))


def _repeats(source: str) -> int:
    """At most how often compiling copies a part: a counted group multiplies the counts inside it."""
    counts = regex.findall(r"(\)?)\{(\d{1,30})", source)
    single = max((int(count) for group, count in counts if not group), default=1)
    return max(single, 1) * math.prod(max(int(count), 1) for group, count in counts if group)
