"""A feature as it is stored: enough to measure it again, and no code."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from causaltext.base.arrays import Vector
from causaltext.base.records import Record, added
from causaltext.features.builtin import BUILT_IN, VERSIONS
from causaltext.features.closed_words import CLASSES, class_feature
from causaltext.features.concept import Concept
from causaltext.features.feature import Feature, pattern_feature
from causaltext.features.word_lists import WordList

AUTOMATIC_NAME = " (automatic name)"


class Ramp(Record):
    """A feature that counts toward the index by degrees: not at all at `low`, and fully at `high`."""

    low: float
    high: float
    mean: float = Field(description="Of the values, once they are kept between the two.")

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not self.low <= self.mean <= self.high or self.low == self.high:
            raise ValueError("a ramp's mean must lie between its low and its high")
        return self


class Definition(Record):
    name: str
    label: str = Field(description="What a text that has the feature has, in plain words.")
    source: Literal["builtin", "pattern", "words", "concept", "column", "function"] = Field(
        description="Text alone gives a builtin, a pattern, words or a concept, but not a column or a "
        "function."
    )
    version: int = Field(description="The version of the rule that measures it.")
    pattern: str | None = None
    cut: float = Field(description="A text has the feature when its value is above this.")
    words: dict[str, float] | None = added(
        None, "A word list, whose value sums the weights of those present; or a word class outside English."
    )
    ramp: Ramp | None = added(None)
    discovered: bool = added(False, "Whether it was proposed on some rows, and estimated on the others.")
    concept: Concept | None = added(None)
    checked: bool = added(False, "Whether checked labels have corrected a concept's effect.")

    @property
    def is_automatic_concept(self) -> bool:
        return self.concept is not None and self.concept.is_automatic

    @property
    def has_automatic_name(self) -> bool:
        """A theme that has no description, and that the user has not renamed."""
        return self.is_automatic_concept and self.label.endswith(AUTOMATIC_NAME)

    @property
    def is_as_read(self) -> bool:
        """A concept without checked labels. Misjudged texts hide an unknown part of its effect."""
        return self.concept is not None and not self.checked

    def degree(self, values: Vector) -> Vector:
        """What the feature's weight in the index is multiplied by: 0 or 1, or on a ramp anything between."""
        if self.ramp is None:
            return np.where(np.isnan(values), np.nan, values > self.cut)
        return np.clip((values - self.ramp.low) / (self.ramp.high - self.ramp.low), 0, 1)

    def feature(self) -> Feature | None:
        """How to measure it in one text. None for a concept, and when text alone cannot give it."""
        if self.pattern is not None:
            return pattern_feature(self.name, self.pattern)
        if self.words and self.source == "builtin":
            return class_feature(self.name, self.words)
        if self.words:
            return WordList(self.words).feature(self.name)
        if self.source != "builtin":
            return None
        return VERSIONS.get((self.name, self.version), BUILT_IN[self.name])

    @model_validator(mode="after")
    def _can_be_measured(self) -> Self:
        if (self.source == "pattern") != (self.pattern is not None):
            raise ValueError(f"{self.name!r} must have a pattern exactly when its source is 'pattern'")
        if (self.source == "words") != bool(self.words) and not (
            self.source == "builtin" and self.name in CLASSES
        ):
            raise ValueError(f"{self.name!r} must have words exactly when its source is 'words'")
        if (self.source == "concept") != (self.concept is not None):
            raise ValueError(f"{self.name!r} must have a concept exactly when its source is 'concept'")
        if self.source == "builtin" and self.name not in BUILT_IN:
            raise ValueError(f"this causaltext has no built-in feature {self.name!r}; upgrading may add it")
        if (feature := self.feature()) and feature.version != self.version:
            raise ValueError(f"this causaltext cannot measure version {self.version} of {self.name!r}")
        return self
