"""Having a second text at all, such as a subtitle. Like a column, it cannot be told from the text itself."""

import re

import numpy as np
from numpy.typing import ArrayLike

from causaltext.features.definition import Definition
from causaltext.features.measure import Measured

SUBTITLE_KINDS = {
    "a subtitle": r"sub ?(?:title|head(?:line|ing|er)?)|standfirst|dek|untertitel|subt[ií]tulo|sous titre",
    "preview text": r"pre ?header|preview text|(?:^|mail |inbox )preview$",
}


def subtitle_kind(column: str) -> str | None:
    """What an editor calls the column, if its name shows that it is shown beside the title."""
    words = " ".join(_words(column))
    return next(
        (kind for kind, names in SUBTITLE_KINDS.items() if re.search(rf"\b(?:{names})\b", words)), None
    )


def presence_name(column: str) -> str:
    """Such as has_subtitle."""
    return "_".join(["has", *_words(column)])


def second_text_presence(column: str, is_filled: ArrayLike, *, carriers: tuple[str, ...] = ()) -> Measured:
    label = subtitle_kind(column) or f"some text under “{column}”"
    definition = Definition(name=presence_name(column), label=label, source="column", version=1, cut=0)
    return Measured(definition, "presence", np.asarray(is_filled, dtype=float), carriers=carriers)


def _words(column: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower())
