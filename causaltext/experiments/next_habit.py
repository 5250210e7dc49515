"""The habit whose test is worth most: that on which more tests could most improve how one writes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from scipy.special import ndtr

from causaltext.experiments.habits import Habit, traits_of
from causaltext.report.advice import advice_for
from causaltext.report.brief_lines import first_to_test
from causaltext.report.units import Units
from causaltext.run.findings import Finding
from causaltext.run.run import Run

# Any text can be written with and without these. Among equals, the first is proposed.
EASY = ("question", "number", "second_person", "holding_back", "negative_words", "demonstrative")
TESTS = 10  # whose worth is weighed
UNTESTED = 0.1  # the standard deviation of the log of a habit's lift, where nothing is known


def next_habit(
    run: Run | None, habits: Sequence[Habit], texts: Sequence[str], variance: float
) -> dict[str, Any] | None:
    """`variance` is that of one test's estimate of the log of a lift, and `texts` tell the language.

    `worth` is the knowledge gradient: the expected gain on every later text from choosing better.
    """
    tested = {habit.feature: habit for habit in habits}
    found: list[dict[str, Any]] = []
    for name, label, mean, error in _candidates(run, texts):
        if habit := tested.get(name):
            if habit.pooled.is_clear:
                continue
            seen = math.log1p(habit.lift(habit.pooled.estimate))
            noise = (
                math.log1p(habit.lift(habit.pooled.ci_high)) - math.log1p(habit.lift(habit.pooled.ci_low))
            ) / 4
            share = error**2 / (error**2 + noise**2)
            mean, error = mean + share * (seen - mean), error * math.sqrt(1 - share)
        swing = error**2 / math.sqrt(error**2 + variance / TESTS)  # of the estimate, through those tests
        lead = abs(mean) / swing
        worth = swing * (math.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi) - lead * float(ndtr(-lead)))
        found.append({"feature": name, "label": label, "tests": habit.tests if habit else 0, "worth": worth})
    return max(found, key=lambda candidate: candidate["worth"], default=None)


def _candidates(run: Run | None, texts: Sequence[str]) -> Iterator[tuple[str, str, float, float]]:
    """Each with its label, and the mean and the standard deviation of the log of its lift."""
    labels = {trait.name: trait.label for trait in traits_of(texts, run)}
    findings = {finding.definition.name: finding for finding in (run.findings if run else ())}
    leaning = [
        name
        for name, finding in findings.items()
        if (finding.is_bet or finding.is_withheld) and finding.is_actionable
    ]
    first = run and first_to_test(run)
    for name in dict.fromkeys([*leaning, *([first.definition.name] if first else []), *EASY]):
        if name not in labels or (run and name in run.spec.selection.dropped):
            continue
        if (finding := findings.get(name)) and finding.settled:
            continue
        belief = _belief(run, finding) if run and finding else None
        mean, error = belief or (0, UNTESTED)
        yield name, advice_for(finding).thing if finding else labels[name], mean, error


def _belief(run: Run, finding: Finding) -> tuple[float, float] | None:
    shrunk, units = finding.history_size or finding.shrunk, Units(run)
    if finding.is_withheld or shrunk is None or shrunk.std_error is None:
        return None
    lift, error = (units.relative(size, finding) for size in (shrunk.estimate, shrunk.std_error))
    if lift is None or error is None or lift <= -1:
        return None
    return math.log1p(lift), math.hypot(math.log1p(error), confounding(run))


def confounding(run: Run) -> float:
    """How far, in logs, its effects may be off beyond their standard errors."""
    return 0.01 if run.has_rivals else 0.05
