"""Ranked drafts in hand, and in sentences for a terminal, a notebook or the page."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from causaltext.drafts.reading import Reading
from causaltext.drafts.scored import (
    MOST_SHOWN,
    Wording,
    in_order,
    numbered,
    plausibility_note,
    refusal,
    title_of,
)
from causaltext.report.meaning import accuracy_sentence
from causaltext.report.units import OutcomeUnits, percent, readable
from causaltext.run.run import Run
from causaltext.spec import Spec

MOST_CHANCE = 0.99


def forecast_in_words(run: Run, change: float) -> str:
    assert run.forecasting is not None
    if run.forecasting.is_log:
        return percent(math.expm1(change))
    units = OutcomeUnits(run.spec)
    return f"{readable(units.factor * change, signed=True)} {units.unit}"


def bet_lines(spec: Spec, bets: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    sides = [
        f"{' and '.join(labels[:2])} may {verb}"
        for verb, way in (("help", spec.outcome.sign), ("hurt", -spec.outcome.sign))
        if (labels := [bet["label"] for bet in bets if way * bet["change"] > 0])
    ]
    if sides:
        yield "Bets", f"{'; '.join(sides)} (not proven)"


class Ranking:
    """What `rank` found. `records` holds what `--json` prints, in the order of the drafts."""

    def __init__(self, run: Run, records: list[dict[str, Any]], readings: Sequence[Reading]) -> None:
        self.records, self._run, self._readings = records, run, readings
        self._wording = Wording(run.spec)
        self._is_forecast = bool(run.forecasting and run.forecasting.has_skill)

    @property
    def table(self) -> pd.DataFrame:
        figures = ("lead", "beats_next", "beats_next_if_clear")
        table = pd.DataFrame(self.records)[["text", "forecast", "rank", *figures, "implausible"]]
        return table.astype(dict.fromkeys(("forecast", *figures), float)).fillna({"implausible": ""})

    @property
    def warnings(self) -> list[str]:
        if self._run.is_description:
            return ["This analysis has too few texts to judge a draft by. Put your drafts to a test instead."]
        if self._run.forecasting is None:
            return ["This analysis has no forecast. For one, analyze again with --meaning."]
        if self._run.forecasting.has_skill:
            return []
        return [
            "On these data the forecast is no better than chance, so it has no part in this order. More "
            "texts may help."
        ]

    def __repr__(self) -> str:
        return Wording.as_text(self._view())

    def _repr_html_(self) -> str:
        return Wording.as_html(self._view())

    def _view(self) -> dict[str, Any]:
        records, order = self.records, in_order(self.records)
        drafts = [
            (title_of(records, row), self._estimate(row), list(self._details(row, following)))
            for row, following in zip(order[:MOST_SHOWN], [*order[1:], 0], strict=False)
        ]
        kinds = {kind for *_, lines in drafts for kind, _ in lines}
        closing = [
            *(self._on_forecasts(kinds) if self._is_forecast else self._on_effects()),
            plausibility_note(self._run.spec, records),
        ]
        if len(records) > MOST_SHOWN:
            closing.insert(0, f"These are the best {MOST_SHOWN} of {len(records):,}; --json gives all.")
        heading = "\n\n".join([*self.warnings, self._heading()])
        return {"heading": heading, "drafts": drafts, "closing": list(filter(None, closing))}

    def _heading(self) -> str:
        run = self._run
        if self._is_forecast:
            heading = (
                f"Forecast of {OutcomeUnits(run.spec).outcome}, from how texts like these did in "
                f"{run.source}. It is a prediction, and does not say what causes what."
            )
            return heading if run.spec.outcome.better == "higher" else f"{heading} Lower is better."
        if run.spec.is_empty:
            return "No effect was found, so only a bet can tell drafts apart."
        if self._readings[0].effects is None:
            return (
                "An effect needs more than the text, so only bets count here. `causaltext score` takes more."
            )
        return self._wording.heading()

    def _estimate(self, row: int) -> str:
        reading = self._readings[row]
        if reading.implausible:
            return refusal("No forecast" if self._is_forecast else "No estimate", reading.implausible)
        if self._is_forecast and reading.forecast is not None:
            return f"{forecast_in_words(self._run, reading.forecast)} against the average text"
        return self._wording.estimate(reading.effects) if reading.effects else ""

    def _details(self, row: int, following: int) -> Iterator[tuple[str, str]]:
        record, reading = self.records[row], self._readings[row]
        if reading.implausible:
            return
        if not self._is_forecast:
            yield from self._wording.details(reading.effects) if reading.effects else ()
            yield from bet_lines(self._run.spec, reading.bets)
            return
        yield from self._against_next(record, following + 1)
        for side in ("for", "against"):
            if record[side]:
                yield side.capitalize(), ", ".join(f"“{word}”" for word in record[side])
        effects = reading.effects or {}
        if sides := [
            f"{verb} by {' and by '.join(reason['label'] for reason in effects[side][:2])}"
            for side, verb in (("helps", "helped"), ("hurts", "hurt"))
            if effects.get(side)
        ]:
            yield "Effects", "; ".join(sides)
        yield from bet_lines(self._run.spec, reading.bets)
        if reading.unlike:
            yield "Unlike", "; ".join(reading.unlike)

    def _against_next(self, record: Mapping[str, Any], rival: int) -> Iterator[tuple[str, str]]:
        chance, if_clear = record["beats_next"], record["beats_next_if_clear"]
        if record["lead"] == 0 or (chance and round(chance, 2) == 0.5):
            yield "Tie", f"level with draft {rival}"
        elif chance:
            lead = forecast_in_words(self._run, record["lead"]).lstrip("+")
            line = f"{min(chance, MOST_CHANCE):.0%} likely to beat draft {rival}, which it leads by {lead}"
            if if_clear:
                line += f"; {min(if_clear, MOST_CHANCE):.0%} if a test finds a clear winner"
            yield "Chance", line

    def _on_forecasts(self, kinds: set[str]) -> Iterator[str]:
        assert self._run.forecasting
        yield accuracy_sentence(self._run.forecasting)
        if "Unlike" in kinds:
            yield "The forecast may not hold for a draft that is unlike the analysed texts."
        if "Effects" in kinds:
            yield "Only the Effects lines are causal findings; `causaltext score` gives their sizes."
        yield from self._wording.dependences([own.effects for own in self._readings if own.effects])

    def _on_effects(self) -> Iterator[str | None]:
        scored = [reading.effects for reading in self._readings if reading.effects]
        rivals = [row for row, reading in enumerate(self._readings) if not reading.implausible]
        first = [row for row in rivals if self.records[row]["rank"] == 1]
        level = [row for row in rivals if not scored or scored[row]["rank"] == 1]
        if first[1:]:
            yield f"A tie: nothing in this analysis tells {numbered(first)} apart."
        elif level[1:]:
            yield f"Draft {first[0] + 1} is first only on a bet. A test would settle it."
        else:
            yield self._wording.verdict(scored)
        yield from self._wording.cautions(scored)
