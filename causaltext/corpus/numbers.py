"""Numbers as people and spreadsheets write them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
MULTIPLIERS = {"%": 0.01, "k": 1e3, "m": 1e6}
CLOCK = r"(?:(\d+):)?(\d+):([0-5]\d)"
ISO_DURATION = r"pt(?=\d)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?"
LOOKED_AT = 300  # rows, for a file's decimal mark


@dataclass(frozen=True)
class Notation:
    """What is known of how one file writes its numbers."""

    given: str | None = None  # the decimal mark that the user named
    shown: str | None = None  # the one that its unambiguous numbers have
    semicolons: bool = False  # then a point may well group thousands
    is_stacked: bool = False  # on other files, which the named mark may be meant for

    @classmethod
    def of(cls, table: pd.DataFrame, given: str | None, *, is_stacked: bool = False) -> "Notation":
        cells = table.iloc[:: max(len(table) // LOOKED_AT, 1)].to_numpy().ravel()
        words = pd.Series(
            [each.strip(" %$€£") for each in cells if isinstance(each, str) and len(each) < 30], dtype=object
        )
        point, comma = _parse(words, ".", ",").notna(), _parse(words, ",", ".").notna()
        marks = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
        semicolons = table.attrs.get("delimiter") == ";"
        return cls(given, marks[0] if len(marks) == 1 else None, semicolons, is_stacked)


def parse_numbers(words: pd.Series, notation: Notation) -> tuple[pd.Series, "pd.Series[bool]"]:
    """One file's filled cells as floats, NaN where unreadable; and which of them could be read two ways."""
    lower = words.str.lower()
    for form in (CLOCK, ISO_DURATION):  # in seconds
        if lower.str.fullmatch(form).mean() > 0.5:
            parts = lower.str.extract(f"^{form}$").astype(float)
            return (parts * [3600, 60, 1]).sum(axis=1, min_count=1), pd.Series(False, words.index)
    words = words.str.replace(r"(?<=\d)\s?m$", " minutes", regex=True)  # only M is a million
    words = words.str.lower().str.replace("−", "-").replace(TRUTHS)
    words = words.str.replace(r"(?<=\d)[\s'’](?=\d{3}\b)|[$€£]|\s(?=[%km]$)", "", regex=True).str.strip()
    factor = words.str[-1:].map(MULTIPLIERS).fillna(1).astype(float)
    digits = words.str.replace(r"(?<=\d)[%km]$", "", regex=True)
    if (factor == MULTIPLIERS["%"]).any():  # beside "5%", a bare 4 could be 4% or 400%
        factor = factor.where((factor == MULTIPLIERS["%"]) | (digits == "0"))
    readings = {".": _parse(digits, ".", ","), ",": _parse(digits, ",", ".")}
    differ = readings["."].notna() & (readings["."] != readings[","])
    mark = notation.given if notation.given and not notation.is_stacked else None
    mark = mark or _decimal_mark(digits, readings, differ, notation) or notation.given
    return readings[mark or "."] * factor, differ & (mark is None)


def _decimal_mark(
    digits: pd.Series, readings: dict[str, pd.Series], differ: "pd.Series[bool]", notation: Notation
) -> str | None:
    point, comma = readings.values()
    if point.count() != comma.count():
        return "." if point.count() > comma.count() else ","
    if not differ.any():
        return "."
    # Every separator here has three digits after it. Bare whole numbers beside them suggest thousands.
    has_bare, has_commas = np.any(point == comma), digits[differ].str.contains(",", regex=False).all()
    if notation.shown == ",":
        return None if has_bare and has_commas else ","
    if notation.semicolons:
        return None
    if has_commas:
        return "." if has_bare or notation.shown else None
    return "." if notation.shown and not has_bare else None


def _parse(digits: pd.Series, decimal: str, thousands: str) -> pd.Series:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+|\d*)"
    valid = digits.str.fullmatch(rf"[+-]?{whole}(?:[{decimal}]\d*)?(?:e[+-]?\d+)?")
    plain = digits.str.replace(thousands, "", regex=False).str.replace(decimal, ".", regex=False)
    # Python's own conversion is exact, so a CSV gives the very numbers of the table it was saved from.
    return plain.where(valid & plain.str.match(r"[+-]?\.?\d")).map(float, na_action="ignore").astype(float)
