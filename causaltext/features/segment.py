"""A division of texts in two, as it is stored: by their wording, or by a column of their table."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from causaltext.base.arrays import Vector
from causaltext.base.records import Record, added
from causaltext.features.definition import Definition


class Segment(Record):
    inside: str = Field(description="Says which texts, after a verb: 'where section is news'.")
    outside: str
    definition: Definition | None = added(None, "Inside are the texts that have this.")
    column: str | None = added(None)
    above: float | None = added(None, "Inside are the texts whose column holds more.")
    values: dict[str, bool] | None = added(None, "For each value of the column, whether it is inside.")

    def of_values(self, values: pd.Series) -> Vector:
        """From the column's values: 1 inside, 0 outside, and NaN for a gap or a value that was never seen."""
        if self.values is None:
            numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float)
            return np.where(np.isnan(numbers), np.nan, numbers > self.above)
        labels, folded = (
            values.astype(str).str.strip(),
            {own.casefold(): side for own, side in self.values.items()},
        )
        return np.array(
            [self.values.get(own, folded.get(own.casefold(), np.nan)) for own in labels.fillna("")], float
        )

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        rules = sum(rule is not None for rule in (self.definition, self.above, self.values))
        if rules != 1 or (self.definition is None) == (self.column is None):
            raise ValueError("a segment needs a definition, or a column with a bound or values")
        return self
