"""What the brief says of the user's own tests."""

from causaltext.report.advice import Advice, advice_for, plain_advice
from causaltext.report.brief_lines import Line, Section, is_dropped, lower_first, opening_of, upper_first
from causaltext.report.units import percent, spaced
from causaltext.run.findings import BET
from causaltext.run.run import Run
from causaltext.run.tested import Tested

MOST_OPEN = 3


def settled(run: Run) -> list[Tested]:
    """The habits that the advice takes from the tests, the weightiest first."""
    dropped = {finding.definition.name for finding in run.findings if is_dropped(run, finding)}
    habits = run.tests.habits if run.tests and run.tests.applies else ()
    own = [habit for habit in habits if habit.is_settled and habit.feature not in dropped]
    return sorted(own, key=lambda habit: -abs(_following(habit, habit.lift)))


def helps(habit: Tested) -> bool:
    return habit.probability_helps > 0.5


def instruction(run: Run, habit: Tested) -> str:
    advice = _advice(run, habit)
    return advice.do if helps(habit) else advice.avoid


def advice_line(run: Run, habit: Tested) -> Line:
    assert run.tests
    gain = abs(_following(habit, habit.lift))
    ends = sorted(abs(_following(habit, lift)) for lift in (habit.lift_low, habit.lift_high))
    low, high, size = (percent(share, signed=False) for share in (*ends, gain))
    span = f"between {low} and {high}" if habit.lift_low * habit.lift_high > 0 else f"no more than {high}"
    gains = "gains" if run.spec.outcome.better == "higher" else "saves"
    head, that = opening_of(_advice(run, habit), helps(habit))
    return Line(
        head, f"In your {_count(run, habit.tests)}, {that.lower()} {gains} about {size}, very likely {span}."
    )


def tests_section(run: Run) -> Section:
    if not (tests := run.tests):
        return Section("Your tests")
    opening = "Chance chose who saw what, so where tests and history disagree, we go by the tests."
    if not tests.applies:
        opening = (
            f"Your tests count {spaced(tests.outcome)}, and this page is about "
            f"{spaced(run.spec.columns.outcome)}, so they change none of its advice."
        )
    elif not tests.habits:
        opening = (
            f"With {_count(run, tests.count)}, nothing can be said of any habit yet. That takes a few more "
            "that change the same one."
        )
    ordered = sorted(
        tests.habits, key=lambda habit: (not _is_advised(run, habit), -abs(habit.probability_helps - 0.5))
    )
    decided = [habit for habit in ordered if habit.is_settled or habit.history == "overturned"]
    still_open = [habit for habit in ordered if habit not in decided][:MOST_OPEN]
    lines = [
        Line(f"{upper_first(_advice(run, habit).thing)}.", _standing(run, habit))
        for habit in (*decided, *still_open)
    ]
    return Section("Your tests", opening, lines)


def _standing(run: Run, habit: Tested) -> str:
    tests, does = _count(run, habit.tests), "helps" if helps(habit) else "hurts"
    if run.tests and not run.tests.applies:
        does += f" with {spaced(run.tests.outcome)}"
        return f"{tests} {'show' if habit.is_settled else 'do not yet show'} that it {does}."
    if habit.history == "confirmed":
        return f"{tests} confirm what your past texts suggest: it {does}."
    if habit.is_settled:
        return (
            f"{tests} "
            f"{'overturn what your past texts suggest' if habit.history == 'overturned' else 'settle it'}: "
            f"it {does}."
        )
    span = (
        f"By them alone, its effect is very likely between {percent(habit.lift_low)} and "
        f"{percent(habit.lift_high)}."
    )
    if habit.history == "overturned":
        return f"{tests} overturn what your past texts suggest, so that advice is gone. {span}"
    chance = min(max(habit.probability_helps, 1 - habit.probability_helps), 0.99)
    if chance >= BET and not _is_advised(run, habit):
        return (
            f"Not settled after {tests}, but {chance:.0%} likely to help: "
            f"{lower_first(instruction(run, habit))}."
        )
    return f"Not settled after {tests}. {span}" + (
        " The advice below allows for that." if _is_advised(run, habit) else ""
    )


def _is_advised(run: Run, habit: Tested) -> bool:
    return any(
        finding.definition.name == habit.feature and (finding.is_clear or finding.is_bet)
        for finding in run.findings
    )


def _following(habit: Tested, lift: float) -> float:
    """Dropping a habit starts from a text that has it."""
    return lift if helps(habit) else -lift / (1 + lift)


def _advice(run: Run, habit: Tested) -> Advice:
    own = (advice_for(finding) for finding in run.findings if finding.definition.name == habit.feature)
    return next(own, None) or plain_advice(habit.label)


def _count(run: Run, count: int) -> str:
    ending = "" if count == 1 else "s"
    return (
        f"{count:,} pair{ending} of posts" if run.tests and run.tests.by_post else f"{count:,} test{ending}"
    )
