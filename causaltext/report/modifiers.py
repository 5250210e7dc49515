"""For which texts a feature works, and beside which other feature, in words."""

from collections.abc import Sequence

from causaltext.report.advice import advice_for
from causaltext.report.brief_lines import Line, Section, instruction, upper_first
from causaltext.report.units import Units, percent
from causaltext.run.findings import Finding, Interaction, Interval
from causaltext.run.run import Run
from causaltext.run.selection import usable_difference
from causaltext.spec import HasError, stands_out


def which_texts(run: Run) -> Section:
    lines = [
        Line(f"{upper_first(advice_for(finding).thing)}.", _both_sides(run, finding, *found.sides))
        for finding in run.findings
        if finding.is_actionable and (found := usable_difference(finding, run.spec))
    ]
    opening = "Each of these gaps showed in one half of your texts, and again in the other."
    return Section("For which texts", opening if lines else "", lines)


def together(run: Run) -> Section:
    return Section("Together", lines=[_pair_line(run, pair) for pair in run.interactions])


def limited_instruction(run: Run, finding: Finding) -> str | None:
    """What to do with a feature whose effect differs, unless the same holds for all texts."""
    name, sign = finding.definition.name, run.spec.outcome.sign
    found = usable_difference(finding, run.spec)
    sides: Sequence[tuple[str, HasError]] = found.sides if found else ()
    sides = next((modifier.sides for modifier in run.spec.modifiers if modifier.feature.name == name), sides)
    clear = [(where, sign * side.estimate > 0) for where, side in sides if stands_out(side)]
    if not clear or (len(clear) == 2 and clear[0][1] == clear[1][1]):
        return None
    (where, helps), *opposite = clear
    rest = f", and {opposite[0][0]} do the opposite" if opposite else ""
    return f"{instruction(finding, helps)} {where}{rest}"


def _both_sides(run: Run, finding: Finding, *sides: tuple[str, Interval]) -> str:
    units, said = Units(run), []
    for where, side in sorted(sides, key=lambda pair: -abs(pair[1].estimate)):
        does = "makes no clear difference"
        if stands_out(side):
            size = f"{units.amount(side.estimate, finding).lstrip('+−')} {units.unit}"
            if units.log:
                size = percent(abs(units.relative(side.estimate, finding) or 0), signed=False)
            does = f"{'helps' if side.estimate * run.spec.outcome.sign > 0 else 'hurts'}, by about {size}"
        said.append(f"{upper_first(where)}, it {does}.")
    return " ".join(said)


def _pair_line(run: Run, pair: Interaction) -> Line:
    finding, other = run.finding(pair.feature), advice_for(run.finding(pair.beside)).thing
    head = f"{upper_first(advice_for(finding).thing)}, beside {other}."
    if not (pair.together and pair.alone):
        return Line(head, f"We cannot tell: {pair.reason}.")
    if run.withholds(pair):
        return Line(head, "No verdict yet, as the effect of one of the two is in doubt.")
    if run.verdict_on(pair) == "unclear":
        return Line(
            head, "We see no sign that one changes what the other does. Only a large change would show."
        )
    return Line(
        head, _both_sides(run, finding, (f"beside {other}", pair.together), (f"without {other}", pair.alone))
    )
