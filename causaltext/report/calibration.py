"""A calibration's rates in the terminal."""

import math

import pandas as pd
from rich.console import Console
from scipy import stats

from causaltext.checks.calibration import rates
from causaltext.findings import Run
from causaltext.report.terminal import new_table, plain, say
from causaltext.report.units import Units, percent, readable

RATES = {
    "coverage": ("Intervals that cover the truth", "95%"),
    "false_finding": ("Runs with any false finding", "5% or less"),
    "detection": ("Planted effects found", "80% or more"),
}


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
    table, ranges = new_table(left=("",), right=("Rate", "Count", "Could be", "Aim")), {}
    for name, (hits, trials) in rates(results).items():
        ranges[name] = low, high = stats.binomtest(hits, max(trials, 1)).proportion_ci(method="wilson")
        cells = (f"{hits / max(trials, 1):.0%}", f"{hits} of {trials}", f"{low:.0%} to {high:.0%}")
        table.add_row(*map(plain, (RATES[name][0], *cells, RATES[name][1])))
    console.print("", table, "", sep="\n")
    if ranges["coverage"][1] < 0.93 or ranges["false_finding"][0] > 0.07:
        say(
            console,
            "Warning: intervals are too short on these texts. Trust only findings that are far from zero.",
            "yellow",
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
