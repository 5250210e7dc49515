"""Word classes from textblob's PatternTagger, whose lexicon ships with the package.

Words are tagged in lower case, because the tagger takes every capitalized word of a headline for a name.
"""

from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

_CLASSES = {
    "NN": "noun",
    "VB": "verb",
    "MD": "verb",
    "JJ": "adjective",
    "RB": "adverb",
    "PR": "pronoun",
    "WP": "pronoun",
}

# The tagger reads each word alone. These words, just before a noun or verb, settle which it is.
_BEFORE_NOUN = {"a", "an", "the", "my", "your", "his", "its", "our", "their", "every"}
_BEFORE_VERB = {"i", "we", "they", "he", "she", "can", "could", "will", "would", "should", "must", "might"}


def word_classes(words: list[str]) -> list[str]:
    """For each lower-case word: noun, verb, adjective, adverb, pronoun or other."""
    classes = []
    for before, word in zip(["", *words], words, strict=False):
        tag = tag_of(word)
        if tag in ("VB", "VBP", "VBZ") and before in _BEFORE_NOUN:
            tag = "NN"
        elif tag in ("NN", "NNS") and before in _BEFORE_VERB:
            tag = "VB"
        classes.append("other" if word == "not" else _CLASSES.get(tag[:2], "other"))
    return classes


def is_known_word(word: str) -> bool:
    return word in english_tags() or word.title() in english_tags()


def is_ordinary_word(word: str) -> bool:
    """Whether the lexicon has it in lower case, as it has "bush" and not "obama"."""
    return word in english_tags()


def may_be_name(word: str, *, certain: bool) -> bool:
    """A lower-case word that the lexicon lacks. Unless `certain`, also one such as "bush" that names too."""
    tag, names = (
        english_tags().get(word.rpartition("-")[2]),
        english_tags().get(word.title(), "").startswith("NNP"),
    )
    if tag is None:
        return names or not certain
    return names and not certain and tag[:2] not in ("JJ", "RB")


@cache
def english_tags() -> dict[str, str]:
    lines = _textblob_file("en/en-lexicon.txt").read_text("utf-8").splitlines()
    return {entry[0]: entry[1] for entry in map(str.split, lines) if entry[1:] and entry[0] != ";;;"}


@cache
def tag_of(word: str) -> str:
    """A lower-case word's usual Penn Treebank tag."""
    is_name = word not in english_tags() and word.title() in english_tags()
    spelling = word.title() if is_name or word == "i" else word
    return str(_tagger().find_tags([spelling], english_tags())[0][1])


@cache
def _tagger() -> ModuleType:
    """By itself: importing the package would import NLTK, which takes longer than scoring a draft."""
    spec = spec_from_file_location("textblob_tagger", _textblob_file("_text.py"))
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def _textblob_file(name: str) -> Path:
    package = find_spec("textblob")
    assert package and package.origin
    return Path(package.origin).parent / name
