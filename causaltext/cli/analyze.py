"""`causaltext analyze`."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext
from causaltext.base.output import command_line, say
from causaltext.cli import options


@options.reads_tables
def analyze(
    out: Annotated[Path, typer.Option(metavar="RUN", help="The folder for the report, effects and spec.")],
    files: Annotated[list[Path] | None, options.FILES] = None,
    text: options.Text = None,
    outcome: options.Outcomes = None,
    like: Annotated[
        Path | None, options.option("RUN", "Take that run's options, unless given, and say what has changed.")
    ] = None,
    tests: Annotated[
        Path | None, options.option("FILE", "A test log or a schedule, to set beside the history.")
    ] = None,
    per: options.Per = None,
    better: options.Better = None,
    per_is_result: Annotated[
        bool,
        typer.Option("--per-is-result", help="The text affects its --per column, so never hold that fixed."),
    ] = False,
    settled: Annotated[
        list[str] | None,
        options.option("COL", "It was fixed before publishing, so hold it fixed. May repeat."),
    ] = None,
    results: Annotated[
        list[str] | None,
        options.option("COL", "It came after publishing, so leave it out. May repeat.", "--result"),
    ] = None,
    complete: Annotated[
        bool, typer.Option("--complete", help="The rows were not picked for their results.")
    ] = False,
    aim: Annotated[
        str | None,
        options.option("total|typical", "What matters: all texts' sum, or a typical text. Sets --scale."),
    ] = None,
    keep_edits: Annotated[
        bool, typer.Option("--keep-edits", help='Count "Edit:" and "Update:" lines as text.')
    ] = False,
    scale: options.Scale = None,
    within: options.Within = None,
    cluster: options.Cluster = None,
    adjust: options.Adjust = None,
    adjust_patterns: options.AdjustPatterns = None,
    context_text: options.ContextText = None,
    where: options.Where = None,
    strip: options.Strip = None,
    keep_repeats: Annotated[
        bool, typer.Option("--keep-repeats", help="Count a row once for each file that has it.")
    ] = False,
    keep_tests: Annotated[
        bool, typer.Option("--keep-tests", help="Count sends to a handful of readers, and placeholders.")
    ] = False,
    language: Annotated[
        str | None, options.option("CODE", "Of the texts, such as en or de. Default: detected.")
    ] = None,
    word_classes: Annotated[
        Path | None, options.option("FILE", "The persons, articles and negations of a language, as TOML.")
    ] = None,
    by: options.By = None,
    features: options.Features = None,
    primary: Annotated[
        list[str] | None,
        options.option("FEATURE", "A hypothesis fixed in advance; the rest are exploratory. May repeat."),
    ] = None,
    interact: Annotated[
        list[str] | None, options.option("A:B", "Estimate how much more feature A does beside B. May repeat.")
    ] = None,
    patterns: options.Patterns = None,
    feature_columns: options.FeatureColumns = None,
    word_lists: options.WordLists = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Also look for words and phrases that matter, and test them.")
    ] = False,
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Also find concepts and topics, and fit the forecast for rank.")
    ] = False,
    concept: Annotated[
        list[str] | None,
        options.option(
            "NAME=DESCRIPTION", "A feature of meaning: 'fear=makes the reader afraid'. May repeat."
        ),
    ] = None,
    concepts: Annotated[
        Path | None, options.option("FILE", "Concepts with yes and no examples, as TOML or JSON.")
    ] = None,
    encoder: Annotated[
        str | None, options.option("NAME", "The sentence encoder for meaning, or its folder.")
    ] = None,
    labeller: Annotated[
        str | None,
        options.option("NAME", "Reads concepts: a model of entailment, a language model, or `encoder`."),
    ] = None,
    endpoint: Annotated[
        str | None,
        options.option("URL", "An OpenAI-compatible server for --labeller. It is sent every text."),
    ] = None,
    gold: Annotated[
        list[str] | None,
        options.option(
            "FEATURE=COL", "Checked labels for a random sample, in a column or a file. May repeat."
        ),
    ] = None,
    population: options.Population = None,
    weights: Annotated[
        str | None,
        options.option("equal|precision", "precision: a rate from few --per counts less. Default: equal."),
    ] = None,
    topic_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A sentence encoder for richer topic vectors.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="paper", help="Follow the CaM-Gen paper's procedure (seed 23).")
    ] = None,
    min_effect: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="With the preset: select effects over X standard deviations. Default: 0.1."
        ),
    ] = None,
    export_rows: Annotated[
        bool,
        typer.Option("--export-rows", help="Also write rows.csv: each text, its features and its scores."),
    ] = False,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Estimate each feature's effect, and write a report and a spec."""
    flags: dict[str, Any] = dict(locals())  # each is named as its field of AnalysisOptions

    from causaltext.base.parallel import working_on

    data, given = flags.pop("files") or None, _given(flags.pop("reading") | flags)
    with nullcontext() if scheduler else working_on(None):  # so the workers start during the imports
        from causaltext.analysis.storage import outcome_folders
        from causaltext.report.several_outcomes import print_outcomes
        from causaltext.report.terminal import print_findings

        found = causaltext.analyze(data, **given, progress=True)
    found = found if isinstance(found, dict) else {"": found}
    console, runs = Console(), [analysis.run for analysis in found.values()]
    if runs[1:]:
        print_outcomes(runs, console)
        say(
            console,
            f"Specs: {', '.join(str(out / each / 'spec.json') for each in outcome_folders(found).values())}",
        )
    else:
        print_findings(runs[0], console)
    for name in runs[0].sheets or ():
        folder = out / next(iter(outcome_folders(found).values())) if runs[1:] else out
        say(console, f"Texts to label: {folder / name}")
    say(console, f"Report: {out / 'report.html'}\nMemo: {out / 'memo.md'}")
    again = ["causaltext", "analyze", "NEW-EXPORT", "--like", str(out), "--out", str(out)]
    say(console, f"Next month: {command_line(again)}")


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    """As keywords of `analyze`. With --like, an empty value stands for none, where that run had one."""
    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    if "like" in given:
        empty = [name for name, value in given.items() if value in ("", [""], Path())]
        given |= {name: None for name in empty if name not in ("like", "out", "scale", "weights")}
    parsers: dict[str, Callable[[Any], object]] = {
        "adjust_patterns": partial(options.parse_patterns, named=False),
        "patterns": options.parse_patterns,
        "word_lists": options.parse_word_lists,
        "gold": options.parse_gold,
    }
    given |= {name: parse(given[name]) for name, parse in parsers.items() if name in given}
    if given.keys() & {"concept", "concepts"}:
        given["concepts"] = options.parse_concepts(given.pop("concept", None), given.get("concepts"))
    return given
