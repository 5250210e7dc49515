import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from tiny import one_liners

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    ("page", "printed"), [("guide/analysing.md", "commas"), ("reference/commands.md", "medium")]
)
def test_the_python_examples_run(page, printed, saved_run, posts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(saved_run, "demo")
    posts[:300].to_csv("demo/posts.csv")
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL):
        exec(code, {})
    assert printed in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_files_and_headings_that_exist(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        if target.endswith(".png"):
            assert (page.parent / target).is_file()
            continue
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (target or page.name)).read_text("utf-8"), re.MULTILINE
        )
        assert anchor in ["", *(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)]


def test_the_walk_through_runs_from_a_csv_to_a_call(cli, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = one_liners(1200)
    table = {"headline": lines.text, "clicks": lines.comments, "impressions": 1000, "image": "a"}
    pd.DataFrame(table | {"test": lines.index // 4}).to_csv("upworthy.csv")
    endpoint.replies = ["A teacher in Texas stopped giving homework"]
    smaller = {
        "analyze": ["--feature", "question", "--feature", "number"],
        "write": ["--model", "m", "--endpoint", endpoint.url],
    }
    page = (ROOT / "docs" / "guide" / "walk-through.md").read_text("utf-8")
    commands = re.findall(r"^    causaltext (.*)", page.replace("\\\n", ""), re.MULTILINE)
    shown = {name: cli(name, *rest, *smaller.get(name, ())) for name, *rest in map(shlex.split, commands)}
    assert list(shown) == ["inspect", "analyze", "score", "write", "plan", "decide"]
    assert [each.err for each in shown.values() if each.status] == []
    assert "a question mark" in shown["score"].out and endpoint.replies[0] in shown["write"].out
    assert "Pick “Statement”" in shown["decide"].out
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {})
