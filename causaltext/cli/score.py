"""`causaltext score`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext
from causaltext.base.errors import InputError
from causaltext.base.folders import check_new_file, write_new_file
from causaltext.base.output import say, to_csv
from causaltext.cli import options


@options.reads_tables
def score(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The spec.json of an analysis.")],
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT...", help="One draft, or rivals, each in quotes.")
    ] = None,
    file: Annotated[Path | None, options.option("FILE", "A table of drafts.", "--file")] = None,
    text: Annotated[str | None, options.option("COL", "Its column of drafts. Default: the spec's.")] = None,
    out: Annotated[Path | None, options.option("CSV", "A new file for all the scores.")] = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Say what a draft's features are expected to do, and what to change."""

    if text and not file:
        raise InputError("--text names a column of --file. Give a draft itself without it, in quotes.")
    if out:
        check_new_file(out)
    found = causaltext.score(spec, texts or None, file=file, text=text, **reading)
    if out:
        write_new_file(out, to_csv(found.table))
    if as_json:
        sys.stdout.writelines(f"{json.dumps(each)}\n" for each in found.records)
    else:
        say(Console(), repr(found))
