"""The findings as a terminal table. All text goes through `plain`, so none of it can act as markup."""

import re

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from causaltext.findings import Run
from causaltext.report import nuances, sentences
from causaltext.report.units import Units

STYLES = {"raises": "bold green", "lowers": "bold red", "unclear": "dim", "not_estimable": "dim"}


def plain(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "�", text), style=style)


def say(console: Console, text: str, style: str = "") -> None:
    """One paragraph, left for the terminal to wrap, so that paths and commands can be copied."""
    console.print(plain(text, style), soft_wrap=True)


def new_table(*, left: tuple[str, ...], right: tuple[str, ...] = (), last: str | None = None) -> Table:
    """Columns of words, then of numbers, then perhaps a verdict."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
    for heading in left:
        table.add_column(plain(heading), overflow="fold")
    for heading in right:
        table.add_column(plain(heading), justify="right", no_wrap=True)
    if last:
        table.add_column(last, no_wrap=True)
    return table


def print_findings(run: Run, console: Console) -> None:
    units = Units(run)
    for sentence in (
        sentences.rows_sentence(run),
        sentences.design_sentence(run),
        sentences.units_sentence(run, units),
    ):
        say(console, sentence)
    table = new_table(left=("Having",), right=("Effect", "%", "95% interval"), last="Verdict")
    for finding in sentences.ranked(run):
        cells = ["", "", ""]
        if effect := finding.effect:
            cells = [
                units.amount(effect.estimate, finding),
                units.share(effect.estimate, finding),
                units.interval(finding),
            ]
        verdict = plain(finding.verdict.replace("_", " "), STYLES[finding.verdict])
        table.add_row(plain(finding.definition.label), *map(plain, cells), verdict)
    console.print("", table, "", sep="\n")
    if any(
        each.verdict == "unclear" and each.effect and each.effect.ci_low * each.effect.ci_high > 0
        for each in run.findings
    ):
        say(
            console,
            "Verdicts allow for testing many features, so an interval can miss zero and still be unclear.",
        )
    if run.by:
        _print_subgroups(run, units, console)
    for sentence in nuances.clear_ones(run, units):
        say(console, sentence)
    for finding in run.findings:
        if finding.reason:
            say(console, f"{finding.definition.name!r} is not estimable: {finding.reason}.")
    for warning in run.warnings:
        say(console, f"Warning: {warning}", "yellow")
    if run.spec.features:
        say(console, f"In the spec: {', '.join(feature.name for feature in run.spec.features)}.")
    else:
        say(console, sentences.empty_spec_sentence(run, units))


def _print_subgroups(run: Run, units: Units, console: Console) -> None:
    """Of the features whose effect clearly differs; the report has the others."""
    for finding in run.findings:
        if finding.breakdown and finding.breakdown.differs:
            table = new_table(
                left=(f"Having {finding.definition.label}, by {run.by}",),
                right=("Effect", "95% interval", "Rows"),
            )
            for each in finding.breakdown.subgroups:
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
