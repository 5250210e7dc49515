"""Linear readings of a concept, from a text's vector and its words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.base.encoder import EncoderId
from causaltext.features.concept import Concept, terms_of

MOST_TERMS, FEWEST_TEXTS = 3000, 3
TERM_SCALE = 1.5  # beside a vector of length 1
PENALTY = 3.0
DESCRIPTION_WORTH = 10  # examples
FEWEST_TAUGHT, WORDING_WEIGHT = 50, 3.0


@dataclass(frozen=True)
class Probe:
    weights: Vector  # of the vector, then of the terms
    offset: float

    def __call__(self, inputs: sparse.csr_array) -> Vector:
        return inputs @ self.weights + self.offset

    def __add__(self, other: "Probe") -> "Probe":
        return Probe(self.weights + other.weights, self.offset + other.offset)

    def times(self, factor: float, plus: float = 0.0) -> "Probe":
        return Probe(self.weights * factor, self.offset * factor + plus)


class ProbeSpace:
    """What a probe sees of a text. It is laid out on some distinct texts of the corpus."""

    def __init__(self, texts: Sequence[str], vectors: Matrix) -> None:
        counts = Counter(term for text in texts for term in sorted(terms_of(text)))
        self._terms = [term for term, count in counts.most_common(MOST_TERMS) if count >= FEWEST_TEXTS]
        self._width, self.usual = vectors.shape[1], self.inputs(texts, vectors)
        self._centre = self.usual.mean(axis=0)

    def inputs(self, texts: Sequence[str], vectors: Matrix) -> sparse.csr_array:
        terms = list(map(terms_of, texts))
        blocks = [sparse.csr_array(vectors.astype(float))]
        if self._terms:
            has = CountVectorizer(analyzer=list, vocabulary=self._terms).transform(terms)
            blocks.append(sparse.diags_array(TERM_SCALE / np.sqrt([len(own) or 1 for own in terms])) @ has)
        return sparse.csr_array(sparse.hstack(blocks))

    def along(self, direction: Vector) -> Probe:
        return Probe(np.pad(direction, (0, len(self._terms))), 0.0)

    def standardizing(self, probe: Probe) -> tuple[float, float]:
        """The factor and the shift that give it mean 0 and spread 1 in the corpus."""
        values = probe(self.usual)
        return 1 / (values.std() or 1), -values.mean() / (values.std() or 1)

    def from_examples(
        self, inputs: sparse.csr_array, is_yes: Mask, described: Vector
    ) -> tuple[Probe, Vector]:
        """A ridge regression around the corpus's mean, and each example's value had it been left out.

        The description's own vector counts for as much as a few examples.
        """
        centred, target = inputs.toarray() - self._centre, is_yes - is_yes.mean()
        inverse = np.linalg.inv(centred @ centred.T + PENALTY * np.eye(len(target)))
        weights = centred.T @ (duals := inverse @ target)
        learned, hint = Probe(weights, -self._centre @ weights), self.along(described)
        factor, shift = self.standardizing(learned)
        hint = hint.times(*self.standardizing(hint)).times(DESCRIPTION_WORTH / len(target))
        held_out = factor * (target - duals / inverse.diagonal()) + shift + hint(inputs)
        return learned.times(factor, shift) + hint, held_out

    def from_wording(self, values: Vector) -> Probe:
        """What the words alone say of a reading of the usual texts, as far as that holds for unseen ones."""
        if not self._terms or len(values) < FEWEST_TAUGHT:
            return self.along(np.zeros(self._width))
        probe, held_out = imitate(self.usual[:, self._width :], values)
        trust = max(r2_score(values, held_out), 0)
        return Probe(np.pad(probe.weights, (self._width, 0)), probe.offset).times(WORDING_WEIGHT * trust)

    def stored(self, probe: Probe, description: str, encoder: EncoderId) -> Concept:
        of_vector, of_terms = np.split(probe.weights, [self._width])
        terms = dict(zip(self._terms, (TERM_SCALE * of_terms).round(4).tolist(), strict=True))
        return Concept(
            description=description,
            encoder=encoder,
            weights=of_vector.round(5).tolist(),
            terms={term: weight for term, weight in terms.items() if weight} or None,
            offset=probe.offset,
        )


def imitate(inputs: sparse.csr_array, values: Vector) -> tuple[Probe, Vector]:
    """The probe that comes closest to another reader's `values`, and its own for unseen texts."""
    model = Ridge(PENALTY)
    held_out = cross_val_predict(model, inputs, values, cv=KFold(shuffle=True, random_state=0))
    model.fit(inputs, values)
    return Probe(model.coef_, float(model.intercept_)), held_out
