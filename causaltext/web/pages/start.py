"""The start page: the publications, and the ways to begin one."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from causaltext.base.output import to_csv
from causaltext.base.records import Record
from causaltext.simulate.posts import DEMO_POSTS, simulate_posts
from causaltext.web.folder.browser_storage import take_in
from causaltext.web.folder.exports import add_export, safe_name
from causaltext.web.folder.state import Choices
from causaltext.web.site import Here, Text

router = APIRouter()


class Named(Record):
    title: Text = ""


@router.get("/")
def start(site: Here) -> Response:
    publications = sorted(site.workspace.publications(), key=lambda own: own.changed, reverse=True)
    return site.render("start.html", publications=publications, folder=site.workspace.folder)


@router.post("/publications")
def begin(site: Here, form: Named) -> Response:
    return site.go(site.workspace.create(form.title.strip() or "My publication"))


@router.put("/publications")
async def begin_with_export(site: Here, request: Request, name: str) -> Response:
    return await run_in_threadpool(_with_export, site, safe_name(name), await request.body())


@router.post("/demo")
def demo(site: Here) -> Response:
    return _with_export(site, "demo-posts.csv", to_csv(simulate_posts(DEMO_POSTS, seed=0)))


@router.put("/browser-storage")
def carry_over(site: Here, entries: dict[str, str]) -> Response:
    return JSONResponse({"taken": take_in(site.workspace, entries)})


def _with_export(site: Here, name: str, content: bytes) -> Response:
    publication = site.workspace.create(name.partition(".")[0])
    choices = Choices(exports=(add_export(publication, name, content),))
    with publication.editing():
        publication.save(choices=choices)
    return site.go(publication, "/choices")
