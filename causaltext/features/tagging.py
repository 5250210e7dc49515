"""Word classes from textblob's PatternTagger, whose lexicon ships with the package.

Words are tagged in lower case, because the tagger takes every capitalized word of a headline for a name.
"""

import warnings
from functools import cache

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
    return word in _lexicon() or word.title() in _lexicon()


def is_ordinary_word(word: str) -> bool:
    """Whether the lexicon has it in lower case, as it has "bush" and not "obama"."""
    return word in _lexicon()


def may_be_name(word: str, *, certain: bool) -> bool:
    """A lower-case word that the lexicon lacks. Unless `certain`, also one such as "bush" that names too."""
    tag, names = _lexicon().get(word.rpartition("-")[2]), _lexicon().get(word.title(), "").startswith("NNP")
    if tag is None:
        return names or not certain
    return names and not certain and tag[:2] not in ("JJ", "RB")


@cache
def _lexicon() -> dict[str, str]:
    from textblob.en import lexicon  # textblob takes seconds to import

    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # textblob leaves it open
        return dict(lexicon.items())


@cache
def tag_of(word: str) -> str:
    """A lower-case word's usual Penn Treebank tag."""
    from textblob.en.taggers import PatternTagger

    is_name = word not in _lexicon() and word.title() in _lexicon()
    spelling = word.title() if is_name or word == "i" else word
    return str(PatternTagger().tag(spelling, tokenize=False)[0][1])
