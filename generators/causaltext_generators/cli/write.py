"""`causaltext write`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext_generators
from causaltext.base.output import say, warn
from causaltext.cli import options
from causaltext_generators.cli.options import Endpoint, given


@options.reads_tables
def write(
    run: options.RunFolder,
    story: Annotated[str | None, options.option("TEXT", "The story, or its opening, in quotes.")] = None,
    file: Annotated[
        Path | None, options.option("FILE", "A table of stories. Repeat the command to resume.", "--file")
    ] = None,
    text: Annotated[
        str | None, options.option("COL", "Its column of stories. Default: story.", "--text")
    ] = None,
    draft: Annotated[str | None, options.option("TEXT", "Your own text, to improve on.")] = None,
    n: Annotated[int, options.option("N", "At most this many for a story. Default: 5.", "-n")] = 5,
    model: Annotated[
        str | None,
        options.option("NAME", "An instruction model, a trained one's folder, or one at --endpoint."),
    ] = None,
    endpoint: Endpoint = None,
    checker: Annotated[str | None, options.option("NAME", "The entailment model that checks facts.")] = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Suggest headlines for a story, in your style and by your findings."""
    chosen = given(
        file=file, text=text, draft=draft, model=model, endpoint=endpoint, checker=checker, seed=seed
    )
    found = causaltext_generators.write(run, story, n=n, progress=file is not None, **chosen, **reading)
    if not as_json:
        return say(Console(), repr(found))
    warn(Console(stderr=True), found.warnings)
    for each in found.records:
        typer.echo(json.dumps(each))
