"""A description, however it is phrased, as a statement about a text."""

import re
from itertools import pairwise

from causaltext.features.tagging import is_known_word, tag_of

_AFTER_NOUNS = ("of", "for", "and", "or", "in")
_QUESTION = re.compile(r"(?i)(does|is) (?:it|th(?:e|is) \w+) (.+)\?")


def as_statement(description: str) -> str:
    """ "makes the reader afraid" becomes "This text makes the reader afraid." """
    said = " ".join(description.split()).rstrip(".")
    if question := _QUESTION.fullmatch(said):
        return f"This text {question[1].lower()} {question[2]}."
    words = re.findall(r"[^\W\d_]+", said.lower())
    first, *others = [word for word in words if not tag_of(word).startswith("RB")] or words
    if not said[1:2].isupper():
        said = said[0].lower() + said[1:]
    second = others[0] if others else ""
    if _is_verb(first) and (tag_of(first) == "VBZ" or second not in ("", *_AFTER_NOUNS)):
        return f"This text {said}."
    has_subject = first in ("this", "the", "it") and any(
        _is_verb(word) and after not in _AFTER_NOUNS for word, after in pairwise([*others, ""])
    )
    if has_subject or (first not in ("a", "an", "about") and {"is", "are", "was", "were"} & {*others[:2]}):
        return f"{said[0].upper()}{said[1:]}."
    is_quality = tag_of(first) in ("JJ", "VBG", "VBN") and not (second and tag_of(second).startswith("NN"))
    return f"This text is {'' if is_quality or first in ('about', 'a', 'an') else 'about '}{said}."


def _is_verb(word: str) -> bool:
    """In the form that follows "it". The tagger takes most such words, as "promises", for plural nouns."""
    if word in ("was", "are", "were") or tag_of(word) == "VBZ":
        return True
    stems = (word[:-1], word[:-2]) if word.endswith("s") and tag_of(word) == "NNS" else ()
    return any(
        is_known_word(past) for stem in stems for past in (f"{stem}d", f"{stem}ed") if past.endswith("ed")
    )
