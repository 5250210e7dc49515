"""What is known of each column before any role is chosen."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import Kind, kind_of, name_words
from causaltext.corpus.columns import Column


@dataclass(frozen=True)
class Profile:
    column: Column
    kind: Kind | None  # None if it cannot be read
    problem: str | None = None

    @classmethod
    def of(cls, column: Column) -> "Profile":
        try:
            if (kind := kind_of(column)) == "number":
                column.numbers()
        except InputError as error:
            return cls(column, None, str(error))
        return cls(column, kind)

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def labels(self) -> pd.Series:
        return self.column.categories()

    @cached_property
    def filled(self) -> float:
        return float((self.labels != "").mean())

    @cached_property
    def distinct(self) -> int:
        return self.labels[self.labels != ""].nunique()

    @cached_property
    def values(self) -> pd.Series:
        return self.column.numbers()

    @cached_property
    def words(self) -> pd.Series:
        return self.labels.str.count(r"\S+")

    def rank_in(self, names: tuple[str, ...]) -> int:
        """The place of the first of `names` that is a word of its name, or one past the last."""
        own = set(name_words(self.name))
        return next((rank for rank, name in enumerate(names) if name in own), len(names))

    def is_named(self, names: tuple[str, ...]) -> bool:
        return self.rank_in(names) < len(names)

    def describe(self) -> str:
        if self.kind == "text":
            return f"typically {self.words[self.labels != ''].median():,.0f} words"
        if self.kind == "number":
            low, median, high = (
                f"{each:,.0f}" if abs(each) >= 100 else f"{each:.3g}"
                for each in self.values.quantile([0, 0.5, 1])
            )
            return f"{low} to {high}, median {median}"
        if self.kind == "date" and (dates := self.column.dates()) is not None:
            return f"{dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}"
        commonest = " ".join(next(iter(self.labels[self.labels != ""].value_counts().index), "").split())
        example = repr(commonest if len(commonest) <= 16 else f"{commonest[:15]}…")
        return (
            f"{self.distinct:,} values, such as {example}"
            if self.distinct > 1
            else example
            if self.distinct
            else "empty"
        )
