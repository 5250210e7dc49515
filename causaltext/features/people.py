"""A named person. In Title Case every word has a capital, so names are told by lists and by neighbours."""

import regex

from causaltext.features.document import Document
from causaltext.features.lexicon import Span
from causaltext.features.name_lists import FAMOUS, GIVEN, GIVEN_OR_OTHER, SURNAMES, WORD_SURNAMES
from causaltext.features.tagging import is_known_word, is_ordinary_word
from causaltext.features.tags import without_merge_tags

_FORMS_OF_ADDRESS = frozenset("mr mrs ms dr prof sen gov president senator".split())
_TITLES = frozenset(
    "professor rep governor mayor judge pope sir lady queen king prince princess coach chef rev congressman "
    "congresswoman".split()
)
_BEFORE_PERSON = frozenset(
    "with by ft feat featuring meet guest author actor actress comedian singer rapper ceo founder".split()
)
_AFTER_PERSON = frozenset(
    "says said explains tells talks asks speaks shares reveals discusses responds dies wins joins".split()
)
# Places and things are named after people.
_BEFORE_PLACE = frozenset("st saint san sao são santa fort ft port lake mount mt cape hurricane los".split())
_AFTER_PLACE = frozenset(
    "airport international street avenue road square park bridge island islands river falls bay beach county "
    "university college school hospital museum library center centre memorial station terminal hotel award "
    "awards prize act telescope space test machine machines springs city town creek arch".split()
)
_MARKED = (
    GIVEN | GIVEN_OR_OTHER | FAMOUS | SURNAMES | _FORMS_OF_ADDRESS | _TITLES | _BEFORE_PERSON | _AFTER_PERSON
)
_SHORTENED = frozenset("rep rev st ft feat mt".split())
_GAP = regex.compile(r" |\. ?")


def find_people(document: Document) -> list[Span]:
    words = [token.word.removesuffix("'s") for token in document.words]
    if _MARKED.isdisjoint(words):
        return []
    reader, found, done = _Reader(document, words), [], 0
    for index in range(len(words)):
        if index >= done and (length := reader.name_length(index)):
            done = index + length
            if not reader.is_place(index, done - 1):
                found.append((document.words[index].start, document.words[done - 1].end))
    return found


class _Reader:
    def __init__(self, document: Document, words: list[str]) -> None:
        self.text, self.tokens, self.words = without_merge_tags(document.text), document.words, words
        self.has_case = not self.text.islower()

    def name_length(self, index: int) -> int:
        """The words of the name that starts here, if one does."""
        word = self.words[index]
        if not self._is_capitalized(index):
            return 0
        if word in GIVEN or word in GIVEN_OR_OTHER:
            if self._is_surname(index + 1) or self._is_word_surname(index + 1):
                return 2
            if len(self._beside(index, +1)) == 1 and self._is_surname(index + 2):
                return 3  # with an initial
            return int(word in GIVEN and self.has_case)
        if word in FAMOUS:
            return int(self.has_case or not is_ordinary_word(word))
        if word in _TITLES or word in _FORMS_OF_ADDRESS:
            is_word = word in _FORMS_OF_ADDRESS and self._is_word_surname(index + 1)
            return 2 * (is_word or self._is_surname(index + 1))
        if self._beside(index, +1) in SURNAMES and (word == "will" or self._may_be_name(index)):
            return 2 * self._is_capitalized(index + 1)
        return 2 * self._is_introduced(index)

    def _is_introduced(self, index: int) -> bool:
        """Two words that no list has, as in "with Ngozi Adeyemi" or "Ngozi Adeyemi explains"."""
        return (
            self.has_case
            and (self._beside(index, -1) in _BEFORE_PERSON or self._beside(index + 1, +1) in _AFTER_PERSON)
            and self._may_be_name(index)
            and self._is_surname(index + 1)
            and not is_known_word(self.words[index])  # "with Hong Kong"
        )

    def is_place(self, first: int, last: int) -> bool:
        return self._beside(first, -1) in _BEFORE_PLACE or self._beside(last, +1) in _AFTER_PLACE

    def _beside(self, index: int, step: int) -> str:
        """The next word that way, unless punctuation or a possessive parts them."""
        if not 0 <= min(index, index + step) <= max(index, index + step) < len(self.words):
            return ""
        left, right = (self.tokens[place] for place in sorted((index, index + step)))
        gap = self.text[left.end : right.start]
        is_short = len(left.word) == 1 or left.word in _FORMS_OF_ADDRESS or left.word in _SHORTENED
        is_joined = (gap == " " or (is_short and _GAP.fullmatch(gap))) and not left.word.endswith("'s")
        return self.words[index + step] if is_joined else ""

    def _is_capitalized(self, index: int) -> bool:
        first = self.text[self.tokens[index].start]
        return first.isupper() or (first.isalpha() and not self.has_case)

    def _may_be_name(self, index: int) -> bool:
        word, start, end = self.words[index], *self.tokens[index][1:]
        return (
            self._is_capitalized(index)
            and len(word) > 1
            and (
                self.text.isupper() or not self.text[start : min(start + 2, end)].isupper() or word[1] == "'"
            )
            and word.replace("-", "").removeprefix("o'").isalpha()
            and not is_ordinary_word(word.rpartition("-")[2])
        )

    def _is_surname(self, index: int) -> bool:
        word = self._beside(index - 1, +1)
        is_listed = word in SURNAMES or word in GIVEN or word in FAMOUS
        if not word or is_listed:
            return is_listed and self._is_capitalized(index)
        return self.has_case and self._may_be_name(index)  # in lower case, "max wifi" would be someone

    def _is_word_surname(self, index: int) -> bool:
        return self._beside(index - 1, +1) in WORD_SURNAMES and self._is_capitalized(index)
