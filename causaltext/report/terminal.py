"""A run's findings, refutations and calibration in the terminal."""

import math

import pandas as pd
from rich.console import Console

from causaltext.base.output import new_table, plain, say, warn
from causaltext.checks.calibration import rate_range, rates
from causaltext.report import description, doubts, meaning, sentences
from causaltext.report.brief import Brief
from causaltext.report.news import news_section
from causaltext.report.tested import tests_section
from causaltext.report.units import Units, percent, readable
from causaltext.run.run import Run

STYLES = {"helps": "bold green", "hurts": "bold red", "unclear": "dim"}

RATES = {
    "coverage": ("Intervals that cover the truth", "95%"),
    "false_finding": ("Runs with any false finding", "5% or less"),
    "detection": ("Planted effects found", "80% or more"),
}


def print_news(run: Run, console: Console, subject: str = "") -> None:
    """What has changed, and what the tests say."""
    for section in (news_section(run), tests_section(run)):
        if section and section.opening:
            lines = (f"- {line.head} {line.detail}" for line in section.lines)
            say(console, "\n".join([f"{section.title}{subject}. {section.opening}", *lines, ""]))


def print_findings(run: Run, console: Console) -> None:
    print_news(run, console)
    units = Units(run)
    if run.is_description:
        _print_description(run, console)
        return
    for sentence in (
        sentences.rows_sentence(run),
        *doubts.remedy_sentences(run),
        sentences.design_sentence(run),
        sentences.units_sentence(run, units),
    ):
        say(console, sentence)
    table = new_table(left=("Having",), right=("Effect", "%", "95% interval"), last="Verdict")
    for finding in (finding for finding in sentences.ranked(run) if not finding.is_background):
        cells = ["", "", ""]
        if effect := finding.effect:
            cells = [
                units.amount(effect.estimate, finding),
                units.share(effect.estimate, finding),
                units.interval(finding),
            ]
        verdict = plain(
            sentences.verdict_words(finding), "yellow" if finding.is_withheld else STYLES[run.tone(finding)]
        )
        table.add_row(plain(finding.definition.label), *map(plain, cells), verdict)
    console.print("", table, "", sep="\n")
    if any(
        each.verdict == "unclear"
        and not each.is_withheld
        and each.effect
        and each.effect.ci_low * each.effect.ci_high > 0
        for each in run.findings
    ):
        say(
            console,
            "Verdicts allow for testing many features, so an interval can miss zero and still be unclear.",
        )
    _print_subgroups(run, units, console)
    for sentence in (*sentences.clear_ones(run, units), *sentences.reason_sentences(run)):
        say(console, sentence)
    _print_meaning(run, units, console)
    warn(console, doubts.all_warnings(run))
    _print_spec(run, console)
    brief = Brief(run)
    if (bets := brief.bets).lines:
        say(
            console,
            "\n".join(
                [f"\n{bets.title}. {bets.opening}", *(f"- {each.head} {each.detail}" for each in bets.lines)]
            ),
        )
    say(console, f"\nNext step: {brief.next_step}\n")


def _print_spec(run: Run, console: Console) -> None:
    if names := dict.fromkeys(feature.name for feature in run.spec.term_features):
        say(console, f"In the spec: {', '.join(names)}.")
    else:
        say(console, sentences.empty_spec_sentence(run, Units(run)))


def _print_description(run: Run, console: Console) -> None:
    brief = Brief(run)
    for sentence in (sentences.rows_sentence(run), *doubts.remedy_sentences(run), brief.opening):
        say(console, sentence)
    for section in description.standout_sections(run):
        lines = (f"- {line.head} {line.detail}" for line in section.lines)
        say(console, "\n".join([f"\n{section.title}. {section.opening}".rstrip(), *lines]))
    say(console, f"\n{description.CAUTION}")
    _print_spec(run, console)
    warn(console, doubts.all_warnings(run))
    say(console, f"\nNext step: {brief.next_step}\n")


def _print_meaning(run: Run, units: Units, console: Console) -> None:
    for finding in run.findings:
        if finding.concept_check and not finding.definition.is_automatic_concept:
            table = new_table(left=(f"Is this {finding.definition.name!r}?", ""))
            for title, texts in meaning.check_rows(finding):
                table.add_row(plain(title), plain("\n".join(text[:100] for text in texts[:2])))
            console.print("", table, "", sep="\n")
    if run.topics:
        say(console, meaning.topics_sentence(run, units))
    if run.forecasting:
        say(
            console,
            f"`causaltext rank` gives a forecast, which is a prediction and no effect. "
            f"{meaning.accuracy_sentence(run.forecasting)}",
        )


def _print_subgroups(run: Run, units: Units, console: Console) -> None:
    """Of the features whose effect clearly differs; the report has the others."""
    for finding in run.findings:
        for breakdown in (own for own in finding.breakdowns if own.differs):
            table = new_table(
                left=(f"Having {finding.definition.label}, by {breakdown.column}",),
                right=("Effect", "95% interval", "Rows"),
            )
            for each in breakdown.subgroups:
                cells = ("", "not estimable")
                if each.effect:
                    cells = units.brief(each.effect.estimate, finding), units.span(each.effect, finding)
                table.add_row(*map(plain, (each.level, *cells, f"{each.rows:,}")))
            console.print("", table, "", sep="\n")


def print_refutations(run: Run, features: list[str], console: Console) -> None:
    table = new_table(left=("Feature", *(title for title, _ in sentences.REFUTERS.values())))
    for feature in features:
        passed = {each.refuter: each.passed for each in run.refutations or () if each.feature == feature}
        cells = [plain("pass", "green") if passed[name] else plain("FAIL", "bold red") for name in passed]
        table.add_row(plain(feature), *cells)
    console.print(table, "", sep="\n")
    say(
        console,
        "These test the method, the last two only its stability. None can reveal a hidden confounder.",
    )


def print_calibration(run: Run, results: pd.DataFrame, console: Console) -> None:
    units, size = Units(run), results.planted.abs().max()
    amount = (
        percent(math.expm1(size), signed=False)
        if units.log
        else f"{readable(units.level(size))} {units.name}"
    )
    say(
        console,
        f"{results.run.nunique()} simulated outcomes on your texts, confounded by topic, with effects of "
        f"{amount} planted on a third of the features.",
    )
    table = new_table(left=("",), right=("Rate", "Count", "Could be", "Aim"))
    for name, (hits, trials) in rates(results).items():
        low, high = rate_range(hits, trials)
        cells = (f"{hits / max(trials, 1):.0%}", f"{hits} of {trials}", f"{low:.0%} to {high:.0%}")
        table.add_row(*map(plain, (RATES[name][0], *cells, RATES[name][1])))
    console.print("", table, "", sep="\n")
    warn(
        console,
        [question.warning for question in doubts.questions(run) if question.ruling.cause == "calibration"],
    )
    planted = results[results.planted != 0]
    detection = {name: rates(rows)["detection"] for name, rows in planted.groupby("feature", sort=False)}
    if weak := [
        f"{name} ({hits} of {trials})" for name, (hits, trials) in detection.items() if hits < trials / 2
    ]:
        say(console, f"An effect of this size would usually be missed for: {', '.join(weak)}.")
    say(
        console,
        "The planted confounding is of a kind that the analysis measures. Hidden confounders are not tested.",
    )
