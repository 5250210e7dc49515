import json

import themed
from page_use import button, csv, follow, headlines, settled, work
from playwright.sync_api import expect

import causaltext
from causaltext.run.opening import open_run
from causaltext.web.folder.publication import Publication, short_id
from causaltext.web.folder.questions import Sample, label
from causaltext.web.work.analysis import order_for, repeated, run_options


def ask(page, description, name=""):
    follow(page, "Ask")
    page.get_by_label("A text of this kind").fill(description)
    page.get_by_label("A short name").fill(name)
    button(page, "Show me texts to mark").click()
    expect(page.locator("#tally")).to_be_visible()


def answer_for(text):
    return "yes" if any(word in text for word in themed.SCARY) else "no"


def mark(rows):
    for row in rows.all():
        row.get_by_label(answer_for(row.text_content()).capitalize(), exact=True).check()


def test_a_question_is_asked_of_a_refuted_run_from_the_command_line_and_corrected(start, page, cli):
    server, table = start(), headlines(260)
    (export := server.folder / "news.csv").write_bytes(csv(table[:200]))
    options = {"text": "text", "outcome": "clicks", "features": ["question"], "meaning": False}
    causaltext.analyze(export, **options, out=server.folder / "past")
    assert cli("refute", server.folder / "past", "--feature", "question", "--simulations", "2").status == 0
    page.goto(server.at("past"))

    ask(page, "is about soup")
    page.get_by_label("Yes").first.check()
    button(page, "Estimate its effect").click()
    expect(page.get_by_role("alert")).to_contain_text("1 yes and 0 no")
    ask(page, "is about rockets")
    expect(page.locator("#tally")).to_have_text("0 yes and 0 no.")

    ask(page, "is frightening", "reader's fear")
    button(page, "Show me more texts").click()
    expect(rows := page.get_by_role("radiogroup")).to_have_count(32)
    mark(rows)
    rows.first.get_by_label("Unmarked").check()
    page.get_by_label("A text of this kind").fill("is frightening and scary ")
    settled(page)
    page.reload()
    assert page.locator("[value='']:checked").count() == 1
    work(page, "Estimate its effect")
    expect(page.locator("#answer .call")).to_contain_text("It helps")
    expect(page.locator("#answer .call")).to_be_in_viewport()
    expect(page.locator("#answer")).to_contain_text("The 95% interval runs from +")
    assert answer_for(page.locator("#answer blockquote").first.text_content()) == "yes"
    run = open_run(server.folder / "past")
    assert list(run.request.options["concepts"]) == ["reader's fear"] and run.refutations and not run.news

    mark(page.locator("#unmarked li"))
    settled(page)
    publication = Publication(server.folder, "past")
    for id, text in Sample(publication, "reader's fear").unmarked.text[:75].items():
        label(publication, "reader's fear", id, answer_for(text))
    page.reload()
    work(page, "Correct the estimate")
    expect(page.locator("#answer")).to_contain_text("Corrected with the 100 texts that you checked")
    fear = next(own for own in open_run(server.folder / "past").findings if own.label_check).effect
    assert abs(fear.estimate - themed.FEAR_EFFECT) < 3 * fear.std_error

    follow(page, "Ask")
    expect(page.locator(".cards b")).to_have_text(["reader's fear", "is about rockets", "is about soup"])
    stored = json.loads((publication.own / "concepts.json").read_bytes())
    assert [len(own["yes"] + own["no"]) for own in stored.values()] == [1, 0, 31]

    # With a newer export, the sample is no longer a random one of all texts, and its labels are kept.
    assert repeated(publication).options["gold"]
    assert not order_for(publication, ["newer.csv"], run_options(publication)).options["gold"]
    assert server.upload("news.csv", csv(table), "past").status == 200 and server.ended("past") == ""
    sample = Sample(publication, "reader's fear")
    assert len(sample.marked) == 100 and sample.skipped and not sample.is_usable

    server.post("past", f"/ask/{short_id(next(reversed(stored)))}/delete")
    assert server.ended("past") == "" and "concepts" not in open_run(publication.folder).request.options


def test_a_run_whose_table_is_gone_or_changed_asks_for_the_export(past, page):
    past.folder.joinpath("news.csv").write_bytes(csv(headlines(50)))
    run = json.loads((stored := past.folder / "past" / "run.json").read_bytes())
    stored.write_text(json.dumps(run | {"request": run["request"] | {"files": ["news.csv"]}}))
    page.goto(past.at("past", "/ask"))
    expect(page.get_by_text("We cannot find the export")).to_be_visible()
    follow(page, "Add an export")
