import shlex
import shutil
import zipfile

import numpy as np
import themed
from playwright.sync_api import expect

import causaltext

MARKUP = "<img src=x onerror=alert(1)> debt"
STORY = "Experts say that the rise in debt is frightening, and that mortgages have become far more expensive."


def button(page, name):
    return page.get_by_role("button", name=name)


def add(page, url, name, content):
    page.goto(url)
    page.get_by_label("Choose a file").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def export(rows=240):
    table = themed.headlines(rows)[0].assign(recipients=np.random.default_rng(0).integers(900, 1100, rows))
    table.loc[0, "text"] = MARKUP
    return table.to_csv(index=False).encode()


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_from_an_export_to_a_brief_and_a_question_and_then_away(start, page):
    server = start()
    add(page, server.url, "news.csv", export())
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    expect(page.get_by_label("Out of how many readers")).to_have_value("recipients")
    page.get_by_label("Read for meaning").uncheck()
    page.get_by_label("Name this analysis").fill("../weekly")
    page.reload()
    assert not page.get_by_label("Read for meaning").is_checked() and fits_a_phone(page)
    button(page, "Analyse").press("Enter")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Next step.")).to_be_visible()
    assert fits_a_phone(page) and "--per=recipients" in page.locator("pre").text_content()

    page.get_by_role("link", name="Ask").click()
    page.wait_for_url("**/ask")
    page.get_by_label("A short name").fill("fear")
    page.get_by_label("A text of this kind").fill("is frightening and scary")
    button(page, "Show me texts").click()
    page.get_by_label("Yes").first.check()
    button(page, "Estimate").click()
    expect(page.get_by_role("alert")).to_contain_text("at least 2 of each")
    page.reload()
    expect(page.get_by_label("Yes").first).to_be_checked()
    for row in page.get_by_role("radiogroup").all():
        row.get_by_label(
            "Yes" if any(map(row.text_content().__contains__, themed.SCARY)) else "No", exact=True
        ).check()
    button(page, "Estimate").click()
    expect(page.locator(".line", has_text="“fear” (is frightening and scary). It helps")).to_be_visible()

    page.goto(server.url)
    with page.expect_download() as download:
        page.get_by_label("Download weekly-fear").click()
    assert "report.html" in zipfile.ZipFile(download.value.path()).namelist()
    (server.folder / "weekly" / "notes.txt").write_text("mine")
    page.on("dialog", lambda dialog: dialog.accept())
    for name in ("weekly", "weekly-fear"):
        page.get_by_label(f"Delete {name}", exact=True).click()
        expect(page.get_by_role("link", name=name, exact=True)).to_have_count(0)
    assert [each.name for each in server.folder.rglob("*") if each.is_file()] == ["notes.txt"]


def test_a_tie_is_announced_as_one_and_gibberish_is_told_why(start, page, saved_run):
    server = start()
    shutil.copytree(saved_run, server.folder / "past")
    page.goto(server.url)
    page.get_by_role("link", name="past", exact=True).click()
    page.get_by_role("link", name="Work on drafts").click()
    page.get_by_label("Your drafts").fill("asdf qwer zxcv xkcd\nThe wok is useful.\nThe pan is useful.")
    expect(page.locator("#said")).to_contain_text("A tie")
    expect(page.locator(".ranked li").last).to_contain_text("do not seem to spell words")
    page.get_by_label("Your drafts").fill("The wok is useful.\nIs the pan useful?")
    expect(page.locator("#said")).to_have_text("Ranked first: Is the pan useful?")


def test_drafts_are_ranked_as_typed_suggested_and_tested(
    start, page, meaning_run, endpoint, cli, monkeypatch
):
    server = start("--model", "m", "--endpoint", endpoint.url)
    shutil.copytree(meaning_run, server.folder / "past")
    page.goto(server.url)
    page.get_by_role("link", name="past", exact=True).click()
    page.get_by_role("link", name="Work on drafts").click()
    drafts = ["A weekly report on soup and rice", "A terrifying report on debt and taxes", MARKUP]
    page.get_by_label("Your drafts").fill("\n".join(drafts))
    order = causaltext.rank(meaning_run, drafts).table.sort_values("rank").text
    expect(page.locator(".draft b")).to_have_text(list(order))
    best = page.locator(".ranked li", has_text="terrifying")
    assert "fear" in best.locator(".causal").text_content() and best.locator("mark.for").count()
    assert fits_a_phone(page)
    for word in ("terrifying", "weekly"):
        page.locator(".ranked li", has_text=word).get_by_role("button").click()

    endpoint.replies = ["Mortgages have become far more expensive"]
    page.get_by_label("The story").fill(STORY)
    button(page, "Suggest").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_label("The story")).to_have_value(STORY)
    page.locator("#job li").get_by_role("button", name="Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == endpoint.replies[0]
    button(page, "Edit as a draft").click()
    expect(page.locator(".draft b")).to_have_count(4)

    page.get_by_label("Your own line").fill(own := "The rise in debt is frightening, experts say")
    button(page, "Suggest").click()
    expect(page.locator("#job li").first).to_contain_text(f"{own}Your own line. Keep it")

    page.get_by_role("link", name="Test", exact=True).click()
    expect(page.locator("#arms li")).to_have_count(2)
    page.get_by_label("Usual rate").fill("1,3")
    button(page, "Size the test").click()
    expect(page.get_by_role("alert")).to_contain_text("The usual rate 1,3 needs a percent sign")
    page.get_by_label("Usual rate").fill("1,3%")
    button(page, "Size the test").click()
    expect(page.locator("#planned")).to_contain_text(
        f"{causaltext.plan(rate=0.013).record['total']:,} readers"
    )
    for field, count in zip(
        page.locator("#arms input").all(), ("200", "10,000", "100", "10,000"), strict=True
    ):
        field.fill(count)
    page.get_by_label("The drafts to test").fill(f"{drafts[1]}\n{drafts[0]} today")
    page.reload()
    button(page, "Get the call").click()
    expect(page.locator("#decided .call")).to_contain_text(f"Pick “{drafts[1]}”")
    monkeypatch.chdir(server.folder)
    repeated = cli(*shlex.split(page.locator("#decided pre").text_content())[1:])
    assert page.locator("#decided .call").text_content() in repeated.out and fits_a_phone(page)

    server.process.kill()
    button(page, "Get the call").click()
    expect(page.locator("#decided")).to_contain_text("not answering")


def test_work_can_be_cancelled_and_outlives_a_killed_server(start, page, saved_run):
    server = start()
    shutil.copytree(saved_run, server.folder / "past")
    page.goto(server.url)
    button(page, "Try the demo data").click()
    button(page, "Analyse").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("Cancelled. Nothing was saved")).to_be_visible()

    add(page, server.url, "news.csv", export(120))
    page.get_by_label("Read for meaning").uncheck()
    button(page, "Analyse").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    job = page.url.removeprefix(server.url)
    server.process.kill()
    page.goto((again := start()).url + job)
    expect(page.get_by_text("Next step.")).to_be_visible()
    assert sorted(each.parent.name for each in server.folder.glob("*/run.json")) == ["news", "past"]
    page.goto(again.url)
    page.get_by_role("link", name="past", exact=True).click()
    page.get_by_role("link", name="Work on drafts").click()
    page.get_by_label("Your drafts").fill("Is a wok worth it?")
    expect(page.locator(".causal")).to_contain_text("a question mark")


def test_a_bad_file_says_what_to_do_next(start, page):
    server = start()
    add(page, server.url, "few.csv", export(25).decode().replace("truth", "vérité").encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("cp1252")
    page.get_by_label("Encoding").fill("cp1252")
    button(page, "Read it again").click()
    button(page, "Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("Too few rows")
    expect(page.get_by_role("link", name="try again")).to_be_visible()
