"""Effects in units that a reader can picture."""

import math
import re
from typing import Protocol

from causaltext.base.scripts import closed
from causaltext.corpus.roles import Columns
from causaltext.run.findings import Effect, Finding, Interval
from causaltext.run.run import Run
from causaltext.spec import Outcome

MAX_NEGATIVE_SHARE = 0.1  # with more negative outcomes than this, a percentage of the mean says little


def readable(value: float, *, signed: bool = False, like: float | None = None) -> str:
    """Two significant digits (of `like`, if given), in plain notation, with a true minus sign."""
    size = abs(like or value)
    decimals = max(0, 1 - math.floor(math.log10(size))) if size else 0
    return f"{value:{'+' if signed else ''},.{decimals}f}".replace("-", "−")


def percent(share: float, *, signed: bool = True) -> str:
    return f"{100 * share:{'+' if signed else ''},.{1 if abs(share) < 0.0995 else 0}f}%".replace("-", "−")


def rounded(count: float) -> str:
    """A whole number, to two significant digits."""
    return f"{round(count, 1 - math.floor(math.log10(max(count, 10)))):,.0f}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


class HasOutcome(Protocol):
    @property
    def columns(self) -> Columns: ...
    @property
    def outcome(self) -> Outcome: ...


class OutcomeUnits:
    """What a spec alone can say."""

    def __init__(self, spec: HasOutcome) -> None:
        columns, outcome = spec.columns, spec.outcome
        self.log = outcome.scale == "log"
        self.outcome = f"{columns.outcome} per {columns.per}" if columns.per else columns.outcome
        mean = math.exp(outcome.mean) if self.log else abs(outcome.mean)
        self._offset = 1 if self.log and not columns.per else 0
        # Before format 5, a percentage was that of the outcome plus one.
        self.is_of_one_more = bool(self._offset) and outcome.elasticity is None

        self._ratio = f"{columns.outcome} / {columns.per}" if columns.per else columns.outcome
        self.factor, self.name = 1, self.outcome
        self._is_share, self._column = (
            (outcome.binary or outcome.percent) and not columns.per,
            columns.outcome,
        )
        if columns.per and 0 < mean < 1:
            self.factor = 10 ** max(2, math.ceil(-math.log10(mean)))
            self.name = f"{columns.outcome} per {self.factor:,} {columns.per}"
        elif self._is_share:
            self.factor, self.name = 100, f"percentage points of {columns.outcome}"
        if columns.per:
            self.outcome = f"the rate of {columns.outcome}"
        self.name, self.outcome = closed(self.name), closed(self.outcome)

    @property
    def unit(self) -> str:
        """What follows a number in a sentence: "clicks", but "in “1 Day”", which is no plural of a thing."""
        name, column = spaced(self.name), spaced(closed(self._column))
        if self._is_share or re.fullmatch(r"[^\W\d][\w ]*[^\Ws]s", column):
            return name
        return f"in “{column}”{name.removeprefix(column)}"

    @property
    def of_tables(self) -> str:
        """Tables for other programs hold the outcome as it was analysed, with no factor for easy reading."""
        if self.log:
            return f"log points of {self._ratio}{' + 1' if self.is_of_one_more else ''}"
        return f"{self._ratio}, as a share of 1" if self._is_share else self._ratio

    def at(self, level: str) -> str:
        """A level, and no difference, with its unit."""
        return f"{level}%" if self._is_share else f"{level} {self.unit}"

    def usual(self, average: float) -> str:
        """A sentence on the average, which is given on the analysed scale."""
        level = self.level(average)
        opening = "A typical text gets" if self.log else "The average is"
        return f"{opening} {self.at(readable(level, like=level / 10))}."

    @property
    def changing(self) -> str:
        """What a percentage is of."""
        return f"1 + {self.outcome}" if self.is_of_one_more else self.outcome

    def level(self, value: float) -> float:
        """An outcome on the analysed scale, in `name` units."""
        return (math.exp(value) - self._offset if self.log else value) * self.factor

    def on_scale(self, level: float) -> float:
        """The inverse of `level`."""
        return math.log(level / self.factor + self._offset) if self.log else level / self.factor


class Units(OutcomeUnits):
    def __init__(self, run: Run) -> None:
        super().__init__(run.spec)
        self._sign = run.spec.outcome.sign
        self._has_percent = run.histogram.negative_share < MAX_NEGATIVE_SHARE

    def change(self, effect: float, finding: Finding) -> float:
        """An effect in `name` units; on the log scale, for a typical text without the feature."""
        assert finding.diagnostics is not None
        baseline = finding.diagnostics.baseline
        if self.log and not self.is_of_one_more:
            return self.level(baseline) * math.expm1(effect)
        return self.level(baseline + effect) - self.level(baseline)

    def relative(self, effect: float, finding: Finding) -> float | None:
        """An effect as a share of the outcome without the feature, where that has a meaning."""
        assert finding.diagnostics is not None
        if self.log:
            return math.expm1(effect)
        baseline = finding.diagnostics.baseline
        return effect / baseline if self._has_percent and baseline > abs(effect) / 20 else None

    def advised_share(self, effect: float, finding: Finding) -> float | None:
        """The relative change from using a feature that helps, or from dropping one that hurts.

        Dropping starts from a text that has it: a loss of 47% is undone by a gain of 89%.
        """
        share = self.relative(effect, finding)
        if share is None or effect * self._sign > 0:
            return share
        return -share / (1 + share) if share > -0.95 else None

    def amount(self, effect: float, finding: Finding) -> str:
        """A signed effect, to the precision that the feature's interval supports."""
        assert finding.effect is not None
        margin = self.change(finding.effect.ci_high - finding.effect.estimate, finding)
        return readable(self.change(effect, finding), signed=True, like=margin)

    def share(self, effect: float, finding: Finding) -> str:
        relative = self.relative(effect, finding)
        return "" if relative is None else percent(relative)

    def brief(self, effect: float, finding: Finding) -> str:
        """The form in which intervals are given: a percentage on the log scale, else an amount."""
        return self.share(effect, finding) if self.log else self.amount(effect, finding)

    def stated(self, effect: Effect | Interval, finding: Finding) -> str:
        return f"{self.brief(effect.estimate, finding)} (95% interval {self.span(effect, finding)})"

    def interval(self, finding: Finding, estimator: str = "combined") -> str:
        return self.span(finding.effects[estimator], finding)

    def span(self, effect: Effect | Interval, finding: Finding) -> str:
        return f"{self.brief(effect.ci_low, finding)} to {self.brief(effect.ci_high, finding)}"
