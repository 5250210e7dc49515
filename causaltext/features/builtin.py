"""The built-in features. Changing what one measures needs a new `version`, and the old one kept."""

from dataclasses import replace

from causaltext.base.scripts import UNSPACED
from causaltext.features.document import Document
from causaltext.features.feature import Feature, counting
from causaltext.features.lexicon import NEGATIONS, Finder, marks_of, matches_of, sentiment, words_in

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


def _presence(name: str, find: Finder, label: str) -> Feature:
    return counting(name, "presence", find, label)


def _words(name: str, words: str, label: str) -> Feature:
    return _presence(name, words_in(frozenset(words.split())), label)


_SHARES, _COUNTS = zip(*map(_class_features, WORD_CLASSES), strict=True)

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
    _presence("question", matches_of(r"\?+", r"[¿؟՞፧]|(?<=\p{Greek} ?);"), "a question mark"),
    _presence("exclamation", matches_of(r"!+(?!=)", "[¡՜]"), "an exclamation mark"),
    _presence("number", matches_of(r"\d+(?:[.,:]\d+)*"), "a number in digits"),
    replace(_presence("quotation", find_quotations, "words in quotation marks"), topical=True),
    _words("first_person_singular", "i me my mine myself", "“I”, “me” or “my”"),
    _words("first_person_plural", "we us our ours ourselves", "“we”, “us” or “our”"),
    _words("second_person", "you your yours yourself yourselves", "“you” or “your”"),
    _words("third_person", "he him his himself she her hers herself", "“he”, “she”, “his” or “her”"),
    _words("demonstrative", "this these", "“this” or “these”"),
    _words("indefinite_article", "a an", "“a” or “an”"),
    _presence("negation", words_in(NEGATIONS), "a negation (“not”, “never”)"),
    counting(
        "negative_words", "coarse", sentiment(-1), "more than {cut} negative word(s)", "a negative word"
    ),
    counting(
        "positive_words", "coarse", sentiment(+1), "more than {cut} positive word(s)", "a positive word"
    ),
)

_STARTS = rf"(?:(?<![\w&#@./])|(?<={UNSPACED}))"
_EMOJI = r"(?:(?![©®])\p{Extended_Pictographic}|\p{Regional_Indicator}|[\d#*](?=\ufe0f?\u20e3))"

_BRACKETS = r"[(\[【〔〖][^()\[\]【】〔〕〖〗\n\w]*+\w[^()\[\]【】〔〕〖〗\n]*+[)\]】〕〗]"
# Defaults in other languages, and on request in English. A feature of the user's may take one's name.
MARKS = (
    replace(_presence("brackets", marks_of(_BRACKETS), "words in brackets"), topical=True),
    _presence("emoji", marks_of(rf"(?={_EMOJI})\X"), "an emoji"),
    _presence("hashtag", marks_of(rf"{_STARTS}#[\d_]*\p{{L}}\w*"), "a hashtag"),
    _presence("mention", marks_of(rf"{_STARTS}@\w+"), "an @mention"),
)

BUILT_IN: dict[str, Feature] = {feature.name: feature for feature in (*DEFAULTS, *_COUNTS, *MARKS)}


# Those that need no English word list or tagger.
ANY_LANGUAGE = frozenset(
    "word_count sentence_count paragraph_count image_count link_count word_length question exclamation "
    "number quotation brackets emoji hashtag mention".split()
)

PAPER_FEATURES = (
    "word_count",
    "sentence_count",
    "paragraph_count",
    "image_count",
    "link_count",
    *CLASS_COUNTS,
)
