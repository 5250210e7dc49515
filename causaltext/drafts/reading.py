"""One reading of a draft by a run: whether it is plausible; its effects, bets and forecast, kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causaltext.base.arrays import Vector
from causaltext.drafts.score import Drafts, score_records, second_texts
from causaltext.features.document import Document
from causaltext.report.brief_lines import bets_of
from causaltext.run.run import Run
from causaltext.spec import Spec, differences, implausibilities, read_texts


@dataclass(frozen=True)
class Reading:
    """Of an implausible draft, nothing is forecast or expected."""

    implausible: str | None  # why it is no plausible one of the analysed texts
    unlike: list[str]
    effects: dict[str, Any] | None  # its record from `score`; None if text alone cannot give one
    bets: list[dict[str, Any]]  # those that it has
    forecast: float | None

    @property
    def causal(self) -> dict[str, Any] | None:
        """The part of `effects` that is shown beside a forecast."""
        return self.effects and {key: self.effects[key] for key in ("score", "helps", "hurts")}


class Reader:
    """`spec` stands in for the run's own, as when that has features which text cannot give."""

    def __init__(self, run: Run, spec: Spec | None = None, *, progress: bool = False) -> None:
        self._run, self._spec, self._progress = run, spec or run.spec, progress

    def read(self, drafts: Drafts) -> list[Reading]:
        spec, documents = self._spec, drafts.documents
        faults, given = implausibilities(spec, documents), second_texts(spec, drafts)
        can_score = all(feature.from_text or feature.name in given for feature in spec.features)
        effects = score_records(spec, drafts, given, faults) if can_score else [None] * len(documents)
        texts = [document.text for document in documents]
        forecasts = self.raw_forecasts(texts).tolist() if self._run.forecasting else [None] * len(texts)
        return [
            Reading(
                implausible=fault,
                unlike=differences(spec, document),
                effects=scored,
                bets=[] if fault else bets,
                forecast=None if fault else forecast,
            )
            for document, fault, scored, bets, forecast in zip(
                documents, faults, effects, self._bets(documents), forecasts, strict=True
            )
        ]

    def faults(self, texts: Sequence[str]) -> list[str | None]:
        """Why each is implausible, if it is."""
        return implausibilities(self._spec, read_texts(self._spec, texts))

    def merits(self, texts: Sequence[str]) -> Vector:
        """The forecast, or else the index; negated if lower is better.

        It takes the texts as plausible, so it suits unfinished ones. Ask for the `faults` of any others.
        """
        if not (self._run.forecasting and texts):
            return self._spec.outcome.sign * self._spec.score(texts)
        cleaned = [document.text for document in read_texts(self._spec, texts)]
        return self._spec.outcome.sign * self.raw_forecasts(cleaned)

    def raw_forecasts(self, cleaned: Sequence[str]) -> Vector:
        """What the ranker says of cleaned texts, plausible or not."""
        ranker, forecasting = self._run.ranker, self._run.forecasting
        assert ranker and forecasting
        return ranker.forecast(cleaned, forecasting.encoder.load().encode(cleaned, progress=self._progress))

    def _bets(self, documents: Sequence[Document]) -> list[list[dict[str, Any]]]:
        found: list[list[dict[str, Any]]] = [[] for _ in documents]
        for bet in bets_of(self._run):
            definition = bet.definition
            if feature := definition.feature():
                values = np.array([feature.measure(document) for document in documents])
            elif definition.concept and bet.can_be_scored and not definition.is_automatic_concept:
                values = definition.concept.measure([document.text for document in documents])
            else:
                continue
            assert bet.shrunk
            entry = {"feature": definition.name, "label": definition.label, "change": bet.shrunk.estimate}
            for row in np.flatnonzero(values > definition.cut):
                found[row].append(dict(entry))
        return found
