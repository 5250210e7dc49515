"""Which rows of a table count: not a totals row, not one that --where excludes, and none with a gap."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from causaltext.corpus.columns import Column, find_column
from causaltext.corpus.conditions import Condition
from causaltext.corpus.roles import RowFilter

TOTAL = r"(?i)(?:grand )?totals?:?"

Tables = Sequence[tuple[str, pd.DataFrame]]  # each with its name for messages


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
