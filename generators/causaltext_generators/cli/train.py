"""`causaltext train`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

import causaltext_generators
from causaltext.base.errors import InputError
from causaltext.base.output import command_line, new_table, plain, say
from causaltext.cli import options
from causaltext_generators.cli.options import Endpoint, given


def _show_settings(adapter: str | None) -> None:
    if adapter is None:
        return
    from causaltext_generators.adapter import find_adapter
    from causaltext_generators.training.settings import listed

    table = new_table(left=("Setting", "Default", "Meaning"))
    for name, value, meaning in listed(find_adapter(adapter)):
        table.add_row(plain(name), plain(_as_shown(value)), plain(meaning))
    table.columns[0].no_wrap = True
    Console().print(table)
    raise typer.Exit


def _as_shown(default: Any) -> str:
    if default is None:
        return "auto"
    return "none" if default == () else str(default)


SHOW_SETTINGS = typer.Option(
    metavar="ADAPTER", help="List what --set can change, and exit.", is_eager=True, callback=_show_settings
)


@options.reads_tables
def train(
    adapter: Annotated[
        str, typer.Argument(metavar="ADAPTER", help="hf, chat, gpt2, cvae, or one that a package adds.")
    ],
    files: options.Files,
    spec: Annotated[Path, options.option("SPEC", "The spec.json of an analysis.", "--spec")],
    out: Annotated[Path, options.option("MODEL", "The folder for the model. Repeat the command to resume.")],
    base: Annotated[
        str | None,
        options.option(
            "CHECKPOINT", "A pretrained model's name or folder. For chat, its name at the endpoint."
        ),
    ] = None,
    minutes: Annotated[float | None, options.option("N", "Stop training after this long.")] = None,
    presets: Annotated[
        list[str] | None,
        options.option("NAME", "baseline or paper; for cvae also metric. May repeat.", "--preset"),
    ] = None,
    settings: Annotated[
        list[str] | None,
        options.option("NAME=VALUE", "A setting, such as metric_weight=0. May repeat.", "--set"),
    ] = None,
    show_settings: Annotated[str | None, SHOW_SETTINGS] = None,
    topic_column: Annotated[str | None, options.option("COL", "Your own topics, in place of LDA's.")] = None,
    keywords_column: Annotated[
        str | None, options.option("COL", "Your own keywords, in place of TF-IDF's.")
    ] = None,
    pairs: Annotated[
        str | None, options.option("COL", "Joins rival texts for one story, to learn rewriting from them.")
    ] = None,
    story: Annotated[str | None, options.option("COL", "What each text is about. For hf and chat.")] = None,
    endpoint: Endpoint = None,
    seed: options.Seed = None,
    **reading: Any,
) -> None:
    """Train a generator to write toward a level of the outcome."""

    flags = given(**locals())  # each is named as its parameter of `train`
    flags["settings"] = _parse_settings(settings or [])
    causaltext_generators.train(source=flags.pop("files"), **flags.pop("reading"), **flags, progress=True)
    if os.environ.get("RANK", "0") == "0":
        command = command_line(
            [
                "causaltext",
                "generate",
                str(out),
                "--target",
                "high",
                "--keywords",
                "one, two",
                *(("--endpoint", endpoint) if endpoint else ()),
            ]
        )
        say(Console(), f"Model: {out}\nWrite with it: {command}")


def _parse_settings(assignments: list[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if not value:
            raise InputError(f"--set {assignment!r} must be NAME=VALUE, such as epochs=3.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
