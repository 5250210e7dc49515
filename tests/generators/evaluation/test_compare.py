import json

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from causaltext import InputError
from causaltext_generators import compare, evaluate
from causaltext_generators.evaluation.measures import PerPrompt


def test_compare_repeats_evaluate_and_a_twin_differs_by_nothing(
    cli, saved_model, model_folder, saved_cvae, files, tmp_path
):
    data, twin = files / "lines.csv", model_folder.rename(tmp_path / "<b>twin")
    shown = cli("compare", saved_model, twin, saved_cvae, "--data", data, "--out", tmp_path, "--prompts", 40)
    assert shown.status == 0 and "at most" in shown.out
    first, same, other = json.loads((tmp_path / "comparison.json").read_text("utf-8"))["models"].values()
    alone = evaluate(saved_model, data, prompts=40)
    assert first["measures"]["independent_crossed"] == alone["control"]["independent"]["crossed"]
    assert same["against"][saved_model.name]["fasttext_crossed"] == {"estimate": 0, "ci_low": 0, "ci_high": 0}
    for key, combine in (("index_lift", np.subtract), ("fluency", np.divide)):
        expected = combine(*(each["measures"][key]["estimate"] for each in (other, first)))
        assert other["against"][saved_model.name][key]["estimate"] == pytest.approx(expected)
    page = (tmp_path / "comparison.html").read_text("utf-8")
    assert "&lt;b&gt;twin" in page and "<b>twin" not in page


def test_paired_intervals_cover_and_are_narrower_than_each_models_own():
    rng, units, covered = np.random.default_rng(0), np.arange(100), []
    for _ in range(300):
        hardness, tokens = rng.normal(3, 1, 100), rng.integers(5, 40, (2, 100))
        first, second = (
            PerPrompt("perplexity", -count * (hardness + shift + rng.normal(0, 0.1, 100)), count)
            for count, shift in zip(tokens, (0, 0.2), strict=True)
        )
        ratio, own = second.against(first, units), second.value(units)
        covered.append(ratio.ci_low <= np.exp(0.2) <= ratio.ci_high)
    assert 0.91 <= np.mean(covered) <= 0.98 and ratio.ci_high / ratio.ci_low < own.ci_high / own.ci_low


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("spec.json", lambda spec: spec["provenance"].update(seed=5), "different specs: seed 0, against 5"),
        (
            "spec.json",
            lambda spec: spec["features"].reverse(),
            "features question, number, negation, against negation",
        ),
        (
            "model.json",
            lambda card: card["recipe"].update(data="other"),
            "different splits, because their tables",
        ),
        (
            "model.json",
            lambda card: card["prompting"].update(keywords_column="tags"),
            "against topics from topic and keywords from tags",
        ),
    ],
)
def test_models_that_differ_are_refused_with_the_difference(
    saved_model, model_folder, lines, name, change, message
):
    stored = json.loads((model_folder / name).read_text("utf-8"))
    change(stored)
    (model_folder / name).write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        compare([saved_model, model_folder], lines)
    with pytest.raises(InputError, match="each once"):
        compare([saved_model, saved_model], lines)


@pytest.fixture
def study(cli, tmp_path):
    samples = [
        {
            "unit": row,
            "written": {
                name: dict.fromkeys(("low", "high"), f"={word} {row}")
                for name, word in (("old", "dull"), ("new", "lively"))
            },
        }
        for row in range(40)
    ]
    found = {"models": {"old": {}, "new": {}}, "targets": ["low", "high"], "samples": samples}
    (tmp_path / "comparison.json").write_text(json.dumps({"format_version": 1, **found}))
    assert cli("export-ratings", tmp_path, "--out", tmp_path / "study").status == 0
    return tmp_path / "study"


def sheet(path):
    return pd.read_excel(path, header=1, dtype=object)


def test_sheets_are_blind_shuffled_and_hold_no_formula(cli, study):
    ratings, pairs = sheet(study / "ratings.xlsx"), sheet(study / "pairs.xlsx")
    assert (len(ratings), len(pairs)) == (80, 40) and 10 < pairs.A.str.contains("lively").sum() < 30
    assert 0.3 < ratings.text.str.contains("lively").diff().mean() < 0.7
    for name in ("ratings.xlsx", "pairs.xlsx"):
        cells = [cell for row in load_workbook(study / name).active for cell in row if cell.value]
        assert {cell.data_type for cell in cells} == {"s"}
        assert not any(word in cell.value.split() for cell in cells for word in ("old", "new", "low", "high"))
    assert "may belong to sheets" in cli("export-ratings", study.parent, "--out", study).err


def test_filled_sheets_give_back_what_the_raters_thought(cli, study):
    ratings, pairs = sheet(study / "ratings.xlsx"), sheet(study / "pairs.xlsx")
    ratings["rating"] = np.where(ratings.text.str.contains("lively"), 5, 2)
    ratings.to_excel(study / "one.xlsx", index=False)
    ratings.assign(rating=ratings.rating - 1.0)[::-1].to_csv(
        study / "two.csv", sep=";", decimal=",", index=False
    )
    pairs["preferred"] = np.where(pairs.A.str.contains("lively"), "a", " B")
    pairs.loc[:9, "preferred"] = ["Same"] * 6 + [""] * 4
    pairs.to_csv(study / "three.csv", index=False)
    filled = (study / name for name in ("one.xlsx", "two.csv", "three.csv"))
    shown = cli("read-ratings", study, *filled, "--out", study / "results.csv")
    assert "three.csv: 4 of 40 rows have no answer" in shown.out and "new preferred to old" in shown.out
    found = pd.read_csv(study / "results.csv").query("target == 'all'")
    assert list(found.estimate) == pytest.approx([1.5, 4.5, 33 / 36]) and list(found.n) == [80, 80, 36]
    assert 0.5 < found.ci_low.iloc[2] < 33 / 36


def test_a_wrong_answer_or_another_studys_sheet_is_refused(cli, study):
    sheet(study / "ratings.xlsx").assign(rating=[3, 7] * 40).to_csv(study / "filled.csv", index=False)
    assert "holds '7' in row 3 of filled.csv" in cli("read-ratings", study, study / "filled.csv").err
    assert "No sheet has an answer" in cli("read-ratings", study, study / "pairs.xlsx").err
    cli("export-ratings", study.parent, "--out", study.parent / "other", "--seed", 1)
    assert "is not in this key" in cli("read-ratings", study.parent / "other", study / "filled.csv").err
