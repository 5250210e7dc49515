"""A cell as the prose that is measured: within the length limit, less markup and what --strip matches."""

from collections.abc import Sequence
from dataclasses import replace

from causaltext.base.escapes import unescape
from causaltext.base.markup import Prose, strip_markup
from causaltext.base.patterns import Pattern

MAX_TEXT_CHARACTERS = 1_000_000
TOO_LONG = f"is over the limit of {MAX_TEXT_CHARACTERS:,} characters for one text"


class Cleaner:
    def __init__(self, strip: Sequence[str] = (), *, unescapes: bool = True) -> None:
        self.unescapes = unescapes
        self.patterns = [
            tuple(
                Pattern(f"--strip {each[:60]!r}", each, cleaned=cleaned, by_line=True)
                for cleaned in (False, True)
            )
            for each in strip
        ]
        self.changed = [0] * len(strip)  # texts, by pattern

    def __call__(self, raw: str) -> Prose:
        """A pattern is tried on the cell, so that links and images go with their line, and failing that on
        the cleaned text, so that markup need not be spelled out."""
        raw = unescape(raw).strip() if self.unescapes else raw
        if not self.patterns:
            return strip_markup(raw)
        raw, unmatched, before = raw.replace("\r\n", "\n"), [], sum(self.changed)
        for number, (pattern, _) in enumerate(self.patterns):
            if (rest := pattern.remove(raw)) == raw:
                unmatched.append(number)
            self.changed[number] += rest != raw
            raw = rest
        prose = strip_markup(raw.strip())
        text = prose.text
        for number in unmatched:
            rest = self.patterns[number][1].remove(text)
            self.changed[number] += rest != text
            text = rest
        if sum(self.changed) == before:
            return prose
        # The stars left of a bold "Edit:" would still count as a paragraph.
        lines = (" ".join(line.split()) for line in text.split("\n") if any(map(str.isalnum, line)))
        return replace(prose, text="\n".join(lines))
