"""Why a candidate cannot be offered. The best forecast among many is the likeliest to be a lie, so these
come before any ranking."""

import re
from collections.abc import Sequence, Set

from causaltext.base.encoder import Encoder
from causaltext.features.tagging import is_known_word
from causaltext.run.run import Run
from causaltext_generators.adapter import Sample
from causaltext_generators.data.facts import invented_fact
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.data.slips import has_stock_phrase, stems, stumbles
from causaltext_generators.data.words import content_words, document
from causaltext_generators.writing.stories import Story
from causaltext_generators.writing.style_sheet import WORKED_SUBJECTS
from causaltext_generators.writing.support import Checker

FEWEST_WORDS, MOST_WORDS = 3, 30  # for a run that does not know its texts' lengths
ON_STORY = 0.35  # cosine

LEEWAY = 5  # words around the typical length that are allowed, however uniform the texts are
ENTAILED, CONTRADICTED = 0.75, 0.1
ABOUT_THE_TASK = re.compile(
    r"\b(?:headlines?|subject lines?|drafts?|keywords?|as an ai|language model)\b", re.I
)
MARKUP = re.compile(r'[<>{}\[\]*`|\\\ufffd]|""|https?:|www\.|\w\.(?:com|org|net)\b')


class Checks:
    def __init__(
        self, run: Run, instructions: Instructions, seen: Sequence[Seen], encoder: Encoder, checker: Checker
    ) -> None:
        self._instructions = instructions
        self._seen, self._encoder, self._checker, profile = seen, encoder, checker, run.spec.profile
        fewest, most = (profile.fewest_words, profile.most_words) if profile else (FEWEST_WORDS, MOST_WORDS)
        self._lengths = min(fewest, instructions.words - LEEWAY), max(most, instructions.words + LEEWAY)
        self._usual = frozenset(profile.common_words.split() if profile else ())

    def fault_of_wording(self, story: Story, sample: Sample) -> str | None:
        """In words that follow "3 of them"."""
        source, read = document(story.material), document(sample.text)
        fewest, most = self._lengths
        if not (sample.finished and read.tokens):
            return "came empty or cut off"
        if not max(fewest, FEWEST_WORDS) <= len(read.words) <= most:
            return "had an unusual length"
        odd = {each.lower() for pattern in (ABOUT_THE_TASK, MARKUP) for each in pattern.findall(sample.text)}
        if any(each not in source.text.lower() for each in odd) or not sample.text.isprintable():
            return "read badly"
        if stumbles(read):
            return "read badly"
        if [each.word for each in read.tokens] == [each.word for each in document(story.draft).tokens]:
            return "repeated the draft"
        if any(each.is_copy([sample.text])[0] or each.borrows([sample.text])[0] for each in self._seen):
            return "copied an earlier text"
        if fact := invented_fact(source, read):
            return f"invented {fact}"
        new = _new_words(story, sample.text)
        if new & self._instructions.lent_words(story.prompt):
            return "copied an earlier text"
        if any(word not in story.material.lower() for word in new & WORKED_SUBJECTS):
            return "left the story"
        if any(word.isalpha() and not _is_word(word) for word in new - self._usual):
            return "read badly"
        if has_stock_phrase(source, read):
            return "added a stock phrase"
        return None if stems(sample.text) & stems(source.text) else "left the story"

    def fault_of_meaning(self, story: Story, text: str) -> str | None:
        return lack_of_support(story, text, self._encoder, self._checker)


def lack_of_support(story: Story, text: str, encoder: Encoder, checker: Checker) -> str | None:
    """Some evidence must bear the text out, before any that is likelier to bear on it contradicts it."""
    fault = "left the story"
    for evidence in story.evidence_for(text):
        own, told = encoder.encode([text, evidence])
        if own @ told < ON_STORY:
            continue
        entailed, contradicted = checker.chances(evidence, text)
        if contradicted > CONTRADICTED:
            return "contradicted the story"
        if entailed >= ENTAILED:
            return None
        fault = "said more than the story"
    return fault


def foreshadows_fault(story: Story, lent: Set[str], begun: str) -> bool:
    """Whether an unfinished text has invented a fact already, or taken one of the `lent` words."""
    last = re.search(r"[\w$€£][\w.,:]*$", begun)
    if last and re.search(rf"(?<!\w){re.escape(last[0])}", story.material):
        begun = begun[: last.start()]  # a name or number of the story's may take several tokens
    return bool(lent & _new_words(story, begun) or invented_fact(document(story.material), document(begun)))


def _new_words(story: Story, text: str) -> set[str]:
    known = stems(story.material)
    return {word for word in content_words(text) if not stems(word) <= known}


def _is_word(word: str) -> bool:
    """The lexicon lacks many inflected forms."""
    stem = re.sub(r"(?:e?s|ed|ing|ly)$", "", word)
    return any(map(is_known_word, (word, stem, f"{stem}e")))
