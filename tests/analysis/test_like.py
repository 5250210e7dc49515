"""`--like` takes an earlier run's options, and every report shows how to repeat its own."""

import html
import json
import re
import shlex
from dataclasses import fields
from pathlib import Path

import newsletters
import numpy as np
import pytest
import typer

import causaltext
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.request import NEVER_STORED, as_request
from causaltext.cli.main import app
from causaltext.report.brief import Brief
from causaltext.report.repeat import flag_of
from causaltext.simulate.posts import simulate_posts

FIXTURES = Path(__file__).parent.parent / "fixtures"
MAIL = ["--text", "subject", "--outcome", "opens", "--per", "delivered", "--feature", "question"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = newsletters.sends(np.random.default_rng(0), effect=0.03, rows=150)
    table = table.assign(clicks=table.opens // 9 + table.index % 7, day=table.index % 2)
    table.to_csv("sends.csv", index=False)
    return table


def options_of(folder):
    return json.loads(Path(folder, "run.json").read_bytes())["request"]["options"]


def shown_command(folder):
    page = html.unescape(
        re.search(r"<pre.*<code>(.*)</code>", Path(folder, "report.html").read_text("utf-8"))[1]
    )
    assert f"\n    {page}\n" in Path(folder, "memo.md").read_text("utf-8")
    return shlex.split(page)[1:]


def effects(folder):
    return Path(folder, "effects.csv").read_bytes()


def test_the_shown_command_gives_the_same_effects_whatever_its_names_hold(cli, table):
    table.rename(columns={"subject": "it's <b>$x"}).to_csv("my sends.csv", index=False)
    own = ["--pattern", 'early=^[a-m]|"', "--where", "delivered > 4000", "--adjust-pattern", "^[a-d]"]
    cli("analyze", "my sends.csv", "--text", "it's <b>$x", *MAIL[2:], *own, "--seed", 3, "--out", "run")
    assert "<b>$x" not in Path("run/report.html").read_text("utf-8")
    assert "--like" not in shown_command("run") and cli(*shown_command("run")).status == 0
    assert effects("repeated") == effects("run") and options_of("repeated") == options_of("run")
    cli("analyze", "my sends.csv", "--like", "run", "--seed", 0, "--out", "other")
    assert effects("other") != effects("run")


def test_what_no_flag_can_say_is_repeated_from_the_run_and_no_path_is_shown(cli, table, tmp_path):
    Path("words.txt").write_text("\n".join(table.subject.str.split().str[0].unique()[:25]))
    lists = ["--word-list", tmp_path / "words.txt"]
    cli("analyze", tmp_path / "sends.csv", *MAIL, *lists, "--out", tmp_path / "run")
    Path("words.txt").unlink()
    assert cli("drop", "run", "question").status == 0
    assert all(str(tmp_path) not in path.read_text("utf-8") for path in Path("run").glob("*.[hmj]*"))
    assert cli(*shown_command("run")).status == 0 and effects("repeated") == effects("run")
    assert b"words," in effects("run") and causaltext.Spec.load("repeated").selection.dropped == ("question",)


def test_several_outcomes_are_repeated_together_or_alone_and_in_their_own_folder(cli, table):
    cli("analyze", "sends.csv", *MAIL, "--outcome", "clicks", "--out", "run")
    before = effects("run")
    assert cli(*shown_command("run")).status == 0 and effects("repeated") == before
    shown = cli("analyze", "sends.csv", "--like", "run", "--out", "run")
    assert (
        shown.out.count("Nothing is new")
        == Path("run/report.html").read_text("utf-8").count("Nothing is")
        == 2
    )
    assert effects("run") == before
    alone = causaltext.analyze("sends.csv", like="run/clicks")
    assert alone.effects.equals(causaltext.Analysis.load("run/clicks").effects)


def test_a_given_option_wins_even_at_its_default_and_the_rest_stay(cli, table):
    cli("analyze", "sends.csv", *MAIL, "--aim", "typical", "--adjust", "day", "--out", "run")
    shown = cli("analyze", "sends.csv", "--like", "run", "--scale", "raw", "--adjust", "date", "--out", "raw")
    assert causaltext.Spec.load("raw").outcome.scale == "raw" and "'day' no longer applies" in shown.out
    assert "cannot be compared" in shown.out
    cli("analyze", "sends.csv", "--like", "run", "--adjust", "", "--out", "run")
    assert "adjust" not in options_of("run") and options_of("run")["aim"] == "typical"


def test_an_answer_is_kept_until_the_question_gets_another(table):
    first = causaltext.analyze(table, text="subject", outcome="opens", features=["question"], results=["day"])
    assert causaltext.analyze(table, like=first).run.request.options["results"] == ["day"]
    assert "day" in causaltext.analyze(table, like=first, settled=["day"]).spec.columns.adjust


def test_a_missing_column_is_named_with_the_option_that_wanted_it(cli, table):
    cli("analyze", "sends.csv", *MAIL, "--result", "clicks", "--out", "run")
    table.drop(columns="clicks").rename(columns={"delivered": "deliveries"}).to_csv("new.csv", index=False)
    refused = cli("analyze", "new.csv", "--like", "run", "--out", "next")
    assert (
        refused.status == 2 and "Did you mean 'deliveries'? The earlier run used it as --per" in refused.err
    )
    assert cli("analyze", "new.csv", "--like", "run", "--per", "deliveries", "--out", "next").status == 0
    assert "--like" in cli("analyze", "new.csv", "--out", "next").err


def test_a_function_is_missed_aloud_unless_it_is_given_again(table):
    functions = {"long": lambda text: len(text) > 32}
    first = causaltext.analyze(
        table, text="subject", outcome="opens", features=["question", "long"], functions=functions
    )
    assert any("cannot store" in warning for warning in causaltext.analyze(table, like=first).warnings)
    assert causaltext.analyze(table, like=first, functions=functions).effects.equals(first.effects)


def test_no_address_is_stored_and_no_text_is_sent_unless_the_endpoint_is_given_again(analysis, posts):
    remote = {"labeller": "m", "endpoint": "http://user:secret@localhost/v1", "scheduler": "tcp://localhost"}
    request = as_request(posts, analysis.run.request.options | remote | {"concepts": {"fear": "scares"}})
    assert "localhost" not in request.model_dump_json() and request.options["labeller"] == "m"
    with pytest.raises(causaltext.InputError, match="Give --endpoint again"):
        causaltext.analyze(posts, like=analysis.run.model_copy(update={"request": request}))


def test_a_file_option_holds_from_another_folder_and_a_column_stays_a_name(table, tmp_path):
    request = as_request(table, {"outcome": "opens", "gold": {"a": "sends.csv"}, "encoder": "some/model"})
    assert request.options["gold"] == {"a": str(tmp_path.resolve() / "sends.csv")}
    assert request.paths == ("gold",) and request.options["encoder"] == "some/model"


def test_every_stored_option_has_the_flag_that_a_report_would_show():
    flags = {
        flag for option in typer.main.get_command(app).commands["analyze"].params for flag in option.opts
    }
    for field in fields(AnalysisOptions):
        repeats = field.default == () or "Mapping" in str(field.type)
        assert field.name in NEVER_STORED or flag_of(field.name, [] if repeats else "") in flags


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_run_that_stored_no_options_gives_what_it_shows_and_says_what_it_cannot(version):
    earlier, posts = causaltext.Analysis.load(FIXTURES / f"run_v{version}"), simulate_posts(480, seed=0)
    posts = posts.assign(clicks=posts.comments, test=posts.index // 2, shown=1000 + posts.index)
    quick = {"discover": False, "meaning": False, "concepts": None, "features": ["question"]}
    later = causaltext.analyze(posts, like=earlier, **(quick if version > 2 else {}))
    for part in ("columns", "strip", "population", "weights"):
        assert getattr(later.spec, part) == getattr(earlier.spec, part)
    assert version > 2 or set(later.effects.feature) == set(earlier.effects.feature)
    assert "cannot tell which are new" in Brief(later.run).news.opening and not Brief(later.run).news.lines
    assert any("did not store its options" in warning for warning in later.warnings)
