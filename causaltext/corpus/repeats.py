"""Texts that are one text sent again, with another issue number, date or name in it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes

_PIECES = re.compile(r"\w+|[^\w\s]")
_NUMBERS = re.compile(r"\d(?:[\d.,:/-]*\d)?(?:st|nd|rd|th)?")
_DAYS = (
    "january february march april may june july august september october november december monday tuesday "
    "wednesday thursday friday saturday sunday"
).split()
_DATE_WORDS = frozenset([*_DAYS, *(each[:3] for each in _DAYS), "sept"])
FIXED_PIECES = 5  # for each word that no other text has, if that word is to be taken for a blank
FEWEST_FILLED = 3  # texts; two that differ in one such word are rival wordings


def repeated_texts(texts: Sequence[str], *, near: bool) -> Codes:
    """A label for each text, which its repeats share. Unless `near`, those differ at most in case."""
    labels, distinct = pd.factorize(np.array([text.casefold() for text in texts], dtype=object))
    if not near:
        return labels.astype(np.int64)
    shapes, kinds = pd.factorize(np.array([_without_numbers(text) for text in distinct], dtype=object))
    counts = Counter(piece for kind in kinds for piece in set(kind.split()))
    frames = [_without_names(kind, counts) for kind in kinds]
    filled = Counter(frames)
    merged = [
        frame if filled[frame] >= FEWEST_FILLED else kind for kind, frame in zip(kinds, frames, strict=True)
    ]
    return pd.factorize(np.array(merged, dtype=object))[0][shapes][labels].astype(np.int64)


def _without_numbers(text: str) -> str:
    numbered, count = _NUMBERS.subn("0", text)
    pieces = _PIECES.findall(numbered)
    return " ".join(["0" if each in _DATE_WORDS else each for each in pieces] if count else pieces)


def _without_names(kind: str, counts: Counter[str]) -> str:
    pieces = kind.split()
    frame = ["\0" if counts[each] == 1 else each for each in pieces]
    return " ".join(frame) if (FIXED_PIECES + 1) * frame.count("\0") <= len(pieces) else kind
