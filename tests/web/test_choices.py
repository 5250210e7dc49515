import io
import shutil
import subprocess
from types import SimpleNamespace

import exports
import numpy as np
import pandas as pd
import pytest
from page_use import MARKUP, add, button, csv, follow, headlines, settled, work
from playwright.sync_api import expect

from causaltext import Spec
from causaltext.web.folder.proposal import changed, propose
from causaltext.web.folder.state import Choices
from causaltext.web.work.analysis import chosen_options


def choose(page, label, column):
    page.get_by_label(label).select_option(column)
    settled(page)


def proposed(tmp_path, table, *changes):
    (path := tmp_path / "export.csv").write_bytes(csv(table))
    choices = Choices()
    for change in changes:
        choices = changed(choices, *change)
    return propose([path], choices)


def test_the_denominator_and_the_average_follow_the_result_that_is_chosen(start, page):
    server, table = start(), exports.newsletter(np.random.default_rng(0))[:150]
    table.loc[3, ["Unique Opens", "Unique Clicks", "Open Rate"]] = 0, 0, "0.00%"
    page.goto(server.url)
    add(page, "news.csv", csv(table))
    per, preview = page.get_by_label("Out of how many"), page.locator("#preview")
    expect(per).to_have_value("Total Recipients")

    choose(page, "The result", "Unique Clicks")
    choose(page, "Out of how many", "Unique Opens")
    rate = 100 * table["Unique Clicks"].sum() / table["Unique Opens"].sum()
    expect(preview).to_contain_text(
        f"149 texts count. The average is {rate:.3g} Unique Clicks per 100 Unique"
    )
    choose(page, "The result", "Unsubscribes")
    expect(page.get_by_label("You want it to go")).to_have_value("lower")

    choose(page, "The result", "Open Rate")
    average = f"The average is {table['Unique Opens'].sum() / table['Total Recipients'].sum():.1%}."
    expect(per).to_have_value("")
    expect(preview).to_contain_text(average)
    page.get_by_label("Read for meaning").uncheck()
    settled(page)
    page.reload()
    work(page, "Analyse")
    expect(page.get_by_text(f"{average} We assume that you want it to go up.")).to_be_visible()
    assert Spec.load(server.folder / "news").columns.per is None


def test_the_log_scale_goes_with_the_result_that_needed_it(tmp_path):
    rng = np.random.default_rng(0)
    table = headlines().drop(columns="recipients").assign(views=rng.lognormal(5, 2.5, 240).round())
    assert proposed(tmp_path, table, ("outcome", "views")).options["scale"] == "log"
    assert "scale" not in proposed(tmp_path, table, ("outcome", "views"), ("outcome", "clicks")).options


def test_a_column_that_becomes_the_text_has_no_other_role(tmp_path):
    rng = np.random.default_rng(0)
    table = headlines().assign(teaser=rng.choice(exports.titles(rng, 4), 240))
    assert proposed(tmp_path, table).options["adjust"] == ["teaser"]
    options = proposed(tmp_path, table, ("text", "teaser")).options
    assert options["text"] == "teaser" and "teaser" not in str({**options, "text": ""})


def test_a_denominator_alone_can_be_chosen_and_an_unticked_date_is_not_put_back(tmp_path):
    table = exports.newsletter(np.random.default_rng(0))
    assert (
        "per" in proposed(tmp_path, table).options
        and "per" not in proposed(tmp_path, table, ("per", "")).options
    )
    found = proposed(tmp_path, table, ("--adjust=Send Date", ""))
    assert not found.ticks[0].is_on and "Send Date" not in found.preview.columns.adjust


def test_a_workbook_from_libreoffice_has_its_sheets_listed_and_no_tick_passes_to_another(
    start, page, tmp_path
):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    rng = np.random.default_rng(5)
    with pd.ExcelWriter(made := tmp_path / "book.xlsx") as book:
        headlines().assign(section=rng.choice(["a", "b"], 240)).to_excel(
            book, sheet_name="Mails", index=False
        )
        headlines(120).assign(desk=rng.choice(["c", "d"], 120)).to_excel(
            book, sheet_name="Posts", index=False
        )
    convert = ["soffice", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}", "--convert-to", "xlsx"]
    subprocess.run([*convert, "--outdir", tmp_path / "saved", made], check=True, capture_output=True)

    page.goto(start().url)
    add(page, "book.xlsx", (tmp_path / "saved" / "book.xlsx").read_bytes())
    expect(page.get_by_role("region", name="The first rows of Posts")).to_contain_text(MARKUP)
    page.get_by_role("radio", name="Mails").check()
    page.get_by_label("Allow for “section”").uncheck()
    settled(page)
    page.get_by_role("radio", name="Posts").check()
    expect(page.locator("#preview")).to_contain_text("120 texts count")
    expect(page.get_by_label("Allow for “desk”")).to_be_checked()


def test_a_file_that_cannot_be_analysed_says_what_to_do_and_can_be_deleted(start, page):
    from PIL import Image

    Image.new("RGB", (9, 9)).save(photo := io.BytesIO(), "JPEG")
    page.goto((server := start()).url)
    settled(page)
    add(page, "IMG_1.JPG", photo.getvalue())
    expect(page.get_by_role("alert")).to_contain_text("IMG_1.JPG is a picture")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    add(page, "photo.csv", photo.getvalue())
    expect(page.get_by_text("It may be a picture")).to_be_visible()

    follow(page, "Add another file")
    add(page, "few.csv", csv(headlines(25)).decode().replace("truth", "vérité").encode("cp1252"))
    western = page.locator(".choice", has_text="Western European, from Windows")
    expect(western).to_contain_text("vérité")
    western.click()
    expect(page.get_by_role("alert")).to_contain_text("Too few rows")
    settled(page)
    follow(page, "Add another file")
    for name in ("few.csv", "photo.csv"):
        button(page, f"Delete {name}").click()
        expect(page.get_by_text(name)).to_have_count(0)
    assert not list(server.folder.rglob("*.csv"))


def test_new_choices_keep_the_hypotheses_that_a_command_named(analysis):
    named = {"interact": ["question:number"], "primary": ["question"]}
    request = analysis.run.request.model_copy(update={"options": named | {"adjust": ["topic"]}})
    publication = SimpleNamespace(sound_run=analysis.run.model_copy(update={"request": request}))
    assert chosen_options(publication, {"text": "text"}) == named | {"text": "text"}
