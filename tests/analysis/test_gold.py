from itertools import product

import numpy as np
import pandas as pd
import pytest
import themed

import causaltext
from causaltext import Analysis, InputError
from causaltext.corpus.label_sheets import label_sheet, read_sheet, text_ids

ROWS, EFFECT, SHEET = 900, 10, "to_label_fear.csv"
FILLERS = [f" zo{''.join(letters)}" for letters in product("bdgkqxvj", repeat=4)]  # too rare to be a topic


@pytest.fixture(scope="module")
def table():
    """Texts on money are the likeliest to have it. Half of those that do say so. `judged` errs for 15%."""
    rng, table = np.random.default_rng(0), themed.headlines(ROWS)[0]
    on_money = table.text.str.contains("|".join(themed.SUBJECTS["money"]))
    truth = rng.random(ROWS) < np.where(on_money, 0.6, 0.25)
    return pd.DataFrame(
        {
            "text": table.text
            + np.where(truth & (rng.random(ROWS) < 0.5), " zozzzz", rng.choice(FILLERS, ROWS)),
            "clicks": table.clicks + EFFECT * truth,
            "judged": truth ^ (rng.random(ROWS) < 0.15),
            "checked": pd.Series(np.where(truth, "yes", "no")).where(rng.permutation(ROWS) < 200),
            "truth": truth,
        }
    )


def analyzed(table, **options):
    options = {"feature_columns": "judged", "features": "question", "gold": {"judged": "checked"}} | options
    return causaltext.analyze(table.drop(columns="truth"), text="text", outcome="clicks", **options)


def test_a_noisy_column_is_corrected_and_its_agreement_reported(table, tmp_path):
    analyzed(table, out=tmp_path)
    found = Analysis.load(tmp_path)
    rows = found.effects.query("feature == 'judged'").set_index("estimator")
    assert rows.ci_low["combined"] < EFFECT < rows.ci_high["combined"]
    assert rows.ci_high["uncorrected"] < 0.8 * EFFECT
    assert rows.p_adjusted["combined"] >= rows.p_value["combined"]
    some = table.dropna()
    right = (some.judged & some.truth).sum()
    assert rows.precision["combined"] == pytest.approx(right / some.judged.sum())
    assert rows.recall["combined"] == pytest.approx(right / some.truth.sum())
    assert found.spec.features[0].effect == rows.estimate["combined"]
    assert f"kappa {rows.kappa['combined']:.2f}" in (tmp_path / "report.html").read_text("utf-8")


def test_a_pattern_is_corrected_within_groups_and_by_subgroup(table):
    grouped = table.drop(columns="judged").assign(test=np.arange(ROWS) // 3, half=np.arange(ROWS) // 450)
    patterns = {"scary": "zozzzz"}
    found = analyzed(
        grouped, feature_columns=(), patterns=patterns, gold={"scary": "checked"}, within="test", by="half"
    )
    scary = next(finding for finding in found.run.findings if finding.label_check)
    assert scary.effect.ci_low < EFFECT < scary.effect.ci_high
    assert scary.label_check.precision == 1 and scary.label_check.recall < 0.7
    assert [part.effect.estimate for part in scary.breakdowns[0].subgroups] == pytest.approx([10, 10], abs=4)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (lambda table: (table.clicks - EFFECT * table.judged > 65) & (table.index < 400), "their results"),
        (lambda table: table.judged & (table.index < 500), "how they were measured"),
        (lambda table: table.truth, "An empty cell is not a no"),
    ],
)
def test_labels_that_were_picked_are_refused(table, rows, message):
    with pytest.raises(InputError, match=message):
        analyzed(table.assign(checked=(table.truth * 1).where(rows(table))))


def test_a_concepts_examples_are_no_sample(table):
    some = table.drop_duplicates("text")[:40]
    concept = {"description": "scary", "yes": list(some.text[some.truth]), "no": list(some.text[~some.truth])}
    with pytest.raises(InputError, match="own examples"):
        analyzed(
            table.assign(checked=some.truth),
            concepts={"fear": concept},
            gold={"fear": "checked"},
            labeller="encoder",
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gold": {"judgd": "checked"}}, "Did you mean 'judged'"),
        ({"gold": {"judged": "text"}}, "no other role"),
        ({"gold": {"judged": "gone.csv"}}, "no file gone.csv"),
        ({"population": "all"}, "either way"),
    ],
)
def test_bad_options_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        analyzed(table, **options)


def test_an_answer_that_is_neither_yes_nor_no_is_named_with_its_row(table):
    with pytest.raises(InputError, match=r"'maybe' in row \d+"):
        analyzed(table.assign(checked=table.checked.mask(table.index == 7, "maybe")))


def test_the_sample_goes_straight_back_in_and_is_never_overwritten(cli, tmp_path):
    themed.headlines(ROWS)[0].to_csv(tmp_path / "posts.csv", index=False)
    run, concept = tmp_path / "run", ["--concept", "fear=makes the reader afraid", "--labeller", "encoder"]
    command = ["analyze", tmp_path / "posts.csv", "--text", "text", "--outcome", "clicks", "--out", run]
    command += ["--feature", "fear", *concept]
    assert SHEET in cli(*command).out
    sheet = pd.read_csv(run / SHEET, dtype=str)
    assert list(sheet) == ["id", "label", "text"]
    sheet.loc[:199, "label"] = np.where(sheet.text[:200].str.contains("|".join(themed.SCARY)), "Yes", "no")
    sheet.sort_values("text").to_csv(run / SHEET, sep=";", index=False)
    labelled = (run / SHEET).read_bytes()

    assert "200 checked labels" in " ".join(cli(*command, "--gold", f"fear={run / SHEET}").out.split())
    [fear] = Analysis.load(run).run.findings
    assert fear.effect.ci_low < themed.FEAR_EFFECT < fear.effect.ci_high and fear.verdict == "raises"
    assert "very likely between" in (run / "memo.md").read_text("utf-8")
    assert cli("rename", run, "fear", "dread").status == 0 and "dread" in Analysis.load(run).run.design.gold
    assert cli(*command).status == 0
    assert (run / SHEET).read_bytes() == labelled


def test_a_sheet_finds_its_rows_in_any_order_and_keeps_formulas_as_text(tmp_path):
    texts = [f"=SUM({number}) é" for number in range(50)]
    (tmp_path / "a.csv").write_bytes(label_sheet(texts, None))
    sheet = pd.read_csv(tmp_path / "a.csv")
    assert sheet.text.str.startswith("'=").all()
    sheet.assign(label=sheet.text.str.contains("1")).to_excel(tmp_path / "a.xlsx", index=False)
    assert read_sheet(tmp_path / "a.xlsx", texts[::-1]).tolist() == ["1" in text for text in texts[::-1]]
    with pytest.raises(InputError, match="among these texts"):
        read_sheet(tmp_path / "a.xlsx", ["another"])


def test_rivals_are_drawn_together_and_large_groups_no_sooner(tmp_path):
    groups = np.repeat(np.arange(2000), np.tile([1, 2, 8, 2], 500))
    texts = [f"text {row}" for row in range(len(groups))]
    (tmp_path / "a.csv").write_bytes(label_sheet(texts, groups))
    drawn = pd.Series(groups, text_ids(texts))[pd.read_csv(tmp_path / "a.csv").id].value_counts(sort=False)[
        :-1
    ]
    assert (drawn == np.bincount(groups)[drawn.index]).all() and drawn.min() == 2
    assert (drawn == 8).mean() == pytest.approx(1 / 3, abs=0.08)


def test_a_sheet_in_which_texts_were_skipped_is_refused(tmp_path):
    texts = [f"text {number}" for number in range(300)]
    (tmp_path / "a.csv").write_bytes(label_sheet(texts, None))
    sheet = pd.read_csv(tmp_path / "a.csv").assign(label=["yes", "no"] * 100 + [""] * 100)
    sheet.to_csv(tmp_path / "whole.csv", index=False)
    sheet.assign(label=sheet.label.mask(sheet.index % 10 == 3, "")).to_csv(tmp_path / "gaps.csv", index=False)
    assert np.isfinite(read_sheet(tmp_path / "whole.csv", texts)).sum() == 200
    with pytest.raises(InputError, match="20 texts without a label"):
        read_sheet(tmp_path / "gaps.csv", texts)
