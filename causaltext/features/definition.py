"""A feature as it is stored: enough to measure it again, and no code."""

from typing import Literal, Self

from pydantic import Field, model_validator

from causaltext.features.builtin import BUILT_IN
from causaltext.features.custom import pattern_feature
from causaltext.features.feature import Feature
from causaltext.records import Record


class Definition(Record):
    name: str
    label: str = Field(description="What a text that has the feature has, in plain words.")
    source: Literal["builtin", "pattern", "column", "function"] = Field(
        description="Text alone gives a builtin or a pattern, but not a column or a function."
    )
    version: int = Field(description="The version of the rule that measures it.")
    pattern: str | None = None
    cut: float = Field(description="A text has the feature when its value is above this.")

    def feature(self) -> Feature | None:
        """How to measure it, or None when text alone cannot give it."""
        if self.pattern is not None:
            return pattern_feature(self.name, self.pattern)
        return BUILT_IN[self.name] if self.source == "builtin" else None

    @model_validator(mode="after")
    def _can_be_measured(self) -> Self:
        if (self.source == "pattern") != (self.pattern is not None):
            raise ValueError(f"{self.name!r} must have a pattern exactly when its source is 'pattern'")
        if self.source == "builtin" and self.name not in BUILT_IN:
            raise ValueError(f"this causaltext has no built-in feature {self.name!r}; upgrading may add it")
        if (feature := self.feature()) and feature.version != self.version:
            raise ValueError(f"this causaltext cannot measure version {self.version} of {self.name!r}")
        return self
