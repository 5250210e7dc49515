"""Drafts: ranked as they are typed, and suggested for a story."""

from importlib.metadata import entry_points

from fastapi import APIRouter, Response

import causaltext
from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.drafts.scored import in_order
from causaltext.features.builtin import BUILT_IN
from causaltext.web.folder.drafts import (
    add_drafts,
    drafts_of,
    save_drafts,
    save_story,
    story_of,
    suggestions_of,
)
from causaltext.web.folder.state import check_unchanged
from causaltext.web.site import Entry, Here, Opened, Text, saved
from causaltext.web.work.jobs import Order

router = APIRouter(prefix="/publications/{id}/drafts")

MOST_RANKED = 10


class Line(Record):
    text: Text


class Wanted(Record):
    vary: Text = ""


@router.get("")
def page(site: Here, publication: Opened) -> Response:
    return site.render(
        "drafts.html", publication=publication, run=publication.sound_run, drafts=drafts_of(publication),
        story=story_of(publication), suggestions=suggestions_of(publication), writer=site.writer,
        can_write="write" in entry_points(group="causaltext.commands").names,
        habits={name: feature.label for name, feature in BUILT_IN.items() if feature.kind == "presence"},
    )  # fmt: skip


@router.post("")
def enter(publication: Opened, entry: Entry) -> Response:
    if entry.name == "drafts":
        return saved(save_drafts(publication, entry.value, seen=entry.seen))
    if entry.name == "story":
        save_story(publication, entry.value, seen=entry.seen)
    else:
        with publication.editing() as state:
            check_unchanged(state.own_line, entry.seen, entry.value)
            publication.save(own_line=entry.value)
    return saved()


@router.post("/add")
def add(site: Here, publication: Opened, form: Line) -> Response:
    add_drafts(publication, [form.text])
    return site.go(publication, "/drafts#drafts")


@router.get("/ranked")
def ranked(site: Here, publication: Opened) -> Response:
    lines, run, view, records = drafts_of(publication), publication.sound_run, None, []
    if len(lines) > MOST_RANKED:
        raise InputError(f"That is {len(lines)} drafts, and we compare {MOST_RANKED} at most. Remove some.")
    if run and lines:
        with site.encoder():
            ranking = causaltext.rank(run, lines)
        view, records = ranking._view(), [ranking.records[row] for row in in_order(ranking.records)]
    return site.render(
        "ranked.html", publication=publication, run=run, lines=lines, view=view, records=records
    )


@router.post("/suggest")
def suggest(site: Here, publication: Opened, form: Wanted) -> Response:
    given = {"story": story_of(publication), "draft": publication.state.own_line.strip(), "vary": form.vary}
    if form.vary and not given["draft"]:
        raise InputError("A pair is made from your own line. Type that first.")
    if not (given["story"] or form.vary):
        raise InputError("The story is empty. Paste it first.")
    arguments = (*(f"--{name}={value}" for name, value in given.items() if value), *site.writer)
    site.jobs.start(publication.id, Order(publication=publication.name, writing=arguments))
    return site.go(publication, "/drafts#writing")
