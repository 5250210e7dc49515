"""`causaltext train`, `generate` and `evaluate`. They import their work when called, as the others do."""

import json
import os
import shlex
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from causaltext.cli import options
from causaltext.errors import InputError

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="The --out folder of a training.")]
Temperature = Annotated[
    float | None,
    options.option("X", "Lower is safer and more alike; 1 is the model as trained. Default: 0.7."),
]
Prompts = Annotated[
    int | None, options.option("N", "Test prompts to write for. Default: 500, or fewer for long texts.")
]
LanguageModel = Annotated[
    str | None, options.option("CHECKPOINT", "The untouched model that rates fluency. Default: the base.")
]


def train(
    adapter: Annotated[
        str, typer.Argument(metavar="ADAPTER", help="gpt2, cvae, or one that a package adds.")
    ],
    files: options.Files,
    spec: Annotated[Path, options.option("SPEC", "The spec.json of an analysis.", "--spec")],
    out: Annotated[Path, options.option("MODEL", "The folder for the model. Repeat the command to resume.")],
    base: Annotated[
        str | None,
        options.option("CHECKPOINT", "A pretrained model's name or folder. gpt2: openai-community/gpt2."),
    ] = None,
    minutes: Annotated[float | None, options.option("N", "Stop training after this long.")] = None,
    presets: Annotated[
        list[str] | None,
        options.option("NAME", "baseline or paper; for cvae also metric. May repeat.", "--preset"),
    ] = None,
    settings: Annotated[
        list[str] | None,
        options.option("NAME=VALUE", "A setting, such as metric_weight=0. May repeat.", "--set"),
    ] = None,
    topic_column: Annotated[str | None, options.option("COL", "Your own topics, in place of LDA's.")] = None,
    keywords_column: Annotated[
        str | None, options.option("COL", "Your own keywords, in place of TF-IDF's.")
    ] = None,
    pairs: Annotated[
        str | None, options.option("COL", "Joins rival texts for one story, to learn rewriting from them.")
    ] = None,
    seed: options.Seed = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Train a generator to write toward a level of the outcome."""
    from rich.console import Console

    from causaltext.report.terminal import say
    from causaltext_generators import training

    training.train(
        adapter,
        files,
        spec=spec,
        out=out,
        base=base,
        minutes=minutes,
        presets=presets or (),
        settings=_parse_settings(settings or []),
        topic_column=topic_column,
        keywords_column=keywords_column,
        pairs=pairs,
        seed=seed or 0,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        progress=True,
    )
    if os.environ.get("RANK", "0") == "0":
        command = shlex.join(
            ["causaltext", "generate", str(out), "--target", "high", "--keywords", "one, two"]
        )
        say(Console(), f"Model: {out}\nWrite with it: {command}")


def generate(
    model: ModelFolder,
    target: Annotated[str, options.option("low|medium|high", "The level of the outcome to write for.")],
    keywords: Annotated[str, options.option("TEXT", "What to write about, separated by commas.")],
    n: Annotated[int, options.option("N", "How many texts. Default: 5.", "-n")] = 5,
    topic: Annotated[str | None, options.option("NAME", "Default: inferred from the keywords.")] = None,
    tries: Annotated[
        int, options.option("N", "Draws allowed for a text that misses a keyword. Default: 1.")
    ] = 1,
    temperature: Temperature = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Write texts with a trained generator."""
    from rich.console import Console

    from causaltext.report.terminal import say
    from causaltext_generators.model import Model

    loaded = Model.load(model)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        written = loaded.generate(
            target=target,
            keywords=keywords,
            topic=topic,
            n=n,
            tries=tries,
            seed=seed or 0,
            **given(temperature=temperature),
        )
    for warning in caught:
        say(Console(stderr=True), f"Warning: {warning.message}", "yellow")
    gap = "\n" if written.text.str.contains("\n").any() else ""
    for row in written.to_dict("records"):
        if as_json:
            typer.echo(json.dumps(row))
        else:
            say(Console(), row["text"] + gap)


def evaluate(
    model: ModelFolder,
    files: options.Files,
    out: Annotated[Path, options.option("DIR", "The folder for evaluation.json and evaluation.html.")],
    prompts: Prompts = None,
    temperature: Temperature = None,
    language_model: LanguageModel = None,
    bleurt: Annotated[
        str | None, options.option("CHECKPOINT", "A BLEURT model in transformers format.")
    ] = None,
    seed: options.Seed = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Measure a generator's control and fluency on held-out prompts."""
    from rich.console import Console

    from causaltext.report.terminal import say
    from causaltext_generators.evaluation import run
    from causaltext_generators.evaluation.summary import print_evaluation

    found = run.evaluate(
        model,
        files,
        out=out,
        prompts=prompts,
        language_model=language_model,
        bleurt=bleurt,
        seed=seed or 0,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        progress=True,
        **given(temperature=temperature),
    )
    console = Console()
    print_evaluation(found, console)
    say(console, f"Report: {out / 'evaluation.html'}")


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _parse_settings(assignments: list[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if not value:
            raise InputError(f"--set {assignment!r} must be NAME=VALUE, such as epochs=3.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
