"""A run's brief and files, and questions about meaning."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from causaltext.analysis.concept_examples import texts_to_mark
from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.corpus.columns import column_of
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import read_table
from causaltext.features.language import Language
from causaltext.features.measure import choose_features
from causaltext.features.named_concepts import read_concepts
from causaltext.report.brief import Brief
from causaltext.report.page import render_report
from causaltext.web.export_pages import start_analysis
from causaltext.web.jobs import Order
from causaltext.web.site import Here

router = APIRouter(prefix="/runs/{id}")

REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Question(Record):
    description: Annotated[str, Field(max_length=1000)]
    name: str = ""
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()


@router.get("")
def brief(site: Here, id: str) -> Response:
    stored = site.workspace.run(id)
    return site.render("run.html", stored=stored, brief=Brief(stored.run), maker=site.maker_of(stored))


@router.get("/report")
def report(site: Here, id: str) -> Response:
    stored = site.workspace.run(id)
    page = render_report(stored.run, folder=stored.folder)
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})


@router.get("/download")
def download(site: Here, id: str) -> Response:
    stored = site.workspace.run(id)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(stored.folder.name, safe='')}.zip"
    }
    return Response(stored.as_zip(), media_type="application/zip", headers=headers)


@router.post("/delete")
def delete(site: Here, id: str) -> Response:
    (stored := site.workspace.run(id)).delete()
    site.forget([job for job in site.jobs.all() if job.order.run == stored.name])
    return site.go("/")


@router.get("/ask")
def ask(site: Here, id: str) -> Response:
    stored = site.workspace.run(id)
    return site.render("ask.html", stored=stored, maker=site.maker_of(stored))


@router.post("/examples")
def examples(site: Here, id: str, form: Question) -> Response:
    spec, order = site.workspace.run(id).run.spec, _order(site, id)
    flags = dict(each.removeprefix("--").partition("=")[::2] for each in order.arguments)
    path = site.workspace.upload(order.upload or "")
    table = read_table(path, ReadOptions(encoding=flags.get("encoding"), sheet=flags.get("sheet")))
    texts = column_of(table, spec.columns.text, path.name).labels().tolist()
    with site.encoder_lock:
        return site.render(
            "examples.html",
            description=form.description,
            texts=texts_to_mark(texts, form.description, spec.languages or Language()),
        )


@router.post("/ask")
def answer(site: Here, id: str, form: Question) -> Response:
    order, name = _order(site, id), form.name.strip() or "my question"
    concepts = order.concepts | {name: form.model_dump(exclude={"name"})}
    choose_features((), {}, read_concepts(concepts), ())  # refuses now what the job would later
    return start_analysis(site, list(order.arguments), f"{order.run}-{name}", order.upload or "", concepts)


def _order(site: Here, id: str) -> Order:
    if not (maker := site.maker_of(site.workspace.run(id))):
        raise InputError("A question needs the export itself. Add it on the start page, and ask there.")
    return maker.order
