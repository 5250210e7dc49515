"""A run's folder, and the folder of several outcomes' runs. Only what an analysis wrote is ever replaced."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from causaltext.base.errors import InputError
from causaltext.base.folders import Output, check_writable, finish_interrupted, locked, stored
from causaltext.base.journal import replace_files
from causaltext.base.output import to_csv
from causaltext.report import several_outcomes
from causaltext.report.files import FOR_A_PAPER, PLOT, ROWS, run_files
from causaltext.report.memo import render_memo
from causaltext.report.repeat import how_to_repeat
from causaltext.run.opening import INDEX, open_run
from causaltext.run.ranker import FILE as RANKER
from causaltext.run.run import FORMAT_VERSION, Run
from causaltext.spec import Spec

ALWAYS = ("run.json", "design.parquet", "spec.json", "effects.csv", "report.html")

SINCE_FORMAT_4 = ("bets.csv", f"{PLOT}.png", f"{PLOT}.pdf")
OUTPUTS = (*ALWAYS, *SINCE_FORMAT_4, *FOR_A_PAPER, "memo.md", "curves.csv", "subgroups.csv")
MEANING_OUTPUTS = ("topics.csv", RANKER)
CALIBRATION, CALIBRATION_HEADER = "calibration.csv", b"run,feature,planted,truth,"
MODEL_FILES = ("model.json", "checkpoint.safetensors")  # a model there relies on the spec.json beside it
SHARED_OUTPUTS = ("effects.csv", "report.html", "memo.md")


def _earlier_files(folder: Path) -> list[str]:
    """Those that the folder's run wrote. A memo.md beside a run of format 1 is the user's own."""
    run = stored(folder / "run.json", up_to=FORMAT_VERSION)
    if not {"findings", "comparison", "histogram"} <= run.keys():
        return []
    calibration = folder / CALIBRATION
    wrote = dict.fromkeys(ALWAYS, True) | {
        "spec.json": not any((folder / name).exists() for name in MODEL_FILES),
        "memo.md": run["format_version"] != 1,
        **dict.fromkeys(SINCE_FORMAT_4, run["format_version"] >= 4),
        **dict.fromkeys(FOR_A_PAPER, "versions" in run and any(each["effects"] for each in run["findings"])),
        ROWS: "export_rows" in run.get("request", {}).get("options", ()),
        "curves.csv": any("curve" in each for each in run["findings"]),
        "subgroups.csv": "by" in run,
        "topics.csv": "topics" in run,
        RANKER: "forecasting" in run,
        "refutations.csv": run.get("refutations") is not None,
        CALIBRATION: calibration.is_file() and calibration.read_bytes().startswith(CALIBRATION_HEADER),
    }
    for name, digest in run.get("sheets", {}).items():  # one that has been written in is the user's
        path = folder / Path(name).name
        wrote[path.name] = path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest
    return [name for name, did in wrote.items() if did]


def _files_for(folder: Path, run: Run) -> dict[str, bytes]:
    """With the sheets of texts to label, except where the user's labels would be lost."""
    earlier = RUN.earlier(folder)
    blank = {name: (folder / name).read_bytes() for name in run.sheets or () if name in earlier}
    sheets = {**blank, **run.unsaved_sheets}.items()
    free = {name: sheet for name, sheet in sheets if name in earlier or not os.path.lexists(folder / name)}
    return free | run_files(run, folder)


RUN = Output("run", _earlier_files)
OUTCOMES = Output.marked("analysis of several outcomes", INDEX, "folders", SHARED_OUTPUTS)


def check_destination(folder: Path, *, meaning: bool = False, rows: bool = False) -> None:
    if any((folder / name).exists() for name in MODEL_FILES) and (folder / "spec.json").exists():
        raise InputError(
            f"{folder} holds a model, which needs the analysis that is there. Name another folder with --out."
        )
    RUN.check(folder, [*OUTPUTS, *(MEANING_OUTPUTS if meaning else ()), *([ROWS] if rows else ())])


def save_run(folder: Path, run: Run) -> None:
    check_writable(folder)
    finish_interrupted(folder)
    RUN.write(folder, _files_for(folder, run))


def check_revisable(folder: Path, name: str) -> None:
    """Refuse, before any long work, a run whose files could not be written again with `name` among them."""
    RUN.check(folder, {name, "memo.md", *SINCE_FORMAT_4})


def revise_run(
    folder: Path, seen: Run, change: Callable[[Run], Run], more: Mapping[str, bytes] | None = None
) -> Run:
    """Applies `change` to the folder's run as it is now, so that two commands' changes add up.

    `seen` is the run that the change was worked out for, and `more` holds further files.
    """
    finish_interrupted(folder)
    with locked(folder):
        before = open_run(folder)
        if _identity(before) != _identity(seen):
            raise InputError(f"{folder} got a new analysis meanwhile, so this was not saved. Run it again.")
        files = {**(more or {}), **run_files(run := change(before), folder)}
        if run.spec == before.spec and (folder / "spec.json").exists() and Spec.load(folder) == run.spec:
            del files["spec.json"]  # a model in the folder may rely on it
        elif any((folder / name).exists() for name in MODEL_FILES):
            raise InputError(
                f"{folder} holds a model, whose spec.json would change. Use a copy without the model."
            )
        RUN.check_free(folder, files)
        replace_files(folder, files)
    refresh_shared(folder)
    return run


def refresh_shared(folder: Path) -> None:
    """If the folder's run is one of several outcomes', draws again what they have in common."""
    parent = folder.resolve().parent
    names = list(outcome_folders(stored(parent / INDEX).get("folders", ())).values())
    if folder.resolve().name in names and all((parent / name / "run.json").exists() for name in names):
        with locked(parent):
            replace_files(parent, _shared_files([open_run(parent / name) for name in names], names, parent))


def _identity(run: Run) -> object:
    return (
        run.source,
        run.spec.provenance,
        [(finding.definition, finding.effects) for finding in run.findings],
    )


def outcome_folders(names: Iterable[str]) -> dict[str, str]:
    """For each outcome, a folder name that is safe on any system."""
    found: dict[str, str] = {}
    for name in names:
        folder = re.sub(r"\W+", "_", name).strip("_")[:60] or "outcome"
        while folder.casefold() in map(str.casefold, found.values()):
            folder += "_2"
        found[name] = folder
    return found


def check_shared_destination(folder: Path, names: Iterable[str], *, meaning: bool, rows: bool) -> None:
    OUTCOMES.check(folder, (INDEX, *SHARED_OUTPUTS))
    for name in outcome_folders(names).values():
        check_destination(folder / name, meaning=meaning, rows=rows)


def save_outcomes(folder: Path, runs: Mapping[str, Run]) -> None:
    """All of them or none."""
    folders = outcome_folders(runs)
    files = _shared_files(list(runs.values()), list(folders.values()), folder)
    files[INDEX] = f"{json.dumps({'format_version': 1, 'folders': folders}, indent=2)}\n".encode()
    with locked(folder), ExitStack() as locks:
        OUTCOMES.check_free(folder, files)
        for outcome, run in runs.items():
            locks.enter_context(locked(folder / folders[outcome]))
            RUN.check_free(folder / folders[outcome], own := _files_for(folder / folders[outcome], run))
            files |= {f"{folders[outcome]}/{name}": content for name, content in own.items()}
        earlier = [f"{inner}/{name}" for inner in folders.values() for name in RUN.earlier(folder / inner)]
        replace_files(folder, files, remove=earlier)


def _shared_files(runs: Sequence[Run], folders: Sequence[str], folder: Path) -> dict[str, bytes]:
    repeat = how_to_repeat(runs, folder)
    return {
        "effects.csv": to_csv(several_outcomes.effects_table(runs)),
        "report.html": several_outcomes.render_page(runs, folders, repeat).encode(),
        "memo.md": render_memo(runs, repeat).encode(),
    }
