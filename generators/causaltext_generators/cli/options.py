"""Options that several of the generators' commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from causaltext.cli import options

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="The --out folder of a training.")]
Temperature = Annotated[
    float | None,
    options.option("X", "Lower is safer and more alike; 1 is the model as trained. Default: 0.7."),
]
Prompts = Annotated[
    int | None, options.option("N", "Test prompts to write for. Default: 500, or fewer for long texts.")
]
LanguageModel = Annotated[
    str | None, options.option("CHECKPOINT", "The untouched model that rates fluency. Default: the base.")
]


Endpoint = Annotated[
    str | None, options.option("URL", "An OpenAI-compatible server, which is then sent your texts.")
]


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
