import shutil

import psutil
from page_use import MARKUP, button, settled
from playwright.sync_api import expect

import causaltext

STORY = "Experts say that the rise in debt is frightening, and that mortgages have become far more expensive."


def test_a_tie_is_announced_as_one_and_gibberish_is_told_why(past, page):
    page.goto(past.at("past", "/drafts"))
    page.get_by_label("Your drafts").fill("asdf qwer zxcv xkcd\nThe wok is useful.\nThe pan is useful.")
    expect(page.locator("#said")).to_contain_text("A tie")
    expect(page.locator(".ranked li").last).to_contain_text("do not seem to spell words")
    page.get_by_label("Your drafts").fill("The wok is useful.\nIs the pan useful?")
    expect(page.locator("#said")).to_have_text("Ranked first: Is the pan useful?")
    settled(page)


def test_drafts_are_ranked_and_suggested_by_one_process_and_a_refusal_loses_nothing(
    start, page, meaning_run, endpoint
):
    server = start("--model", "m", "--endpoint", endpoint.url)
    shutil.copytree(meaning_run, server.folder / "past")
    page.goto(server.at("past", "/drafts"))
    drafts = ["A weekly report on soup and rice", "A terrifying report on debt and taxes", MARKUP]
    page.get_by_label("Your drafts").fill("\n".join(drafts))
    order = causaltext.rank(meaning_run, drafts).table.sort_values("rank").text
    expect(page.locator(".draft b")).to_have_text(list(order))
    best = page.locator(".ranked li", has_text="terrifying")
    assert "fear" in best.locator(".causal").text_content() and best.locator("mark.for").count()

    endpoint.replies = [line := "Mortgages have become far more expensive"]
    page.get_by_label("The story").fill(STORY)
    button(page, "Suggest").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == line
    button(page, "Edit as a draft").click()
    expect(page.locator(".draft b")).to_have_count(4)
    (writer,) = psutil.Process(server.process.pid).children()

    suggestions = page.locator("#suggestions li")
    page.get_by_label("The story").fill(
        "Die Mieten steigen in allen Städten, und das ist für viele Familien nicht mehr zu bezahlen."
    )
    button(page, "Suggest").click()
    expect(page.get_by_role("alert")).to_contain_text("German")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    settled(page)
    expect(suggestions).to_contain_text([line])

    page.get_by_label("The story").fill(STORY)
    page.get_by_label("Your own line").fill(own := "The rise in debt is frightening, experts say")
    button(page, "Suggest").click()
    expect(suggestions.first).to_contain_text(f"{own}Your own line. Keep it")
    page.get_by_label("Your own line").fill("Mortgages are more expensive")
    page.get_by_label("What you want").select_option("exclamation")
    button(page, "Suggest").click()
    button(page, "Test this pair").click()
    expect(page.locator("#counts b")).to_have_text(
        ["Mortgages are more expensive!", "Mortgages are more expensive"]
    )
    assert psutil.Process(server.process.pid).children() == [writer]
    server.process.kill()
    writer.wait(30)
