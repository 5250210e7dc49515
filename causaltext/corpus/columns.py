"""Find a column by name, and read its cells as labels, numbers or dates."""

import re
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from causaltext.base.errors import InputError, did_you_mean

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—"}
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
MULTIPLIERS = {"%": 0.01, "k": 1e3, "m": 1e6}
EPOCH_SECONDS, EXCEL_DAYS = (6e8, 4.1e9), (32_500, 73_000)  # 1989 to 2099


@dataclass(frozen=True)
class Column:
    name: str
    source: str  # the file's name, for messages
    cells: pd.Series  # indexed by row number
    decimal: str | None
    european: bool = False  # from a file with semicolons, where a point may well group thousands

    def place(self, rows: "pd.Series[bool]") -> str:
        """Where the first of `rows` is and what it holds, for a message."""
        row = rows.idxmax()
        others = f" (and {rows.sum() - 1:,} more rows)" if rows.sum() > 1 else ""
        return (
            f"Column {self.name!r} holds {str(self.cells[row])[:60]!r} in row {row} of {self.source}{others}"
        )

    def labels(self) -> pd.Series:
        """Each cell as trimmed text; "" where it is empty."""
        return self._labels

    @cached_property
    def _labels(self) -> pd.Series:
        return self.cells.astype(object).map(_as_label).astype(object)

    def categories(self) -> pd.Series:
        """The labels, with "" for the usual spellings of no value. "NA" and "none" may be real names."""
        labels = self.labels()
        return labels.mask(labels.str.lower().isin(MISSING - {"na", "none"}), "")

    def numbers(self) -> pd.Series:
        """Floats, NaN where a cell is missing. Anything else is an error."""
        values, unreadable = self.read_numbers()
        if unreadable.any():
            raise InputError(
                f"{self.place(unreadable)}, which is not a number. Correct or empty such cells, "
                "or choose a numeric column."
            )
        return values

    def read_numbers(self) -> tuple[pd.Series, "pd.Series[bool]"]:
        """The values, and which cells are neither a number nor missing."""
        cells = self.cells.astype(object)
        typed = cells.map(lambda cell: isinstance(cell, int | float | np.number | np.bool_)).astype(bool)
        words = self.labels()[~typed].str.replace(
            r"(?<=\d)\s?m$", " minutes", regex=True
        )  # only M is a million
        words = words.str.lower().str.replace("−", "-")
        words = words[~words.isin(MISSING)].replace(TRUTHS)
        words = words.str.replace(r"(?<=\d)[\s'’](?=\d{3}\b)|[$€£]|\s(?=[%km]$)", "", regex=True).str.strip()
        factor = words.str[-1:].map(MULTIPLIERS).fillna(1).astype(float)
        digits = words.str.replace(r"(?<=\d)[%km]$", "", regex=True)
        if (factor == MULTIPLIERS["%"]).any():  # beside "5%", a bare 4 could be 4% or 400%
            factor = factor.where((factor == MULTIPLIERS["%"]) | (digits == "0"))
        values = pd.Series(np.nan, index=cells.index)
        values[typed] = cells[typed].astype(float)
        values[words.index] = self._parse_digits(digits) * factor
        return values, (values.isna() & values.index.isin(words.index)) | np.isinf(values)

    def _parse_digits(self, digits: pd.Series) -> pd.Series:
        point, comma = _parse(digits, ".", ","), _parse(digits, ",", ".")
        if self.decimal:
            return point if self.decimal == "." else comma
        if point.count() != comma.count():
            return point if point.count() > comma.count() else comma
        differ = point.notna() & (point != comma)
        if not differ.any():
            return point
        # Every separator here has three digits after it. Beside bare whole numbers a comma groups
        # thousands; with no bare number a point is a fixed-width decimal. The other two cases are open.
        has_bare = bool((point == comma).any())
        if not self.european and digits[differ].str.contains("," if has_bare else ".", regex=False).all():
            return point
        raise InputError(
            f"{self.place(differ)}, which could be a decimal or a number in thousands. "
            "Name the decimal mark: --decimal . or --decimal ,"
        )

    def dates(self) -> pd.Series | None:
        """Timestamps, NaT where a cell is missing, or None if this is not a column of dates."""
        labels = self.labels()
        words = labels[~labels.str.lower().isin(MISSING)]
        if words.empty:
            return None
        if words.str.fullmatch(r"[$+-]?\d[\d,]*\.?\d*(?:e[+-]?\d+|[KkM%])?").mean() > 0.5:  # 2024 is no date
            return self._counted_dates(pd.to_numeric(words.str.replace(",", "."), errors="coerce"))
        with warnings.catch_warnings(action="ignore"):  # pandas remarks on each guess's day order
            guesses = [guess_datetime_format(words.iloc[0], dayfirst=first) for first in (False, True)]
        readings = [pd.to_datetime(words, format=form, errors="coerce", utc=True) for form in guesses if form]
        iso = pd.to_datetime(words, format="ISO8601", errors="coerce", utc=True)
        if not readings or iso.notna().all():
            readings = [iso]
        best = max(readings, key=pd.Series.count)
        if best.count() < 0.8 * len(words):
            return None
        if best.isna().any():
            raise InputError(f"{self.place(best.isna())}, unlike its other dates. Write all as YYYY-MM-DD.")
        for other in readings:
            if other.notna().all() and (other != best).any():
                raise InputError(
                    f"{self.place(other != best)}, where day and month could be either way round. "
                    "Write the dates as YYYY-MM-DD."
                )
        return best.reindex(labels.index)

    def _counted_dates(self, values: pd.Series) -> pd.Series | None:
        """Seconds or milliseconds since 1970; if its name says date, also YYYYMMDD and Excel's days."""
        named = re.search(r"(?i)date|day$|created|published|posted", self.name)
        if values.between(*EPOCH_SECONDS).all() or (values / 1000).between(*EPOCH_SECONDS).all():
            dates = pd.to_datetime(values, unit="s" if values.max() <= EPOCH_SECONDS[1] else "ms", utc=True)
        elif named and values.between(*EXCEL_DAYS).all():
            dates = pd.to_datetime(values, unit="D", origin="1899-12-30", utc=True).dt.round("s")
        elif named and values.between(19000101, 21001231).all():
            dates = pd.to_datetime(values.astype(int).astype(str), format="%Y%m%d", errors="coerce", utc=True)
        else:
            return None
        return dates.reindex(self.cells.index) if dates.notna().all() else None


def _as_label(cell: object) -> str:
    if cell is None or cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and np.isnan(cell)):
        return ""
    label = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return label if label.isascii() else label.encode(errors="ignore").decode()  # JSON can hold half an emoji


def _parse(digits: pd.Series, decimal: str, thousands: str) -> pd.Series:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+|\d*)"
    valid = digits.str.fullmatch(rf"[+-]?{whole}(?:[{decimal}]\d*)?(?:e[+-]?\d+)?")
    plain = digits.str.replace(thousands, "", regex=False).str.replace(decimal, ".", regex=False)
    # Python's own conversion is exact, so a CSV gives the very numbers of the table it was saved from.
    return plain.where(valid & plain.str.match(r"[+-]?\.?\d")).map(float, na_action="ignore").astype(float)


def find_column(table: pd.DataFrame, name: str, source: str) -> str:
    """The table's own spelling of `name`, whose case and padding may differ."""
    names = [str(each) for each in table.columns]
    found = [each for each in names if each == name.strip()] or [
        each for each in names if each.casefold() == name.strip().casefold()
    ]
    if not found:
        raise InputError(f"{source} has no column {name!r}. {did_you_mean(name, filter(None, names))}")
    if len(found) > 1:
        raise InputError(f"{source} has {len(found)} columns named {name!r}. Rename all but one.")
    return found[0]


def column_of(table: pd.DataFrame, name: str, source: str, decimal: str | None = None) -> Column:
    cells = table[find_column(table, name, source)]
    return Column(name, source, cells, decimal, table.attrs.get("delimiter") == ";")
