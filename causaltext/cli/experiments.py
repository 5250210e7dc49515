"""`causaltext plan` and `decide`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer
from rich.console import Console

import causaltext
from causaltext.base.errors import InputError
from causaltext.base.folders import check_new_file, write_new_file
from causaltext.base.output import print_json, say
from causaltext.cli import options

Plot = Annotated[Path | None, options.option("FILE", "A new .png or .pdf file for a plot.")]


def plan(
    run: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="An analysis, for your rate and open questions.")
    ] = None,
    rate: Annotated[
        str | None, options.option("R", "The share of readers who click now, such as 1.3%.")
    ] = None,
    lift: Annotated[
        str | None, options.option("L", "The gain to show: 10% takes a rate of 2% to 2.2%.")
    ] = None,
    variants: Annotated[int | None, options.option("N", "How many texts compete. Default: 2.")] = None,
    audience: Annotated[str | None, options.option("N", "All the readers of one send.")] = None,
    daily: Annotated[str | None, options.option("N", "Readers a day, to give the time in days.")] = None,
    drafts: Annotated[
        list[str] | None, options.option("TEXT", "A text to test. May repeat.", "--draft")
    ] = None,
    log: Annotated[Path | None, options.option("FILE", "Your test log.", "--log", "--tests")] = None,
    by_post: Annotated[
        bool, typer.Option("--by-post", help="Readers cannot be split, so give a schedule by post.")
    ] = False,
    posts: Annotated[int | None, options.option("N", "How many posts it covers. Default: 40.")] = None,
    habit: Annotated[
        str | None, options.option("TEXT", "What it tests. Default: the habit worth most.")
    ] = None,
    out: Annotated[Path | None, options.option("FILE", "A new .csv file for the schedule.")] = None,
    seed: options.Seed = None,
    better: options.Better = None,
    outcome: Annotated[str | None, options.option("NAME", "What a first test counts, such as opens.")] = None,
    plot: Plot = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON.")] = False,
) -> None:
    """Plan today's A/B test: who gets what, what it gains, and what proof would take."""
    _check_plot(plot)
    found = causaltext.plan(
        run,
        rate=rate,
        lift=lift,
        variants=variants,
        audience=audience,
        daily=daily,
        drafts=drafts or (),
        log=log,
        by_post=by_post,
        posts=posts,
        habit=habit,
        out=out,
        seed=seed or 0,
        better=cast(Any, better),
        outcome=outcome,
    )
    _show(found, [found.record] if as_json else None, plot)


@options.reads_tables
def decide(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="A table of results, a test log or a schedule."),
    ] = None,
    text: Annotated[str | None, options.option("COL", "The variant's text or name.", "--text")] = None,
    outcome: Annotated[
        list[str] | None, options.option("COL", "How many readers clicked or opened. Further ones guard it.")
    ] = None,
    per: Annotated[
        str | None, options.option("COL", "How many were shown it. Leave it out for a row per reader.")
    ] = None,
    within: Annotated[
        list[str] | None, options.option("COL", "Tells several tests apart. May repeat.")
    ] = None,
    batch: Annotated[
        str | None, options.option("COL", "Compare only rows that share it. Default: the day.")
    ] = None,
    rows: Annotated[
        str | None,
        options.option("daily|running", "Whether a day's row has its own counts, or the totals so far."),
    ] = None,
    arms: Annotated[
        list[str] | None,
        options.option("NAME=CLICKS/SHOWN", "A variant, in place of a file. Repeat it for each.", "--arm"),
    ] = None,
    split: Annotated[
        str | None, options.option("SHARES", "As planned, such as 80/20. Default: even.")
    ] = None,
    run: Annotated[Path | None, options.option("RUN", "An analysis of your past texts.", "--run")] = None,
    log: Annotated[Path | None, options.option("FILE", "A .csv file that keeps your tests.")] = None,
    name: Annotated[str | None, options.option("TEST", "This test's name in the log.")] = None,
    audience: Annotated[str | None, options.option("N", "For the log: all the readers of this send.")] = None,
    better: options.Better = None,
    plot: Plot = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Read an A/B test's counts: pick one, keep going, or it makes no difference."""
    _check_plot(plot)
    found = causaltext.decide(
        files or None, text=text, outcome=outcome, per=per, within=within or (), batch=batch,
        arms=_parse_arms(arms) if arms else None, split=split, run=run, better=cast(Any, better), log=log,
        name=name, rows=rows, audience=audience, **reading,
    )  # fmt: skip
    _show(found, found.records if as_json else None, plot)


def _parse_arms(definitions: list[str]) -> dict[str, str]:
    arms: dict[str, str] = {}
    for definition in definitions:
        name, _, counts = (each.strip() for each in definition.rpartition("="))
        if not name:
            raise InputError(f"--arm {definition!r:.60} must be NAME=CLICKS/SHOWN, such as A=12/950.")
        if name in arms:
            raise InputError(f"Two variants are called {name!r:.60}. Give each its own name.")
        arms[name] = counts
    return arms


def _check_plot(plot: Path | None) -> None:
    if plot and plot.suffix.lower() not in (".png", ".pdf"):
        raise InputError(f"--plot must name a .png or .pdf file, not {plot}.")
    if plot:
        check_new_file(plot, "--plot")


def _show(found: Any, records: list[dict[str, Any]] | None, plot: Path | None) -> None:
    if plot:
        from causaltext.report.plot import as_files

        write_new_file(plot, as_files(found.plot(), "")[plot.suffix.lower()])
    if records is None:
        return say(Console(), repr(found))
    print_json(records, found.warnings)
