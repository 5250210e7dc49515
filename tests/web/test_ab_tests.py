import io
import zipfile

import pandas as pd
from page_use import MARKUP, button, follow, settled
from playwright.sync_api import expect

import causaltext

OLD, NEW = ["Woks sell", MARKUP], ["Tents leak", "Do tents leak?"]


def begin(page, server):
    page.goto(server.url)
    page.get_by_label("Or name a publication").fill("Weekly")
    button(page, "Start without an export").click()
    follow(page, "Test some lines")
    button(page, "Start a new test").click()


def enter(page, lines, counts=()):
    page.get_by_label("The lines to test").fill("\n".join(lines))
    expect(page.locator("#counts b")).to_have_text(lines)
    for field, count in zip(page.locator("#counts input").all(), counts, strict=False):
        field.fill(count)
    settled(page)


def counts(page):
    return [field.input_value() for field in page.locator("#counts input").all()]


def test_counts_stay_with_their_lines_and_a_call_with_its_counts(start, page, cli):
    begin(page, server := start())
    enter(page, OLD, ["200", "10,000", "100", "10,000"])
    enter(page, NEW)
    assert counts(page) == [""] * 4
    button(page, "Get the call").click()
    expect(page.get_by_role("alert")).to_contain_text("Enter both counts for “Tents leak”")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    enter(page, NEW, ["100", "10,000", "200", "10,000"])
    enter(page, OLD)
    assert counts(page) == ["200", "10,000", "100", "10,000"]

    button(page, "Get the call").click()
    call = page.locator("#call .call")
    expect(call).to_contain_text("Pick “Woks sell”")
    expect(call).to_be_in_viewport()
    log = server.folder / "Weekly" / "publication" / "tests.csv"
    assert call.text_content() in cli("decide", log).out
    page.locator("#counts input").first.fill("30")
    expect(call).to_have_count(0)
    page.reload()
    assert counts(page)[0] == "30" and not call.count() and pd.read_csv(log).clicks.tolist() == [200, 100]
    button(page, "Get the call").click()
    expect(call).to_contain_text(f"Pick “{MARKUP}”")
    assert pd.read_csv(log).clicks.tolist() == [30, 100]
    assert (
        "publication/tests.csv"
        in zipfile.ZipFile(io.BytesIO(server.get("Weekly", "/download").content)).namelist()
    )

    button(page, "Delete this test").click()
    expect(page.get_by_role("heading", name="Tests")).to_be_visible()
    assert pd.read_csv(log).empty


def test_a_rate_is_in_percent_and_readers_a_day_give_days(start, page):
    begin(page, start())
    page.get_by_label("What you count").select_option("opens")
    page.get_by_label("Usual rate").fill("0.9")
    page.get_by_label("readers a day").fill("2,000")
    expect(page.locator("#planned")).to_contain_text(
        f"takes {causaltext.plan(rate='0.9%', daily=2000).record['days']} days"
    )
    page.get_by_label("Readers in one send").fill("5000")
    expect(page.locator("#planned")).to_contain_text("When their opens are in")
    settled(page)
    page.get_by_label("Usual rate").fill("many")
    expect(page.get_by_role("alert")).to_contain_text("The usual rate must be a positive percentage")


def test_drafts_begin_a_test_of_their_own_and_two_tabs_keep_each_others(past, page):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(past.at("past", "/drafts"))
    for tab, line in ((page, "The wok is useful."), (other, "Is the pan useful?")):
        tab.get_by_label("Your drafts").fill(line)
        tab.get_by_label("The story").fill(line)
        settled(tab)
    expect(other.get_by_label("Your drafts")).to_have_value("Is the pan useful?\nThe wok is useful.")
    expect(other.get_by_role("alert")).to_contain_text("changed in another tab")
    page.reload()
    expect(page.get_by_label("The story")).to_have_value("The wok is useful.")

    button(page, "Start a test of these").click()
    expect(page.locator("#counts li")).to_have_count(2)
    follow(page, "Drafts")
    page.get_by_label("Your drafts").fill("The tent is useful.\nThe rake is useful.")
    expect(page.locator("#said")).to_contain_text("A tie")
    button(page, "Start a test of these").click()
    expect(page.locator("#counts b")).to_have_text(["The tent is useful.", "The rake is useful."])
    expect(page.get_by_role("heading", name="Test 2")).to_be_visible()


def test_a_test_that_a_command_logged_is_shown_with_its_call(past, page):
    past.post("past", "/tests", name="Mine")
    log = past.folder / "past" / "publication" / "tests.csv"
    causaltext.decide(arms={"A": (90, 1000), "B": (30, 1000)}, log=log, name="Theirs")
    assert past.post("past", "/tests", name=" theirs").status == 400
    page.goto(past.at("past"))
    expect(page.get_by_text("Your tests have changed")).to_be_visible()
    follow(page, "Tests")
    follow(page, "Theirs")
    expect(page.locator("#call .call")).to_contain_text("Pick “A”")


def test_a_test_by_post_is_kept_as_a_schedule(past, page, cli):
    page.goto(past.at("past", "/by-post"))
    page.get_by_label("The habit to test").fill("a pun")
    button(page, "Draw a schedule").click()
    expect(posts := page.get_by_role("group")).to_have_count(40)
    for number, post in enumerate(posts.all()[:16]):
        post.get_by_label("Result").fill(str(number + (100 if "without" in post.text_content() else 900)))
    settled(page)
    button(page, "Draw more posts").click()
    expect(posts).to_have_count(80)
    expect(call := page.locator("#call .call")).to_contain_text("the versions with a pun")
    assert call.text_content() in cli("decide", past.folder / "past" / "publication" / "schedule.csv").out


def test_what_is_typed_once_the_server_is_gone_is_said_to_be_unsaved(past, page):
    page.goto(past.at("past", "/drafts"))
    settled(page)
    past.process.kill()
    page.get_by_label("The story").fill("Woks sell.")
    expect(page.get_by_role("alert").first).to_contain_text("was not saved")
