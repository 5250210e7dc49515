"""A test log or a schedule, set beside a run's findings. Where they disagree, the tests win."""

import math
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from scipy.special import ndtr

from causaltext.base.errors import InputError
from causaltext.corpus.build import ESTIMABLE_ROWS_WITHIN
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.read import read_table
from causaltext.effects.inference.shrinkage import negligible_effect
from causaltext.experiments.experience import Experience
from causaltext.experiments.faults import sound_tests
from causaltext.experiments.habits import Habit
from causaltext.experiments.next_habit import confounding
from causaltext.experiments.post_decision import habit_of
from causaltext.experiments.reading.counts import Counts, folded, stacked
from causaltext.experiments.reading.own_files import read_own
from causaltext.experiments.reading.pairs import Pairs
from causaltext.experiments.run_history import rate_of
from causaltext.run.findings import Effect, Finding, Ruling, Settled, ShrunkEffect
from causaltext.run.run import Run
from causaltext.run.selection import revised
from causaltext.run.tested import Tested, Tests

Z = 1.96  # standard errors, on either side of a 95% interval
LIKELY = 0.9  # the chance of the opposite that overturns a history
KINDS = ({"open", "opened"}, {"click", "clicked", "ctr", "view", "pageview"}, {"unsubscribe", "unsub"})


def read_tests(file: str | PathLike[str]) -> Counts | Pairs:
    path = Path(file).expanduser()
    if (found := read_own([(path.name, read_table(path))])) is None:
        raise InputError(
            f"{path} is no test log and no schedule. `causaltext decide FILE --within COL --log NEW.csv` "
            "makes a log from a table of tests."
        )
    return found


def as_export(tests: Counts | Pairs) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A log as a table to analyse, with its columns' roles."""
    if isinstance(tests, Pairs):
        raise InputError("A schedule needs an export beside it. `causaltext decide` reads one alone.")
    sound = sound_tests(tests)
    (hits, shown, numbers), texts = stacked(sound), [text for test in sound for text in test.texts]
    if len(texts) < ESTIMABLE_ROWS_WITHIN:
        raise InputError(
            f"An analysis of a log alone takes {ESTIMABLE_ROWS_WITHIN} tested texts, and there are "
            f"{len(texts)}. Until then, `causaltext plan --log FILE` says what the tests show."
        )
    table = pd.DataFrame(
        {"test": numbers, "text": texts, tests.outcome: hits.round(), "shown": shown.round()}
    )
    roles = {"text": "text", "outcome": tests.outcome, "per": "shown", "within": ["test"]}
    return table, roles | {"better": tests.better}


def with_tests(run: Run, tests: Counts | Pairs, *, is_history: bool = False) -> Run:
    """If the tests are the history, they cannot confirm it."""
    if isinstance(tests, Pairs):
        count, habits, rate = len(tests.results), list(filter(None, [habit_of(tests)])), None
    else:
        past = Experience(run, sound_tests(tests), tests.outcome)
        count, habits, rate = len(past.tests), past.habits, past.rate
    applies = tests.better == run.spec.outcome.better and (
        isinstance(tests, Pairs) or _is_same(tests.outcome, rate, run)
    )
    findings, said = {finding.definition.name: _untested(finding) for finding in run.findings}, []
    for habit in habits:
        finding = findings.get(habit.feature) if applies else None
        history = _against(habit, finding, run) if finding else "untouched"
        if finding:
            findings[habit.feature] = _revised(
                finding, habit, run, len(habits), is_overturned=history == "overturned"
            )
        shrunk = habit.pooled.shrunk
        said.append(
            Tested(
                feature=habit.feature,
                label=habit.label,
                tests=habit.tests,
                lift=habit.lift(shrunk.mean),
                lift_low=habit.lift(shrunk.interval[0]),
                lift_high=habit.lift(shrunk.interval[1]),
                probability_helps=1 - shrunk.below(0) if tests.better == "higher" else shrunk.below(0),
                is_settled=habit.pooled.is_clear,
                history="untouched" if is_history else history,
            )
        )
    told = Tests(
        count=count,
        by_post=isinstance(tests, Pairs),
        outcome=tests.outcome,
        applies=applies,
        habits=tuple(said),
    )
    return revised(run, findings=list(findings.values())).model_copy(update={"tests": told})


def _untested(finding: Finding) -> Finding:
    """As the history alone had it. A run that is carried over has met an earlier log."""
    rulings = tuple(ruling for ruling in finding.rulings if ruling.cause != "tests")
    size = finding.history_size or finding.shrunk
    return finding.model_copy(
        update={"rulings": rulings, "shrunk": size, "settled": None, "history_size": None}
    )


def _is_same(outcome: str, rate: float | None, run: Run) -> bool:
    """By name, or by kind and rate. Counts that were typed with no name are called clicks."""
    name, own = run.spec.columns.outcome, rate_of(run)
    if folded(outcome) == folded(name):
        return True
    kinds, own_kinds = (
        [not kind.isdisjoint(name_words(words)) for kind in KINDS] for words in (outcome, name)
    )
    is_alike = any(kinds) and kinds == own_kinds
    if rate and own:
        return (is_alike or outcome == "clicks") and 0.5 < rate / own < 2
    return is_alike


def _in_units(effect: float, habit: Habit, finding: Finding, run: Run) -> float:
    """On the analysed scale."""
    if run.spec.outcome.scale == "log":
        return math.log1p(habit.lift(effect))
    return habit.lift(effect) * abs(
        finding.diagnostics.baseline if finding.diagnostics else run.spec.outcome.mean
    )


def _against(habit: Habit, finding: Finding, run: Run) -> Literal["confirmed", "overturned", "untouched"]:
    if not (finding.effect and (finding.is_clear or finding.is_bet)):
        return "untouched"
    pooled, advised = habit.pooled, finding.shrunk or finding.effect
    way = math.copysign(1, advised.estimate)
    if pooled.is_clear:
        return "confirmed" if way * pooled.estimate > 0 else "overturned"
    seen, low, high = (
        _in_units(size, habit, finding, run) for size in (pooled.estimate, pooled.ci_low, pooled.ci_high)
    )
    falls_short = way * (advised.estimate - seen) > Z * math.hypot(
        (high - low) / (2 * Z), advised.std_error or 0
    )
    weighed = _weighed(finding, habit, run).shrunk or advised
    opposite = pooled.shrunk.below(0) if way > 0 else 1 - pooled.shrunk.below(0)
    return (
        "overturned"
        if (falls_short and min(way * low, way * high) < 0)
        or opposite > LIKELY
        or way * weighed.estimate <= 0
        else "untouched"
    )


def _revised(finding: Finding, habit: Habit, run: Run, habits: int, *, is_overturned: bool) -> Finding:
    if is_overturned:
        finding = finding.model_copy(
            update={"rulings": (*finding.rulings, Ruling(cause="tests", withholds=True))}
        )
    pooled, shrunk = habit.pooled, habit.pooled.shrunk
    if not pooled.is_clear:
        return _weighed(finding, habit, run)

    def sized(estimate: float, low: float, high: float) -> dict[str, float]:
        estimate, low, high = (_in_units(size, habit, finding, run) for size in (estimate, low, high))
        return {"estimate": estimate, "std_error": (high - low) / (2 * Z), "ci_low": low, "ci_high": high}

    p_value = 2 * float(ndtr(-abs(pooled.estimate) / pooled.error))
    helps, hurts = (1 - shrunk.below(0), shrunk.below(0))[:: run.spec.outcome.sign]
    tested = Effect(
        **sized(pooled.estimate, pooled.ci_low, pooled.ci_high), p_value=p_value,
        p_adjusted=min(p_value * habits, 1), n=habit.tests, verdict=habit.record["verdict"],
    )  # fmt: skip
    size = ShrunkEffect(
        **sized(shrunk.mean, *shrunk.interval),
        probability_helps=helps,
        probability_hurts=hurts,
        more_texts=None,
    )
    sizes = {"shrunk": size, "history_size": finding.shrunk} if finding.shrunk else {}
    return finding.model_copy(update={"settled": Settled(effect=tested, size=size), **sizes})


def _weighed(finding: Finding, habit: Habit, run: Run) -> Finding:
    """Tests that settle nothing still move the advised size, as far as they are precise."""
    before, pooled = finding.shrunk, habit.pooled
    if finding.is_withheld or before is None or before.std_error is None:
        return finding
    seen, low, high, doubt = (
        _in_units(size, habit, finding, run)
        for size in (pooled.estimate, pooled.ci_low, pooled.ci_high, confounding(run))
    )
    variance = before.std_error**2 + doubt**2
    share = variance / (variance + ((high - low) / (2 * Z)) ** 2)
    mean, error = before.estimate + share * (seen - before.estimate), math.sqrt(variance * (1 - share))
    level = 1 if run.spec.outcome.scale == "log" else run.spec.outcome.mean
    least = negligible_effect(level, run.design.spread / run.design.elasticity())
    helps, hurts = ndtr([(mean - least) / error, (-least - mean) / error])[:: run.spec.outcome.sign]
    size = ShrunkEffect(
        estimate=mean, std_error=error, ci_low=mean - Z * error, ci_high=mean + Z * error,
        probability_helps=helps, probability_hurts=hurts, more_texts=None,
    )  # fmt: skip
    return finding.model_copy(update={"shrunk": size, "history_size": before})
