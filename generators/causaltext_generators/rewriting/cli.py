"""`causaltext rewrite`."""

import json
from typing import Annotated

import typer

from causaltext.cli import options
from causaltext_generators.cli import ModelFolder, given


def rewrite(
    model: ModelFolder,
    draft: Annotated[str, typer.Argument(metavar="DRAFT", help="The text to improve, in quotes.")],
    n: Annotated[int, options.option("N", "At most this many versions. Default: 3.", "-n")] = 3,
    min_similarity: Annotated[
        float | None, options.option("X", "How close in meaning, from 0 to 1. Default: 0.9.")
    ] = None,
    encoder: Annotated[
        str | None, options.option("CHECKPOINT", "Default: sentence-transformers/all-MiniLM-L6-v2.")
    ] = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Propose versions of a draft that mean the same and score higher."""
    from rich.console import Console

    from causaltext.report.terminal import say
    from causaltext_generators.rewriting import run

    found = run.rewrite(model, draft, n=n, **given(min_similarity=min_similarity, encoder=encoder, seed=seed))
    for each in found.records if as_json else ():
        typer.echo(json.dumps(each))
    if not (as_json and found.records):
        say(Console(stderr=as_json), repr(found))
