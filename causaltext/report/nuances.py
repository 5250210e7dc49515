"""Curves and subgroup differences in words."""

from causaltext.findings import Finding, Run
from causaltext.report.units import Units, p_value


def dose(value: float, finding: Finding) -> str:
    """A value of a count or share."""
    is_share = finding.definition.source == "builtin" and finding.definition.name.endswith("_share")
    return f"{value:.0%}" if is_share else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(finding: Finding) -> str:
    name = finding.definition.name
    if finding.definition.source != "builtin":
        return name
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


def clear_ones(run: Run, units: Units) -> list[str]:
    """What a reader of the single effects would miss."""
    differing = [each for each in run.findings if each.breakdown and each.breakdown.differs]
    lines = [breakdown_sentence(each, units, run.by or "") for each in differing]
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
