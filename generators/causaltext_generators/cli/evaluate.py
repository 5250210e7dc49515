"""`causaltext evaluate` and `compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext_generators
from causaltext.base.output import say
from causaltext.cli import options
from causaltext_generators.cli.options import (
    Endpoint,
    LanguageModel,
    ModelFolder,
    Prompts,
    Temperature,
    given,
)

Bleurt = Annotated[str | None, options.option("CHECKPOINT", "A BLEURT model in transformers format.")]


@options.reads_tables
def evaluate(
    model: ModelFolder,
    files: options.Files,
    out: Annotated[Path, options.option("DIR", "The folder for evaluation.json and evaluation.html.")],
    prompts: Prompts = None,
    temperature: Temperature = None,
    language_model: LanguageModel = None,
    bleurt: Bleurt = None,
    endpoint: Endpoint = None,
    seed: options.Seed = None,
    **reading: Any,
) -> None:
    """Measure a generator's control and fluency on held-out prompts."""

    from causaltext_generators.evaluation.evaluate import compare_one

    chosen = given(
        prompts=prompts, temperature=temperature, language_model=language_model, endpoint=endpoint, seed=seed
    )
    found = compare_one(model, files, out=out, bleurt=bleurt, progress=True, **chosen, **reading)
    _show(found, out / "evaluation.html")


@options.reads_tables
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
    bleurt: Bleurt = None,
    endpoint: Endpoint = None,
    seed: options.Seed = None,
    **reading: Any,
) -> None:
    """Compare generators on the same prompts and judges."""

    chosen = given(
        prompts=prompts, temperature=temperature, language_model=language_model, endpoint=endpoint, seed=seed
    )
    found = causaltext_generators.compare(
        models, data, out=out, bleurt=bleurt, progress=True, **chosen, **reading
    )
    _show(found, out / "comparison.html")


def _show(found: dict[str, Any], page: Path) -> None:
    from causaltext_generators.evaluation.report import print_comparison

    console = Console()
    print_comparison(found, console)
    say(console, f"Report: {page}")
