"""The built-in features. Changing what one measures needs a new `version`, and the old one kept."""

from dataclasses import replace

from causaltext.base.scripts import UNSPACED
from causaltext.features.document import Document
from causaltext.features.feature import Feature, counting, presence
from causaltext.features.habits import HABITS
from causaltext.features.lexicon import NEGATIONS, Finder, marks_of, matches_of, sentiment, words_in
from causaltext.features.numerals import find_numbers
from causaltext.features.senses import sentiment_in_context
from causaltext.features.tags import outside_merge_tags

WORD_CLASSES = ("noun", "verb", "adjective", "adverb", "pronoun")
PERSONS = frozenset({"first_person_singular", "first_person_plural", "second_person", "third_person"})
CLASS_COUNTS = tuple(f"{word_class}_count" for word_class in WORD_CLASSES)

# A single quote must open at a word's start and close at a word's end, which rules out apostrophes.
_QUOTATION = r"""(?<!\d)"[^"\n\w]*\w[^"\n]*"|(?<![\w'])'(?!\d0s|em\b|til\b|n')\w(?:[^'\n]|\b'\b)*'(?!\w)"""
find_quotations = matches_of(
    _QUOTATION, r"「[^「」\n]+」|『[^『』\n]+』|‹[^‹›\n]+›|›[^‹›\n]+‹|〝[^〝〞〟\n]+[〞〟]"
)


def _word_length(document: Document) -> float:
    return sum(len(token.word) for token in document.tokens) / max(len(document.tokens), 1)


def _class_features(word_class: str) -> tuple[Feature, Feature]:
    def find(document: Document) -> list[tuple[int, int]]:
        tagged = zip(document.tokens, document.word_classes, strict=True)
        return [(token.start, token.end) for token, found in tagged if found == word_class]

    parts = PERSONS if word_class == "pronoun" else frozenset()
    at_zero = f"any {word_class}"
    share = Feature(
        f"{word_class}_share",
        "coarse",
        lambda document: document.word_classes.count(word_class) / max(len(document.tokens), 1),
        f"more than {{percent}} {word_class}s",
        find,
        at_zero,
        parts | {f"{word_class}_count"},
    )
    count = counting(f"{word_class}_count", "count", find, f"more than {{cut}} {word_class}(s)", at_zero)
    return share, replace(count, parts=parts, topical=True)


def _revised(first: Feature, find: Finder, label: str | None = None) -> Feature:
    """Version 2."""
    return replace(
        first, measure=lambda document: len(find(document)), find=find, label=label or first.label, version=2
    )


def _outside_merge_tags(find: Finder) -> Finder:
    return lambda document: outside_merge_tags(document, find(document))


def _words(name: str, words: str, label: str) -> Feature:
    return presence(name, words_in(frozenset(words.split())), label)


_SHARES, _COUNTS = zip(*map(_class_features, WORD_CLASSES), strict=True)

_find_brackets = marks_of(r"[(\[【〔〖][^()\[\]【】〔〕〖〗\n\w]*+\w[^()\[\]【】〔〕〖〗\n]*+[)\]】〕〗]")

# First versions that a second has replaced. Stored specs still measure by them.
_FIRST = {
    feature.name: feature
    for feature in (
        presence("number", matches_of(r"\d+(?:[.,:]\d+)*"), "a number in digits"),
        replace(presence("quotation", find_quotations, "words in quotation marks"), topical=True),
        replace(presence("brackets", _find_brackets, "words in brackets"), topical=True),
        counting(
            "negative_words", "coarse", sentiment(-1), "more than {cut} negative word(s)", "a negative word"
        ),
        counting(
            "positive_words", "coarse", sentiment(+1), "more than {cut} positive word(s)", "a positive word"
        ),
    )
}

DEFAULTS: tuple[Feature, ...] = (
    Feature(
        "word_count",
        "count",
        lambda document: len(document.words),
        "more than {cut} word(s)",
        parts=frozenset({"sentence_count", "paragraph_count", *CLASS_COUNTS}),
    ),
    Feature(
        "sentence_count",
        "count",
        lambda document: document.sentence_count,
        "more than {cut} sentence(s)",
        parts=frozenset(CLASS_COUNTS),
    ),
    Feature(
        "paragraph_count",
        "count",
        lambda document: document.paragraph_count,
        "more than {cut} paragraph(s)",
        parts=frozenset({"sentence_count", *CLASS_COUNTS}),
    ),
    Feature(
        "image_count", "count", lambda document: document.images, "more than {cut} image(s)", None, "an image"
    ),
    Feature(
        "link_count", "count", lambda document: document.links, "more than {cut} link(s)", None, "a link"
    ),
    Feature("word_length", "coarse", _word_length, "words averaging over {cut} letters"),
    *_SHARES,
    presence("question", matches_of(r"\?+", r"[¿؟՞፧]|(?<=\p{Greek} ?);"), "a question mark"),
    presence("exclamation", matches_of(r"!+(?!=)", "[¡՜]"), "an exclamation mark"),
    _revised(_FIRST["number"], find_numbers, "a number"),
    _revised(_FIRST["quotation"], _outside_merge_tags(find_quotations)),
    _words("first_person_singular", "i me my mine myself", "“I”, “me” or “my”"),
    _words("first_person_plural", "we us our ours ourselves", "“we”, “us” or “our”"),
    _words("second_person", "you your yours yourself yourselves", "“you” or “your”"),
    _words("third_person", "he him his himself she her hers herself", "“he”, “she”, “his” or “her”"),
    _words("demonstrative", "this these", "“this” or “these”"),
    _words("indefinite_article", "a an", "“a” or “an”"),
    presence("negation", words_in(NEGATIONS), "a negation (“not”, “never”)"),
    _revised(_FIRST["negative_words"], sentiment_in_context(-1)),
    _revised(_FIRST["positive_words"], sentiment_in_context(+1)),
)

_STARTS = rf"(?:(?<![\w&#@./])|(?<={UNSPACED}))"
_EMOJI = r"(?:(?![©®])\p{Extended_Pictographic}|\p{Regional_Indicator}|[\d#*](?=\ufe0f?\u20e3))"

MARKS = (
    _revised(_FIRST["brackets"], _outside_merge_tags(_find_brackets)),
    presence("emoji", marks_of(rf"(?={_EMOJI})\X"), "an emoji"),
    presence("hashtag", marks_of(rf"{_STARTS}#[\d_]*\p{{L}}\w*"), "a hashtag"),
    presence("mention", marks_of(rf"{_STARTS}@\w+"), "an @mention"),
)

# Estimated where enough texts have them. A feature of the user's may take one's name.
OPTIONAL: dict[str, Feature] = {feature.name: feature for feature in (*MARKS, *HABITS)}

BUILT_IN: dict[str, Feature] = {feature.name: feature for feature in (*DEFAULTS, *_COUNTS)} | OPTIONAL
VERSIONS: dict[tuple[str, int], Feature] = {
    (feature.name, feature.version): feature for feature in (*_FIRST.values(), *BUILT_IN.values())
}

# Those that need no English word list or tagger.
ANY_LANGUAGE = frozenset(
    "word_count sentence_count paragraph_count image_count link_count word_length question exclamation "
    "number quotation brackets emoji hashtag mention two_parts series_tag capitals merge_tag".split()
)

PAPER_FEATURES = (
    "word_count",
    "sentence_count",
    "paragraph_count",
    "image_count",
    "link_count",
    *CLASS_COUNTS,
)
