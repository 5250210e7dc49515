"""One reading of a draft by a run: whether it is plausible; its effects, bets and forecast, kept apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.drafts.reasons import gaps
from causaltext.drafts.score import Drafts, known_of, score_records
from causaltext.features.document import Document
from causaltext.report.brief_lines import bets_of
from causaltext.run.run import Run
from causaltext.spec import (
    Spec,
    as_spec,
    degrees_of,
    differences,
    implausibilities,
    kinds_of,
    measure_documents,
    read_texts,
    terms_of,
    values_in,
)

CLEAR_CHANCE = 0.58  # of a higher count in a test. Counts are noisy, so that of being truly better is larger
TIE_BREAK = 1e-3  # of a bet, beside effects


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
    """`spec` stands in for the run's own, as when that has features which text cannot give.

    With a spec and no run, there are only effects.
    """

    def __init__(self, run: Run | None, spec: Spec | None = None, *, progress: bool = False) -> None:
        self.spec = spec or as_spec(run)
        self._run, self._progress = run, progress
        self._forecasting = run.forecasting if run else None
        self.can_forecast = bool(self._forecasting and self._forecasting.has_skill)

    def read(self, drafts: Drafts, given: Mapping[str, ArrayLike] | None = None) -> list[Reading]:
        spec, documents = self.spec, drafts.documents
        faults, given = implausibilities(spec, documents), known_of(spec, drafts, given or {})
        can_score = all(feature.from_text or feature.name in given for feature in spec.features)
        effects = score_records(spec, drafts, given, faults) if can_score else [None] * len(documents)
        texts = [document.text for document in documents]
        forecasts = self.raw_forecasts(texts).tolist() if self._forecasting else [None] * len(texts)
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
        return implausibilities(self.spec, read_texts(self.spec, texts))

    def merits(self, texts: Sequence[str]) -> Vector:
        """A forecast that has skill, or else the index and then the bets; negated if lower is better.

        It takes the texts as plausible, so it suits unfinished ones. Ask for the `faults` of any others.
        """
        documents, sign = read_texts(self.spec, texts), self.spec.outcome.sign
        if not texts:
            return np.zeros(0)
        if self.can_forecast:
            return sign * self.raw_forecasts([document.text for document in documents])
        bets = np.array([sum(bet["change"] for bet in own) for own in self._bets(documents)])
        return sign * (self.spec.score(texts) + TIE_BREAK * bets)

    def steps(self, draft: str, rivals: Sequence[str]) -> Matrix:
        """(rivals, terms): how much more of each term of the index a rival has than the draft."""
        spec, documents = self.spec, read_texts(self.spec, [draft, *rivals])
        degrees = degrees_of(spec, measure_documents(spec, documents, None))
        kinds = kinds_of(spec, documents, None)
        is_subject = [modifier.other is None for modifier in spec.modifiers]  # which no rewording changes
        terms = terms_of(
            spec, degrees, kinds._replace(sides=np.where(is_subject, kinds.sides[0], kinds.sides))
        )
        return terms[1:] - terms[0]

    def clearly_ahead(self, draft: str, rivals: Sequence[str]) -> Mask:
        """Ahead by effects beyond their uncertainty, or by a clear forecast that they do not contradict.

        Word lists and themes are left to the forecast: a search among many texts would only game them.
        """
        spec, sign = self.spec, self.spec.outcome.sign
        moved = self.steps(draft, rivals) * np.array([not term.ramp for term in spec.term_features])
        ends = sign * np.reshape([(gap["ci_low"], gap["ci_high"]) for gap in gaps(spec, moved)], (-1, 2))
        is_ahead = ends.min(axis=1) > 0
        if self.can_forecast and self._forecasting and self._forecasting.all_pairs:
            leads = self.merits(rivals) - self.merits([draft])
            chances = np.array([self._forecasting.all_pairs.chance(lead) for lead in leads])
            is_ahead |= (chances >= CLEAR_CHANCE) & (ends.max(axis=1) >= 0)
        return is_ahead

    def raw_forecasts(self, cleaned: Sequence[str]) -> Vector:
        """What the ranker says of cleaned texts, plausible or not."""
        assert self._run and self._run.ranker and self._forecasting
        vectors = self._forecasting.encoder.load().encode(cleaned, progress=self._progress)
        return self._run.ranker.forecast(cleaned, vectors)

    def _bets(self, documents: Sequence[Document]) -> list[list[dict[str, Any]]]:
        found: list[list[dict[str, Any]]] = [[] for _ in documents]
        for bet in bets_of(self._run) if self._run else ():
            definition = bet.definition
            if definition.feature():
                values = values_in(definition, documents)
            elif definition.concept and bet.can_be_scored and not definition.is_automatic_concept:
                values = definition.concept.measure([document.text for document in documents])
            else:
                continue
            assert bet.shrunk
            entry = {"feature": definition.name, "label": definition.label, "change": bet.shrunk.estimate}
            for row in np.flatnonzero(values > definition.cut):
                found[row].append(dict(entry))
        return found
