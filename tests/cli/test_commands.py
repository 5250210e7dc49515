import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from causaltext import Spec
from causaltext.analysis import analyze as analysis
from causaltext.analysis import result
from causaltext.checks.refutations import combined_estimate
from causaltext.simulate.posts import DECOY, EFFECTS, REVERSED


def test_the_demo_recovers_its_planted_effects_and_not_its_decoy(cli, tmp_path):
    shown = cli("demo", "--out", tmp_path)
    effects = pd.read_csv(tmp_path / "effects.csv").set_index(["estimator", "feature"])
    for name, truth in EFFECTS.items():
        assert effects.ci_low["combined", name] < truth < effects.ci_high["combined", name]
    assert DECOY not in [feature.name for feature in Spec.load(tmp_path).features]
    assert effects.ci_low["naive", DECOY] > 0 > effects.ci_high["naive", REVERSED]
    assert (shown.status, "Truth" in shown.out) == (0, True)
    assert {feature.name for feature in Spec.load(tmp_path).features} == {"question", "number", "negation"}
    assert not pd.read_csv(tmp_path / "bets.csv").is_bet.any()
    assert len(pd.read_csv(tmp_path / "posts.csv")) == 2000


def test_help_imports_nothing_heavy():
    code = "import sys; from causaltext.cli.main import main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "pandas", "torch", "pydantic"} & set(loaded.split()) == set()


def test_analyze_reports_what_it_left_out_and_what_it_found(cli, posts, tmp_path):
    posts.assign(text=posts.text.mask(posts.index < 7)).to_csv(tmp_path / "posts.csv")
    shown = cli(
        "analyze", tmp_path / "posts.csv", "--text", "text", "--outcome", "comments", "--scale", "log",
        "--adjust", "topic", "--feature", "question", "--pattern", "cheap=cheap", "--out", tmp_path / "run",
    )  # fmt: skip
    assert shown.status == 0
    assert "7 rows were left out for having no 'text'" in shown.out
    assert "topic (category)" in shown.out
    assert [line.split()[-1] for line in shown.out.splitlines() if " to +" in line] == ["raises", "unclear"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, ["--outcome", "coments"], "no column 'coments'. Did you mean 'comments'?"),
        (None, ["--outcome", "topic"], "in row 2 of posts.csv"),
        (lambda table: table.assign(comments=3), [], "does not vary"),
        (lambda table: table.assign(shown=table.index), ["--per", "shown"], "must be above zero"),
        (lambda table: table.assign(comments=table.comments - 9), ["--scale", "log"], "Use --scale raw"),
        (lambda table: table[:20], [], "Too few rows"),
        (lambda table: table[:0], [], "Too few rows"),
        (None, ["--pattern", "open=("], "not a valid regular expression"),
        (None, ["--pattern", "nameless"], "NAME=REGEX"),
        (None, ["--pattern", "question=why"], "already a feature"),
        (None, ["--feature", "questions"], "Did you mean 'question'?"),
        (None, ["--feature-column", "topic"], "not a number"),
        (None, ["--scale", "sqrt"], "'raw' or 'log'"),
        (None, ["--seed", "-1"], "seed must be"),
        (None, ["--encoding", "klingon"], "unknown encoding"),
        (None, ["--min-effect", "0.1"], "--preset paper"),
    ],
)
def test_bad_input_gets_one_message_before_any_fit(
    change, options, message, cli, posts, run_folder, monkeypatch
):
    monkeypatch.setattr(analysis, "build_run", None)
    file, before = run_folder.parent / "posts.csv", (run_folder / "spec.json").read_bytes()
    (change(posts) if change else posts).to_csv(file, index=False)
    outcome = [] if "--outcome" in options else ["--outcome", "comments"]
    shown = cli("analyze", file, "--text", "text", *outcome, "--out", run_folder, *options)
    assert shown.status == 2
    assert message in shown.err
    assert shown.err.count("\n") == 1
    assert (run_folder / "spec.json").read_bytes() == before


@pytest.mark.parametrize(("out", "message"), [("report.html", "is a file"), (".", "would be overwritten")])
def test_someone_elses_files_are_not_overwritten(out, message, cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    shown = cli("analyze", "posts.csv", "--text", "text", "--outcome", "comments", "--out", tmp_path / out)
    assert (shown.status, message in shown.err) == (2, True)


def test_refute_adds_to_the_report_and_leaves_the_spec(cli, run_folder):
    spec = (run_folder / "spec.json").read_bytes()
    shown = cli("refute", run_folder, "--simulations", "3")
    table = pd.read_csv(run_folder / "refutations.csv")
    assert table.groupby("feature").refuter.nunique().to_dict() == {"negation": 4, "number": 4, "question": 4}
    assert table.passed.all()
    assert "Every feature passed" in shown.out
    assert "stability check only" in (run_folder / "report.html").read_text("utf-8")
    assert (run_folder / "spec.json").read_bytes() == spec


def test_a_feature_that_fails_leaves_the_spec_and_the_brief(cli, run_folder, monkeypatch):
    def flipped(sample, **options):
        found = combined_estimate(sample, **options)
        return replace(found, estimate=-found.estimate)

    monkeypatch.setattr(result, "combined_estimate", flipped)
    monkeypatch.chdir(run_folder.parent)
    shown = cli("refute", "run", "--feature", "number", "--simulations", "2")
    assert "No verdict on a number" in (run_folder / "memo.md").read_text("utf-8") and "left the" in shown.out
    checked = Spec.load(run_folder)
    assert [feature.name for feature in checked.features] == ["question", "negation"]
    assert checked.index.weights == pytest.approx([3, -2.5], abs=0.8)
    assert cli("drop", "run", "number", "--out", "checked.json").status == 0
    assert Spec.load("checked.json").features == checked.features


def test_calibrate_finds_large_effects_and_misses_tiny_ones(cli, run_folder):
    def detected(effect):
        shown = cli("calibrate", run_folder, "--runs", "3", "--effect", effect)
        assert len(pd.read_csv(run_folder / "calibration.csv")) == 12
        return next(line for line in shown.out.splitlines() if "effects found" in line)

    assert "6 of 6" in detected(8)
    assert "0 of 6" in detected(0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["refute", "."], "is not a run"),
        (["refute", "run", "--feature", "numbers"], "Did you mean 'number'?"),
        (["drop", "run", "exclamation", "--out", "new.json"], "has no feature 'exclamation'"),
        (["drop", "run", "number", "--out", "run/spec.json"], "exists already"),
        (["calibrate", "run", "--runs", "0"], "above zero"),
    ],
)
def test_the_checks_refuse_bad_input(arguments, message, cli, run_folder, monkeypatch):
    monkeypatch.chdir(run_folder.parent)
    shown = cli(*arguments)
    assert (shown.status, message in shown.err) == (2, True)


def test_without_torch_a_generator_is_refused_in_one_sentence(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from causaltext.cli.main import main; main()"
    command = [sys.executable, "-c", code, "generate", tmp_path, "--target", "high", "--keywords", "wok"]
    shown = subprocess.run(command, capture_output=True, text=True)
    assert shown.returncode == 2 and shown.stderr.startswith("Error: This needs PyTorch")
