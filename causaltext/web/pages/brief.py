"""A publication's home: its brief, the answer to an open question, its downloads and its work in progress."""

from pathlib import Path
from threading import Lock
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from causaltext.analysis.answers import answered, can_answer_no
from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.corpus.build import ESTIMABLE_ROWS_WITHIN
from causaltext.report.brief import Brief
from causaltext.report.files import PLOT
from causaltext.report.page import render_report
from causaltext.report.plot import as_files, effects_figure
from causaltext.web.folder.ab_tests import AbTests
from causaltext.web.folder.exports import choices_of, exports_of, names_of
from causaltext.web.site import Here, Opened, Text, download
from causaltext.web.work.analysis import has_newer_tests, repeated, run_options
from causaltext.web.work.jobs import Kind

router = APIRouter(prefix="/publications/{id}")

_plotting = Lock()  # matplotlib's fonts are shared


class Answer(Record):
    question: Text
    answer: Literal["yes", "no"]


@router.get("")
def home(site: Here, publication: Opened) -> Response:
    if not publication.has_run:
        texts = sum(len(test.texts) for test in AbTests(publication).log.tests)
        return site.render(
            "welcome.html", publication=publication, exports=exports_of(publication),
            has_enough_tests=texts >= ESTIMABLE_ROWS_WITHIN,
        )  # fmt: skip
    try:
        brief = Brief(publication.run, can_answer=True)
    except InputError as error:
        return site.render("damaged.html", status=400, publication=publication, message=str(error))
    run = publication.run
    counted = choices_of(publication).exports if run.news and run.news.is_carried else names_of(run)
    return site.render(
        "home.html", publication=publication, brief=brief, can_answer_no=can_answer_no,
        has_newer_tests=has_newer_tests(publication),
        waiting=[name for name in choices_of(publication).exports if name not in counted],
    )  # fmt: skip


@router.post("/answer")
def answer(site: Here, publication: Opened, form: Answer) -> Response:
    if not (question := Brief(publication.run).question) or question.asked != form.question:
        raise InputError("The brief has changed since that was asked. Reload the page.")
    options = answered(run_options(publication), question.ruling, yes=form.answer == "yes")
    site.jobs.start(publication.id, repeated(publication, options))
    return site.go(publication, "#analysis")


@router.post("/update")
def update(site: Here, publication: Opened) -> Response:
    site.jobs.start(publication.id, repeated(publication))
    return site.go(publication, "#analysis")


@router.post("/set-aside")
def set_aside(site: Here, publication: Opened) -> Response:
    publication.set_aside()
    return site.go(publication)


@router.get("/download")
def everything(publication: Opened) -> Response:
    return download(f"{publication.title}.zip", publication.as_zip())


@router.get("/download/{name}")
def one_file(
    publication: Opened, name: Literal["brief.html", "report.html", "plot.png", "plot.pdf"]
) -> Response:
    run, (stem, _, ending) = publication.run, name.partition(".")
    if stem == "plot":
        with _plotting:
            content = as_files(effects_figure(run), PLOT)[f"{PLOT}.{ending}"]
    else:
        template = "brief_alone.html" if stem == "brief" else name
        content = render_report(run, template, folder=Path(publication.name)).encode()
    return download(f"{publication.title} {name}", content)


@router.get("/work/{kind}")
def work(site: Here, publication: Opened, kind: Kind) -> Response:
    return site.render("work.html", publication=publication, kind=kind)


@router.post("/work/{kind}/cancel")
def cancel(site: Here, publication: Opened, kind: Kind) -> Response:
    if job := site.jobs.of(publication.id, kind):
        job.cancel()
    return JSONResponse({"go": f"#{kind}"})


@router.post("/work/{kind}/dismiss")
def dismiss(site: Here, publication: Opened, kind: Kind) -> Response:
    if (job := site.jobs.of(publication.id, kind)) and job.state != "running":
        job.remove()
    return JSONResponse({"go": "#"})
