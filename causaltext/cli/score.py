"""`causaltext score`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from causaltext.cli import options
from causaltext.errors import InputError


def score(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The spec.json of an analysis.")],
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT...", help="One draft, or rivals, each in quotes.")
    ] = None,
    file: Annotated[Path | None, options.option("FILE", "A table of drafts.", "--file")] = None,
    text: Annotated[str | None, options.option("COL", "Its column of drafts. Default: the spec's.")] = None,
    out: Annotated[Path | None, options.option("CSV", "A new file for all the scores.")] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
) -> None:
    """Say what a draft's features are expected to do, and what to change."""
    from rich.console import Console

    from causaltext.records import check_writable, write_files
    from causaltext.report.tables import to_csv
    from causaltext.report.terminal import say
    from causaltext.scoring import drafts

    if text and not file:
        raise InputError("--text names a column of --file. Give a draft itself without it, in quotes.")
    if out:
        check_writable(out.parent)
        if out.exists():
            raise InputError(f"{out} exists already. Name a new file with --out.")
    found = drafts.score(
        spec, texts or None, file=file, text=text, encoding=encoding, sheet=sheet, decimal=decimal
    )
    if out:
        write_files(out.parent, {out.name: to_csv(found.table)})
    if as_json:
        sys.stdout.writelines(f"{json.dumps(each)}\n" for each in found.records)
    else:
        say(Console(), repr(found))
