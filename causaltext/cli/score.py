"""`causaltext score` and `rank`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext
from causaltext.base.errors import InputError
from causaltext.base.folders import check_new_file, write_new_file
from causaltext.base.output import print_json, say, to_csv, warn
from causaltext.cli import options

Given = Annotated[
    list[str] | None,
    options.option("COL=VALUE", "What holds for all the drafts, if an effect depends on it. May repeat."),
]


@options.reads_tables
def score(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The spec.json of an analysis.")],
    texts: options.DraftTexts = None,
    file: options.DraftFile = None,
    text: options.DraftColumn = None,
    given: Given = None,
    out: Annotated[Path | None, options.option("CSV", "A new file for all the scores.")] = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Say what a draft's features are expected to do, and what to change."""

    _check_column(text, file)
    if out:
        check_new_file(out)
    found = causaltext.score(
        spec, texts or None, file=file, text=text, given=options.parse_given(given), **reading
    )
    if out:
        write_new_file(out, to_csv(found.table))
    _show(found, as_json)


@options.reads_tables
def rank(
    run: options.RunFolder,
    texts: options.DraftTexts = None,
    file: options.DraftFile = None,
    text: options.DraftColumn = None,
    given: Given = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Put drafts in order: by the forecast of an analysis with --meaning, or else by effects and bets."""
    _check_column(text, file)
    found = causaltext.rank(
        run,
        texts or None,
        file=file,
        text=text,
        given=options.parse_given(given),
        progress=file is not None,
        **reading,
    )
    warn(Console(stderr=True), found.warnings if as_json else ())
    _show(found, as_json)


def _check_column(text: str | None, file: Path | None) -> None:
    if text and not file:
        raise InputError("--text names a column of --file. Give a draft itself without it, in quotes.")


def _show(found: Any, as_json: bool) -> None:
    if as_json:
        print_json(found.records)
    else:
        say(Console(), repr(found))
