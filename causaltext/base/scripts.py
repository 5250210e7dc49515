"""Scripts that put no spaces between words, and those written from right to left."""

import regex

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
is_unspaced = regex.compile(UNSPACED).match
has_unspaced = regex.compile(f"{UNSPACED}{{2}}").search
has_other_script = regex.compile(r"[^\P{L}\p{Latin}][\p{L}\p{M}]").search  # than Latin; a lone π is none
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_GAP = regex.compile(rf"(?<={UNSPACED}) (?={UNSPACED})|(?<=\p{{L}}') ")


def as_written(phrase: str) -> str:
    """From its tokens, joined by spaces."""
    return _GAP.sub("", phrase)


def closed(text: str) -> str:
    """With a last left-to-right mark if need be, so that numbers which follow are not drawn into it."""
    return f"{text}\u200e" if _RIGHT_TO_LEFT.search(text) else text
