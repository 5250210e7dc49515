"""What language the texts are in, and what each built-in feature is in it."""

import random
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from causaltext.base.errors import InputError
from causaltext.base.output import listing
from causaltext.base.scripts import has_other_script, has_unspaced
from causaltext.features.builtin import ANY_LANGUAGE
from causaltext.features.closed_words import CLASSES
from causaltext.features.feature import Feature

# Common in English and not words of other widely written languages, which rules out "a", "in", "to" and "is".
_ENGLISH = re.compile(
    r"\b(?:the|and|of|you|your|this|that|with|what|how|why|from|are|it|not|they|their|we|she|his|can|have"
    r"|about|when|be|for|at|who|would|there|these)\b"
)
NAMES = {
    "ar": "Arabic", "de": "German", "el": "Greek", "en": "English", "es": "Spanish", "fa": "Persian",
    "fr": "French", "he": "Hebrew", "hi": "Hindi", "id": "Indonesian", "it": "Italian", "ja": "Japanese",
    "ko": "Korean", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "sv": "Swedish",
    "th": "Thai", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip
# The detector takes short titles for these, which are written as their larger neighbour is.
NEIGHBOURS = {"pcm": "en", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "ext": "es", "an": "es"}
SAMPLE, CHARACTERS = 1000, 300
NOTABLE = 0.15  # share of texts; a detector gives any one wrong language to at most 4% of English queries
SURE, FEWEST_WORDS = 0.8, 60
PRESENT, PREVAILING = 0.05, 0.6  # shares of texts: to be named, and to have its word classes measured


@dataclass(frozen=True)
class Language:
    code: str = "en"  # ISO 639; with several, the commonest
    shares: Mapping[str, float] = field(default_factory=dict)  # with several, each one's
    is_unspaced: bool = False

    @property
    def is_english(self) -> bool:
        return self.code == "en" and not self.shares

    def adapted(self, feature: Feature, classes: Mapping[str, Feature]) -> Feature | str:
        """A built-in as it is in this language, or else why it cannot be measured, as a clause."""
        name = feature.name
        if self.is_english:
            return feature
        if name in classes and self.shares.get(self.code, 1) >= PREVAILING:
            return classes[name]
        if name in CLASSES and not self.shares:
            return f"{self}, for which there is no list of such words. Give one with --word-classes"
        if name not in ANY_LANGUAGE:
            scope = "one language" if name in CLASSES else "English"
            return f"{self}, and the built-in definition holds only for {scope}"
        if self.is_unspaced and name == "word_length":
            return f"{self}, where no spaces mark the words"
        if name == "sentence_count" and self.code in ("th", "lo"):
            return f"{self}, where no mark ends a sentence"
        if name == "number":
            return replace(feature, label="a number in digits")
        if self.is_unspaced and name == "word_count":
            return replace(feature, label=feature.label.replace("word", "character"))
        return feature

    def warning(self) -> str | None:
        if self.is_english:
            return None
        mixed = " Language is held fixed, and word classes count only in the main one." if self.shares else ""
        return (
            f"T{str(self)[1:]}, so parts of speech and sentiment are not estimated.{mixed} Define features "
            f"of "
            "your own with --pattern or --word-list. If the language is wrong, name it, as in --language en"
        )

    def of_each(self, texts: Sequence[str]) -> list[str]:
        """For several languages."""
        found = {text: _likeliest(text[:CHARACTERS], list(self.shares)) for text in dict.fromkeys(texts)}
        return [found[text] for text in texts]

    def stranger(self, text: str) -> str | None:
        """The name of a draft's language, if that is surely none of these."""
        own, text = self.shares or [self.code], text[:CHARACTERS].lower()
        is_latin = not has_other_script(text)
        if is_latin and (len(text.split()) < 4 or ("en" in own and _ENGLISH.search(text))):
            return None
        chances = _chances(text)
        code = max(chances, key=chances.__getitem__)
        is_known = all(each in chances for each in own)
        return (
            name_of(code)
            if is_known and chances[code] > SURE and sum(chances[each] for each in own) < 0.01
            else None
        )

    def __str__(self) -> str:
        parts = [f"{name_of(code)} ({share:.0%})" for code, share in self.shares.items()]
        return f"the texts are in {listing(parts) or name_of(self.code)}"


def name_of(code: str) -> str:
    return NAMES.get(code, f"the language “{code}”")


def check_language(code: str | None) -> None:
    if code is not None and not re.fullmatch("[a-z]{2,3}", str(code)):
        raise InputError(
            f"--language must be a code of two or three small letters, such as en or de, not {code!r}."
        )


def detect_language(texts: Sequence[str], given: str | None = None) -> Language:
    """Single titles are often misjudged, so a language counts only if it is clear in many taken together."""
    some = [text[:CHARACTERS].lower() for text in random.Random(0).sample(texts, min(len(texts), SAMPLE))]

    def share(search: Callable[[str], object]) -> float:
        return sum(map(bool, map(search, some))) / max(len(some), 1)

    is_unspaced, is_latin = share(has_unspaced) > 0.5, share(has_other_script) <= NOTABLE
    if given or (is_latin and share(_ENGLISH.search) >= 1 - NOTABLE):
        return Language(given or "en", is_unspaced=is_unspaced)
    found = [(text, *max(_chances(text).items(), key=lambda each: each[1])) for text in some]
    if not (others := [each for each in found if each[1] != "en"]):
        return Language()
    ((code, count),) = Counter(code for _, code, _ in others).most_common(1)
    own = " ".join(text for text, each, _ in others if each == code)
    is_clear = (
        len(set(re.findall(r"[^\W\d]+", own))) >= FEWEST_WORDS and _likeliest(own, ["en", code]) == code
    )
    sure = Counter(code for _, code, chance in found if chance > SURE)
    if is_latin and max(count * is_clear, sure.total() - sure["en"]) < NOTABLE * len(some):
        return Language()
    likeliest = Counter(code for _, code, _ in found)
    # English titles are seldom sure, since the detector knows many languages like it.
    evidence = sure | Counter(en=likeliest["en"] if share(_ENGLISH.search) >= PRESENT else 0)
    present = [each for each, count in evidence.items() if count >= max(PRESENT * len(some), 2)]
    counts = Counter(_likeliest(text, [code, *present]) for text in some).most_common()
    shares = {each: round(count / len(some), 3) for each, count in counts if count >= PRESENT * len(some)}
    return Language(counts[0][0], shares if len(shares) > 1 else {}, is_unspaced)


def _likeliest(text: str, codes: Sequence[str]) -> str:
    return max(codes, key=_chances(text.lower()).__getitem__)


def _chances(text: str) -> dict[str, float]:
    chances = dict(_identifier().rank(text[: 100 * CHARACTERS]))
    for variety, code in NEIGHBOURS.items():
        chances[code] += chances.pop(variety, 0)
    return chances


@lru_cache(maxsize=1)
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # takes a second to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
