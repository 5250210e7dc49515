import io
import shutil
import subprocess
import zipfile

import newsletters
import numpy as np
import pytest
from page_use import JARGON, add, button, csv, follow, settled, work
from playwright.sync_api import expect

import causaltext
from causaltext.run.opening import open_run
from causaltext.web.folder.publication import Publication


def test_a_newer_export_repeats_the_analysis_with_the_tests_and_can_be_taken_back(start, page):
    server, table = start(), newsletters.sends(np.random.default_rng(0), effect=0.03)
    page.goto(server.url)
    add(page, "weekly.csv", csv(table[:180]))
    page.get_by_label("Read for meaning").uncheck()
    button(page, "Analyse").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    server.process.kill()
    page.goto((server := start()).at("weekly"))
    expect(page.get_by_text("Next step. Use a question mark")).to_be_visible()

    server.post("weekly", "/drafts", name="drafts", value="A wok, a tent\n=Is it a wok?")
    own = server.folder / "weekly" / "publication"
    causaltext.decide(
        arms={"A": (90, 300), "B": (80, 300)}, outcome="opens", log=own / "tests.csv", name="One"
    )
    follow(page, "Add a newer export")
    add(page, "weekly.csv", csv(table[180:]))
    expect(page.get_by_text("120 texts are new since the last analysis")).to_be_visible()
    expect(page.get_by_text("From 300 of your texts")).to_be_visible()
    expect(page.get_by_text("With 1 test, nothing can be said")).to_be_visible()
    settled(page)
    publication = Publication(server.folder, "weekly")

    with page.expect_download() as download:
        page.get_by_role("link", name="Everything").click()
    with zipfile.ZipFile(download.value.path()) as packed:
        packed.extractall(copy := server.folder.parent / "copy")
    assert len(causaltext.rank(copy, file=copy / "publication" / "drafts.csv", text="text").records) == 2
    assert (copy / "publication" / "exports" / "weekly-2.csv").read_bytes() == csv(table[180:])

    follow(page, "Exports")
    page.get_by_role("button", name="Bring back").click()
    expect(page.get_by_text("From 180 of your texts")).to_be_visible()
    assert [open_run(folder).spec.provenance.rows for folder in publication.earlier()] == [300]

    (publication.folder / "notes.txt").write_text("mine")
    page.goto(server.url)
    button(page, "Delete weekly").click()
    expect(page.get_by_role("link", name="weekly")).to_have_count(0)
    assert [path.name for path in server.folder.rglob("*") if path.is_file()] == ["notes.txt"]


def test_a_withheld_verdicts_question_is_answered_with_a_click(start, page):
    rng = np.random.default_rng(0)
    section = rng.random(300) < 0.5
    table = newsletters.sends(rng, shift=0.1 * section, chance=np.where(section, 0.7, 0.2)).drop(
        columns="date"
    )
    (export := (server := start()).folder / "news.csv").write_bytes(
        csv(table.assign(section=np.where(section, "a", "b")))
    )
    causaltext.analyze(export, text="subject", outcome="opens", per="delivered", out=server.folder / "past")
    page.goto(server.at("past"))
    expect(page.get_by_role("group", name="Was “section” settled before publishing?")).to_be_visible()
    assert "whoever" not in page.content()
    work(page, "Yes")
    assert "section" in open_run(server.folder / "past").spec.columns.adjust
    expect(page.get_by_text("Still open")).to_have_count(0)
    expect(page.get_by_text("Nothing has clearly helped")).to_be_visible()


def test_the_brief_and_the_plot_download_singly(past, tmp_path):
    from PIL import Image

    brief = past.get("past", "/download/brief.html").text
    assert "Next step" in brief and not JARGON.search(brief.partition("<body>")[2])
    picture = Image.open(io.BytesIO(past.get("past", "/download/plot.png").content))
    if not shutil.which("pdftoppm"):
        pytest.skip("needs pdftoppm")
    pdf = past.get("past", "/download/plot.pdf").content
    drawn = subprocess.run(
        ["pdftoppm", "-png", "-r", "150"], input=pdf, check=True, capture_output=True
    ).stdout
    small = [
        np.asarray(own.convert("L").resize((80, 40))).ravel()
        for own in (picture, Image.open(io.BytesIO(drawn)))
    ]
    assert np.corrcoef(small)[0, 1] > 0.9


@pytest.mark.parametrize("name", ["run.json", "design.parquet"])
def test_a_damaged_run_gives_an_error_and_no_zip(past, name):
    (past.folder / "past" / name).write_text("{")
    refused = past.get("past", "/download")
    assert refused.status == 400 and 'class="error"' in refused.text and not JARGON.search(refused.text)


def test_a_damaged_run_can_be_set_aside_and_costs_no_draft(past, page):
    past.post("past", "/drafts", name="drafts", value="Woks sell")
    (past.folder / "past" / "run.json").write_text("{")
    page.goto(past.at("past"))
    settled(page)
    button(page, "Set it aside").click()
    expect(page.get_by_text("There is no brief yet")).to_be_visible()
    follow(page, "Drafts")
    expect(page.get_by_label("Your drafts")).to_have_value("Woks sell")
    assert list((past.folder / "past" / "publication").glob("earlier/*/spec.json"))


def test_a_folder_of_the_users_own_is_never_written_to_or_deleted(past):
    (mine := past.folder / "past" / "publication" / "drafts.csv").parent.mkdir()
    mine.write_text("text\nMine")
    assert past.post("past", "/drafts", name="drafts", value="Woks sell").status == 400
    assert past.post("past", "/delete").status == 200 and mine.read_text() == "text\nMine"
