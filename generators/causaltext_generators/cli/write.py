"""`causaltext write`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext_generators
from causaltext.base.output import json_lines, say, warn
from causaltext.cli import options
from causaltext_generators.cli.options import Endpoint, given


@options.reads_tables
def write(
    run: options.RunFolder,
    story: Annotated[
        str | None, options.option("TEXT", "The story, up to a whole article, in quotes.")
    ] = None,
    file: Annotated[
        Path | None, options.option("FILE", "A table of stories. Repeat the command to resume.", "--file")
    ] = None,
    text: Annotated[
        str | None, options.option("COL", "Its column of stories. Default: story.", "--text")
    ] = None,
    draft: Annotated[str | None, options.option("TEXT", "Your own text, to improve on.")] = None,
    vary: Annotated[
        str | None, options.option("FEATURE", "Give the draft with and without this habit, for a test.")
    ] = None,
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
        file=file,
        text=text,
        draft=draft,
        vary=vary,
        model=model,
        endpoint=endpoint,
        checker=checker,
        seed=seed,
    )
    shown = 0

    def show(printed: str) -> None:
        """What is new in it."""
        nonlocal shown
        if new := printed[shown:].removeprefix("\n"):
            typer.echo(new) if as_json else say(Console(), new)
        shown = len(printed)

    def as_lines(records: list[dict[str, Any]]) -> str:
        return "".join(json_lines(records)).rstrip()

    found = causaltext_generators.write(
        run,
        story,
        n=n,
        progress=file is not None,
        on_suggestion=lambda so_far: show(as_lines(so_far.records) if as_json else so_far.listing()),
        **chosen,
        **reading,
    )
    show(as_lines(found.records) if as_json else repr(found))
    if as_json:
        warn(Console(stderr=True), found.warnings)
