import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import causaltext
from causaltext import Analysis, InputError, Spec
from causaltext.analysis.revisions import with_refutations
from causaltext.analysis.storage import revise_run
from causaltext.report.memo import as_markdown
from causaltext.run.findings import Refutation
from causaltext_generators.data.splits import read_data

STORED = Path(__file__).parent.parent / "fixtures"
HOSTILE = "=[x](http://a.b) <b>$1$ *z* [red]\x1b[2J"


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """Two desks' files. Questions help at one desk only, and length helps up to 12 words."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("export")
    for name, effect in (("news.csv", 0), ("sport.csv", 2)):
        length, asks = rng.integers(4, 21, 500), rng.random(500) < 0.4
        texts = [" ".join(rng.choice(["wok", "tent", "rake", "bike", "map"], each)) for each in length]
        table = pd.DataFrame(
            {
                "text": pd.Series(texts) + np.where(asks, "?", ".") + rng.choice(["", "\n\nEdit: why?"], 500),
                "score": rng.normal(effect * asks - ((length - 12) / 5) ** 2),
                HOSTILE: rng.normal(-1.0 * asks),
                "kind": rng.choice(["post", "advert"], 500, p=[0.9, 0.1]),
            }
        )
        table.to_csv(folder / name, index=False)
    return [folder / "news.csv", folder / "sport.csv"]


@pytest.fixture(scope="module")
def both(export, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    found = causaltext.analyze(
        export, text="text", outcome=["score", HOSTILE], where="kind == post", strip="^Edit:.*", by="file",
        features=["question", "word_count"], out=folder,
    )  # fmt: skip
    return found, folder


def test_a_planted_difference_and_a_planted_peak_are_found_only_where_they_are(both):
    planted, plain = both[0].values()
    rows = planted.subgroups.query("feature == 'question'")
    assert list(rows.level) == ["news.csv", "sport.csv"] and rows.p_difference_adjusted.max() < 0.001
    assert (rows.ci_low < [0, 2]).all() and (rows.ci_high > [0, 2]).all()
    assert (
        set(planted.curves["shape"]) == {"peak"}
        and planted.curves.value[planted.curves.estimate.idxmax()] == 12
    )
    assert plain.subgroups.p_difference_adjusted.min() > 0.05 and set(plain.curves["shape"]) == {"unclear"}
    memo = (both[1] / "score" / "memo.md").read_text("utf-8")
    assert set(planted.differences.feature) == {"question"} and plain.differences.empty
    assert (
        "Where file is “sport.csv”, it helps" in memo and "best near 12" in memo and len(memo.split()) < 400
    )


def test_each_outcome_gets_a_whole_run_and_all_stand_side_by_side(both):
    found, folder = both
    for outcome, name in json.loads((folder / "outcomes.json").read_text("utf-8"))["folders"].items():
        assert Analysis.load(folder / name).spec == Spec.load(folder / name) == found[outcome].spec
    effects = pd.read_csv(folder / "effects.csv").query("estimator == 'combined' and feature == 'question'")
    assert dict(zip(effects.outcome, effects.verdict, strict=True)) == {
        "score": "raises",
        f"'{HOSTILE[:-4]}": "lowers",
    }
    with pytest.raises(InputError, match="several outcomes"):
        Analysis.load(folder)
    with pytest.raises(InputError, match="would be overwritten"):
        found["score"].save(folder)


def test_filters_are_stored_and_honoured_by_scoring_and_training(both, export):
    spec = Spec.load(both[1] / "score")
    assert spec.measure("A wok.\n\nEdit: why?").question[0] == 0
    data = read_data(export, spec)
    assert len(data.rows) == spec.provenance.rows < 950 and not data.rows.text.str.contains("Edit").any()


def test_users_text_stays_text_in_pages_memos_and_the_terminal(both, export, cli):
    for path in both[1].rglob("report.html"):
        assert "<b>$" not in path.read_text("utf-8")
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for path in both[1].rglob("memo.md"):
        assert not any(
            tag in markdown.render(path.read_text("utf-8")) for tag in ("<a ", "<b>", "<em>", "\x1b")
        )
    assert (
        markdown.renderInline(as_markdown("_a_ b_c `d` ![e](f) &amp; \\"))
        == "_a_ b_c `d` ![e](f) &amp;amp; \\"
    )
    shown = cli("inspect", *export).out
    assert "[red]" in shown and "\x1b" not in shown


def test_a_memo_beside_a_run_of_format_1_is_the_users_own(analysis, tmp_path):
    folder = shutil.copytree(STORED / "run_v1", tmp_path / "run")
    assert Spec.load(folder).to_json() == (folder / "spec.json").read_bytes()
    (folder / "memo.md").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        analysis.save(folder)


def test_refuting_one_outcome_updates_the_shared_memo(both, tmp_path):
    folder = shutil.copytree(both[1], tmp_path / "runs")
    failed = Refutation(feature="question", refuter="data_subset", passed=False, expected=0, simulations=2)
    revise_run(folder / "score", both[0]["score"].run, lambda run: with_refutations(run, [failed]))
    assert (folder / "memo.md").read_text("utf-8").count("**No verdict on a question mark.**") == 1


@pytest.mark.parametrize(
    ("name", "proposed"),
    [
        (
            "upworthy.csv",
            "--text headline --outcome clicks --per impressions --within test --within image --out",
        ),
        (
            "stackexchange_ai.jsonl",
            "--text body --outcome score --within thread --adjust kind --adjust created",
        ),
        ("stackexchange_travel.parquet", "--text title --outcome score --adjust created"),
    ],
)
def test_inspect_proposes_the_roles_of_real_files(name, proposed, data):
    assert proposed in causaltext.inspect(data / name).command


def test_the_command_that_inspect_prints_runs(cli, posts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, table = (
        np.random.default_rng(0),
        posts[:400].rename(columns={"text": "Post's text", "comments": "Claps"}),
    )
    table = table.assign(
        responses=table.Claps // 3,
        created=rng.integers(16e8, 17e8, 400),
        url=[f"u/{row}" for row in range(400)],
    )
    table.to_csv("my posts.csv", sep=";", index=False, encoding="cp1252")
    command = shlex.split(cli("inspect", "my posts.csv", "--encoding", "cp1252").out.splitlines()[-1])
    assert "responses" not in command and "url" not in command
    shown = cli(*command[1:], "--feature", "question")
    assert (
        shown.status == 0
        and "topic (category) and created (date)" in shown.out
        and "Warning" not in shown.out
    )
    assert causaltext.inspect(table[["Claps", "topic"]]).command is None
