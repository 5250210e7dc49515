"""What every page shares: the folder, the jobs and the templates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from threading import Lock
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, JSONResponse

from causaltext.base.output import command_line
from causaltext.report.page import templates
from causaltext.web.guard import MOST_UPLOADED
from causaltext.web.jobs import ENDED, Job, Jobs
from causaltext.web.workspace import Stored, Workspace

# Messages are written for the command line, and these are the page's words for the same things.
ON_THE_PAGE = {
    "--rate": "the usual rate", "--lift": "the lift", "--audience": "the number of readers",
    "--split": "the planned split", "--draft": "a line", "--text": "the writing", "--outcome": "the result",
    "--per": "the audience", "--story": "a story", "--meaning": "meaning",
    "--by-post": "by post from the command causaltext plan",
    "Add --out schedule.csv": "Ask the command causaltext plan",
    "`causaltext decide` reads": "the command causaltext decide reads",
    "`causaltext decide` gives": "the command causaltext decide gives",
    "`causaltext decide`": "the form below",
    "`causaltext score`": "the command causaltext score",
}  # fmt: skip


class Site:
    def __init__(self, workspace: Workspace, root: str, writer: Sequence[str]) -> None:
        self.workspace, self.root, self.writer = workspace, root, writer
        self.jobs = Jobs(workspace.folder, workspace.own)
        self.encoder_lock = Lock()  # an encoder serves one thread at a time
        self._templates = templates("causaltext.web")
        self._templates.globals |= {"root": root, "most_uploaded": MOST_UPLOADED}
        self._templates.filters |= {"plainly": _plainly, "marked": _marked, "command": command_line}

        self._templates.tests["warning"] = lambda paragraph: paragraph.startswith("Warning: ")

    def render(self, template: str, *, status: int = 200, **shown: Any) -> HTMLResponse:
        page = self._templates.get_template(template).render(shown)
        return HTMLResponse(page.encode(errors="replace"), status)

    def go(self, path: str) -> JSONResponse:
        """Tells the page's script to open another."""
        return JSONResponse({"go": f"{self.root}{path}"})

    def maker_of(self, stored: Stored) -> Job | None:
        """None for a run from the command line, even one that has taken the place of the page's."""
        for job in self.jobs.all():
            if job.order.upload and job.order.run == stored.name and job.state == "done":
                return job if (job.folder / ENDED).stat().st_mtime >= stored.made.timestamp() - 1 else None
        return None

    def forget(self, jobs: Sequence[Job]) -> None:
        """And their uploads, unless another job has them too."""
        uploads = {job.order.upload for job in jobs}
        for job in jobs:
            job.remove()
        for id in filter(None, uploads - {job.order.upload for job in self.jobs.all()}):
            self.workspace.remove_upload(id)


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]


def _plainly(message: str) -> str:
    pattern = "|".join(rf"{re.escape(each)}(?![\w-])" for each in ON_THE_PAGE)
    said = re.sub(pattern, lambda found: ON_THE_PAGE[found[0]], message)
    return said[:1].upper() + said[1:]


def _marked(record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A ranked draft in pieces, each with its side: for, against or none."""
    sides = {word: side for side in ("for", "against") for word in record.get(side) or ()}
    words = "|".join(map(re.escape, sorted(sides, key=len, reverse=True))) or "(?!)"
    pieces = re.split(
        rf"((?:(?<![A-Za-z])|(?![A-Za-z]))(?:{words})(?:(?![A-Za-z])|(?<![A-Za-z])))", record["text"]
    )
    return ((piece, sides[piece] if place % 2 else "") for place, piece in enumerate(pieces) if piece)
