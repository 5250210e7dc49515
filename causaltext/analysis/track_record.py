"""How an earlier run's advice and forecast did on texts that it had not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from causaltext.analysis.estimate import as_interval
from causaltext.analysis.new_texts import NewTexts
from causaltext.base.arrays import Vector
from causaltext.drafts.fit_ranker import accuracy_among
from causaltext.features.definition import Definition
from causaltext.report.brief_lines import bets_of
from causaltext.run.news import Payoff, Picks
from causaltext.run.run import Run

FEWEST_FORECAST = 20  # new texts


def payoffs(earlier: Run, texts: NewTexts) -> Iterator[Payoff]:
    spec, bets = earlier.spec, bets_of(earlier)
    indexes: dict[Literal["findings", "bets"], Sequence[tuple[Definition, float]]] = {
        "findings": list(zip(spec.features, spec.index.weights, strict=True)),
        "bets": [(bet.definition, bet.shrunk.estimate) for bet in bets if bet.shrunk],
    }
    for of, weights in indexes.items():
        index, names = _index(weights, texts)
        merits = spec.outcome.sign * index[texts.is_new & ~np.isnan(index)]
        if not names or not len(merits) or np.ptp(merits) == 0 or not (slope := texts.slope(index, names)):
            continue
        follows = merits > merits.mean()
        lead = spec.outcome.sign * float(merits[follows].mean() - merits[~follows].mean())
        found = replace(slope, estimate=slope.estimate * lead, std_error=slope.std_error * abs(lead))
        yield Payoff(of=of, expected=lead, found=as_interval(found))


def _index(weights: Sequence[tuple[Definition, float]], texts: NewTexts) -> tuple[Vector, list[str]]:
    """Each text's, with the features that could be measured."""
    index, names = np.zeros(len(texts.is_new)), list[str]()
    for feature, weight in weights:
        definition = Definition(**{name: getattr(feature, name) for name in Definition.model_fields})
        degrees = definition.degree(texts.values(definition))
        if not np.isnan(degrees[texts.is_new]).all():
            index, names = index + weight * degrees, [*names, feature.name]
    return index, names


def picks(earlier: Run, texts: NewTexts) -> Picks | None:
    ranker, forecasting, prepared = earlier.ranker, earlier.forecasting, texts.prepared
    if ranker is None or forecasting is None or texts.is_new.sum() < FEWEST_FORECAST:
        return None
    rows = np.flatnonzero(texts.is_new)
    cleaned = [prepared.corpus.prose[row].text for row in rows]
    vectors = forecasting.encoder.load().encode(cleaned, progress=prepared.options.progress)
    accuracy = accuracy_among(
        prepared.corpus,
        prepared.design,
        rows,
        ranker.forecast(cleaned, vectors),
        prepared.options.chosen_seed,
    )
    return Picks(**accuracy.model_dump(include=set(Picks.model_fields))) if accuracy else None
