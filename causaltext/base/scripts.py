"""Scripts that put no spaces between words, and those written from right to left."""

import regex

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
is_unspaced = regex.compile(UNSPACED).match
has_right_to_left = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]").search
_GAP = regex.compile(rf"(?<={UNSPACED}) (?={UNSPACED})|(?<=\p{{L}}') ")


def as_written(phrase: str) -> str:
    """From its tokens, joined by spaces."""
    return _GAP.sub("", phrase)
