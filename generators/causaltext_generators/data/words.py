"""The words of a text, as prompts, losses and measures see them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from causaltext.base.markup import strip_markup
from causaltext.features.document import Document

FUNCTION_WORDS = ENGLISH_STOP_WORDS | {"does", "did", "doing", "just", "really", "got", "gets", "like"}


@lru_cache(maxsize=1024)
def document(text: str) -> Document:
    """Mailchimp's *|FNAME|* keeps its stars, which Markdown would read as emphasis."""
    return Document(strip_markup(re.sub(r"\*(\|[^|\n]{1,60}\|)\*", r"\\*\1\\*", text)))


def content_words(text: str) -> list[str]:
    """Lower case, in order, without function words and numerals."""
    return [
        word
        for word, _, _ in document(text).tokens
        if word not in FUNCTION_WORDS and len(word) > 1 and word[0].isalpha()
    ]


def words_and_marks(text: str) -> list[str]:
    """Lower-case words and single punctuation marks. None holds a space or an underscore."""
    return re.findall(r"[^\W_]+|[^\w\s]", document(text).text.lower())


def ngrams(words: Sequence[str], length: int, joint: str = " ") -> list[str]:
    return [joint.join(words[start : start + length]) for start in range(len(words) - length + 1)]


def halves(text: str) -> tuple[str, str]:
    """Cut at the sentence end nearest the middle, or else between words. One word has no first half."""
    spaces = list(re.finditer(r"(?<=[.!?])\s+(?=\S)", text)) or list(re.finditer(r"\s+(?=\S)", text))
    if not spaces:
        return "", text
    cut = min(spaces, key=lambda each: abs(each.start() - len(text) / 2))
    return text[: cut.start()], text[cut.end() :]


def split_keywords(cell: str) -> tuple[str, ...]:
    """At semicolons if there are any, since a keyword may be "Curie, Marie"; otherwise at commas."""
    text = strip_markup(cell).text.replace("\n", " ")
    parts = (part.strip(" []'\"") for part in re.split("[;|]" if re.search("[;|]", text) else ",", text))
    return tuple(dict.fromkeys(part for part in parts if document(part).tokens))


def keywords_used(text: str, keywords: Iterable[str]) -> list[bool]:
    """Whether the text has all the words of each keyword, in any case."""
    present = {token.word for token in document(text).tokens}
    return [{token.word for token in document(keyword).tokens} <= present for keyword in keywords]


def repeated_share(text: str) -> float:
    """The share of content words that have occurred earlier in the text."""
    words = content_words(text)
    return 1 - len(set(words)) / len(words) if words else 0.0


def repeated_pairs(text: str) -> float:
    """The same for pairs of adjacent words."""
    pairs = ngrams([token.word for token in document(text).words], 2)
    return 1 - len(set(pairs)) / len(pairs) if pairs else 0.0
