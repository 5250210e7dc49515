"""An OpenAI-compatible endpoint on loopback, which fails as it is told to."""

import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as own:
        return own.getsockname()[1]


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def completion(content, end="stop", **fields):
    return 200, {"choices": [{"message": {"content": content, **fields}, "finish_reason": end}]}


@contextmanager
def serving():
    """It takes `replies` in turn: texts, pairs of a text and why it ended, or functions of the request.

    `statuses` come first. Before both comes `rule`, which may give a status and a body for a request.
    """
    mock = SimpleNamespace(
        replies=["A reply"],
        statuses=[],
        most=99,
        stalls=False,
        requests=[],
        headers=[],
        given=0,
        rule=lambda _: None,
    )
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(request)
            mock.headers.append(self.headers)
            if mock.stalls:
                closing.wait()
                return
            status, body = mock.rule(request) or self.answer(request)
            self.send_response(status)
            headers = {"Content-Type": "application/json", "Retry-After-Ms": "1", "Location": "/elsewhere"}
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def answer(self, request):
            if mock.statuses and (status := mock.statuses.pop(0)) != 200:
                return status, {"error": {"message": f"Refused {self.headers['Authorization']}"}}
            return 200, {
                "choices": [self.choice(request) for _ in range(min(request.get("n", 1), mock.most))]
            }

        def choice(self, request):
            reply = mock.replies[mock.given % len(mock.replies)]
            if callable(reply):
                reply = reply(request["messages"][-1]["content"])
            mock.given += 1
            text, end = reply if isinstance(reply, tuple) else (reply, "stop")
            return {"message": {"role": "assistant", "content": text}, "finish_reason": end}

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield mock
        closing.set()
        server.shutdown()
