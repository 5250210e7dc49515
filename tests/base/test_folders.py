"""No command touches what it did not write, and two at once never mix."""

import os

import pytest

from causaltext import Analysis, InputError
from causaltext.analysis.storage import save_refutations
from causaltext.base import folders
from causaltext.run.findings import Refutation


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "theirs",
    [
        {"run.json": '{"format_version": 1, "job": 7}', "spec.json": "mine", "calibration.csv": "mine"},
        {"run.json": "[]"},
        {"design.parquet": "mine"},
    ],
)
def test_a_strangers_files_are_refused_whole(theirs, analysis, tmp_path):
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        analysis.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_model_beside_a_run_keeps_its_spec(cli, analysis, run_folder):
    (run_folder / "model.json").write_text("{}")
    assert (
        "holds a model" in cli("analyze", "a.csv", "--text", "a", "--outcome", "b", "--out", run_folder).err
    )
    with pytest.raises(InputError, match=r"spec\.json"):
        analysis.save(run_folder)


def test_a_users_tables_in_a_run_are_neither_removed_nor_replaced(cli, analysis, run_folder):
    for name, command in (("refutations.csv", "refute"), ("calibration.csv", "calibrate")):
        (run_folder / name).write_text("mine")
        analysis.save(run_folder)
        assert cli(command, run_folder).status == 2 and (run_folder / name).read_text() == "mine"


def refuted(run, feature):
    test = Refutation(feature=feature, refuter="data_subset", passed=True, expected=0, simulations=2)
    return run.model_copy(update={"refutations": (test,)})


def test_checks_join_other_checks_and_never_a_newer_run(analysis, run_folder):
    for feature in ("question", "number"):
        save_refutations(run_folder, refuted(analysis._run, feature))
    assert [each.feature for each in Analysis.load(run_folder)._run.refutations] == ["question", "number"]
    Analysis(analysis._run.model_copy(update={"source": "new.csv"}), analysis._design).save(run_folder)
    before = contents(run_folder)
    with pytest.raises(InputError, match="new analysis meanwhile"):
        save_refutations(run_folder, refuted(analysis._run, "question"))
    assert contents(run_folder) == before and not (run_folder / "refutations.csv").exists()


def test_a_folder_in_use_is_refused(analysis, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "WAIT_SECONDS", 0.05)
    with folders.locked(tmp_path / "run"), pytest.raises(InputError, match="Another causaltext command"):
        analysis.save(tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["effects.csv", "report.html", "memo.md"])
def test_a_file_that_is_open_elsewhere_leaves_the_earlier_run(name, analysis, run_folder, monkeypatch):
    for each in ("effects.csv", "spec.json", "report.html"):
        (run_folder / each).write_text("earlier")
    before, replace = contents(run_folder), os.replace

    def as_on_windows(source, target):
        if target.name == name:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(InputError, match=f"{name}.*close it"):
        analysis.save(run_folder)
    assert contents(run_folder) == before
