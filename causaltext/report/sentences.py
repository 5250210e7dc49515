"""The findings in words, shared by the terminal and the report."""

from collections.abc import Sequence

from causaltext.base.output import listing
from causaltext.base.scripts import as_written
from causaltext.corpus.build import ESTIMABLE_ROWS
from causaltext.report.doubts import all_warnings, label_of, withholding
from causaltext.report.meaning import AS_READ, found_sentences, measurement_sentence
from causaltext.report.units import Units, p_value, percent, readable
from causaltext.run.findings import Breakdown, Finding, Interaction
from causaltext.run.run import Run

VERDICT_ORDER = {"raises": 0, "lowers": 0, "unclear": 1, "not_estimable": 2}

LEADING_WORDS = 8


def ranked(run: Run) -> list[Finding]:
    """Clear findings first, and within each kind from the most helpful to the most harmful."""
    return sorted(
        run.findings,
        key=lambda each: (
            VERDICT_ORDER[each.verdict],
            -run.spec.outcome.sign * each.effect.estimate if each.effect else 0,
        ),
    )


def finding_sentence(finding: Finding, units: Units) -> str:
    said = _effect_sentence(finding, units)
    if finding.is_as_read and finding.effect and not finding.is_withheld:
        return f"{said} {AS_READ if finding.is_clear else 'Misjudged texts can hide a real effect.'}"
    return said


def _effect_sentence(finding: Finding, units: Units) -> str:
    label, effect = finding.definition.label, finding.effect
    if effect is None:
        return f"The effect of having {label} cannot be estimated: {finding.reason}."
    if finding.is_withheld:
        reason = withholding(finding).reason
        return " ".join(
            [f"There is no verdict on having {label}. {reason}", *both_ways_sentences(finding, units)]
        )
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


def verdict_words(finding: Finding) -> str:
    return label_of(withholding(finding).ruling) if finding.is_withheld else finding.verdict.replace("_", " ")


def both_ways_sentences(finding: Finding, units: Units) -> list[str]:
    unit = "" if units.log else f", in {units.name}"
    return [
        f"The {'verdict on' if ruling.withholds else 'size of the effect of'} having "
        f"{finding.definition.label} {label_of(ruling)}. As asked, the effect is "
        f"{units.stated(ruling.as_asked, finding)}{unit}; the other way, it is "
        f"{units.stated(ruling.other_way, finding)}."
        for ruling in finding.rulings
        if ruling.as_asked and ruling.other_way and (ruling.withholds or finding.is_clear)
    ]


def tally_sentence(run: Run) -> str | None:
    """Of the features without a clear effect."""
    unclear = sum(each.verdict == "unclear" and not each.is_withheld for each in run.findings)
    impossible, parts = sum(each.effect is None for each in run.findings), []
    if unclear:
        parts.append(
            f"No clear effect was found for {unclear} of the {len(run.findings)} features, which does not "
            f"show that "
            "they have none."
        )
    if impossible:
        parts.append(f"{'Another ' if unclear else ''}{impossible} could not be estimated.")
    return " ".join(parts) or None


def chance(probability: float) -> str:
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def reason_sentences(run: Run) -> list[str]:
    """Why features are not estimable, with those that share a reason together."""
    names: dict[str, list[str]] = {}
    for finding in run.findings:
        if finding.reason:
            names.setdefault(finding.reason, []).append(repr(finding.definition.name))
    return [
        f"{listing(some)} {'are' if some[1:] else 'is'} not estimable: {reason}."
        for reason, some in names.items()
    ]


def raw_contrast(finding: Finding, units: Units) -> str | None:
    """A remark when the raw comparison tells another story."""
    if finding.effect is None or finding.is_withheld:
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
    if run.is_description:
        return f"The spec is empty: an effect takes at least {ESTIMABLE_ROWS} different texts."
    if not detectable:
        return "No feature's effect could be estimated, so the spec is empty."
    if any(each.is_withheld and not each.is_mere_subject for each in run.findings):
        return "Some verdicts are withheld, and no other is clear, so the spec is empty."
    if run.spec.selection.dropped:
        return "Every finding has been dropped, so the spec is empty."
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
    near = ""
    if comparison.periods:
        near = f" Texts are compared only with their neighbours in time, in {comparison.periods:,} periods."
    if comparison.groups is None:
        return (
            f"Design: observational, adjusted for {held}.{near} Anything else that shapes both the writing "
            "and the outcome, such as author or placement, can still bias these effects."
        )
    how = ", each adjusted for" if comparison.few_groups else ""
    return (
        f"Design: texts are compared only with others of the same {listing(columns.within)} "
        f"({comparison.rows_with_rival:,} rows in {comparison.groups:,} groups{how}), holding fixed {held}."
        f"{near} Other differences between texts in a group can still bias these effects."
    )


def rows_sentence(run: Run) -> str:
    left_out = "".join(f" {each.describe()}" for each in run.spec.row_filters if each.left_out)
    if run.spec.strip:
        left_out += " Passages that match --strip were removed."
    if language := run.spec.languages:
        left_out += f" T{str(language)[1:]}."
    return f"Analysed {run.spec.provenance.rows:,} of {run.rows_read:,} rows from {run.source}.{left_out}"


def units_sentence(run: Run, units: Units) -> str:
    level = units.level(run.average)
    mean = readable(level, like=level / 10)
    whose = f" {run.spec.outcome.better.capitalize()} counts as better (--better)."
    if run.spec.population == "overlap":
        whose += " Effects are averages over the texts that could have been written either way."
    if run.spec.weights == "precision":
        whose += f" Texts with more {run.spec.columns.per} count for more."
    if not units.log:
        return f"Effects are in {units.name}; the average is {mean}.{whose}"

    return (
        f"Effects are percentage changes in {units.changing}, as the scale is logarithmic; "
        f"a typical text has {mean} {units.name}.{whose}"
    )


def warnings_of(runs: Sequence[Run]) -> list[str]:
    """Each once. One that does not hold for every outcome says for which it does."""
    found: dict[str, list[str]] = {}
    for run in runs:
        for warning in all_warnings(run):
            found.setdefault(warning, []).append(run.spec.columns.outcome)
    return [
        each if len(names) == len(runs) else f"For {listing(names)}: {each}" for each, names in found.items()
    ]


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
    span, is_clear = f"{name} goes from {low} to {high}", finding.is_clear
    if curve.shape == "unclear" and is_clear:
        return (
            f"As {span}, the curve is too uncertain to say how much is best. The verdict is surer, since it "
            "pools all texts on each side of one cut."
        )
    if curve.shape == "unclear":
        return f"As {span}, the outcome ends up neither clearly higher nor lower, and shows no clear turn."
    if finding.contradicts_curve:
        return f"As {span}, the outcome {curve.shape} from end to end, against the verdict on its single cut."
    beyond = (
        "" if is_clear else " The single cut is too coarse to confirm that, so it is a lead and no finding."
    )
    return f"As {span}, the outcome {curve.shape}, and shows no clear turn.{beyond}"


def difference_sentence(finding: Finding, units: Units) -> str:
    found = finding.difference
    assert found is not None
    return (
        f"The effect of having {finding.definition.label} is {units.stated(found.inside, finding)} "
        f"{found.segment.inside}, and {units.stated(found.outside, finding)} {found.segment.outside}. One "
        "half of the texts chose that division and the other confirmed it (adjusted p "
        f"{p_value(found.p_adjusted)})."
    )


def interaction_label(run: Run, pair: Interaction) -> str:
    return " × ".join(run.finding(name).definition.label for name in pair.name.split(":"))


def interaction_sentence(run: Run, pair: Interaction, units: Units) -> str:
    finding, other = run.finding(pair.feature), run.finding(pair.beside).definition.label
    if not (pair.effect and pair.together and pair.alone):
        return f"The interaction {pair.name!r} is not estimable: {pair.reason}."
    verdict = "is unclear" if run.verdict_on(pair) == "unclear" else "is clear"
    if run.withholds(pair):
        verdict = "has no verdict, as one of its features is in doubt"
    return (
        f"The interaction {pair.name!r} {verdict}: having {other} changes the effect of having "
        f"{finding.definition.label} by {units.stated(pair.effect, finding)}, from "
        f"{units.brief(pair.alone.estimate, finding)} to {units.brief(pair.together.estimate, finding)} "
        f"(adjusted p {p_value(pair.effect.p_adjusted)})."
    )


def breakdown_sentence(finding: Finding, found: Breakdown, units: Units) -> str:
    label, column = finding.definition.label, found.column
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
        (side, [as_written(each) for each in words if sign * words[each] > 0][:LEADING_WORDS])
        for side, sign in sides
    ]


def discovery_sentences(run: Run) -> list[str]:
    if run.discovery_rows is None:
        return []
    found = [each for each in run.findings if each.definition.discovered]
    clear = [each for each in found if each.is_clear]
    searched = f"Discovery searched {run.spec.provenance.rows - run.discovery_rows:,} rows"
    if not found:
        return [f"{searched} and found no word or phrase worth testing. It needs thousands of texts."]
    lines = [
        f"{searched} and proposed {len(found)} feature{'s' if len(found) > 1 else ''}. Tested on the other "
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


def primary_sentences(run: Run) -> list[str]:
    names = list(map(repr, run.primary))
    if not names:
        return []
    return [
        f"Primary: {listing(names)}. A primary verdict allows only for the primary hypotheses. All other "
        "results are exploratory, and allow for every feature."
    ]


def _subgroup_sentences(run: Run, column: str, units: Units) -> list[str]:
    found = [(finding, own) for finding in run.findings for own in finding.breakdowns if own.column == column]
    if differing := [breakdown_sentence(finding, own, units) for finding, own in found if own.differs]:
        return differing
    if tested := sum(own.p_value is not None for _, own in found):
        return [
            f"No effect clearly differs by {column}, of the {tested} that could be compared. Only a large "
            "difference would show."
        ]
    return [f"No effect can be estimated for two values of {column}: each has too few rows or clusters."]


def clear_ones(run: Run, units: Units) -> list[str]:
    """What a reader of the single effects would miss."""
    lines = primary_sentences(run)
    lines += [sentence for finding in run.findings for sentence in both_ways_sentences(finding, units)]
    lines += [
        measurement_sentence(each, run)
        for each in run.findings
        if each.label_check or (each.concept_check and not each.definition.is_automatic_concept)
    ]
    lines += found_sentences(run) + discovery_sentences(run)
    lines += [interaction_sentence(run, pair, units) for pair in run.interactions]
    lines += [
        difference_sentence(own, units) for own in run.findings if own.difference and not own.is_doubted
    ]
    lines += [sentence for column in run.by for sentence in _subgroup_sentences(run, column, units)]
    return lines + [
        curve_sentence(each, units)
        for each in run.findings
        if each.curve and (each.curve.shape in ("peak", "dip") or each.contradicts_curve)
    ]
