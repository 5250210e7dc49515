import json
import shutil
from pathlib import Path

import pytest
from page_use import follow, settled
from playwright.sync_api import expect

from causaltext.web.folder.ab_tests import AbTests
from causaltext.web.folder.drafts import drafts_of, story_of
from causaltext.web.folder.migration import migrate
from causaltext.web.folder.questions import marks_of, offered, questions_of
from causaltext.web.folder.workspace import Workspace
from causaltext.web.work.analysis import repeated

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_folder_of_format_1_keeps_its_runs_uploads_and_marks(tmp_path):
    folder = shutil.copytree(FIXTURES / "page_v1", tmp_path / "served")
    uploads = {path.name: path.read_bytes() for path in folder.glob(".causaltext/uploads/*/*")}
    (marked,) = filter(None, (json.loads(path.read_bytes()) for path in folder.rglob("concepts.json")))
    for _ in range(2):
        migrate(workspace := Workspace(folder))
    found = {own.name: own for own in workspace.publications()}
    assert sorted(found) == ["unused", "weekly", "weekly-fear"] and not found["unused"].has_run
    assert {path.name: path.read_bytes() for path in folder.glob("*/publication/exports/*")} == uploads
    assert (folder / "weekly/run.json").read_bytes() == (FIXTURES / "page_v1/weekly/run.json").read_bytes()
    again = json.loads(repeated(found["weekly-fear"]).to_json())["options"]
    assert again["concepts"] == marked and again["encoding"] == "cp1252"


def test_what_format_1_kept_in_the_browser_moves_into_the_folder(start, page, tmp_path):
    shutil.copytree(FIXTURES / "page_v1", tmp_path / "served")
    kept = json.loads((FIXTURES / "page_v1" / "browser.json").read_bytes()) | {
        "other/drafts": "Of another folder"
    }
    page.goto((server := start()).url)
    page.evaluate("(kept) => Object.assign(localStorage, kept)", kept)
    page.reload()
    expect(page.get_by_role("link", name="Later", exact=True)).to_be_visible()
    assert page.evaluate("Object.keys(localStorage)") == ["other/drafts"]

    page.goto(server.at("weekly-fear", "/drafts"))
    expect(page.get_by_label("Your drafts")).to_have_value("A scary report on debt\nA weekly report on soup")
    expect(page.get_by_label("The story")).to_have_value("Debt is rising.")
    follow(page, "Tests")
    follow(page, "Test 1")
    expect(page.get_by_label("Usual rate")).to_have_value("1.3")
    expect(page.get_by_role("group", name="Debt: a scary report").get_by_label("Clicks")).to_have_value("40")
    page.goto(server.at("weekly", "/ask"))
    follow(page, "fear")
    expect(page.locator("#tally")).to_have_text("13 yes and 2 no.")
    page.goto(server.at("weekly-fear", "/ask"))
    follow(page, "fear")
    expect(page.locator("#answer")).to_contain_text("95% interval")
    settled(page)


def test_a_publication_of_format_1_opens_whole(tmp_path):
    shutil.copytree(FIXTURES / "publication_v1", tmp_path / "weekly")
    (publication,) = Workspace(tmp_path).publications()
    assert json.loads(publication.state.to_json()) == json.loads(
        (publication.own / "publication.json").read_bytes()
    )
    assert drafts_of(publication) == ["Woks, again", "=1+1"] and story_of(publication) == "Woks sell well."
    assert marks_of(questions_of(publication)["fear"]) == {"A scary wok": "yes"}
    assert offered(publication, "fear") == ["A scary wok", "A calm wok"]
    (test,) = (tests := AbTests(publication)).all()
    assert test.fields["shown:Woks sell"] == "1,000" and tests.plan(test).record["rate"] == pytest.approx(
        0.009
    )
