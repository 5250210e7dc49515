"""`causaltext refute`, `drop`, `rename` and `calibrate`: what can be done with a finished run."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

import causaltext
from causaltext.base.folders import check_new_file, write_new_file
from causaltext.base.output import command_line, say
from causaltext.cli import options


def refute(
    run: options.RunFolder,
    features: Annotated[
        list[str] | None,
        typer.Option(
            "--feature", metavar="NAME", help="Test this feature. May repeat. Default: those in the spec."
        ),
    ] = None,
    simulations: Annotated[int, typer.Option(metavar="N", help="Refits for each test.")] = 10,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Add four refutation tests per feature to a run."""

    from causaltext.analysis.storage import RUN, save_refutations
    from causaltext.report.terminal import print_refutations

    analysis, console = causaltext.Analysis.load(run), Console()
    RUN.check(run, ["refutations.csv"])
    results = analysis.refute(
        features or (), simulations=simulations, seed=seed or 0, scheduler=scheduler, progress=True
    )
    save_refutations(run, analysis._run)
    if results.empty:
        say(console, "The spec is empty, so there is nothing to refute. Name any feature with --feature.")
        return
    print_refutations(analysis._run, list(results.feature.unique()), console)
    failed = list(results.feature[~results.passed].unique())
    say(console, f"Do not rely on: {', '.join(failed)}." if failed else "Every feature passed.")
    if to_drop := [feature.name for feature in analysis.spec.features if feature.name in failed]:
        command = command_line(["causaltext", "drop", str(run), *to_drop, "--out", "checked-spec.json"])
        say(console, f"spec.json is unchanged. For a spec without them: {command}")
    say(console, f"Report: {run / 'report.html'}")


def drop(
    run: options.RunFolder,
    features: Annotated[list[str], typer.Argument(metavar="FEATURE...", help="The features to take out.")],
    out: Annotated[Path, typer.Option(metavar="SPEC", help="A new file for the spec.")],
) -> None:
    """Write a run's spec without some features, refitting its index."""

    check_new_file(out)
    spec = causaltext.Analysis.load(run).spec_without(features)
    write_new_file(out, spec.to_json())
    say(
        Console(),
        f"Wrote {out} with: {', '.join(feature.name for feature in spec.features) or 'no features'}.",
    )


def rename(
    run: options.RunFolder,
    concept: Annotated[str, typer.Argument(metavar="CONCEPT", help="Its name in the report.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name to give it.")],
) -> None:
    """Give one of a run's concepts a name of your own."""
    from causaltext.analysis.storage import save_renamed

    analysis = causaltext.Analysis.load(run)
    before = analysis._run
    analysis.rename(concept, name)
    save_renamed(run, before, analysis._run, analysis._design, analysis._ranker)
    say(Console(), f"{concept!r} is now {name!r}. Report: {run / 'report.html'}")


def calibrate(
    run: options.RunFolder,
    effect: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="The size to plant, in the units of effects.csv. Default: 0.2 standard deviations.",
        ),
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="Simulated outcomes.")] = 20,
    seed: options.Seed = None,
) -> None:
    """See how often effects planted on a run's texts come back."""

    from causaltext.analysis.storage import CALIBRATION, RUN, save_calibration
    from causaltext.report.terminal import print_calibration

    analysis, console = causaltext.Analysis.load(run), Console()
    RUN.check(run, [CALIBRATION])
    results = analysis.calibrate(effect=effect, runs=runs, seed=seed or 0, progress=True)
    save_calibration(run, analysis._run, results)
    print_calibration(analysis._run, results, console)
    say(console, f"Every estimate: {run / 'calibration.csv'}")
