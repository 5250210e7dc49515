"""A concept as it is stored: enough to measure it in a new text, on this computer."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from causaltext.base.arrays import Matrix, Vector
from causaltext.base.encoder import EncoderId
from causaltext.base.errors import InputError
from causaltext.base.records import Record


class Concept(Record):
    """A direction in an encoder's space. A text's value is the product of its vector with the weights."""

    description: str | None = Field(description="The user's. Null for a concept that nobody named.")
    encoder: EncoderId
    weights: tuple[float, ...]

    @property
    def is_automatic(self) -> bool:
        return self.description is None

    def measure(self, texts: Sequence[str]) -> Vector:
        return self.values(self.encoder.load().encode(texts))

    def values(self, vectors: Matrix) -> Vector:
        if vectors.shape[1] != len(self.weights):
            raise InputError(
                "A concept's weights do not fit its encoder. Restore the spec, or analyze again."
            )
        return vectors @ np.array(self.weights)
