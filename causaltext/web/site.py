"""What every screen shares: the folder, the jobs, the templates, and the forms of a request and an answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import Field

from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.report.brief_lines import upper_first
from causaltext.report.page import templates
from causaltext.report.units import spaced
from causaltext.web.folder.publication import Publication, about, made, short_id
from causaltext.web.folder.workspace import Workspace
from causaltext.web.guard import MOST_UPLOADED
from causaltext.web.plain_words import NOTHING_LEFT, is_plain, plainly
from causaltext.web.work.jobs import Jobs

ENCODER_SECONDS = 30  # that a request waits for its turn

Text = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]


class Entry(Record):
    """One field, as soon as it has changed."""

    name: Text
    value: Annotated[str, Field(pattern=r"^[^\x00]*$")]
    seen: str = ""  # what it held before, as far as that tab knew


class Site:
    def __init__(self, workspace: Workspace, root: str, writer: Sequence[str]) -> None:
        self.workspace, self.root, self.writer = workspace, root, writer
        self.jobs = Jobs(workspace.folder, workspace.hidden)
        self._encoder_lock = Lock()
        self._templates = templates("causaltext.web")
        self._templates.globals |= {
            "root": root, "most_uploaded": MOST_UPLOADED, "nothing_left": NOTHING_LEFT, "jobs": self.jobs,
            "address": self.address,
        }  # fmt: skip
        self._templates.filters |= {
            "plainly": plainly, "marked": _marked, "short_id": short_id, "about": about, "made": made,
            "heading": lambda name: upper_first(spaced(name)),
        }  # fmt: skip
        self._templates.tests |= {"plain": is_plain, "warning": lambda said: said.startswith("Warning: ")}

    def address(self, publication: Publication, path: str = "") -> str:
        return f"{self.root}/publications/{publication.id}{path}"

    def render(self, template: str, *, status: int = 200, **shown: Any) -> HTMLResponse:
        page = self._templates.get_template(template).render(shown)
        return HTMLResponse(page.encode(errors="replace"), status)

    def go(self, publication: Publication | None, path: str = "") -> JSONResponse:
        """Tells the page's script what to show next: one of a publication's screens, or the start page."""
        return JSONResponse({"go": self.address(publication, path) if publication else f"{self.root}/"})

    @contextmanager
    def encoder(self) -> Iterator[None]:
        """An encoder serves one request at a time, and the first may have to download it."""
        if not self._encoder_lock.acquire(timeout=ENCODER_SECONDS):
            raise InputError("The language model is still being downloaded. Try again in a minute.")
        try:
            yield
        finally:
            self._encoder_lock.release()


def saved(added: Sequence[str] = ()) -> JSONResponse:
    """The answer to an entry, with any lines that another tab has added to its field."""
    return JSONResponse({"added": list(added)})


def download(name: str, content: bytes) -> Response:
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
    }
    return Response(content, media_type="application/octet-stream", headers=headers)


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]


def _publication(site: Here, request: Request, id: str) -> Publication:
    request.state.publication = found = site.workspace.get(id)
    return found


Opened = Annotated[Publication, Depends(_publication)]


def _marked(record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A ranked draft in pieces, each with its side: for, against or none."""
    sides = {word: side for side in ("for", "against") for word in record.get(side) or ()}
    words = "|".join(map(re.escape, sorted(sides, key=len, reverse=True))) or "(?!)"
    pieces = re.split(
        rf"((?:(?<![A-Za-z])|(?![A-Za-z]))(?:{words})(?:(?![A-Za-z])|(?<![A-Za-z])))", record["text"]
    )
    return ((piece, sides[piece] if place % 2 else "") for place, piece in enumerate(pieces) if piece)
