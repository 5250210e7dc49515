"""A model hub on loopback, which serves one folder as every model."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

COMMIT = "c0" * 20


@contextmanager
def serving_models():
    """Without a `folder` it refuses everything. It refuses the files in `withheld`, as `error`."""
    mock = SimpleNamespace(
        folder=None, hangs=False, hangs_up=False, withheld=(), error="", paths=[], asked=threading.Event()
    )
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            mock.paths.append(self.path)
            mock.asked.set()
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            if mock.hangs:
                closing.wait()
            elif mock.hangs_up:
                self.close_connection = True
            elif mock.folder and "/revision/" in self.path:
                self.reply(200, b'{"id": "owner/model"}', {})
            elif mock.folder is None or name in mock.withheld or not (name or "/tree/" in self.path):
                self.reply(403, b"", {"X-Error-Code": mock.error})
            elif name:
                body = (mock.folder / name).read_bytes()
                self.reply(200, body, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(body).hexdigest()})
            else:
                files = [
                    {"type": "file", "path": str(path.relative_to(mock.folder)), "size": 2e6, "oid": "0"}
                    for path in mock.folder.rglob("*.*")
                ]
                self.reply(200, json.dumps(files).encode(), {})

        def do_GET(self):
            self.do_HEAD()

        def reply(self, status, body, headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        mock.address = f"http://127.0.0.1:{server.server_port}"
        yield mock
        closing.set()
        server.shutdown()
