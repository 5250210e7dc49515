"""The command that repeats a run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from causaltext.base.output import command_line
from causaltext.run.request import Request, shown_path
from causaltext.run.run import Run

SOME_RUN = Path("RUN")  # stands for the folder of a run that has none
SOME_FILE, OUT = "table.csv", "repeated"
NEXT_MONTH = (
    "Next month, analyse the new export with --like and this report's folder. That needs no other option but "
    "--out, and tells what has changed."
)


@dataclass(frozen=True)
class Repeat:
    opening: str
    command: str
    closing: str = NEXT_MONTH


def flag_of(option: str, value: object) -> str:
    """One that may repeat is in the singular."""
    name = option.removesuffix("s") if isinstance(value, list | dict) else option
    return f"--{name.replace('_', '-')}"


def how_to_repeat(runs: Sequence[Run], folder: Path) -> Repeat:
    """For the runs of one analysis. Options are spelled out, unless a run holds what no flag can say."""
    run = runs[0]
    source = Path(run.source).name if Path(run.source).suffix else None
    request = run.request or Request(files=tuple(filter(None, [source])), options={})
    flags = None if any(map(_has_history, runs)) or _has_functions(run) else _flags(request)
    if not flags:
        flags = ["--like", shown_path(folder)]
    said = ["To repeat this analysis, run this in the folder that has its files."]
    if not (request.files or request.is_of_tests):
        said.append(f"First save the table as {SOME_FILE}.")
    if request.had_endpoint:
        flags += ["--endpoint", "URL"]
        said.append("For URL, put the address of the server that is to get the texts.")
    if _has_functions(run):
        said.append("It leaves out the features that were Python functions.")
    files = request.files or ([] if request.is_of_tests else [SOME_FILE])
    return Repeat(" ".join(said), command_line(["causaltext", "analyze", *files, *flags, "--out", OUT]))


def _has_functions(run: Run) -> bool:
    return any(finding.definition.source == "function" for finding in run.findings)


def _has_history(run: Run) -> bool:
    return bool(run.spec.selection.dropped) or any(finding.has_changed for finding in run.findings)


def _flags(request: Request) -> list[str] | None:
    if request.paths:
        return None
    words = []
    for option, value in request.options.items():
        if value is True:
            words.append(flag_of(option, value))
            continue
        for argument in _arguments(option, value):
            if argument is None or not argument.isprintable():
                return None
            words += [flag_of(option, value), argument]
    return words


def _arguments(option: str, value: object) -> Iterator[str | None]:
    """None for what cannot be typed, such as a concept's examples."""
    if not isinstance(value, Mapping):
        yield from map(str, value if isinstance(value, list) else [value])
        return
    for name, meaning in value.items():
        if isinstance(meaning, str) and re.fullmatch(r"\w[\w -]*", name):
            yield f"{name}={meaning}"
        else:
            yield name if option == "adjust_patterns" and name == meaning else None
