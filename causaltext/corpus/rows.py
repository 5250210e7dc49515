"""Which rows of a table count: not a totals row, not one that --where excludes, and none with a gap."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext.base.patterns import Pattern
from causaltext.corpus.columns import Column, find_column
from causaltext.corpus.read import Tables
from causaltext.corpus.roles import RowFilter

ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
SPELLINGS = {"=": "==", "=~": "~", "~=": "~", "<>": "!="}
_OPERATOR = r"==|!=|<>|>=|<=|!~|=~|~=|[=~<>]"
_QUOTED = r"""(?:"[^"]*"|'[^']*'|`[^`]*`)"""
EXACT = 2**53  # beyond it, different ids would be one number

TOTAL = r"(?i)(?:grand )?totals?:?"


@dataclass(frozen=True)
class Condition:
    """Of --where. Nothing in it is evaluated as code."""

    column: str
    operator: str
    value: str

    @classmethod
    def parse(cls, written: str) -> Self:
        parts = re.fullmatch(rf"({_QUOTED}\s*|[^=!~<>]+)({_OPERATOR})(.*)", written.strip(), re.DOTALL)
        if not parts or not (value := parts[3].strip()):
            raise InputError(
                f"--where {written!r} must be a column, one of == != < <= > >= ~ !~, and a value, such as "
                """'score >= 5', 'title !~ ^Ask HN' or 'flair != ""'."""
            )
        sign = SPELLINGS.get(parts[2], parts[2])
        joined = rf"(?i)\s(?:and|or|&&?|\|\|?)\s[^=~<>]{{1,200}}(?:{_OPERATOR})"
        if not re.fullmatch(_QUOTED, value) and re.search(joined, value):
            raise InputError(
                f"--where {written!r} holds more than one condition. Repeat --where for each that must hold; "
                "for either of two values, use a pattern: 'kind ~ ^(news|sport)$'."
            )
        return cls(_unquoted(parts[1].strip()), sign, _unquoted(value))

    def holds(self, column: Column) -> "pd.Series[bool]":
        """An empty cell is neither above nor below anything."""
        if self.operator in ORDERS:
            return self._ordered(column)
        found = self._matches(column) if self.operator.endswith("~") else self._equals(column)
        return ~found if self.operator.startswith("!") else found

    def _matches(self, column: Column) -> "pd.Series[bool]":
        pattern, labels = Pattern(f"--where on {column.name!r}", self.value, cleaned=False), column.labels()
        return labels.isin([label for label in labels.unique() if pattern.spans(label)])

    def _equals(self, column: Column) -> "pd.Series[bool]":
        """As text in any case, or as numbers, so that 5.0 is 5. But 007 is an id, and not 7."""
        labels = column.labels() if self.value else column.categories()
        same, number = labels.map(str.casefold) == self.value.casefold(), self._number(column)
        if abs(number) < EXACT and not re.match(r"0\d", self.value) and not labels.str.match(r"0\d").any():
            same |= column.read_numbers()[0] == number
        return same.astype(bool)

    def _ordered(self, column: Column) -> "pd.Series[bool]":
        compare = ORDERS[self.operator]
        if pd.notna(number := self._number(column)):
            if (number < 3000 or column.read_numbers()[1].any()) and column.dates() is not None:
                raise InputError(
                    f"Column {column.name!r} holds dates, so write {self.value!r} as YYYY-MM-DD."
                )
            return compare(column.numbers(), number)
        moment = pd.to_datetime(self.value, format="ISO8601", errors="coerce", utc=True)
        if pd.isna(moment) or not re.match(r"\d{4}-\d\d-\d\d", self.value):
            raise InputError(
                f"--where needs a number or a YYYY-MM-DD date after {self.operator}, not {self.value!r}."
            )
        if (dates := column.dates()) is None:
            raise InputError(f"Column {column.name!r} holds no dates to compare with {self.value}.")
        return compare(dates if ":" in self.value else dates.dt.floor("D"), moment)

    def _number(self, column: Column) -> float:
        """With a decimal point whatever the file has, so that a stored condition keeps its meaning."""
        return float(Column(column.name, "--where", pd.Series([self.value]), ".").read_numbers()[0].iloc[0])


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


@dataclass
class Rows:
    """Some columns of several tables, end to end, and the filters that have been applied."""

    tables: Tables
    names: Sequence[str]
    decimal: str | None
    filters: list[RowFilter] = field(default_factory=list)

    def __post_init__(self) -> None:
        parts = []
        for position, (source, table) in enumerate(self.tables, start=1):
            part = table[[find_column(table, name, source) for name in self.names]].set_axis(
                self.names, axis=1
            )
            labels = (
                part.index if len(self.tables) == 1 else [f"{row} (file {position})" for row in part.index]
            )
            parts.append(part.astype(object).set_axis(labels))
        self.table = pd.concat(parts)
        self.read = len(self.table)
        sizes = [len(table) for _, table in self.tables]
        self._files = pd.Series(np.repeat([source for source, _ in self.tables], sizes), self.table.index)

    @property
    def source(self) -> str:
        return self.tables[0][0] + (f" and {len(self.tables) - 1} more" if len(self.tables) > 1 else "")

    def column(self, name: str) -> Column:
        european = any(table.attrs.get("delimiter") == ";" for _, table in self.tables)
        return Column(name, self.source, self.table[name], self.decimal, european)

    def files(self) -> list[str]:
        """Each row's."""
        return self._files[self.table.index].tolist()

    def require(self, name: str, present: "pd.Series[bool]") -> None:
        self._keep(present, column=name, rule="present")

    def where(self, condition: Condition) -> None:
        kept = condition.holds(self.column(condition.column))
        self._keep(
            kept, column=condition.column, rule="where", operator=condition.operator, value=condition.value
        )

    def drop_totals(self, outcome: str | None, labelled: Sequence[str]) -> None:
        """A file's first or last row, if its outcome is the sum of the many others or if one of the
        `labelled` columns says "Total". Call it before any other filter."""
        is_total = np.zeros(self.read, dtype=bool)
        values = (
            self.column(outcome).read_numbers()[0].fillna(0).to_numpy() if outcome else np.zeros(self.read)
        )
        ends = np.cumsum([len(table) for _, table in self.tables])
        for start, end in zip([0, *ends], ends, strict=False):
            for row in {start, end - 1} if end > start else ():
                others = np.delete(values[start:end], row - start)
                is_sum = np.count_nonzero(others) > 10 and abs(others.sum()) > 2 * np.abs(others).max()
                says_so = self.table.iloc[row][list(labelled)].map(str).str.strip().str.fullmatch(TOTAL).any()
                is_total[row] = says_so or (is_sum and np.isclose(values[row], others.sum(), rtol=1e-4))
        if is_total.any():
            self._keep(
                pd.Series(~is_total, self.table.index), column=outcome or labelled[0], rule="not_total"
            )

    def _keep(self, kept: "pd.Series[bool]", **described: str) -> None:
        kept = kept[self.table.index].astype(bool)
        self.filters.append(RowFilter.model_validate({**described, "left_out": int((~kept).sum())}))
        self.table = self.table[kept]


def shared_names(tables: Tables) -> list[str]:
    """The first table's columns that every table has exactly once."""
    folded = [[str(name).casefold() for name in table.columns] for _, table in tables]
    return [
        name
        for name in tables[0][1].columns
        if name and all(each.count(name.casefold()) == 1 for each in folded)
    ]
