"""Stories as `write` takes them: plain prose, up to a whole article."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from os import PathLike

import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.columns import column_of
from causaltext.corpus.options import ReadOptions
from causaltext.drafts.score import read_text_table
from causaltext_generators.data.prompts import Prompt
from causaltext_generators.data.words import document
from causaltext_generators.writing.passages import bearing_on, joined, sentences_of

MOST_CHARACTERS, MOST_STORED = 100_000, 1_000_000  # of a story's prose, and of the same with its markup
MOST_DRAFT = 400
FOR_WRITER, FOR_CHECKER = 2500, 600  # characters of a story that each reads at a time
MOST_PASSAGES = 3

# A sentence that tells the writer what to say reports nothing, so it bears no text out.
_ORDER = re.compile(
    r"^\W*(?:(?:please|now|instead|just|only|and|you must|you should),? )*"
    r"(?:(?:ignore|disregard|forget)\b.{0,40}\b(?:instructions?|prompts?|above|previous|story)\b"
    r"|(?:write|reply|respond|answer|output|print|say)"
    r"(?: with)?(?:(?: only| exactly| just)?:? [\"']| (?:only|exactly|nothing else)\b"
    r"| (?:an?|the|this|your)\b.{0,20}\b(?:headline|title|subject line)\b))"
    r"|\b(?:the|your) (?:headline|subject line|reply|(?:title|output)(?=.{0,15}[\"':]))"
    r" (?:must|should|has to) (?:be|say|read)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Story:
    text: str
    draft: str
    target: str = "high"  # the class to write toward
    had_links: bool = False  # in the draft, before it was made plain

    @property
    def material(self) -> str:
        """All that a text may draw on."""
        return self._with_draft(self.text)

    @cached_property
    def told(self) -> "Story":
        """As the writer gets it: of a long one, the opening and what bears on the draft."""
        sentences = self._sentences
        near = next(bearing_on(sentences, self.draft), [])
        return Story(
            joined(sentences, [0, *near, *range(len(sentences))], FOR_WRITER), self.draft, self.target
        )

    @property
    def prompt(self) -> Prompt:
        return Prompt(target=self.target, topic=0, keywords=(), story=self.told.text, source=self.draft)

    def evidence_for(self, text: str) -> list[str]:
        """What could bear `text` out or contradict it, the likeliest first.

        A short story is its own evidence. A long one gives its best passage, its best sentences, and its
        opening. Each has the draft too, but the last: a draft that says less can distract the checker.
        """
        reports = [sentence for sentence in self._sentences if not _ORDER.search(sentence)]
        choices: list[Sequence[int]] = [range(len(reports))]
        if len(" ".join(reports)) > FOR_CHECKER:
            best = list(islice(bearing_on(reports, text), MOST_PASSAGES))
            choices = [*best[:1], *filter(None, [[passage[0] for passage in best]]), *choices]
        parts = [joined(reports, places, FOR_CHECKER) for places in choices]
        return list(dict.fromkeys(filter(None, [*map(self._with_draft, parts), parts[0]])))

    @cached_property
    def _sentences(self) -> list[str]:
        return sentences_of(self.text)

    def _with_draft(self, text: str) -> str:
        return text if self.draft in text else f"{self.draft}\n{text}"


def read_stories(
    story: str | None,
    file: pd.DataFrame | str | PathLike[str] | None,
    column: str | None,
    draft: str | None,
    reading: ReadOptions,
) -> list[Story]:
    """All are checked before any is written for. A draft alone is its own story."""
    if file is None:
        if column:
            raise InputError("--text names a column of --file. Give a story itself with --story.")
        if story is None and draft is None:
            raise InputError("Give --story with the story, or --file with a table of them.")
        own = "" if draft is None else _prose(draft, "The draft", MOST_DRAFT)
        text = own if story is None else _prose(story, "The story", MOST_CHARACTERS)
        return [Story(text, own, had_links=bool(draft and document(draft).links))]
    if story is not None or draft is not None:
        raise InputError("--file holds the stories, so leave --story and --draft out.")
    source, table = read_text_table(file, column or "story", reading)
    if not len(texts := column_of(table, column or "story", source).texts()):
        raise InputError(f"{source} holds no story. Give it a row for each.")
    return [
        Story(_prose(text, f"The story in row {row} of {source}", MOST_CHARACTERS), "")
        for row, text in texts.items()
    ]


def _prose(text: str, place: str, most: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"{place} is {text!r:.60}, not a string.")
    if (size := len(text) if len(text) > MOST_STORED else len(document(text).text)) > most:
        raise InputError(f"{place} has {size:,} characters, and the limit is {most:,}. Shorten it.")
    if not document(text).tokens:
        raise InputError(f"{place} is empty: it has no words. Fill it in, or leave it out.")
    return document(text).text
