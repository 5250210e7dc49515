"""The findings in words, shared by the terminal and the report."""

from collections.abc import Sequence

from causaltext.findings import Finding, Run
from causaltext.report.units import Units, percent, readable

VERDICT_ORDER = {"raises": 0, "lowers": 0, "unclear": 1, "not_estimable": 2}


def ranked(run: Run) -> list[Finding]:
    """Clear findings first, and within each kind from the most helpful to the most harmful."""
    return sorted(
        run.findings,
        key=lambda each: (VERDICT_ORDER[each.verdict], -each.effect.estimate if each.effect else 0),
    )


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def finding_sentence(finding: Finding, units: Units) -> str:
    label, effect = finding.definition.label, finding.effect
    if effect is None:
        return f"The effect of having {label} cannot be estimated: {finding.reason}."
    size, share = (
        text.lstrip("+−")
        for text in (units.amount(effect.estimate, finding), units.share(effect.estimate, finding))
    )
    interval = f"95% interval {units.interval(finding)}"
    if effect.verdict == "unclear":
        chance = (
            ", but with this many features tested that could be chance"
            if effect.ci_low * effect.ci_high > 0
            else ""
        )
        unit = "" if units.log else f" {units.name}"
        return f"Having {label} has no clear effect ({interval}{unit}){chance}."
    opening = f"Having {label} {effect.verdict} {units.outcome} by"
    if units.log:
        return f"{opening} {share} ({interval}), about {size} {units.name} for a typical text."
    if units.name == units.outcome:
        return f"{opening} {size} ({interval}){f', or about {share}' if share else ''}."
    return f"{opening} {f'about {share}: ' if share else ''}{size} {units.name} ({interval})."


def raw_contrast(finding: Finding, units: Units) -> str | None:
    """A remark when the raw comparison tells another story."""
    if finding.effect is None:
        return None
    raw, adjusted = finding.effects["naive"], finding.effect
    shown = units.brief(raw.estimate, finding)
    if raw.verdict == "unclear" or adjusted.ci_low <= raw.estimate <= adjusted.ci_high:
        return None
    if adjusted.verdict == "unclear":
        return f"A raw comparison shows {shown}, which comparing similar texts does not bear out."
    if raw.verdict != adjusted.verdict:
        return f"A raw comparison points the wrong way ({shown})."
    verb = "overstates" if abs(raw.estimate) > abs(adjusted.estimate) else "understates"
    return f"A raw comparison {verb} it ({shown})."


def robustness_sentence(finding: Finding) -> str:
    assert finding.diagnostics is not None
    found = finding.diagnostics.sensitivity
    sentence = (
        f"To erase this effect, a hidden confounder would have to explain "
        f"{percent(found.robustness_value, signed=False)} of what is left unexplained in both the feature "
        f"and the outcome ({percent(found.robustness_value_ci, signed=False)} to take the interval to zero)."
    )
    if found.strongest_strength < 0.0005:
        return f"{sentence} No measured confounder reaches 0.1%."
    times = found.robustness_value / found.strongest_strength
    judgement = f"{readable(times)} times as strong" if times > 1.05 else "no stronger than that"
    return (
        f"{sentence} The strongest measured one, {found.strongest_covariate}, explains "
        f"{percent(found.strongest_strength, signed=False)}, so the hidden one would need to be {judgement}."
    )


def empty_spec_sentence(run: Run, units: Units) -> str:
    detectable = sorted(
        ((each.diagnostics.smallest_detectable, each) for each in run.findings if each.diagnostics),
        key=lambda pair: pair[0],
    )
    if not detectable:
        return "No feature's effect could be estimated, so the spec is empty."
    best, typical = (
        units.brief(size, finding).lstrip("+")
        for size, finding in (detectable[0], detectable[len(detectable) // 2])
    )
    unit = "" if units.log else f" {units.name}"
    opening = "No effect is large enough" if run.preset else "No feature has a significant effect"
    return (
        f"{opening}, so the spec is empty. That does not show that none matters: the smallest effect "
        f"these data could have detected, four times in five, is {best}{unit} for the best-measured "
        f"feature and {typical} for a typical one. Four times the texts would halve that."
    )


def design_sentence(run: Run) -> str:
    comparison, columns = run.comparison, run.spec.columns
    adjusted = [name for name in comparison.covariates if not name.endswith("(group)")]
    held = listing(["the other features", *(["topic"] if comparison.topic_dimensions else []), *adjusted])
    if comparison.groups is None:
        return (
            f"Design: observational, adjusted for {held}. Anything else that shapes both the writing and the "
            "outcome, such as author or placement, can still bias these effects."
        )
    how = ", each adjusted for" if comparison.few_groups else ""
    return (
        f"Design: texts are compared only with others of the same {listing(columns.within)} "
        f"({comparison.rows_with_rival:,} rows in {comparison.groups:,} groups{how}), holding fixed {held}. "
        "Other differences between texts in a group can still bias these effects."
    )


def rows_sentence(run: Run) -> str:
    left_out = "".join(f" {each.describe()}" for each in run.spec.row_filters if each.left_out)
    if run.spec.strip:
        left_out += " Passages that match --strip were removed."
    return f"Analysed {run.spec.provenance.rows:,} of {run.rows_read:,} rows from {run.source}.{left_out}"


def units_sentence(run: Run, units: Units) -> str:
    level = units.level(run.spec.outcome.mean)
    mean = readable(level, like=level / 10)
    if not units.log:
        return f"Effects are in {units.name}; the average is {mean}."
    changing = units.outcome if run.spec.columns.per else f"1 + {units.outcome}"
    return (
        f"Effects are percentage changes in {changing}, as the scale is logarithmic; "
        f"a typical text has {mean} {units.name}."
    )


def warnings_of(runs: Sequence[Run]) -> list[str]:
    """Each once. One that does not hold for every outcome says for which it does."""
    found: dict[str, list[str]] = {}
    for run in runs:
        for warning in run.warnings:
            found.setdefault(warning, []).append(run.spec.columns.outcome)
    return [
        each if len(names) == len(runs) else f"For {listing(names)}: {each}" for each, names in found.items()
    ]


def failed_features(run: Run) -> list[str]:
    return list(dict.fromkeys(each.feature for each in run.refutations or () if not each.passed))


REFUTERS = {
    "placebo_treatment": (
        "Placebo treatment",
        "The feature is shuffled among the texts (within groups, if there are any), so its effect should "
        "vanish. This catches a method that finds effects in noise. It cannot reveal confounding.",
    ),
    "dummy_outcome": (
        "Dummy outcome",
        "The outcome is replaced by an invented one with a known effect and with confounding by the measured "
        "covariates, and the known effect should come back. This catches a method that adjusts too little or "
        "gets the sign or size wrong. It says nothing of confounders that were not measured.",
    ),
    "random_common_cause": (
        "Random common cause",
        "A column of noise joins the confounders, and the estimate should stay put. This is a stability "
        "check only: a biased estimate passes it too.",
    ),
    "data_subset": (
        "Data subset",
        "A fifth of the clusters is left out at random, and the estimate should stay put. This is a "
        "stability check only: a biased estimate passes it too.",
    ),
}
