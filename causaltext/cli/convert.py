"""`causaltext convert`."""

from pathlib import Path
from typing import Annotated

import typer

import causaltext
from causaltext.base.errors import InputError
from causaltext.base.folders import check_writable, write_new_file


def convert(
    layout: Annotated[str, typer.Argument(metavar="LAYOUT", help="nyt, nyt-comments, webhose or upworthy.")],
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="The downloaded files, or their folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .parquet file.")],
) -> None:
    """Turn a public data set into a table for analyze."""

    if out.suffix != ".parquet" or out.exists():
        raise InputError(f"--out must name a new file that ends in .parquet, not {out}.")
    check_writable(out.parent)
    table = causaltext.convert(layout, paths)
    write_new_file(out, table.to_parquet(index=False))
    typer.echo(
        "\n".join([*table.attrs["notes"], f"Wrote {len(table):,} rows to {out}: {', '.join(table.columns)}."])
    )
