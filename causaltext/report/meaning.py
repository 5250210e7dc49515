"""Concepts, topics and the forecast in words."""

from collections.abc import Iterator, Sequence

from causaltext.base.output import command_line, listing
from causaltext.corpus.label_sheets import FIRST_LABELS, sheet_name
from causaltext.report.units import Units, readable, rounded
from causaltext.run.findings import Finding, LabelCheck
from causaltext.run.run import Accuracy, Forecasting, Run, Topic

AS_READ = "Misjudged texts hide part of an effect, so that is not the true size, and is often too small."
TOPIC_CAVEAT = (
    "Topics describe which subjects did well. They are no effects of wording: writing about a subject more "
    "may not repeat its "
    "result. Their names are automatic."
)


def foremost(findings: Sequence[Finding]) -> list[Finding]:
    """Those that a figure of all effects shows."""
    estimated = [each for each in findings if each.effect]
    return [each for each in estimated if not each.is_background] or estimated


def found_sentences(run: Run) -> list[str]:
    if not (found := [each for each in run.findings if each.definition.is_automatic_concept]):
        return []
    standing = [theme for theme in found if not theme.is_background]
    line = (
        f"{len(found)} themes were found in the texts, without looking at the outcome, and "
        f"{len(standing) or 'none'} stood out. An effect is that of leaning toward one."
    )
    if unnamed := sum(theme.definition.has_automatic_name for theme in standing):
        line += (
            f" No plain description fits {unnamed} of those, so the brief leaves "
            f"{'it' if unnamed == 1 else 'them'} out. Read the examples in the report, and use `rename`."
        )
    if any(theme.is_mere_subject for theme in standing):
        line += " Without rivals for one story a theme may be a mere subject, so none is in the spec."
    return [line]


def measurement_sentence(finding: Finding, run: Run) -> str:
    """Of a named concept, or any feature with checked labels."""
    name, check = finding.definition.name, finding.concept_check
    if finding.label_check:
        said = _checked_sentence(name, finding.label_check)
    else:
        assert check is not None
        said = f"{name!r} rests on its description alone, which {finding.prevalence:.0%} of the texts fit."
        if found := check.agreement:
            said = (
                f"{name!r} is right on {found.right} of your {found.examples} examples, each held out in "
                f"turn (AUC {found.auc:.2f})."
            )
        if finding.effect:
            said += " Misjudged texts pull its effect toward zero, so no number here is its true size."
        texts, place = f"{FIRST_LABELS} random texts, in a new column", "COL"
        if (sheet := sheet_name(name)) in (run.sheets or ()):
            texts, place = f"the first {FIRST_LABELS} texts of the run's {sheet}", f"RUN/{sheet}"
        said += (
            f" {'To get that' if finding.effect else 'For an estimate'}, write yes or no beside {texts}, and "
            f"analyze again with {command_line(['--gold', f'{name}={place}'])}."
        )
    if not finding.can_be_scored:
        said += " It cannot be told well enough in new drafts, so it stays out of the spec."
    return said


def _checked_sentence(name: str, check: LabelCheck) -> str:
    said = (
        f"Against {check.checked:,} checked labels ({check.yes:,} yes), {name!r} is measured with precision "
        f"{check.precision:.0%}, recall {check.recall:.0%} and kappa {check.kappa:.2f}."
    )
    if check.least_error is None:
        return said
    said += " Its effect is corrected for those mistakes."
    if check.labels_to_halve:
        return f"{said} About {rounded(check.labels_to_halve)} more labels would halve its error."
    return (
        f"{said} No number of further labels would halve its error: checking every text would cut it by "
        f"{1 - check.least_error:.0%}."
    )


def check_rows(finding: Finding) -> Iterator[tuple[str, tuple[str, ...]]]:
    check = finding.concept_check
    assert check is not None
    titles = ("Count most", "Only just count", "Only just do not", "Do not count")
    return zip(titles, (check.most, check.just_above, check.just_below, check.far_below), strict=True)


def accuracy_sentence(forecasting: Forecasting) -> str:
    def stated(found: Accuracy) -> str:
        return (
            f"{found.share:.0%} of {found.pairs:,} (95% interval {found.ci_low:.0%} to "
            f"{found.ci_high:.0%}; length alone "
            f"{found.baseline:.0%})"
        )

    if forecasting.all_pairs is None:
        return "There were too few pairs of texts to measure how often the forecast is right."
    pairs = "rivals" if forecasting.among_rivals else "texts"
    line = (
        f"In pairs of {pairs} that it had not seen, the forecast picked the better one in "
        f"{stated(forecasting.all_pairs)}"
    )
    if not forecasting.has_skill:
        return f"{line}, which is no better than chance."
    return line + (
        f"; where one clearly won, in {stated(forecasting.clear_pairs)}." if forecasting.clear_pairs else "."
    )


def topic_name(topic: Topic) -> str:
    return ", ".join(topic.words) or "no telling words"


def topic_levels(topic: Topic, units: Units) -> tuple[str, str]:
    """Its mean outcome, and the 95% interval."""
    mean, low, high = map(units.level, (topic.outcome.estimate, topic.outcome.ci_low, topic.outcome.ci_high))
    return readable(
        mean, like=high - low
    ), f"{readable(low, like=high - low)} to {readable(high, like=high - low)}"


def standing_out(run: Run) -> tuple[list[Topic], list[Topic]]:
    """The topics clearly above the average, and those below it, the furthest first."""
    mean = run.spec.outcome.mean
    above = [each for each in run.topics if each.outcome.ci_low > mean]
    return above, [each for each in run.topics[::-1] if each.outcome.ci_high < mean]


def topics_sentence(run: Run, units: Units) -> str:
    above, below = (some[:3] for some in standing_out(run))
    sides = [
        f"{side} the average: "
        f"{listing([f'“{topic_name(each)}” ({topic_levels(each, units)[0]})' for each in some])}"
        for side, some in (("above", above), ("below", below))
        if some
    ]
    if not sides:
        return f"None of the {len(run.topics)} topics did clearly better or worse than the average."
    return (
        f"Topics, in {units.name}, as a description and no effect of wording. Clearly "
        f"{'. Clearly '.join(sides)}."
    )
