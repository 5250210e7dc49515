"""Suggestions in hand, in a terminal and in a notebook."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from causaltext.base.records import Record
from causaltext.drafts.ranking import bet_lines
from causaltext.drafts.reading import Reader
from causaltext.drafts.scored import Wording, excerpt
from causaltext_generators.writing.checks import UNFINISHED
from causaltext_generators.writing.stories import Story

STANDINGS = {
    None: "",
    "ahead": "Likely to beat your draft",
    "draft": "Your draft. Keep it: nothing that we wrote is clearly ahead",
    "level": "Too close to your draft to call",
}
MOST_EDITS = 2  # beyond that, a text is easier read whole
COLUMNS = ("story", "text", "standing", "forecast", "score")


class StoryResult(Record):
    """Of one story."""

    suggestions: list[dict[str, Any]]
    refused: dict[str, int]  # candidates, by fault
    failure: str | None = None  # why the model gave none


class Suggestions:
    """What `write` or `rewrite` found. `records` holds what `--json` prints, each story's best first."""

    def __init__(
        self,
        reader: Reader,
        stories: Sequence[Story],
        outcomes: Sequence[StoryResult],
        columns: Sequence[str] = COLUMNS,
    ) -> None:
        self._reader, self._stories, self._outcomes, self._columns = reader, stories, outcomes, columns
        self.records = [
            {"story": row, **record} for row, outcome in enumerate(outcomes) for record in outcome.suggestions
        ]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=list(self._columns))

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.records and not (self._reader.can_forecast or self._reader.spec.features):
            found.append(
                "Your past texts do not yet show what works, so the order says little. Pick the two that you "
                "like best, and test them. `causaltext plan` sizes such a test."
            )
        for row, (story, outcome) in enumerate(zip(self._stories, self._outcomes, strict=True)):
            place = f"Story {row}: " if self._stories[1:] else ""
            fault = story.draft and self._reader.faults([story.draft])[0]
            if story.had_links:
                found.append("The draft's links and images were set aside. Put them back.")
            if fault:
                found.append(f"{place}Nothing is compared with your draft, as {fault}.")
            if all(record["standing"] == "draft" for record in outcome.suggestions):
                found.append(
                    place
                    + _nothing(
                        outcome, has_draft=bool(story.draft and (not fault or story.draft == story.text))
                    )
                )
        return found

    def listing(self) -> str:
        """The start of what is printed. With more suggestions it only grows."""
        return "\n\n".join(map(Wording.as_text, self._lists()))

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.listing(), Wording.as_text(self._ending())]))

    def _repr_html_(self) -> str:
        return "".join(map(Wording.as_html, [*self._lists(), self._ending()]))

    def _lists(self) -> Iterator[dict[str, Any]]:
        for row, (story, outcome) in enumerate(zip(self._stories, self._outcomes, strict=True)):
            heading = []
            if story.text != story.draft:
                heading.append(f"Story{f' {row}' if self._stories[1:] else ''}: {excerpt(story.text)}")
            if story.draft:
                heading.append(f"Draft: {story.draft}")
            drafts = [
                (record["text"], self._standing(record), list(self._details(record)))
                for record in outcome.suggestions
            ]
            if drafts:
                yield {"heading": "\n".join(heading), "drafts": drafts, "closing": []}

    def _standing(self, record: Mapping[str, Any]) -> str:
        """`rewrite` picks among a few light edits by measured effects, so it can give their size."""
        if "change" not in record:
            return STANDINGS[record["standing"]]
        wording = Wording(self._reader.spec)
        return f"Expected change in {wording.quantity}: {wording.estimate(record)}"

    def _details(self, record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        """Every text leans toward a theme or a word list by some degree, which tells an editor nothing."""
        spec = self._reader.spec
        plain = {feature.name for feature in spec.features if not feature.ramp}
        if record["standing"] in ("ahead", "level"):
            if len(record["changes"]) <= MOST_EDITS and all(map(_is_small, record["changes"])):
                yield "Edit", edits_in_words(record["changes"])
            reasons = [
                (f"{'gains' if moved['gained'] else 'loses'} {moved['label']}", moved["change"])
                for moved in record["features"]
                if moved["feature"] in plain
            ]
        else:
            found = (*record["helps"], *record["hurts"])
            reasons = [(reason["label"], reason["change"]) for reason in found if reason["feature"] in plain]
            yield from bet_lines(spec, record["bets"])
        for kind, way in (("Helps", spec.outcome.sign), ("Hurts", -spec.outcome.sign)):
            if labels := [label for label, change in reasons if way * change > 0]:
                yield kind, "; ".join(labels[:3])

    def _ending(self) -> dict[str, Any]:
        closing = []
        if any(record["standing"] != "draft" for record in self.records):
            if self._reader.can_forecast:
                closing.append(
                    "The order is a forecast from how texts like these did, not a measured result. To learn "
                    "what one gains, test it with `causaltext plan`."
                )
            elif self._reader.spec.features:
                closing.append("The order is what the findings lead us to expect, not a measured result.")
            closing.append("The checks miss some errors, so read each before you publish it.")
        return {"heading": "\n".join(self.warnings), "drafts": [], "closing": closing}


def edits_in_words(changes: Sequence[Mapping[str, str]]) -> str:
    def edit(old: str, new: str) -> str:
        return f"“{old}” → “{new}”" if old and new else f"added “{new}”" if new else f"cut “{old}”"

    return "; ".join(edit(change["from"], change["to"]) for change in changes)


def faults_in_words(refused: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {fault}" for fault, count in refused.items())


def _is_small(change: Mapping[str, str]) -> bool:
    return all(len(side.split()) <= 3 for side in change.values())


def _nothing(outcome: StoryResult, *, has_draft: bool) -> str:
    counts = faults_in_words(outcome.refused)
    if outcome.failure:
        return outcome.failure
    if outcome.refused.keys() == {UNFINISHED}:
        return "The model gave no finished text. Try another --model."
    faults = f" Of the candidates, {counts}." if counts else ""
    if has_draft:
        return f"Found nothing better than your draft.{faults}"
    return (
        f"No candidate passed the checks.{faults} Give more of the story. Or try another --seed or --model."
    )
