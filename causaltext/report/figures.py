"""Geometry for the report's figures, in percent of their width and height.

The template draws them as inline SVG, so that they reflow on a phone and their text stays text.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaltext.findings import Finding, Run
from causaltext.report.units import Units

MARGIN = 4.0  # percent, so that the end labels fit


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]  # value and label

    def at(self, value: float) -> str:
        return f"{MARGIN + (100 - 2 * MARGIN) * (value - self.low) / (self.high - self.low):.2f}%"


@dataclass(frozen=True)
class Bar:
    x: str
    width: str
    height: float  # share of the tallest
    middle: float  # on the axis


def bars(counts: Sequence[float], axis: Axis) -> list[Bar]:
    step, tallest = (axis.high - axis.low) / len(counts), max(counts) or 1
    width = f"{0.9 * (100 - 2 * MARGIN) / len(counts):.2f}%"
    return [
        Bar(
            axis.at(axis.low + (index + 0.05) * step), width, count / tallest, axis.low + (index + 0.5) * step
        )
        for index, count in enumerate(counts)
        if count
    ]


def round_values(low: float, high: float) -> list[float]:
    """Up to six round numbers between the two."""
    magnitude = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(size * magnitude for size in (1, 2, 5, 10) if (high - low) / (size * magnitude) < 6)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def _label(value: float, *, signed: bool = False) -> str:
    digits = np.format_float_positional(float(f"{value:.3g}"), trim="-", sign=signed and value != 0)
    return digits.replace("-", "−")


def forest_axis(findings: Sequence[Finding], units: Units) -> Axis:
    ends = [
        0.0,
        *(
            end
            for each in findings
            for effect in each.effects.values()
            for end in (effect.ci_low, effect.ci_high)
        ),
    ]
    low, high = (min(ends), max(ends)) if any(ends) else (-1.0, 1.0)
    if units.log:
        changes = [value for value in round_values(math.expm1(low), math.expm1(high)) if value > -1]
        return Axis(
            low,
            high,
            _spaced(
                [(math.log1p(value), f"{_label(100 * value, signed=True)}%") for value in changes], high - low
            ),
        )
    factor = units.level(1)
    return Axis(
        low,
        high,
        [(value / factor, _label(value, signed=True)) for value in round_values(low * factor, high * factor)],
    )


def _spaced(ticks: list[tuple[float, str]], span: float) -> list[tuple[float, str]]:
    """The ticks, less any that would run into the one before, as they do on a logarithmic axis."""
    kept = ticks[:1]
    for tick in ticks[1:]:
        if tick[0] - kept[-1][0] > span / 8 or tick[0] == 0:
            kept.append(tick)
    return kept


def outcome_axis(run: Run, units: Units) -> Axis:
    low, high = run.histogram.low, run.histogram.high
    values = round_values(low, high)
    if run.spec.outcome.binary and not run.spec.outcome.demeaned:
        return Axis(low, high, [(0, "0"), (1, "1")])
    return Axis(low, high, [(value, outcome_label(value, run, units)) for value in values])


def outcome_label(value: float, run: Run, units: Units) -> str:
    """A value of the classed outcome: a level, or with groups a gap from the group's mean."""
    if not run.spec.outcome.demeaned:
        return _label(value if run.spec.outcome.binary else units.level(value))
    return (
        f"{_label(round(100 * math.expm1(value)), signed=True)}%"
        if units.log
        else _label(units.level(value), signed=True)
    )


def propensity_axis(upper: float) -> Axis:
    return Axis(0, upper, [(value, f"{100 * value:g}%") for value in round_values(0, upper)])
