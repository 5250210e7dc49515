"""`rank`: drafts in the order of their forecast, with the chance that each beats the next."""

import math
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from causaltext.base.arguments import keywords_of
from causaltext.base.encoder import Encoder
from causaltext.base.errors import InputError
from causaltext.base.scripts import is_unspaced
from causaltext.corpus.options import ReadOptions
from causaltext.drafts.score import read_drafts, score_records, second_texts
from causaltext.drafts.scored import MOST_SHOWN, Wording, excerpt
from causaltext.features.document import Document
from causaltext.report.meaning import accuracy_sentence
from causaltext.report.units import OutcomeUnits, percent, readable
from causaltext.run.opening import RunSource, open_run
from causaltext.run.ranker import Ranker
from causaltext.run.run import Accuracy, Run
from causaltext.spec import differences

MOST_PARTS, MOST_REASONS, MOST_COMPARED = 24, 3, 100
SLIGHT = 0.25  # of the strongest word's part in a forecast
WORD = re.compile(r"\w+(?:['&.,-]\w+)*|[?!]+")
# Without one of these a text is merely broken, so its forecast says nothing of the word.
JOINING = frozenset(
    "a an the and or but of to in on at by for from with as is are was were be been do does did has have had "
    "it its it's that so than then into about will would can".split()
)


def forecast_in_words(run: Run, change: float) -> str:
    assert run.forecasting is not None
    if run.forecasting.is_log:
        return percent(math.expm1(change))
    units = OutcomeUnits(run.spec)
    return f"{readable(units.factor * change, signed=True)} {units.name}"


@keywords_of(ReadOptions)
def rank(
    run: RunSource,
    texts: str | Iterable[str] | None = None,
    *,
    file: pd.DataFrame | str | PathLike[str] | None = None,
    text: str | None = None,
    progress: bool = False,
    **keywords: Any,
) -> "Ranking":
    """Forecast how `texts`, or the column `text` of `file`, will do. `run` is an analysis with `meaning`."""
    found = open_run(run)
    ranker, sign = found.ranker, found.spec.outcome.sign
    if ranker is None and found.is_description:
        raise InputError("This run has too few texts for a forecast. Plan a test with `causaltext plan`.")
    if ranker is None or (forecasting := found.forecasting) is None:
        raise InputError("This run has no forecast. Analyze again with --meaning, or use `causaltext score`.")
    drafts = read_drafts(found.spec, texts, file, text, ReadOptions(**keywords))
    encoder, cleaned = forecasting.encoder.load(), [each.text for each in drafts.documents]
    forecasts = ranker.forecast(cleaned, encoder.encode(cleaned, progress=progress))
    order, places = (
        np.argsort(-sign * forecasts, kind="stable").tolist(),
        pd.Series(sign * forecasts).rank(method="min", ascending=False),
    )
    given = second_texts(found.spec, drafts)
    can_score = all(feature.from_text or feature.name in given for feature in found.spec.features)
    scored = score_records(found.spec, drafts, given) if can_score else None
    shared = [set(WORD.findall(each.lower())) for each in cleaned[:MOST_COMPARED]]
    idle = JOINING | (set.intersection(*shared) if shared[1:] else set())
    records: dict[int, dict[str, Any]] = {}
    for place, row in enumerate(order):
        lead = sign * float(forecasts[row] - forecasts[order[place + 1]]) if place + 1 < len(order) else None
        document = drafts.documents[row]
        records[row] = {
            "text": drafts.texts[row],
            "forecast": float(forecasts[row]),
            "rank": int(places[row]),
            "lead": lead,
            "beats_next": _chance(forecasting.all_pairs, lead),
            "beats_next_if_clear": _chance(forecasting.clear_pairs, lead),
            **(
                _reasons(document, ranker, encoder, idle, sign)
                if place < MOST_SHOWN
                else {"for": None, "against": None}
            ),
            "effects": scored and {key: scored[row][key] for key in ("score", "helps", "hurts")},
            "unlike": differences(found.spec, document),
        }
    return Ranking(found, [records[row] for row in sorted(records)])


def _chance(accuracy: Accuracy | None, lead: float | None) -> float | None:
    return None if accuracy is None or lead is None else 1 / (1 + math.exp(-accuracy.slope * lead))


def _reasons(
    document: Document, ranker: Ranker, encoder: Encoder, idle: frozenset[str], sign: int
) -> dict[str, list[str]]:
    """The words, or in a long text the stretches, without which the forecast would move most.

    `idle` words explain no difference between the drafts.
    """
    text = document.text[:2000]
    spans = [each.span() for each in WORD.finditer(text)]
    size = math.ceil(len(spans) / MOST_PARTS) or 1
    if document.any_script:
        spans = [(start, end) for _, start, end in document.words if end <= len(text)]
        size = max(math.ceil(len(spans) / MOST_PARTS), 2 if is_unspaced(text) else 1)
        idle = idle - JOINING
    spans = [(spans[start][0], spans[start : start + size][-1][1]) for start in range(0, len(spans), size)]
    spans = [(start, end) for start, end in spans if text[start:end].lower() not in idle]
    versions = [text, *(" ".join((text[:start] + text[end:]).split()) for start, end in spans)]
    whole, *without = ranker.forecast(versions, encoder.encode(versions))
    parts = sign * (whole - np.array(without))
    least, order = SLIGHT * np.abs(parts).max(initial=0), np.argsort(-np.abs(parts), kind="stable")
    return {
        side: list(
            dict.fromkeys(text[slice(*spans[each])][:60] for each in order if way * parts[each] > least)
        )[:MOST_REASONS]
        for side, way in (("for", 1), ("against", -1))
    }


class Ranking:
    """What `rank` found. `records` holds what `--json` prints, in the order of the drafts."""

    def __init__(self, run: Run, records: list[dict[str, Any]]) -> None:
        assert run.forecasting is not None
        self.records, self._run, self._forecasting = records, run, run.forecasting

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records)[
            ["text", "forecast", "rank", "lead", "beats_next", "beats_next_if_clear"]
        ]

    @property
    def warnings(self) -> list[str]:
        if self._forecasting.has_skill:
            return []
        return [
            "On these data the forecast is no better than chance, so do not rely on this order. More texts "
            "may help."
        ]

    def __repr__(self) -> str:
        return Wording.as_text(self._view())

    def _repr_html_(self) -> str:
        return Wording.as_html(self._view())

    def _view(self) -> dict[str, Any]:
        run, records = self._run, self.records
        order = sorted(range(len(records)), key=lambda row: records[row]["rank"])
        heading = (
            f"Forecast of {OutcomeUnits(run.spec).outcome}, from how texts like these did in {run.source}. "
            f"It is a "
            "prediction, and does not say what causes what."
        )
        if run.spec.outcome.better == "lower":
            heading += " Lower is better."
        drafts = [
            (
                f"{f'Draft {row + 1}: ' if len(records) > 1 else ''}{excerpt(records[row]['text'])}",
                f"{forecast_in_words(self._run, records[row]['forecast'])} against the average text",
                list(self._details(records[row], following + 1)),
            )
            for row, following in zip(order[:MOST_SHOWN], [*order[1:], 0], strict=False)
        ]
        closing = (
            [f"These are the best {MOST_SHOWN} of {len(records):,}; --json gives all."]
            if len(records) > MOST_SHOWN
            else []
        )
        closing.append(accuracy_sentence(self._forecasting))
        if any(records[row]["unlike"] for row in order[:MOST_SHOWN]):
            closing.append("The forecast may not hold for a draft that is unlike the analysed texts.")
        if any(kind == "Effects" for *_, lines in drafts for kind, _ in lines):
            closing.append(
                "Only the Effects lines are causal findings; `causaltext score` gives their sizes."
            )
        return {"heading": "\n\n".join([*self.warnings, heading]), "drafts": drafts, "closing": closing}

    def _details(self, record: dict[str, Any], rival: int) -> Iterator[tuple[str, str]]:
        if record["beats_next"] is not None:
            chance, clear = (
                record[key] and min(record[key], 0.99) for key in ("beats_next", "beats_next_if_clear")
            )
            odds = (
                f"{chance:.0%} likely to beat draft {rival}, which it leads by "
                f"{forecast_in_words(self._run, record['lead']).lstrip('+')}"
            )
            yield "Chance", odds + (f"; {clear:.0%} if a test finds a clear winner" if clear else "")
        for side in ("for", "against"):
            if record[side]:
                yield side.capitalize(), ", ".join(f"“{each}”" for each in record[side])
        effects = record["effects"] or {}
        if sides := [
            f"{verb} by {' and by '.join(each['label'] for each in effects[side][:2])}"
            for side, verb in (("helps", "helped"), ("hurts", "hurt"))
            if effects.get(side)
        ]:
            yield "Effects", "; ".join(sides)
        if record["unlike"]:
            yield "Unlike", "; ".join(record["unlike"])
