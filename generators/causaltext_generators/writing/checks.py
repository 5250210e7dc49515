"""Why a candidate cannot be offered. The best forecast among many is the likeliest to be a lie, so these
come before any ranking."""

import re
from collections.abc import Callable, Sequence, Set

from causaltext.base.encoder import DEFAULT_ENCODER, Encoder, load_encoder
from causaltext.features.document import Document
from causaltext.features.tagging import is_known_word
from causaltext.features.tags import find_merge_tags, without_merge_tags
from causaltext.spec import Spec
from causaltext_generators.adapter import Sample
from causaltext_generators.data.claims import (
    FRAMING,
    adds_to_a_claim,
    miscounts_people,
    names_nobody,
    new_words,
)
from causaltext_generators.data.facts import invented_fact
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.slips import has_stock_phrase, stems, stumbles
from causaltext_generators.data.words import document
from causaltext_generators.writing.stories import Story
from causaltext_generators.writing.support import DEFAULT_CHECKER, Checker, load_checker

FEWEST_WORDS, MOST_WORDS = 3, 30  # for a run that does not know its texts' lengths
ON_STORY = 0.35  # cosine
LEEWAY = 5  # words around the typical length, or the draft's, that are allowed
ENTAILED, CONTRADICTED = 0.9, 0.1
SURE = 0.99  # set for the default checker
MOST_NEW_WORDS = 3  # in an unfinished text; hardly any with more is borne out in the end
UNFINISHED, REPEATED, PADDED = "came empty or cut off", "repeated the draft", "added a stock phrase"
ABOUT_THE_TASK = re.compile(
    r"\b(?:headlines?|subject lines?|drafts?|keywords?|as an ai|language model)\b", re.I
)
MARKUP = re.compile(r'[<>{}\[\]*`|\\\ufffd]|""|https?:|www\.|\w\.(?:com|org|net)\b')


class Checks:
    """Faults are in words that follow "3 of them". No candidate is blamed for one that the draft has too."""

    def __init__(
        self,
        spec: Spec,
        seen: Sequence[Seen],
        *,
        typical_words: int | None = None,
        lent: Callable[[Story], Set[str]] = lambda story: set(),
        checker: str = DEFAULT_CHECKER,
        encoder: str = DEFAULT_ENCODER,  # the cuts on similarity are set for this one
        keeps_all: bool = False,
        doubts_author: bool = False,
    ) -> None:
        """`lent` gives the words that only an author's examples have. With `keeps_all`, no fact may go."""
        self._seen, self._lent, self._checker = seen, lent, checker
        self._encoder = encoder
        self._keeps_all, profile = keeps_all, spec.profile
        self._sure = SURE if doubts_author and checker == DEFAULT_CHECKER else ENTAILED
        self._lengths = [profile.fewest_words, profile.most_words] if profile else [FEWEST_WORDS, MOST_WORDS]
        if typical_words:
            self._lengths += [typical_words - LEEWAY, typical_words + LEEWAY]
        self._usual = frozenset(profile.common_words.split() if profile else ())

    def fault_of_wording(self, story: Story, sample: Sample) -> str | None:
        source, draft, read = document(story.material), document(story.draft), document(sample.text)
        if not (sample.finished and read.tokens):
            return UNFINISHED
        if not self._has_usual_length(len(read.words), len(draft.words)):
            return "had an unusual length"
        if _has_stray_marks(source, sample.text) or _hidden(sample.text) - _hidden(story.draft):
            return "read badly"
        if stumbles(read, draft):
            return "read badly"
        if sample.text.lower().rstrip(".") == story.draft.lower().rstrip("."):
            return REPEATED
        if self._copies(sample.text) and not self._copies(story.draft):
            return "copied an earlier text"
        if fact := invented_fact(source, read):
            return f"invented {fact}"
        if self._keeps_all and (fact := invented_fact(read, draft)):
            return f"lost {fact}"
        new = new_words(story.material, sample.text)
        if any(word not in story.material.lower() for word in new & self._lent(story)):
            return "copied an earlier text"
        if any(word.isalpha() and not _is_word(word) for word in new - self._usual):
            return "read badly"
        if names_nobody(source, read) and not names_nobody(source, draft):
            return "did not say who is meant"
        if miscounts_people(source, read):
            return "invented a person"
        if adds_to_a_claim(story.material, sample.text):
            return "said more than the story"
        if not stems(sample.text) & stems(source.text):
            return "strayed from the story"
        return PADDED if has_stock_phrase(source, read) else None

    def fault_of_meaning(self, story: Story, text: str) -> str | None:
        """Beside a draft, which is safe, only a line that is sure is worth offering."""
        return self._lack_of_support(story, text, self._sure if story.draft else ENTAILED)

    def is_sure(self, story: Story, text: str) -> bool:
        return not self._lack_of_support(story, text, self._sure)

    def fault_of_edit(self, story: Story, text: str) -> str | None:
        """Of a light edit that is wanted whether or not it is better."""
        fault = self.fault_of_wording(story, Sample(text, None, True))
        return self._lack_of_support(story, text, ENTAILED) if fault in (None, REPEATED, PADDED) else fault

    def _lack_of_support(self, story: Story, text: str, least: float) -> str | None:
        encoder = load_encoder(self._encoder, "`analyze --encoder`")
        return lack_of_support(story, text, encoder, load_checker(self._checker), least)

    def _has_usual_length(self, words: int, of_draft: int) -> bool:
        lengths = [*self._lengths, of_draft - LEEWAY, of_draft + LEEWAY] if of_draft else self._lengths
        return max(min(lengths), min(FEWEST_WORDS, of_draft or FEWEST_WORDS)) <= words <= max(lengths)

    def _copies(self, text: str) -> bool:
        return any(seen.is_copy([text])[0] or seen.borrows([text])[0] for seen in self._seen)


def lack_of_support(
    story: Story, text: str, encoder: Encoder, checker: Checker, least: float = ENTAILED
) -> str | None:
    """Some evidence must bear the text out, before any that is likelier to bear on it contradicts it."""
    fault = "strayed from the story"
    for evidence in story.evidence_for(text):
        own, told = encoder.encode([text, evidence])
        if own @ told < ON_STORY:
            continue
        entailed, contradicted = checker.chances(evidence, text)
        if contradicted > CONTRADICTED:
            return "contradicted the story"
        if entailed >= least:
            return None
        fault = "said more than the story"
    return fault


def foreshadows_fault(story: Story, lent: Set[str], begun: str) -> bool:
    """Whether an unfinished text has strayed or invented a fact already, or taken one of the `lent` words."""
    last = re.search(r"[\w$€£][\w.,:]*$", begun)
    if last and re.search(rf"(?<!\w){re.escape(last[0])}", story.material):
        begun = begun[: last.start()]  # a name or number of the story's may take several tokens
    new = new_words(story.material, begun)
    if lent & new or len(new - FRAMING) > MOST_NEW_WORDS:
        return True
    return bool(invented_fact(document(story.material), document(begun)))


def _has_stray_marks(source: Document, text: str) -> bool:
    """Markup, talk of the task or a merge tag that the source lacks. A tag counts only letter for letter."""
    bare, known = without_merge_tags(text), without_merge_tags(source.text).lower()
    marks = (mark for pattern in (ABOUT_THE_TASK, MARKUP) for mark in pattern.findall(bare))
    tags = (document(text).text[start:end] for start, end in find_merge_tags(document(text)))
    return any(mark.lower() not in known for mark in marks) or any(tag not in source.text for tag in tags)


def _hidden(text: str) -> set[str]:
    return {character for character in text if not character.isprintable()}


def _is_word(word: str) -> bool:
    """The lexicon lacks many inflected forms."""
    stem = re.sub(r"(?:e?s|ed|ing|ly)$", "", word)
    return any(map(is_known_word, (word, stem, f"{stem}e")))
