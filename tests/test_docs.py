import re
import runpy
import shlex
import shutil
from inspect import signature
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest
import typer
from tiny import one_liners

import causaltext
import causaltext_generators
from causaltext.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("guide/analysing.md", "commas"),
        ("guide/paper.md", "Within topics"),
        ("reference/commands.md", "medium"),
    ],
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
        if target.endswith((".png", ".py")):
            assert (page.parent / target).is_file()
            continue
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (target or page.name)).read_text("utf-8"), re.MULTILINE
        )
        assert anchor in ["", *(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)]


def test_just_the_tables_that_were_measured_on_other_code_say_so():
    tables = runpy.run_path(str(ROOT / "analyses" / "tables.py"))
    current = tables["digests"]()
    table = f"| 1 |\n<!-- end: estimator {current['estimator']} -->"
    assert tables["marked"](table, current) == table
    assert "Measured on earlier code" in tables["marked"](table, current | {"estimator": "changed"})
    for page in (ROOT / "docs" / "evidence").glob("*.md"):
        text = page.read_text("utf-8")
        assert tables["marked"](text, current) == text, f"{page.name}: run python -m analyses.tables"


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


def test_every_option_that_the_docs_show_belongs_to_a_command():
    commands = typer.main.get_command(app).commands
    flags = {
        name: {flag for option in command.params for flag in option.opts}
        for name, command in commands.items()
    }
    for page in (page for page in PAGES if page.parent.name != "evidence"):
        text = page.read_text("utf-8").replace("\\\n", "")
        for name, rest in re.findall(r"^    (?:\.venv/bin/)?causaltext ([a-z-]+)(.*)", text, re.MULTILINE):
            assert set(re.findall(r"(?<![\w-])--[a-z-]+", rest)) <= flags[name], (page.name, name)
        assert set(re.findall(r"`(--[a-z-]+)", text)) <= {"--help", "--version"}.union(*flags.values()), (
            page.name
        )


@pytest.mark.parametrize("package", [causaltext, causaltext_generators], ids=lambda package: package.__name__)
def test_every_function_that_the_reference_shows_takes_the_arguments_shown(package):
    page = (ROOT / "docs" / "reference" / "commands.md").read_text("utf-8")
    table = page.split(f"| In `{package.__name__}` | Returns |")[1].split("\n\n")[0]
    shown = [call for row in table.splitlines()[2:] for call in re.findall("`(.+?)`", row.split(" | ")[0])]
    assert len(shown) > 10
    for name, _, arguments in (call.partition("(") for call in shown):
        found = attrgetter(name)(package)
        for keyword in re.findall(r"(\w+)=", arguments):
            assert keyword in signature(found).parameters, (name, keyword)


def test_an_analysis_has_all_that_the_reference_shows(analysis):
    page = (ROOT / "docs" / "reference" / "commands.md").read_text("utf-8")
    names = re.findall(
        r"`(\w+)", re.search(r"^\| `Analysis.load\(run\)` \|(.*)", page, re.MULTILINE)[1].replace("` ", " ")
    )
    assert "spec_without" in names and [name for name in names if not hasattr(analysis, name)] == []
