"""Who may use the page: this machine's user who has the address, from the page itself.

The token is the start of every path and not a cookie, which a browser would also send to other ports.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_UPLOADED, MOST_POSTED = 100_000_000, 1_000_000  # bytes
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int, root: str) -> None:
        self._app, self._root = app, root
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]
        self.single_use = f"/{secrets.token_urlsafe(24)}"  # a path that leads to the page once

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await self._answerer(scope)(scope, receive, with_headers)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers, path, is_read = Headers(scope=scope), scope["path"], scope["method"] == "GET"
        if (host := headers.get("host")) not in self._hosts:
            return PlainTextResponse("This page answers only to its own address.", 403)
        if headers.get("origin", f"http://{host}" if is_read else None) != f"http://{host}":
            return PlainTextResponse("Another site cannot use this page.", 403)
        if self.single_use and _same(path, self.single_use):
            self.single_use = ""
            return RedirectResponse(f"{self._root}/")
        if not _same(path[: len(self._root) + 1], f"{self._root}/"):
            return PlainTextResponse(
                "Open the address that `causaltext serve` printed. It is new at each start.", 403
            )
        most = MOST_UPLOADED if scope["method"] == "PUT" else MOST_POSTED
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > most:
            return PlainTextResponse(
                f"That is over the limit of {most // 10**6} MB, or of unstated size.", 413
            )
        return self._app


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
