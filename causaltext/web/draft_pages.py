"""Ranking drafts, getting suggestions, and planning and calling a test."""

from importlib.metadata import entry_points
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

import causaltext
from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.drafts.scored import in_order
from causaltext.web.jobs import Order
from causaltext.web.site import Here

router = APIRouter(prefix="/runs/{id}")

MOST_DRAFTS = 10
Typed = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]


class Drafts(Record):
    drafts: Typed = ""

    @property
    def lines(self) -> list[str]:
        lines = list(dict.fromkeys(filter(None, map(str.strip, self.drafts.splitlines()))))
        if len(lines) > MOST_DRAFTS:
            raise InputError(
                f"That is {len(lines)} drafts, and the page compares {MOST_DRAFTS} at most. Remove some."
            )
        return lines


class Story(Record):
    story: Annotated[str, Field(pattern=r"^[^\x00]*$")]  # `write` has the limit on its length
    draft: Typed = ""


class Sizing(Drafts):
    rate: Typed = ""
    lift: Typed = ""
    audience: Typed = ""


class Arm(Record):
    text: Typed
    clicks: Typed
    shown: Typed


class Counted(Record):
    arms: tuple[Arm, ...] = ()
    split: Typed = ""


@router.get("/drafts")
def drafts(site: Here, id: str) -> Response:
    stored = site.workspace.run(id)
    own = (job for job in site.jobs.all() if not job.order.upload and job.order.run == stored.name)
    can_write = "write" in entry_points(group="causaltext.commands").names
    return site.render(
        "drafts.html", stored=stored, job=next(own, None), can_write=can_write, writer=site.writer
    )


@router.post("/rank")
def rank(site: Here, id: str, form: Drafts) -> Response:
    stored, lines = site.workspace.run(id), form.lines
    if not lines:
        return site.render("ranked.html", view=None)
    with site.encoder_lock:
        ranking = causaltext.rank(stored.run, lines)
    return site.render(
        "ranked.html",
        view=ranking._view(),
        records=[ranking.records[row] for row in in_order(ranking.records)],
        lines=lines,
        is_forecast=stored.run.forecasting is not None,
        command=["causaltext", "rank", "--", stored.name, *lines],
    )


@router.post("/write")
def write(site: Here, id: str, form: Story) -> Response:
    name = site.workspace.run(id).name
    if not form.story.strip():
        raise InputError("The story is empty. Paste it first.")
    site.forget([job for job in site.jobs.all() if not job.order.upload and job.order.run == name])
    draft = [f"--draft={form.draft}"] if form.draft.strip() else []
    arguments = ("write", f"--story={form.story}", *draft, *site.writer, "--json", "--", name)
    return site.render("job_state.html", job=site.jobs.start(Order(arguments=arguments, run=name)))


@router.get("/test")
def test(site: Here, id: str) -> Response:
    return site.render("test.html", stored=site.workspace.run(id))


@router.post("/plan")
def plan(site: Here, id: str, form: Sizing) -> Response:
    stored = site.workspace.run(id)
    given = {name: each.strip() for name, each in form.model_dump(exclude={"drafts"}).items() if each.strip()}
    view = causaltext.plan(stored.run, drafts=form.lines, **given)._view()
    flags = [f"--{name}={each}" for name, each in (*given.items(), *(("draft", each) for each in form.lines))]
    return site.render("result.html", view=view, command=["causaltext", "plan", *flags, "--", stored.name])


@router.post("/decide")
def decide(site: Here, id: str, form: Counted) -> Response:
    stored, arms = site.workspace.run(id), {arm.text: f"{arm.clicks}/{arm.shown}" for arm in form.arms}
    view = causaltext.decide(arms=arms, split=form.split.strip() or None, run=stored.run)._view()
    flags = [
        *(f"--arm={text}={counts}" for text, counts in arms.items()),
        *([f"--split={form.split}"] if form.split else []),
    ]
    return site.render(
        "result.html", view=view, command=["causaltext", "decide", *flags, f"--run={stored.name}"]
    )
