import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from tiny import one_liners

import causaltext
from causaltext import Analysis, InputError
from causaltext.effects.groups import demean
from causaltext.report.page import render_report
from causaltext.simulate.posts import EFFECTS


def analyze(table, **options):
    return causaltext.analyze(table, **{"text": "text", "outcome": "comments", **options})


def effects(analysis, estimator="combined"):
    return analysis.effects.query("estimator == @estimator").set_index("feature")


def test_planted_effects_are_found_where_the_raw_difference_misleads(analysis):
    found, raw = effects(analysis), effects(analysis, "naive")
    for name, truth in EFFECTS.items():
        assert abs(found.estimate[name] - truth) < 3 * found.std_error[name]
    assert found.verdict.to_dict() == {
        "question": "raises",
        "exclamation": "unclear",
        "number": "raises",
        "negation": "lowers",
    }
    assert (raw.verdict["exclamation"], raw.verdict["number"]) == ("raises", "lowers")
    assert [feature.name for feature in analysis.spec.features] == ["question", "number", "negation"]


def test_the_estimators_differ_and_their_combination_stays_near_both(analysis):
    neural, econml, combined = (effects(analysis, name) for name in ("neural", "econml", "combined"))
    assert (neural.estimate != econml.estimate).all()
    for own in (neural, econml):
        assert ((own.estimate - combined.estimate).abs() < combined.std_error).all()


def test_the_same_seed_gives_the_same_files(posts, saved_run, tmp_path):
    analyze(posts, features=list(EFFECTS), out=tmp_path)
    for name in ("effects.csv", "spec.json", "report.html"):
        assert (tmp_path / name).read_bytes() == (saved_run / name).read_bytes()


def test_a_saved_run_loads_unchanged(analysis, saved_run):
    loaded = Analysis.load(saved_run)
    pd.testing.assert_frame_equal(loaded.effects, analysis.effects)
    assert (
        loaded.run.design.covariates(["number"])[:] == analysis.run.design.covariates(["number"])[:]
    ).all()
    assert pd.read_csv(saved_run / "effects.csv").estimate.tolist() == pytest.approx(
        analysis.effects.estimate, rel=1e-12
    )


def test_patterns_columns_and_functions_are_features_like_any_other(posts):
    rng = np.random.default_rng(0)
    slides = rng.integers(0, 4, len(posts)).astype(float)
    gain = 4 * posts.text.str.contains("cheap") + 3 * (slides > 1) - 4 * posts.text.str.contains("More soon")
    table = posts.assign(
        slides=np.where(rng.random(len(posts)) < 0.05, np.nan, slides), comments=posts.comments + gain
    )
    found = analyze(
        table,
        features="cheap",
        patterns={"cheap": "cheap"},
        feature_columns="slides",
        functions={"short": lambda text: len(text) % 2},
    )
    assert effects(found).estimate.to_dict() == pytest.approx({"cheap": 4, "slides": 3, "short": 0}, abs=1)
    assert effects(found).n["slides"] <= table.slides.count()
    assert {feature.name: feature.from_text for feature in found.spec.features} == {
        "cheap": True,
        "slides": False,
    }
    with pytest.raises(InputError, match="'slides' comes from a column"):
        found.spec.score("Cheap")
    assert found.spec.score(["Cheap", "Dear"], given={"slides": [3, 0]}) == pytest.approx([7, 0], abs=1.5)


@pytest.mark.parametrize(
    ("role", "desks", "cluster"),
    [
        ("adjust", 7, None),
        ("adjust", 7, "desk"),
        ("within", 7, None),
        ("within", 30, "desk"),
        ("within", 150, None),
    ],
)
def test_a_confounding_desk_misleads_until_it_is_named(posts, role, desks, cluster):
    rng = np.random.default_rng(0)
    asks = posts.text.str.contains("?", regex=False)
    desk = (desks * (0.35 * asks + 0.65 * rng.random(len(posts)))).astype(int)
    table = posts.assign(desk=desk.map("desk {}".format), comments=posts.comments + 30 * desk / desks)
    found = analyze(table, features="question", cluster=cluster, **{role: "desk"})
    assert effects(found).estimate["question"] == pytest.approx(
        3, abs=3 * effects(found).std_error["question"]
    )
    if role == "adjust":  # overlap weights rest on the middle desks, which are then too few as clusters
        found = analyze(table, features="question", cluster=cluster, adjust="desk", population="all")
    assert effects(found).std_error["question"] < 0.6
    assert effects(found, "naive").estimate["question"] > 10
    assert found.spec.outcome.demeaned == (role == "within")


def test_with_no_effects_the_spec_is_empty_and_says_what_could_have_been_found(posts):
    noise = posts.assign(comments=np.random.default_rng(0).permutation(posts.comments))
    found = analyze(noise, features=["question", "number", "image_count"])
    assert found.spec.features == ()
    assert found.spec.score("Why?").tolist() == [0]
    assert 2.8 < found.spec.selection.smallest_detectable_effect / effects(found).std_error.min() < 3.3
    assert "smallest effect these data could have detected" in render_report(found.run)
    absent = found.effects.query("feature == 'image_count'")
    assert absent.verdict.tolist() == ["not_estimable"] * 5
    assert absent.estimate.isna().all()


def test_a_binary_outcome_moves_its_class_probability_by_the_effect(posts):
    asks = posts.text.str.contains("?", regex=False)
    table = posts.assign(comments=np.random.default_rng(0).random(len(posts)) < 0.2 + 0.3 * asks)
    found = analyze(table, features="question")
    chances = found.spec.class_probabilities(["No.", "No?"])
    assert chances.high.tolist() == pytest.approx([0.2, 0.5], abs=0.06)
    assert chances.medium.tolist() == [0, 0]
    assert "percentage points" in render_report(found.run)


def test_the_papers_preset_selects_by_size(posts):
    rng = np.random.default_rng(0)
    slides = rng.integers(0, 2, 300)
    table = posts[:300].assign(slides=slides, comments=slides + rng.normal(0, 0.3, 300))
    options = {"preset": "paper", "features": "slides", "feature_columns": "slides"}
    found, strict = analyze(table, **options), analyze(table, **options, min_effect=5)
    assert effects(found).estimate["slides"] == pytest.approx(1, abs=0.25)
    assert (found.spec.provenance.seed, found.spec.selection.threshold) == (23, 0.1)
    assert (len(found.spec.features), len(strict.spec.features)) == (1, 0)
    assert effects(strict).verdict["slides"] == "raises"
    assert "not validated" in found.warnings[0]
    with pytest.raises(InputError, match="without the preset"):
        found.refute()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("error", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_run(analysis, run_folder, monkeypatch, error):
    (run_folder / "effects.csv").write_text("earlier")
    before, write = contents(run_folder), type(run_folder).write_bytes

    def fail_late(path, content):
        if content.startswith(b'{\n  "format_version"'):
            raise error
        return write(path, content)

    monkeypatch.setattr(type(run_folder), "write_bytes", fail_late)
    for folder in (run_folder, run_folder / "new"):
        with pytest.raises(type(error)):
            analysis.save(folder)
    assert not (run_folder / "new").exists() and contents(run_folder) == before


def test_an_interrupt_between_renames_does_not_mix_two_runs(analysis, run_folder, saved_run, monkeypatch):
    (run_folder / "report.html").write_text("earlier")
    rename = os.replace

    def interrupted(source, target):
        monkeypatch.setattr(os, "replace", rename)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        analysis.save(run_folder)
    assert contents(run_folder) == contents(saved_run) | {"report.html": b"earlier"}


def test_a_new_run_keeps_the_users_files_and_drops_stale_checks(analysis, run_folder, saved_run):
    (run_folder / "notes.txt").write_text("mine")
    (run_folder / "calibration.csv").write_text("run,feature,planted,truth,estimate")
    analysis.save(run_folder)
    assert contents(run_folder) == contents(saved_run) | {"notes.txt": b"mine"}


def test_upworthy_agrees_with_a_fixed_effects_regression(data):
    found = causaltext.analyze(
        data / "upworthy.csv", text="headline", outcome="clicks", per="impressions", within=["test", "image"]
    )
    ours, design = effects(found), found.run.design
    assert ours.verdict["question"] == "lowers"
    assert set(ours.verdict[["third_person", "number", "demonstrative"]]) == {"raises"}
    assert (ours.verdict["second_person"], effects(found, "naive").verdict["second_person"]) == (
        "unclear",
        "lowers",
    )
    assert "not_estimable" not in set(ours.verdict)
    assert all(finding.estimators_agree for finding in found.run.findings)
    gaps = {}
    for name in ours.index:
        inputs = demean(
            np.column_stack([design.treatments[name], design.covariates([name])[:]]), design.groups
        )
        slope = sm.OLS(demean(design.outcome, design.groups), inputs).fit().params[0]
        gaps[name] = abs(ours.estimate[name] - slope) / ours.std_error[name]
    print(f"largest gap: {max(gaps.values()):.2f} standard errors")
    assert max(gaps.values()) < 2


def test_workers_give_the_numbers_of_one_process(analysis, posts, two_cores):
    again = causaltext.analyze(posts, text="text", outcome="comments", features=list(EFFECTS))
    pd.testing.assert_frame_equal(again.effects, analysis.effects, check_exact=True)


def test_analysing_for_meaning_and_ranking_load_neither_torch_nor_lightgbm(tmp_path):
    one_liners(120).to_csv(tmp_path / "posts.csv")
    code = (
        "import sys, causaltext\n"
        "found = causaltext.analyze('posts.csv', text='text', outcome='comments', "
        "features=['question'], meaning=True)\n"
        "assert causaltext.rank(found, 'Is the wok good for frying? We tried it.').records\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert {"torch", "lightgbm", "econml", "onnxruntime"} & set(loaded.stdout.split()) == {
        "econml",
        "onnxruntime",
    }
