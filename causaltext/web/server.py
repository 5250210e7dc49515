"""Starting the page's server."""

import os
import secrets
import socket
import webbrowser
from importlib.resources import files
from pathlib import Path
from threading import Thread
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from causaltext.base.endpoint.access import access_to
from causaltext.base.errors import InputError
from causaltext.web.folder.migration import migrate
from causaltext.web.folder.workspace import Workspace
from causaltext.web.guard import Guard
from causaltext.web.pages import ab_tests, brief, drafts, exports, questions, start
from causaltext.web.site import Site

HOST, USUAL_PORT = "127.0.0.1", 8734
STATIC = {
    "page.js": ("web/static", "text/javascript"),
    "page.css": ("web/static", "text/css"),
    "icon.svg": ("web/static", "image/svg+xml"),
    "report.css": ("report/templates", "text/css"),
}


def serve(folder: Path, *, port: int | None, opens: bool, model: str | None, endpoint: str | None) -> None:
    if endpoint and not model:
        raise InputError("--endpoint needs --model, the model's name at that endpoint.")
    if endpoint:
        access_to(endpoint)  # now, and not in each job, which would store an address that holds a password
    model = str(Path(model).resolve()) if model and Path(model).is_dir() else model  # jobs run in the folder
    writer = [f"--{name}={value}" for name, value in (("model", model), ("endpoint", endpoint)) if value]
    migrate(workspace := Workspace(folder))
    site = Site(workspace, f"/{secrets.token_urlsafe(24)}", writer)
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        guard, origin = Guard(_app(site), port, site.root), f"http://{HOST}:{port}"
        print(f"Open {origin}{site.root}/", flush=True)
        print(
            "The address is a key to your data, and is new at each start. Press Ctrl-C to stop.", flush=True
        )
        if opens:  # other users can read a browser's arguments, so it gets an address that works once
            Thread(target=webbrowser.open, args=(f"{origin}{guard.single_use}",), daemon=True).start()
        config = uvicorn.Config(
            guard, log_level="warning", access_log=False, proxy_headers=False, ws="none", lifespan="off"
        )
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return socket.create_server((HOST, 0))
        cause = (
            os.strerror(error.errno)
            if isinstance(error, OSError) and error.errno
            else "there is no such port"
        )
        raise InputError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from error


def _app(site: Site) -> FastAPI:
    # Telemetry, which an environment variable can switch on, would export paths, and so the token.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=silent)
    app.state.site = site
    for pages in (start, brief, exports, questions, drafts, ab_tests):
        app.include_router(pages.router, prefix=site.root)

    @app.get(site.root + "/static/{name}")
    def static(name: str) -> Response:
        if name not in STATIC:
            raise HTTPException(404)
        place, kind = STATIC[name]
        return Response(files("causaltext").joinpath(f"{place}/{name}").read_bytes(), media_type=kind)

    def refuse(request: Request, error: Exception) -> Response:
        status, message = 400, str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, "There is nothing here. It may have been deleted."
        elif isinstance(error, RequestValidationError):
            message = "Something that was entered is missing or too long. Check it, and try again."
        elif not isinstance(error, InputError | OSError):
            status, message = 500, "Something went wrong on our side. Reload the page, and try again."
        is_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
        publication = getattr(request.state, "publication", None)
        template = "problem.html" if is_page else "error.html"
        return site.render(template, status=status, message=message, publication=publication)

    for kind in (InputError, OSError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, refuse)
    return app
