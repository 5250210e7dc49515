"""A run's folder, and the folder of several outcomes' runs. Only what an analysis wrote is ever replaced."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from causaltext.base.errors import InputError
from causaltext.base.folders import check_self_contained, check_writable, write_files
from causaltext.base.output import to_csv
from causaltext.base.records import load_record
from causaltext.report import several_outcomes, tables
from causaltext.report.memo import render_memo
from causaltext.report.page import render_report
from causaltext.run.design import Design
from causaltext.run.findings import FORMAT_VERSION, Run

FIRST_OUTPUTS = ("effects.csv", "spec.json", "report.html", "refutations.csv", "calibration.csv")
OUTPUTS = (*FIRST_OUTPUTS, "memo.md", "curves.csv", "subgroups.csv")
INDEX, SHARED_OUTPUTS = "outcomes.json", ("effects.csv", "report.html", "memo.md")


def _checkable_files(run: Run) -> dict[str, bytes]:
    """The files of a run that refutations change."""
    files = {"report.html": render_report(run).encode(), "run.json": run.to_json()}
    if run.format_version > 1:
        files["memo.md"] = render_memo([run]).encode()
    if run.refutations is not None:
        files["refutations.csv"] = to_csv(tables.refutations_table(run))
    return files


def _run_files(run: Run, design: Design) -> dict[str, bytes]:
    extra = {"curves.csv": tables.curves_table(run), "subgroups.csv": tables.subgroups_table(run)}
    return {
        "effects.csv": to_csv(tables.effects_table(run)),
        "spec.json": run.spec.to_json(),
        "design.parquet": design.to_parquet(),
        **{name: to_csv(table) for name, table in extra.items() if len(table)},
        **_checkable_files(run),
    }


def save_run(folder: Path, run: Run, design: Design) -> None:
    check_destination(folder)
    files = _run_files(run, design)
    write_files(folder, files, remove=set(_earlier_outputs(folder)) - set(files))


def save_checks(folder: Path, run: Run) -> None:
    """Also brings up to date the memo of any other outcomes that the run stands beside."""
    write_files(folder, _checkable_files(run))
    parent = folder.resolve().parent
    names = outcome_folders(_stored(parent / INDEX).get("folders", ())).values()
    if folder.resolve().name in names and all((parent / name / "run.json").exists() for name in names):
        write_files(parent, {"memo.md": render_memo([load_run(parent / name)[0] for name in names]).encode()})


def load_run(folder: Path) -> tuple[Run, Design]:
    if "folders" in _stored(folder / INDEX):
        raise InputError(f"{folder} holds a run for each of several outcomes. Name one of the folders in it.")
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run. Name the --out folder of `causaltext analyze`.")
    check_self_contained(folder, ("run.json", "design.parquet"))
    run = load_record(Run, folder / "run.json", kind="run", version=FORMAT_VERSION)
    path, comparison = folder / "design.parquet", run.comparison
    try:
        design = Design.from_parquet(
            path.read_bytes(), few_groups=comparison.few_groups, related=comparison.related
        )
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run the analysis again.") from error
    if len(design.outcome) != run.spec.provenance.rows or set(design.treatments) != set(comparison.related):
        raise InputError(f"{path} belongs to another run. Run the analysis again.")
    return run, design


def check_destination(folder: Path) -> None:
    check_writable(folder)
    _check_free(folder, set(OUTPUTS) - set(_earlier_outputs(folder)), "run")


def _stored(path: Path) -> dict[str, Any]:
    """Empty unless the file is one of ours."""
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads(path.read_bytes()), dict) and "format_version" in found:
            return found
    return {}


def _earlier_outputs(folder: Path) -> tuple[str, ...]:
    """Those that the folder's run wrote. A memo.md beside a run of format 1 is the user's own."""
    if not (folder / "run.json").exists():
        return ()
    run = _stored(folder / "run.json")
    wrote = {
        "memo.md": run.get("format_version") != 1,
        "curves.csv": any("curve" in each for each in run.get("findings", ())),
        "subgroups.csv": "by" in run,
    }
    return (*FIRST_OUTPUTS, *(name for name, did in wrote.items() if did))


def _check_free(folder: Path, names: Iterable[str], kind: str) -> None:
    for name in sorted(names):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} is not part of an earlier {kind}, and would be overwritten. Move that "
                "file, or name another folder with --out."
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


def check_shared_destination(folder: Path, names: Iterable[str]) -> None:
    check_writable(folder)
    if "folders" not in _stored(folder / INDEX):
        _check_free(folder, (INDEX, *SHARED_OUTPUTS), "analysis of several outcomes")
    for name in outcome_folders(names).values():
        check_destination(folder / name)


def save_outcomes(folder: Path, runs: Mapping[str, tuple[Run, Design]]) -> None:
    """All of them or none."""
    folders, found = outcome_folders(runs), [run for run, _ in runs.values()]
    files = {
        "effects.csv": to_csv(several_outcomes.effects_table(found)),
        "report.html": several_outcomes.render_page(found, list(folders.values())).encode(),
        "memo.md": render_memo(found).encode(),
        INDEX: f"{json.dumps({'format_version': 1, 'folders': folders}, indent=2)}\n".encode(),
    }
    earlier = {f"{each}/{name}" for each in folders.values() for name in _earlier_outputs(folder / each)}
    for outcome, (run, design) in runs.items():
        files |= {f"{folders[outcome]}/{name}": content for name, content in _run_files(run, design).items()}
    write_files(folder, files, remove=earlier - set(files))
