"""What each column is for, and which rows count. Both are stored in specs."""

from collections.abc import Callable
from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from causaltext.base.records import Record, added

Better: TypeAlias = Literal["higher", "lower"]  # of the outcome


class Columns(Record):
    text: str
    outcome: str
    per: str | None = None
    within: tuple[str, ...] = ()
    cluster: str | None = None
    adjust: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    def names(self) -> list[str]:
        names = (self.text, self.outcome, self.per, *self.within, self.cluster, *self.adjust, *self.features)
        return list(dict.fromkeys(name for name in names if name is not None))

    def renamed(self, rename: Callable[[str], str]) -> "Columns":
        fields = {
            role: rename(value) if isinstance(value, str) else tuple(dict.fromkeys(map(rename, value)))
            for role, value in self
            if value is not None
        }
        return self.model_copy(update=fields)


class RowFilter(Record):
    """A row counts if it is `present`, meets each `where`, and is no total, repeat, placeholder or test."""

    column: str
    rule: Literal["present", "not_total", "not_repeated", "not_placeholder", "not_test", "where"]
    left_out: int
    operator: Literal["==", "!=", "<", "<=", ">", ">=", "~", "!~"] | None = added(None)
    value: str | None = added(None)  # also a placeholder's commonest text, and a test's largest size

    def describe(self) -> str:
        rows = "1 row was" if self.left_out == 1 else f"{self.left_out:,} rows were"
        if self.rule == "not_total":
            return (
                f"{rows} left out as "
                f"{'a total or average' if self.left_out == 1 else 'totals or averages'} of other rows."
            )
        if self.rule == "not_repeated":
            return f"{rows} in more than one file, and counted once."
        if self.rule == "not_placeholder":
            return f"{rows} left out for holding no real text, such as “{self.value}”."
        if self.rule == "not_test":
            sends = "1 send" if self.left_out == 1 else f"{self.left_out:,} sends"
            look = "looks like a test" if self.left_out == 1 else "look like tests"
            return f"Left out {sends} to {self.value} readers or fewer, which {look}."
        if self.rule == "where" and (self.operator, self.value) == (">", "0"):
            return f"{rows} left out for having no {self.column!r} above zero."
        if self.rule == "where":
            return f"{rows} left out for not meeting {self.column} {self.operator} {self.value or repr('')}."
        return f"{rows} left out for having no {self.column!r}."

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        is_where, has_value = self.rule == "where", self.rule in ("where", "not_placeholder", "not_test")
        if (self.operator is not None, self.value is not None) != (is_where, has_value):
            raise ValueError(f"the rule {self.rule!r} lacks an operator or a value, or has one too many")
        return self
