"""No command touches what it did not write, and two at once never mix."""

import itertools
import json
import os
import shutil
from functools import partial

import pytest

from causaltext import Analysis, InputError
from causaltext.analysis.revisions import with_refutations
from causaltext.analysis.storage import revise_run
from causaltext.base import folders
from causaltext.base.journal import JOURNAL, PLAN, replace_files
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


def save_refutation(folder, run, feature):
    test = Refutation(feature=feature, refuter="data_subset", passed=True, expected=0, simulations=2)
    revise_run(folder, run, lambda now: with_refutations(now, [test]))


def test_checks_join_other_checks_and_never_a_newer_run(analysis, run_folder):
    for feature in ("question", "number"):
        save_refutation(run_folder, analysis.run, feature)
    assert [each.feature for each in Analysis.load(run_folder).run.refutations] == ["question", "number"]
    Analysis(analysis.run.model_copy(update={"source": "new.csv"})).save(run_folder)
    before = contents(run_folder)
    with pytest.raises(InputError, match="new analysis meanwhile"):
        save_refutation(run_folder, analysis.run, "question")
    assert contents(run_folder) == before and not (run_folder / "refutations.csv").exists()


def test_a_folder_in_use_is_refused(analysis, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "WAIT_SECONDS", 0.05)
    with folders.locked(tmp_path / "run"), pytest.raises(InputError, match="Another causaltext process"):
        analysis.save(tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["effects.csv", "report.html", "memo.md"])
def test_a_file_that_is_open_elsewhere_leaves_the_earlier_run(name, analysis, run_folder, monkeypatch):
    for each in ("effects.csv", "spec.json", "report.html"):
        (run_folder / each).write_text("earlier")
    before, replace = contents(run_folder), os.replace

    def as_on_windows(source, target):
        if source.name == name:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(InputError, match=f"{name}.*close it"):
        analysis.save(run_folder)
    assert contents(run_folder) == before


def killed_at(step, act, folder, monkeypatch):
    """A copy of the folder as a kill before that move would leave it; None if there are fewer moves."""
    copy, moves, replace = folder.with_name(f"{folder.name}-{step}"), itertools.count(), os.replace

    def watched(source, target):
        if next(moves) == step:
            shutil.copytree(folder, copy)
        replace(source, target)

    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", watched)
        act()
    return copy if copy.exists() else None


def visible(folder):
    return {
        str(path.relative_to(folder)): text
        for path, text in contents(folder).items()
        if "/." not in f"/{path.relative_to(folder).as_posix()}"
    }


def test_a_kill_between_any_two_moves_mixes_nothing_and_is_undone_even_if_killed_again(tmp_path, monkeypatch):
    old, new = {"a": b"old", "b": b"old", "gone": b"old"}, {"a": b"new", "b": b"new", "fresh": b"new"}
    for step in range(7):
        (folder := tmp_path / f"run{step}").mkdir()
        replace_files(folder, old)
        left = killed_at(step, partial(replace_files, folder, new, remove=old), folder, monkeypatch)
        assert len(set(visible(left).values())) <= 1
        again = killed_at(1, partial(folders.finish_interrupted, left), left, monkeypatch) or left
        folders.finish_interrupted(again)
        assert visible(left) == visible(again) == old and visible(folder) == new
        assert not (again / JOURNAL).exists()


@pytest.mark.parametrize("step", [3, 12])
def test_a_run_whose_writer_was_killed_opens_and_can_be_replaced(step, analysis, run_folder, monkeypatch):
    newer = Analysis(analysis.run.model_copy(update={"source": "new.csv"}))
    left = killed_at(step, partial(newer.save, run_folder), run_folder, monkeypatch)
    opened = shutil.copytree(left, left.with_name("opened"))
    assert len(visible(left)) < len(visible(run_folder))
    assert Analysis.load(opened).run.source == analysis.run.source
    newer.save(left)
    assert visible(left) == visible(run_folder)


def test_a_strangers_journal_reaches_nothing_outside_its_folder(tmp_path):
    (journal := tmp_path / "run" / JOURNAL).mkdir(parents=True)
    (tmp_path / "mine").write_text("mine")
    (journal / "old-1").write_text("theirs")
    (journal / PLAN).write_text(json.dumps({"names": ["../mine", "../planted"], "written": 2}))
    folders.finish_interrupted(tmp_path / "run")
    assert visible(tmp_path) == {"mine": b"mine"}
