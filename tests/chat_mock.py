"""An OpenAI-compatible endpoint on loopback, which fails as it is told to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serving():
    """It takes `replies` in turn: texts, pairs of a text and why it ended, or functions of the request.

    `statuses` come first.
    """
    mock = SimpleNamespace(
        replies=["A reply"], statuses=[], most=99, stalls=False, requests=[], keys=[], given=0
    )
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(request)
            mock.keys.append(self.headers["Authorization"])
            if mock.stalls:
                closing.wait()
                return
            status = mock.statuses.pop(0) if mock.statuses else 200
            body = {"error": {"message": f"Refused {mock.keys[-1]}"}}
            if status == 200:
                body = {"choices": [self.choice(request) for _ in range(min(request.get("n", 1), mock.most))]}
            self.send_response(status)
            headers = {"Content-Type": "application/json", "Retry-After-Ms": "1", "Location": "/elsewhere"}
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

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
