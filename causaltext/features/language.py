"""What language the texts are in, and which built-in features have no sound meaning in it."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from causaltext.base.errors import InputError
from causaltext.features.builtin import ANY_LANGUAGE

# Common in English and not words of other widely written languages, which rules out "a", "in", "to" and "is".
_ENGLISH = re.compile(
    r"\b(?:the|and|of|you|your|this|that|with|what|how|why|from|are|it|not|they|their|we|she|his|can|have"
    r"|about|when|be|for|at|who|would|there|these)\b"
)
# Our words end at a space, and at a mark that combines with a letter.
_UNCOUNTED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]|\p{L}[\p{Mc}\u0900-\u0dff]"
)
_UNKNOWN_QUESTIONS = {"ar", "fa", "ur", "el", "hy", "am"}  # they are not asked with "?"
NAMES = {
    "ar": "Arabic", "de": "German", "es": "Spanish", "fr": "French", "hi": "Hindi", "id": "Indonesian",
    "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese",
    "ru": "Russian", "sv": "Swedish", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese",
    "zh": "Chinese",
}  # fmt: skip
SAMPLE, CHARACTERS = 1000, 300
NOTABLE = 0.15  # share of texts; a detector gives any one wrong language to at most 4% of English queries
SURE, FEWEST_WORDS = 0.8, 60


@dataclass(frozen=True)
class Language:
    code: str = "en"  # ISO 639; with several, the commonest besides English
    is_mixed: bool = False
    has_uncounted_words: bool = False

    def obstacle(self, feature: str) -> str | None:
        """Why a built-in feature cannot be measured, as a clause."""
        if self.code == "en":
            return None
        if feature not in ANY_LANGUAGE:
            return f"{self._clause}, and the built-in definition holds only for English"
        if self.has_uncounted_words and feature in (
            "word_count",
            "word_length",
            "sentence_count",
            "quotation",
        ):
            return f"{self._clause}, whose words and sentences cannot be told apart yet"
        if feature == "question" and self.code in _UNKNOWN_QUESTIONS:
            return f"{self._clause}, whose question mark is not recognized yet"
        return None

    def warning(self) -> str | None:
        if self.code == "en":
            return None
        remedy = "Keep only the English ones with --where, or define" if self.is_mixed else "Define"
        return (
            f"{self._clause[0].upper()}{self._clause[1:]}, so the features that depend on English are not "
            f"estimated. {remedy} your own with --pattern or --word-list. If they are English, add "
            f"--language en"
        )

    @property
    def _clause(self) -> str:
        name = NAMES.get(self.code, f"the language “{self.code}”")
        return f"{'many of ' * self.is_mixed}the texts are in {name}"


def check_language(code: str | None) -> None:
    if code is not None and not re.fullmatch("[a-z]{2,3}", str(code)):
        raise InputError(
            f"--language must be a code of two or three small letters, such as en or de, not {code!r}."
        )


def detect_language(texts: Sequence[str], given: str | None = None) -> Language:
    """Single titles are often misjudged, so a language counts only if it is clear in many taken together."""
    some = [text[:CHARACTERS].lower() for text in random.Random(0).sample(texts, min(len(texts), SAMPLE))]
    uncounted = sum(map(bool, map(_UNCOUNTED.search, some))) > NOTABLE * len(some)
    if given or (not uncounted and sum(map(bool, map(_ENGLISH.search, some))) >= (1 - NOTABLE) * len(some)):
        return Language(given or "en", has_uncounted_words=uncounted)
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # takes a second to load

    classify = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True).classify
    found: list[tuple] = [(text, *classify(text)) for text in some]
    others = [each for each in found if each[1] not in ("en", "pcm")]  # Nigerian Pidgin reads as English
    if not others:
        return Language()
    ((code, count),) = Counter(code for _, code, _ in others).most_common(1)
    own = " ".join(text for text, each, _ in others if each == code)
    is_clear = len(set(re.findall(r"[^\W\d]+", own))) >= FEWEST_WORDS and classify(own)[0] not in (
        "en",
        "pcm",
    )
    sure = sum(chance > SURE for _, _, chance in others)
    if uncounted or (is_clear and count >= NOTABLE * len(some)) or sure >= NOTABLE * len(some):
        return Language(code, count < 0.55 * len(some), uncounted)
    return Language()
