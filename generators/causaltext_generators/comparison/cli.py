"""`causaltext compare`, `export-ratings` and `read-ratings`."""

from pathlib import Path
from typing import Annotated

import typer

from causaltext.cli import options
from causaltext.errors import InputError
from causaltext_generators.cli import LanguageModel, Prompts, Temperature, given


def compare(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="Trained on one table and spec. The first is the yardstick."),
    ],
    data: Annotated[
        list[Path], options.option("FILE", "The table that they were trained on, or new texts. May repeat.")
    ],
    out: Annotated[Path, options.option("DIR", "The folder for comparison.json and comparison.html.")],
    prompts: Prompts = None,
    temperature: Temperature = None,
    language_model: LanguageModel = None,
    seed: options.Seed = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Compare generators on the same prompts and judges."""
    from rich.console import Console

    from causaltext.report.terminal import say
    from causaltext_generators.comparison import run
    from causaltext_generators.comparison.summary import print_comparison

    found = run.compare(
        models,
        data,
        out=out,
        prompts=prompts,
        language_model=language_model,
        seed=seed or 0,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        progress=True,
        **given(temperature=temperature),
    )
    console = Console()
    print_comparison(found, console)
    say(console, f"Report: {out / 'comparison.html'}")


def export_ratings(
    comparison: Annotated[Path, typer.Argument(metavar="COMPARISON", help="The --out folder of compare.")],
    out: Annotated[Path, options.option("DIR", "A new folder for the two sheets and their key.")],
    prompts: Annotated[int, options.option("N", "How many prompts to show. Default: 60.")] = 60,
    seed: options.Seed = None,
) -> None:
    """Write a comparison's samples to sheets for blind rating."""
    from rich.console import Console

    from causaltext.report.terminal import say
    from causaltext_generators.comparison.blinding import KEY, PAIRS, RATINGS, export_sheets

    items = export_sheets(comparison, out, prompts=prompts, seed=seed or 0).items.values()
    singles = sum(len(item.models) == 1 for item in items)
    say(
        Console(),
        f"{out / RATINGS} has {singles:,} texts to rate, and {out / PAIRS} has {len(items) - singles:,} "
        f"pairs. Give each rater a copy of either or both, and keep {out / KEY} from them.",
    )


def read_ratings(
    key: Annotated[Path, typer.Argument(metavar="KEY", help="The key.json of export-ratings.")],
    sheets: Annotated[
        list[Path], typer.Argument(metavar="SHEET...", help="Filled sheets, one file per rater and sheet.")
    ],
    out: Annotated[Path | None, options.option("FILE", "A new CSV file for the results.")] = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Turn filled rating sheets into means and preference rates."""
    from rich.console import Console

    from causaltext.records import check_writable, write_files
    from causaltext.report.tables import to_csv
    from causaltext.report.terminal import new_table, plain, say
    from causaltext_generators.comparison import ratings
    from causaltext_generators.evaluation.summary import PERCENT, SCORE, shown

    if out and out.exists():
        raise InputError(f"{out} exists already. Name a new file with --out.")
    found, notes = ratings.read_ratings(key, sheets, encoding=encoding, sheet=sheet)
    if out:
        check_writable(out.parent)
        write_files(out.parent, {out.name: to_csv(found)})
    console, table = (
        Console(),
        new_table(left=("Measure", "Target"), right=("Estimate (95% interval)", "Answers")),
    )
    for row in found.astype(object).where(found.notna(), None).to_dict("records"):
        title = (
            f"{row['model']} preferred to {row['over']}" if row["over"] else f"{row['model']}, rated 1 to 5"
        )
        cells = row["target"], shown(row, PERCENT if row["over"] else SCORE), f"{row['n']:,}"
        table.add_row(*map(plain, (title if row["target"] == ratings.ALL else "", *cells)))
    console.print(table, "", sep="\n")
    for note in ('"Same" counts half. The intervals hold for these raters; others may differ.', *notes):
        say(console, note)
