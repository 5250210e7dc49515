"""Rows that sum up other rows: totals, subtotals and averages. Arithmetic finds them in any language."""

import re

import numpy as np
import pandas as pd

from causaltext.base.arrays import Mask, Vector

_WORDS = (
    r"(?:grand |sub[ -]?|sous-)?tota(?:ls?|le|al|ux|les)|total g[eé]n[eé]ral|total geral|sum|overall|"
    r"average|avg|mean|median"
    r"|(?:gesamt|zwischen)?(?:summe|ergebnis)|(?:ins)?gesamt|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia|gemiddelde"
    r"|suma|soma|razem|toplam|итого|всего|среднее|[合総小总總][計计]|平均|[합총소]계|평균"
)
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
SHORT, MOST_WORDS = 40, 4  # of a label, in characters and words
EDGE = 3  # rows


def summary_rows(labels: pd.Series, values: Vector) -> Mask:
    """For one file, from each row's text and its outcome, which is NaN where unknown."""
    labels = labels.reset_index(drop=True)
    brief = labels[labels.map(len) <= SHORT].str.replace(_INVISIBLE, "", regex=True)
    brief = brief[brief.str.count(" ") < MOST_WORDS]

    def among_brief(found: "pd.Series[bool]") -> Mask:
        return np.isin(np.arange(len(labels)), brief.index[found.astype(bool)])

    named = among_brief(brief.str.fullmatch(rf"\W*(?:{_WORDS})\W*", flags=re.IGNORECASE))
    hinted = among_brief(brief.str.contains(rf"\b(?:{_WORDS})\b", flags=re.IGNORECASE))
    short = np.isin(np.arange(len(labels)), brief.index)

    def both_ways(hinted: Mask) -> Mask:
        below = _computed(values, named, hinted, short)
        return below | _computed(values[::-1], (named | below)[::-1], hinted[::-1], short[::-1])[::-1]

    found = both_ways(hinted)
    if (found & hinted).sum() < hinted.sum() / 2:  # most such labels are titles, and a few add up by chance
        found = both_ways(named)
    return found | (named & (named.sum() <= max(len(named) / 10, EDGE)))  # more would be a common text


def _computed(values: Vector, named: Mask, hinted: Mask, short: Mask) -> Mask:
    """The rows that give the sum or the mean of those above: of all of them, or of those since the last."""
    found, rows = np.zeros(len(values), dtype=bool), len(values)
    total = count = nonzero = largest = block = block_count = covered = 0.0
    last_mean, subtotals = np.nan, []
    spread = np.nanstd(values) if np.isfinite(values).any() else 0
    for row, (value, is_named, is_hinted, is_short) in enumerate(
        zip(*(each.tolist() for each in (values, named, hinted, short)), strict=True)
    ):
        if value != value:
            continue
        if is_short or row == rows - 1:
            at_end, rounding = (
                row >= rows - EDGE,
                0.5 if value % 1 == 0 else 0.05 if abs(value) > 10 else 0.005,
            )
            is_total = nonzero > 10 and abs(total) > 2 * largest and abs(value - total) <= 1e-4 * abs(total)
            is_subtotal = block_count > 1 and block != 0 and abs(value - block) <= 1e-4 * abs(block)
            means = (
                (total / count, last_mean, block / block_count if block_count > 1 else np.nan)
                if count > 1
                else ()
            )
            is_mean = is_short and any(abs(value - mean) <= rounding for mean in means)
            is_telling = at_end and (
                found[row - 1 : row + 1].any() or named[row + 1 :].any() or rounding < spread / 1000
            )
            found[row] = (is_total and at_end) or (is_hinted and (is_total or is_subtotal))
            found[row] |= is_mean and (is_named or is_telling or (is_hinted and rounding < spread / 10))
            if is_short and is_subtotal and block_count > 2 and not found[row]:
                subtotals.append(row)
            if found[row] or is_named or subtotals[-1:] == [row]:
                last_mean = block / block_count if block_count else last_mean
                covered, block, block_count = covered + block_count * is_subtotal, 0, 0
                continue
        total, block, count, block_count = total + value, block + value, count + 1, block_count + 1
        nonzero, largest = nonzero + (value != 0), max(largest, abs(value))
    if len(subtotals) > 1 and covered > 0.8 * count:  # one could be chance, but not a file full of them
        found[subtotals] = True
    return found
