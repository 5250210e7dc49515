"""The one way to open a run."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from causaltext.base.errors import InputError
from causaltext.base.folders import check_self_contained, finish_interrupted, stored
from causaltext.base.records import load_record
from causaltext.run.migrations import migrated, with_lists_by
from causaltext.run.run import FORMAT_VERSION, Run
from causaltext.spec import Spec

INDEX = "outcomes.json"  # of a folder of several outcomes' runs


class HasRun(Protocol):
    @property
    def run(self) -> Run: ...


RunSource: TypeAlias = Run | HasRun | str | PathLike[str]


def open_run(source: RunSource) -> Run:
    """From itself, an analysis or a folder."""
    if isinstance(source, str | PathLike):
        finish_interrupted(Path(source))
        return _read(Path(source))
    if not isinstance(run := getattr(source, "run", source), Run):
        raise InputError(f"A {type(source).__name__} is no run. Pass one analysis, or its folder.")
    return run


def _read(folder: Path) -> Run:
    if "folders" in stored(folder / INDEX):
        raise InputError(f"{folder} holds a run for each of several outcomes. Name one of the folders in it.")
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run. Name the --out folder of `causaltext analyze`.")
    check_self_contained(folder, ("run.json", "spec.json", "design.parquet", "ranker.parquet"))
    run = load_record(
        Run, folder / "run.json", kind="run", version=FORMAT_VERSION, migrate=partial(_with_spec, folder)
    )
    if not _belong_together(run.spec, run.data_hash, [finding.definition.name for finding in run.findings]):
        raise InputError(f"{folder / 'spec.json'} belongs to another run. Restore it, or analyze again.")
    return run.holding(folder.resolve(), folder.resolve() if run.forecasting else None)


def _with_spec(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
    """Before format 5, `run.json` had a copy of the spec, which serves if the file is gone or a model's."""
    run = with_lists_by(run)
    if run["format_version"] == FORMAT_VERSION:
        return run | {"spec": Spec.load(folder)}
    run = migrated(run)
    names = [finding["definition"]["name"] for finding in run["findings"]]
    if (folder / "spec.json").exists() and _belong_together(
        spec := Spec.load(folder), run["data_hash"], names
    ):
        run["spec"] = spec
    return run


def _belong_together(spec: Spec, data_hash: str, names: list[str]) -> bool:
    return spec.provenance.data_hash == data_hash and {feature.name for feature in spec.features} <= set(
        names
    )
