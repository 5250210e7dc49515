"""Several outcomes' effects side by side, as in the paper's Figure 4."""

from collections.abc import Sequence

import pandas as pd
from rich.console import Console

from causaltext.base.output import new_table, plain, say, warn
from causaltext.report import sentences, tables
from causaltext.report.doubts import remedy_sentences
from causaltext.report.news import news_section
from causaltext.report.page import report_templates
from causaltext.report.repeat import Repeat
from causaltext.report.terminal import STYLES, print_news
from causaltext.report.units import Units
from causaltext.run.findings import Finding
from causaltext.run.run import Run

CAVEAT = (
    "Each outcome is analysed on its own, so the chance of a false finding is about 5% for each. A clear "
    "effect on one beside an unclear effect on another does not show that the two differ."
)


def effects_table(runs: Sequence[Run]) -> pd.DataFrame:
    stacked = pd.concat(
        {run.spec.columns.outcome: tables.effects_table(run) for run in runs}, names=["outcome"]
    )
    return stacked.reset_index("outcome").reset_index(drop=True)


def aligned(runs: Sequence[Run]) -> list[tuple[str, list[Finding | None]]]:
    """Each feature's label with its finding in each run; those that are clear somewhere come first."""
    named = [{each.definition.name: each for each in sentences.ranked(run)} for run in runs]
    rows = []
    for name in dict.fromkeys(name for findings in named for name in findings):
        row = [findings.get(name) for findings in named]
        labels = dict.fromkeys(each.definition.label for each in row if each)  # cuts follow each run's rows
        own = " (each outcome's own)" if any(each.definition.ramp is not None for each in row if each) else ""
        rows.append((" / ".join(labels) + own, row))
    return sorted(rows, key=lambda row: min(sentences.VERDICT_ORDER[each.verdict] for each in row[1] if each))


def print_outcomes(runs: Sequence[Run], console: Console) -> None:
    for run in runs:
        print_news(run, console, f", for {run.spec.columns.outcome}")
    say(console, sentences.design_sentence(runs[0]))
    for run in runs:
        say(
            console,
            f"{run.spec.columns.outcome}: {sentences.rows_sentence(run)} "
            f"{sentences.units_sentence(run, Units(run))}",
        )
        for sentence in remedy_sentences(run):
            say(console, sentence)
    table = new_table(left=("Having", *(run.spec.columns.outcome for run in runs)))
    for label, findings in aligned(runs):
        cells = (
            plain(
                f"{Units(run).brief(each.effect.estimate, each)} {sentences.verdict_words(each)}",
                STYLES[run.tone(each)],
            )
            if each and each.effect
            else plain("not estimable" if each else "not tested", "dim")
            for run, each in zip(runs, findings, strict=True)
        )
        table.add_row(plain(label), *cells)
    console.print("", table, "", sep="\n")
    say(console, CAVEAT)
    warn(console, sentences.warnings_of(runs))


def render_page(runs: Sequence[Run], folders: Sequence[str], repeat: Repeat) -> str:
    panels = [
        {"run": run, "units": Units(run), "folder": folder, "news": news_section(run)}
        for run, folder in zip(runs, folders, strict=True)
    ]
    page = report_templates().get_template("outcomes.html")
    return page.render(runs=runs, panels=panels, rows=aligned(runs), caveat=CAVEAT, repeat=repeat)
