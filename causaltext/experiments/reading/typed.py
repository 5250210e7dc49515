"""Rates, counts and shares as people type them. One that could mean two things is refused."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real

import numpy as np

from causaltext.base.errors import InputError
from causaltext.corpus.numbers import CLOCK, ISO_DURATION, split_currency

MOST = 10**12
_DECIMAL = r"\d+(?:[.,]\d+)?|[.,]\d+"
_COUNT = (
    r"\d+(?:[.,]00?)?|[1-9]\d{0,2}([,.'’_\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]00?)?|[1-9]\d?(?:,\d\d)+,\d{3}"
)
NO_TOTALS = (
    "A total of money or time is no count of readers: one big spender can make it, and the total does not "
    "show that. Give a row for each reader, with no --per."
)


def read_share(value: object, name: str, *, most: float = 1) -> float:
    """Above 0 and below `most`: "1.3%", "1,3 %" or 0.013. A bare 1.3 could be a percentage or not."""
    if isinstance(value, Real):
        share = float(value)
    elif found := re.fullmatch(rf"\+?({_DECIMAL})\s*(%?)", str(value).strip()):
        share = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
        if share >= 1 and not found[2]:
            raise InputError(
                f"{name} {value} needs a percent sign, as in {found[1]}%, or must be a share below 1."
            )
    else:
        raise InputError(
            f"{name} must be a positive percentage such as 1.3%, or a share such as 0.013, not {value!r:.60}."
        )
    if not 1e-6 <= share < most:
        raise InputError(
            f"{name} must be from 0.0001% to below {most:,.0%}, not {value!r:.60}. As a share, 1.3% is 0.013."
        )
    return share


def as_count(value: object) -> float:
    """NaN unless it is one. A count is whole, so any mark between its digits groups thousands."""
    count = float(value) if isinstance(value, Real | Decimal | np.bool_) else math.nan
    if isinstance(value, str) and re.fullmatch(_COUNT, value := value.strip(" \t\xa0\u200e\u200f")):
        count = float(re.sub(r"[.,]00?$|\D", "", value))
    return count if count >= 0 and count.is_integer() else math.nan


def read_count(value: object, name: str, *, least: int = 0) -> int:
    if not least <= (count := as_count(value)) <= MOST:
        advice = why_no_count(str(value))
        raise InputError(
            f"{name} must be a whole number from {least} to {MOST:,}, not {value!r:.60}. {advice}".strip()
        )
    return int(count)


def why_no_count(word: str) -> str:
    """What it seems to be instead, with the remedy; or nothing."""
    if "%" in word or re.fullmatch(r"0?[.,]\d*[1-9]\d*", word := word.strip()):
        return "Give the count itself, since a rounded rate can tip the call."
    if re.fullmatch(
        r"[~<>]? ?[\d.,]+ ?(?:[KkMB]|Mio\.?|Tsd\.?|mil)\+?|[~<>] ?[\d.,]+|[\d.,]+(?:\+|[eE]\+\d+)", word
    ):
        return "It is rounded, which can tip the call. Give the exact count, as an export has it."
    is_time = re.fullmatch(rf"{CLOCK}|{ISO_DURATION}|(?:[\d.,]+ ?(?:[hms]|min|sec|hrs?) ?)+", word.lower())
    if is_time or split_currency(word)[1] or re.fullmatch(r"[\d.,]+[.,]\d\d?", word):
        return f"It looks like an amount. {NO_TOTALS}"
    return ""


def read_split(split: str | Sequence[float] | Sequence[str]) -> list[float]:
    """Shares that add up to 1, from "50/50", "80%, 20%" or "2:1"."""
    words = list(map(str, split))
    if isinstance(split, str):
        words = re.split(r"[/:;]" if re.search(r"[/:;]", split) else r",\s*|\s+(?=[\d.])", split.strip())
    found = [re.fullmatch(rf"({_DECIMAL})\s*%?", each.strip()) for each in words]
    parts = [float(each[1].replace(",", ".")) if each else 0 for each in found]
    if len(parts) < 2 or not all(0 < each < MOST for each in parts):
        raise InputError(f"--split must give each variant a share above 0, such as 80/20, not {split!r:.60}.")
    return [each / sum(parts) for each in parts]
