"""`rank`: drafts in order, by a forecast that has skill, or else by effects and then by bets."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from os import PathLike
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from causaltext.base.arguments import keywords_of
from causaltext.corpus.options import ReadOptions
from causaltext.drafts.ranking import Ranking
from causaltext.drafts.reading import Reader, Reading
from causaltext.drafts.score import read_drafts
from causaltext.drafts.scored import MOST_SHOWN
from causaltext.drafts.telling_words import idle_words, telling_words
from causaltext.run.opening import RunSource, open_run
from causaltext.run.run import Run

ROUNDING = 1e-5  # of a forecast's size; an encoder's arithmetic varies that much with the batch


@keywords_of(ReadOptions)
def rank(
    run: RunSource,
    texts: str | Iterable[str] | None = None,
    *,
    file: pd.DataFrame | str | PathLike[str] | None = None,
    text: str | None = None,
    given: Mapping[str, ArrayLike] | None = None,
    progress: bool = False,
    **keywords: Any,
) -> Ranking:
    """Put `texts`, or the column `text` of `file`, in order. A run with `meaning` forecasts how they do."""
    found = open_run(run)
    drafts = read_drafts(found.spec, texts, file, text, ReadOptions(**keywords))
    readings = (reader := Reader(found, progress=progress)).read(drafts, given)
    order, places = _places(readings, found.spec.outcome.sign, by_forecast=reader.can_forecast)
    records: list[dict[str, Any]] = [
        {
            "text": draft,
            "forecast": reading.forecast,
            "rank": places.get(row, len(order) + 1),
            **dict.fromkeys(("lead", "beats_next", "beats_next_if_clear", "for", "against")),
            "effects": reading.causal,
            "bets": reading.bets,
            "unlike": reading.unlike,
            "implausible": reading.implausible,
        }
        for row, (draft, reading) in enumerate(zip(drafts.texts, readings, strict=True))
    ]
    if reader.can_forecast:
        for row, following in pairwise(order):
            records[row] |= _lead(found, records[row], records[following])
        idle = idle_words([drafts.documents[row] for row in order])
        for row in order[:MOST_SHOWN]:
            records[row] |= telling_words(drafts.documents[row], Reader(found), idle, found.spec.outcome.sign)
    return Ranking(found, records, readings)


def _places(readings: Sequence[Reading], sign: int, *, by_forecast: bool) -> tuple[list[int], dict[int, int]]:
    """The rows of the plausible drafts, the best first, and each one's place. Ties share a place."""
    merits = {
        row: _merit(reading, sign, by_forecast)
        for row, reading in enumerate(readings)
        if not reading.implausible
    }
    order = sorted(merits, key=merits.__getitem__, reverse=True)
    places = dict.fromkeys(order[:1], 1)
    for place, (ahead, row) in enumerate(pairwise(order), start=2):
        pairs = zip(merits[ahead], merits[row], strict=True)
        is_tied = all(math.isclose(first, second, rel_tol=ROUNDING) for first, second in pairs)
        places[row] = places[ahead] if is_tied else place
    return order, places


def _merit(reading: Reading, sign: int, by_forecast: bool) -> tuple[float, ...]:
    """Bets only break a tie between effects."""
    if by_forecast and reading.forecast is not None:
        return (sign * reading.forecast,)
    index = reading.effects["score"] if reading.effects else 0
    return sign * index, sign * sum(bet["change"] for bet in reading.bets)


def _lead(run: Run, record: dict[str, Any], following: dict[str, Any]) -> dict[str, float | None]:
    assert run.forecasting
    lead = 0.0 if record["rank"] == following["rank"] else abs(record["forecast"] - following["forecast"])
    pairs = {"beats_next": run.forecasting.all_pairs, "beats_next_if_clear": run.forecasting.clear_pairs}
    return {"lead": lead} | {name: own.chance(lead) if own else None for name, own in pairs.items()}
