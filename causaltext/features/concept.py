"""A concept as it is stored: enough to measure it in a new text, on this computer."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pydantic import Field

from causaltext.base.arrays import Matrix, Vector
from causaltext.base.encoder import PROBE, EncoderId
from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained
from causaltext.base.records import Record, added
from causaltext.features.labellers.entailment import load_entailment
from causaltext.features.labellers.labelling import label_texts


def terms_of(text: str) -> set[str]:
    """Its words and marks, alone and in pairs. Stored specs rely on this rule."""
    words = re.findall(r"\w+|[^\w\s]", text.lower())
    return {*words, *map(" ".join, pairwise(words))}


class Entailment(Record):
    """A model's log-odds that a text bears out the statement."""

    name: str = Field(description="On the Hugging Face Hub, or a folder.")
    revision: str | None = Field(description="Its commit on the hub.")
    statement: str
    probe: float = Field(description="The log-odds for a fixed sentence.")
    weight: float

    def measure(self, texts: Sequence[str]) -> Vector:
        model = load_entailment(Pretrained(self.name, "`analyze --labeller`", self.revision))
        probe, *found = label_texts(model, self.statement, [PROBE, *texts])
        if abs(probe - self.probe) > 0.01:
            raise InputError(
                f"The labeller {self.name!r} has changed since the analysis. Restore it, or analyze again."
            )
        return self.weight * np.array(found)


class Concept(Record):
    """A text's value is the product of its vector with the weights, plus the other parts that are given."""

    description: str | None = Field(description="The user's. Null for a concept that nobody named.")
    encoder: EncoderId
    weights: tuple[float, ...]
    terms: dict[str, float] | None = added(
        None, "Weights of words and pairs. Their sum is divided by the root of the number that the text has."
    )
    entailment: Entailment | None = added(None)
    offset: float = added(0.0)

    @property
    def is_automatic(self) -> bool:
        return self.description is None

    def measure(self, texts: Sequence[str]) -> Vector:
        values = self.values(self.encoder.load().encode(texts), texts)
        return values + self.entailment.measure(texts) if self.entailment else values

    def values(self, vectors: Matrix, texts: Sequence[str]) -> Vector:
        """Without the entailment."""
        if vectors.shape[1] != len(self.weights):
            raise InputError(
                "A concept's weights do not fit its encoder. Restore the spec, or analyze again."
            )
        values = vectors @ np.array(self.weights) + self.offset
        if weights := self.terms:
            values += [
                math.fsum(weights.get(term, 0) for term in own) / math.sqrt(len(own) or 1)
                for own in map(terms_of, texts)
            ]
        return values
