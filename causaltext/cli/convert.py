"""`causaltext convert`."""

from pathlib import Path
from typing import Annotated

import typer

from causaltext.errors import InputError


def convert(
    layout: Annotated[str, typer.Argument(metavar="LAYOUT", help="nyt, nyt-comments, webhose or upworthy.")],
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="The downloaded files, or their folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .parquet file.")],
) -> None:
    """Turn a public data set into a table for analyze."""
    from causaltext.corpus import layouts
    from causaltext.records import check_writable, write_files

    if out.suffix != ".parquet" or out.exists():
        raise InputError(f"--out must name a new file that ends in .parquet, not {out}.")
    check_writable(out.parent)
    table = layouts.convert(layout, paths)
    write_files(out.parent, {out.name: table.to_parquet(index=False)})
    typer.echo(
        "\n".join([*table.attrs["notes"], f"Wrote {len(table):,} rows to {out}: {', '.join(table.columns)}."])
    )
