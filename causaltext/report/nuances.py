"""Curves and subgroup differences in words."""

from causaltext.findings import Finding, Run
from causaltext.report.units import Units, p_value

LEADING_WORDS = 8


def dose(value: float, finding: Finding) -> str:
    """A value of a count or share."""
    is_share = finding.definition.source == "builtin" and finding.definition.name.endswith("_share")
    return f"{value:.0%}" if is_share else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(finding: Finding) -> str:
    name = finding.definition.name
    if finding.definition.source != "builtin":
        return "the word list's score" if finding.definition.ramp else name
    return f"the {'number of ' if name.endswith('_words') else ''}{name.replace('_', ' ')}"


def curve_sentence(finding: Finding, units: Units) -> str:
    curve, name = finding.curve, quantity(finding)
    assert curve is not None
    first, *inner, last = curve.points
    low, high = dose(first.value, finding), dose(last.value, finding)
    if curve.shape in ("peak", "dip"):
        turn = (max if curve.shape == "peak" else min)(inner, key=lambda point: point.estimate)
        extreme, ends = ("highest", "lower") if curve.shape == "peak" else ("lowest", "higher")
        return (
            f"The effect of {name} turns: the outcome is {extreme} near {dose(turn.value, finding)}, "
            "and clearly "
            f"{ends} at both {low} and {high}. A single cut hides that."
        )
    change = "ends up neither clearly higher nor lower" if curve.shape == "unclear" else curve.shape
    return f"As {name} goes from {low} to {high}, the outcome {change}, and shows no clear turn."


def breakdown_sentence(finding: Finding, units: Units, column: str) -> str:
    found, label = finding.breakdown, finding.definition.label
    assert found is not None
    if found.p_adjusted is None:
        return (
            f"The effect of having {label} can be estimated for too few values of {column} to compare them."
        )
    if not found.differs:
        return (
            f"The effect of having {label} does not clearly differ by {column} (adjusted p "
            f"{p_value(found.p_adjusted)})."
        )
    least, *_, most = sorted((each.effect.estimate, each.level) for each in found.subgroups if each.effect)
    ends = (f"{units.brief(estimate, finding)} for {level}" for estimate, level in (least, most))
    return (
        f"The effect of having {label} differs by {column}, from {' to '.join(ends)} (adjusted p "
        f"{p_value(found.p_adjusted)})."
    )


def leading_words(finding: Finding) -> list[tuple[str, list[str]]]:
    """A found list's entries that do most to raise and to lower its score. It stores them in that order."""
    words = finding.definition.words or {}
    sides = (("up", 1), ("down", -1))
    return [
        (side, [each for each in words if sign * words[each] > 0][:LEADING_WORDS]) for side, sign in sides
    ]


def discovery_sentences(run: Run) -> list[str]:
    if run.discovery_rows is None:
        return []
    found = [each for each in run.findings if each.definition.discovered]
    clear = [each for each in found if each.verdict in ("raises", "lowers")]
    searched = f"Discovery searched {run.spec.provenance.rows - run.discovery_rows:,} rows"
    if not found:
        return [f"{searched} and found no word or phrase worth testing. It needs thousands of texts."]
    lines = [
        f"{searched} and proposed {len(found)} feature{'s' * (len(found) > 1)}. Tested on the other "
        f"{run.discovery_rows:,} rows, {len(clear) or 'none'} held up."
    ]
    if clear and run.comparison.groups is None:
        lines[0] += " Without --within, a found word may merely stand for its subject."
    for finding in (each for each in clear if each.definition.ramp):
        sides = (
            f"{side}: {', '.join(f'“{each}”' for each in words)}" for side, words in leading_words(finding)
        )
        lines.append(f"The found word list was tested as a whole. Its leading words, {'; '.join(sides)}.")
    return lines


def clear_ones(run: Run, units: Units) -> list[str]:
    """What a reader of the single effects would miss."""
    differing = [each for each in run.findings if each.breakdown and each.breakdown.differs]
    lines = discovery_sentences(run) + [breakdown_sentence(each, units, run.by or "") for each in differing]
    if run.by and not differing:
        tested = sum(bool(each.breakdown and each.breakdown.p_value is not None) for each in run.findings)
        lines.append(
            f"No effect clearly differs by {run.by}, of the {tested} that could be compared. Only a "
            "large difference would show."
            if tested
            else f"No effect can be estimated for two values of {run.by}: each has too few rows or clusters."
        )
    return lines + [
        curve_sentence(each, units)
        for each in run.findings
        if each.curve and each.curve.shape in ("peak", "dip")
    ]
