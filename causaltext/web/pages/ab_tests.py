"""Tests: each is a record, with its lines, its plan, its counts and its call."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Response

from causaltext.base.errors import check_choice
from causaltext.base.records import Record
from causaltext.web.folder.ab_tests import AbTests
from causaltext.web.folder.by_post import Schedule
from causaltext.web.site import Entry, Here, Opened, Text, saved

router = APIRouter(prefix="/publications/{id}")

COUNTED = ("opens", "clicks")


class Begun(Record):
    name: Text = ""
    lines: tuple[Text, ...] = ()


class Habit(Record):
    habit: Text = ""


def _tests(publication: Opened) -> AbTests:
    return AbTests(publication)


Tests = Annotated[AbTests, Depends(_tests)]


@router.get("/tests")
def listing(site: Here, publication: Opened, tests: Tests) -> Response:
    return site.render("tests.html", publication=publication, tests=tests, schedule=Schedule(publication))


@router.get("/tests/outlook")
def outlook(site: Here, tests: Tests) -> Response:
    return site.render("view.html", view=(plan := tests.plan()) and plan._outlook())


@router.post("/tests")
def begin(site: Here, publication: Opened, tests: Tests, form: Begun) -> Response:
    test = tests.add(form.name, {"lines": "\n".join(form.lines)})
    return site.go(publication, f"/tests/{test.id}")


@router.get("/tests/{test}")
def page(site: Here, publication: Opened, tests: Tests, test: str) -> Response:
    return site.render(
        "test.html", publication=publication, tests=tests, test=tests.get(test), counted=COUNTED
    )


@router.post("/tests/{test}")
def enter(publication: Opened, tests: Tests, test: str, entry: Entry) -> Response:
    if entry.name != "counted":
        return saved(tests.enter(test, entry.name, entry.value, seen=entry.seen))
    check_choice("A test's count", entry.value, COUNTED)
    with publication.editing():
        publication.save(counted=entry.value)
    return saved()


@router.get("/tests/{test}/plan")
def planned(site: Here, tests: Tests, test: str) -> Response:
    """Without what the list of tests says of the earlier ones."""
    plan = tests.plan(tests.get(test))
    return site.render(
        "plan.html", plan=plan and replace(plan, record=plan.record | {"gained": None, "habits": []})
    )


@router.post("/tests/{test}/call")
def call(site: Here, publication: Opened, tests: Tests, test: str) -> Response:
    tests.call(tests.get(test))
    return site.go(publication, f"/tests/{test}#call")


@router.post("/tests/{test}/delete")
def delete(site: Here, publication: Opened, tests: Tests, test: str) -> Response:
    tests.remove(tests.get(test))
    return site.go(publication, "/tests")


@router.get("/by-post")
def by_post(site: Here, publication: Opened) -> Response:
    return site.render("by_post.html", publication=publication, posts=Schedule(publication).posts)


@router.post("/by-post")
def enter_result(publication: Opened, entry: Entry) -> Response:
    Schedule(publication).enter(entry.name, entry.value, seen=entry.seen)
    return saved()


@router.post("/by-post/draw")
def draw(site: Here, publication: Opened, form: Habit) -> Response:
    Schedule(publication).draw(form.habit)
    return site.go(publication, "/by-post")


@router.get("/by-post/call")
def call_by_post(site: Here, publication: Opened) -> Response:
    schedule = Schedule(publication)
    return site.render("view.html", view=schedule.has_results and schedule.decision()._view())


@router.post("/by-post/delete")
def delete_schedule(site: Here, publication: Opened) -> Response:
    Schedule(publication).path.unlink(missing_ok=True)
    return site.go(publication, "/tests")
