"""Suggestions in hand, in a terminal and in a notebook."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from causaltext.base.records import Record
from causaltext.drafts.ranking import bet_lines, forecast_in_words
from causaltext.drafts.scored import Wording, excerpt
from causaltext.run.run import Run
from causaltext_generators.writing.stories import Story


class StoryResult(Record):
    """Of one story."""

    suggestions: list[dict[str, Any]]
    draft: dict[str, Any] | None
    refused: dict[str, int]  # candidates, by fault


class Suggestions:
    """What `write` found. `records` holds what `--json` prints: for each story, the best first."""

    def __init__(self, run: Run, stories: Sequence[Story], outcomes: Sequence[StoryResult]) -> None:
        self._run, self._stories, self._outcomes = run, stories, outcomes
        self.records = [
            {"story": row, **each} for row, own in enumerate(outcomes) for each in own.suggestions
        ]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=["story", "text", "forecast", "score"])

    @property
    def warnings(self) -> list[str]:
        found, run = [], self._run
        if run.forecasting and not run.forecasting.has_skill:
            found.append("On these data the forecast is no better than chance, so do not rely on the order.")
        if not (run.forecasting or run.spec.features):
            found.append(
                "This run has no finding and no forecast, so the order means nothing. Analyze again with "
                "--meaning to get a forecast."
            )
        for row, outcome in enumerate(self._outcomes):
            place = f"Story {row}: " if self._stories[1:] else ""
            if fault := _fault_of_draft(outcome):
                found.append(f"{place}Nothing is compared with your draft, as {fault}.")
            if not outcome.suggestions:
                found.append(place + _nothing(outcome))
        return found

    def __repr__(self) -> str:
        return "\n\n".join(map(Wording.as_text, self._views()))

    def _repr_html_(self) -> str:
        return "".join(map(Wording.as_html, self._views()))

    def _views(self) -> Iterator[dict[str, Any]]:
        for row, (story, outcome) in enumerate(zip(self._stories, self._outcomes, strict=True)):
            if outcome.suggestions:
                heading = f"Story{f' {row}' if len(self._stories) > 1 else ''}: {excerpt(story.text)}"
                heading += f"\nDraft: {story.draft}" if story.draft else ""
                drafts = [
                    (
                        each["text"],
                        self._forecast(each, outcome.draft),
                        [*_findings(each), *bet_lines(self._run, each.get("bets", ()))],
                    )
                    for each in outcome.suggestions
                ]
                yield {"heading": heading, "drafts": drafts, "closing": []}
        yield {"heading": "\n".join(self.warnings), "drafts": [], "closing": list(self._closing())}

    def _forecast(self, record: Mapping[str, Any], draft: Mapping[str, Any] | None) -> str:
        if record["forecast"] is None:
            return ""
        if draft and draft["forecast"] is None:
            draft = None
        lead = forecast_in_words(self._run, record["forecast"] - (draft["forecast"] if draft else 0))
        return f"Forecast: {lead} against {'your draft' if draft else 'your average text'}"

    def _closing(self) -> Iterator[str]:
        if not self.records:
            return
        if self._run.forecasting:
            yield (
                "The order is a forecast from how texts like these did, not a measured result. These were "
                "picked for a good forecast, so expect much less than it says. Only the Helps and Hurts "
                "lines rest on causal findings."
            )
        elif self._run.spec.features:
            yield "The order is what the findings lead us to expect, not a measured result."
        yield "The checks miss some errors, so read each against the story before you publish it."


def _findings(record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for kind, side in (("Helps", "helps"), ("Hurts", "hurts")):
        if record[side]:
            yield kind, "; ".join(each["label"] for each in record[side][:3])


def _fault_of_draft(outcome: StoryResult) -> str | None:
    return outcome.draft.get("implausible") if outcome.draft else None


def _nothing(outcome: StoryResult) -> str:
    counts = ", ".join(f"{count} {fault}" for fault, count in outcome.refused.items())
    if outcome.draft and not _fault_of_draft(outcome):
        return f"Found nothing better than your draft. Of the candidates, {counts}."
    return (
        f"No candidate passed the checks: {counts}. Give more of the story, or try another --seed or --model."
    )
