"""A publication's exports and earlier briefs, and the choices for its next analysis."""

import shutil
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.corpus.read import read_table
from causaltext.web.folder import exports
from causaltext.web.folder.exports import choices_of, export_path, exports_of, names_of
from causaltext.web.folder.proposal import ENCODINGS, Proposal, changed, encodings_of, propose, sheets_of
from causaltext.web.folder.publication import Publication
from causaltext.web.folder.state import Choices
from causaltext.web.site import Entry, Here, Opened, Site, Text, saved
from causaltext.web.work.analysis import chosen_options, given_up, order_for, run_options

router = APIRouter(prefix="/publications/{id}")

EXPORT = "export:"  # begins the name of an export's box


class Named(Record):
    name: Text


@router.get("/exports")
def listing(site: Here, publication: Opened) -> Response:
    return site.render(
        "exports.html", publication=publication, exports=exports_of(publication)[::-1],
        analysed=names_of(publication.sound_run),
    )  # fmt: skip


@router.put("/exports")
async def add(site: Here, publication: Opened, request: Request, name: str) -> Response:
    return await run_in_threadpool(_add, site, publication, exports.safe_name(name), await request.body())


def _add(site: Site, publication: Publication, name: str, content: bytes) -> Response:
    """The analysis is repeated, unless there is none or the export does not fit it."""
    earlier = {*exports.adopt_tables(publication), *names_of(publication.sound_run)}
    chosen, name = choices_of(publication), exports.add_export(publication, name, content)
    if not exports.fits_run(publication, name):
        with publication.editing():
            publication.save(choices=Choices(exports=(name,), meaning=chosen.meaning))
        return site.go(publication, "/choices")
    counting = exports.still_counting(publication, {*earlier, *chosen.exports}, name)
    with publication.editing():
        publication.save(choices=chosen.model_copy(update={"exports": tuple(counting)}))
    site.jobs.start(publication.id, order_for(publication, counting, run_options(publication)))
    return site.go(publication, "#analysis")


@router.post("/exports/delete")
def remove(site: Here, publication: Opened, form: Named) -> Response:
    exports.remove_export(publication, form.name)
    return site.go(publication, "/exports")


@router.post("/earlier")
def bring_back(site: Here, publication: Opened, form: Named) -> Response:
    publication.bring_back(_earlier(publication, form.name))
    return site.go(publication)


@router.post("/earlier/delete")
def delete_earlier(site: Here, publication: Opened, form: Named) -> Response:
    shutil.rmtree(_earlier(publication, form.name))
    return site.go(publication, "/exports")


def _earlier(publication: Publication, name: str) -> Path:
    for folder in publication.earlier():
        if folder.name == name:
            return folder
    raise InputError("That brief is no longer among the earlier ones. Reload the page.")


@router.post("/title")
def rename(publication: Opened, entry: Entry) -> Response:
    with publication.editing():
        publication.save(title=" ".join(entry.value.split())[:100])
    return saved()


@router.post("/delete")
def delete(site: Here, publication: Opened) -> Response:
    for job in filter(None, (site.jobs.of(publication.id, kind) for kind in ("analysis", "writing"))):
        job.remove()
    publication.delete()
    return site.go(None)


@router.post("/choices/open")
def open_choices(site: Here, publication: Opened) -> Response:
    exports.adopt_tables(publication)
    return site.go(publication, "/choices")


@router.get("/choices")
def choices(site: Here, publication: Opened) -> Response:
    chosen = choices_of(publication)
    newest = export_path(publication, _exports(chosen)[-1])
    changed_at, proposal, problem, rows, is_undecoded = newest.stat().st_mtime_ns, None, "", None, False
    try:
        proposal, rows = _proposal(publication), read_table(newest, chosen.reading)
    except InputError as error:
        problem, is_undecoded = str(error), isinstance(error.__cause__, UnicodeError)
    return site.render(
        "choices.html", publication=publication, choices=chosen, exports=exports_of(publication),
        analysed=names_of(publication.sound_run), newest=newest, proposal=proposal, problem=problem,
        rows=rows,
        given_up=given_up(publication, proposal.options) if proposal else [],
        is_undecoded=is_undecoded, encoding_names=ENCODINGS,
        encodings=encodings_of(newest, changed_at) if is_undecoded or chosen.encoding else {},
        sheets=sheets_of(newest, changed_at, chosen.encoding),
    )  # fmt: skip


@router.post("/choices")
def choose(publication: Opened, entry: Entry) -> Response:
    with publication.editing():
        chosen = choices_of(publication)
        if entry.name.startswith(EXPORT):
            name = entry.name.removeprefix(EXPORT)
            ticked = {*chosen.exports, name} if entry.value else set(chosen.exports) - {name}
            names = tuple(path.name for path in exports_of(publication) if path.name in ticked)
            chosen = chosen.model_copy(update={"exports": names or chosen.exports})
        else:
            chosen = changed(chosen, entry.name, entry.value)
        publication.save(choices=chosen)
    return saved()


@router.post("/analyse")
def analyse(site: Here, publication: Opened) -> Response:
    if (proposal := _proposal(publication)).problem:
        raise InputError(proposal.problem)
    options = chosen_options(publication, proposal.options)
    site.jobs.start(publication.id, order_for(publication, _exports(choices_of(publication)), options))
    return site.go(publication, "#analysis")


def _exports(chosen: Choices) -> list[str]:
    if not chosen.exports:
        raise InputError("There is no export to analyse. Add one under Exports.")
    return list(chosen.exports)


def _proposal(publication: Publication) -> Proposal:
    chosen = choices_of(publication)
    return propose([export_path(publication, name) for name in _exports(chosen)], chosen)
