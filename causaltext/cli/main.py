"""The `causaltext` command."""

import gc
import io
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import typer

from causaltext import __version__
from causaltext.base.errors import InputError, Notice
from causaltext.base.output import NARROW
from causaltext.cli.analyze import analyze
from causaltext.cli.checks import calibrate, drop, refute, rename
from causaltext.cli.convert import convert
from causaltext.cli.demo import demo
from causaltext.cli.experiments import decide, plan
from causaltext.cli.inspect import inspect
from causaltext.cli.score import rank, score
from causaltext.cli.serve import serve

COLLECT_AFTER = 100_000  # new objects. Imports make many and no garbage, so Python's 700 only slows them
NEED_TORCH = ("accelerate", "peft", "sentence_transformers", "torch", "transformers")
NO_TORCH = (
    "This needs PyTorch and transformers, which are not installed: Intel Macs cannot have them. Analyses, "
    "rankings and tests work without them. Use another computer for this step."
)

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    serve,
    demo,
    inspect,
    analyze,
    score,
    rank,
    plan,
    decide,
    refute,
    drop,
    rename,
    calibrate,
    convert,
):
    app.command()(command)
for entry in entry_points(group="causaltext.commands"):
    app.command(entry.name)(entry.load())


@app.callback(invoke_without_command=True)
def options(version: bool = typer.Option(False, "--version", help="Show the version and exit.")) -> None:
    """Find which features of your writing cause clicks, comments or votes."""
    if version:
        typer.echo(f"causaltext {__version__}")
        raise typer.Exit


def main() -> None:
    gc.set_threshold(COLLECT_AFTER)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=NARROW)  # a narrow code page must not cost a finished analysis
    try:
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show, warnings.showwarning)
            app(windows_expand_args=False)  # a pattern or a draft with * or ? is no list of files
    except (InputError, OSError) as error:
        _tell("Error", error)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except ModuleNotFoundError as error:
        if error.name not in NEED_TORCH:
            raise
        _tell("Error", InputError(NO_TORCH))
        sys.exit(2)


def _show(as_usual: Callable[..., None], warning: Warning | str, *place: Any) -> None:
    if isinstance(warning, Notice):
        _tell("Warning", warning)
    else:
        as_usual(warning, *place)


def _tell(kind: str, trouble: Exception) -> None:
    message = "".join(each if each.isprintable() else " " for each in str(trouble))
    typer.echo(f"{kind}: {message}", err=True)
