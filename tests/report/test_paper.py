import io
import json
import re
import shutil
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext import Analysis, InputError
from causaltext.simulate.posts import simulate_posts

FIXTURES = Path(__file__).parents[1] / "fixtures"
HOSTILE = r"50% of R&D_x \input{x} <b>"


@pytest.fixture(scope="module")
def rates(tmp_path_factory):
    """From two files, of which one has a title line and a row with no outcome."""
    folder, table = tmp_path_factory.mktemp("rates"), simulate_posts(600, seed=2)
    table = table.assign(views=40_000, **{HOSTILE: np.arange(600) % 2}).drop(columns="topic")
    table.loc[3, "comments"] = None
    (folder / "a.csv").write_text("Weekly export\n" + table[:300].to_csv(index=False))
    table[300:].to_csv(folder / "b.csv", index=False)
    found = causaltext.analyze(
        [folder / "a.csv", folder / "b.csv"], text="text", outcome="comments", per="views",
        features=["question", "exclamation"], feature_columns=[HOSTILE], primary="question", export_rows=True,
        out=folder / "run",
    )  # fmt: skip
    return found, folder, table


def combined(analysis):
    return analysis.effects.query("estimator == 'combined'").set_index("feature")


def test_every_table_states_the_units_of_its_own_numbers(rates):
    found, folder, _ = rates
    for name in ("effects.csv", "bets.csv"):
        assert set(pd.read_csv(folder / "run" / name).unit) == {"comments / views"}
    table, effect = causaltext.table(found), combined(found).loc["question"]
    assert "in comments per 10,000 views" in table.notes
    assert float(table.frame.Effect[0].rstrip("*§")) == pytest.approx(10_000 * effect.estimate, abs=0.01)
    assert float(table.frame.SE[0]) == pytest.approx(10_000 * effect.std_error, rel=0.05)


def test_word_and_latex_hold_the_same_table_and_a_name_stays_text(rates):
    found, folder, _ = rates
    frame, latex = causaltext.table(found).frame, (folder / "run" / "table.tex").read_text(encoding="utf-8")
    (grid,) = docx.Document(folder / "run" / "table.docx").tables
    cells = [[cell.text for cell in row.cells] for row in grid.rows]
    assert cells == [list(frame.columns), *frame.to_numpy().tolist()]
    assert any(HOSTILE in row[0] for row in cells)
    assert r"50\% of R\&D\_x \textbackslash{}input\{x\} \textless{}b\textgreater{}" in latex
    assert [len(re.findall(r"(?<!\\)&", line)) for line in latex.splitlines() if " & " in line] == [6] * 4
    assert "<b>" not in causaltext.table(found)._repr_html_()


def test_only_a_clear_verdict_gets_a_star(analysis):
    withheld = analysis.run.findings[0].model_copy(
        update={"rulings": (causaltext.run.findings.Ruling(cause="refutation", withholds=True),)}
    )
    run = analysis.run.model_copy(update={"findings": (withheld, *analysis.run.findings[1:])})
    marks = [re.sub(r"[−\d.]", "", cell) for cell in causaltext.table(run).frame.Effect]
    assert withheld.effect.p_adjusted < 0.05
    assert marks == ["†", *("*" if finding.is_clear else "" for finding in run.findings[1:])]
    assert {"*", ""} <= set(marks)


def test_runs_stand_side_by_side_each_in_its_own_units(rates, analysis, tmp_path):
    table = causaltext.table({"Rate": rates[1] / "run", "Count": analysis})
    rows = table.frame.set_index("Having")
    assert rows.loc["Rows"].tolist() == ["599", "1,200"]
    assert rows.Rate["a number"] == "" and re.fullmatch(r"[\d.]+\* \([\d.]+\)", rows.Count["a number"])
    assert "Rate: in comments per 10,000 views" in table.notes and "Count: in comments," in table.notes
    table.save(tmp_path / "both.tex")
    assert (tmp_path / "both.tex").read_text(encoding="utf-8").count(r"\midrule") == 2
    with pytest.raises(InputError, match=r"\.tex or \.docx"):
        table.save(tmp_path / "both.xlsx")


def test_exported_rows_join_back_and_add_up_to_the_estimates(rates):
    found, folder, table = rates
    rows = pd.read_csv(folder / "run" / "rows.csv")
    source = table.iloc[rows.position + 300 * (rows.file == "b.csv")]
    assert len(rows) == 599 and list(source.text) == list(rows.text)
    assert rows.row[:4].tolist() == [3, 4, 5, 7]  # as a spreadsheet numbers them
    assert (rows.has_question == rows.text.str.contains("?", regex=False)).all()
    for name in ("question", "exclamation"):
        mean = np.average(rows[f"score_{name}"], weights=rows[f"weight_{name}"])
        assert mean == pytest.approx(combined(found).estimate[name])
    overlap = rows.propensity_question * (1 - rows.propensity_question)
    assert np.allclose(rows.weight_question, overlap / overlap.mean())
    pd.testing.assert_frame_equal(Analysis.load(folder / "run").rows(), found.rows())


def test_no_text_is_exported_unasked_and_an_earlier_export_goes(rates, analysis, tmp_path):
    folder = shutil.copytree(rates[1] / "run", tmp_path / "run")
    analysis.save(folder)
    assert not (folder / "rows.csv").exists()
    assert "exported/text" not in pd.read_parquet(folder / "design.parquet")
    with pytest.raises(InputError, match="--export-rows"):
        analysis.rows()


def test_the_methods_say_what_was_run(rates, posts, tmp_path):
    causaltext.analyze(
        posts[:300], text="text", outcome="comments", scale="log", population="all", within="topic",
        features=["question", "number"], seed=7, out=tmp_path,
    )  # fmt: skip
    first, second = (
        (folder / "methods.md").read_text(encoding="utf-8") for folder in (rates[1] / "run", tmp_path)
    )
    only_first = [
        "599 of 600 rows",
        "overlap population",
        "Li, Morgan and Zaslavsky, “",
        "question as primary",
    ]
    only_second = ["log(1 + comments)", "between 5% and 95%", "topic (group)", "seed 7", "over 2 tests"]
    assert all(words in first and words not in second for words in only_first)
    assert all(words in second and words not in first for words in only_second)
    assert "over 5 folds" in first and f"NumPy {np.__version__}" in first and "DoWhy" not in first


def test_the_users_own_methods_beside_an_older_run_are_never_replaced(analysis, tmp_path):
    folder = shutil.copytree(FIXTURES / "run_v5", tmp_path / "run")
    (folder / "methods.md").write_text("Mine")
    older = Analysis.load(folder)
    assert "versions" not in json.loads((folder / "run.json").read_bytes())
    older.save(folder)
    with pytest.raises(InputError, match=r"methods\.md is not part of an earlier run"):
        analysis.save(folder)
    assert (folder / "methods.md").read_text() == "Mine"
    assert docx.Document(io.BytesIO(causaltext.table(older).to_docx())).tables[0].rows[1].cells[0].text
