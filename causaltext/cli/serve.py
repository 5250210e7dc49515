"""`causaltext serve`."""

from pathlib import Path
from typing import Annotated

import typer

from causaltext.cli import options


def serve(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="[FOLDER]", help="Holds the runs. Default: the current one.", show_default=False
        ),
    ] = Path(),
    port: Annotated[
        int | None, options.option("N", "Default: 8734, or any free one if that is taken.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    model: Annotated[str | None, options.option("NAME", "For suggestions, as for write.")] = None,
    endpoint: Annotated[str | None, options.option("URL", "For suggestions, as for write.")] = None,
) -> None:
    """Open a page, on this machine only, to analyse exports and work on drafts."""
    from causaltext.web.server import serve

    serve(folder, port=port, opens=not no_browser, model=model, endpoint=endpoint)
