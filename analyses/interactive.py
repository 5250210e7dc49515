"""What a writer waits for: the page's ranking, `plan` and `decide`. Run it on an idle machine."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, Request, build_opener

from analyses import writing
from analyses.study import data_folder, load, print_table
from causaltext.web.folder.drafts import drafts_of
from causaltext.web.folder.workspace import Workspace

COMMAND = [sys.executable, "-m", "causaltext"]


def seconds(work: Callable[[], object], times: int) -> str:
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return f"{median(taken):.2f}"


def main() -> None:
    drafts, rows = iter(load("upworthy.csv", 500).headline), {}
    with tempfile.TemporaryDirectory() as folder:
        run = shutil.copytree(writing.run(), Path(folder) / "run")
        for name, rest in (
            ("plan", [str(run)]),
            ("decide", ["--arm=A=40/3000", "--arm=B=62/3000", f"--run={run}"]),
        ):
            rows[f"`{name}`, with a run"] = seconds(
                partial(subprocess.run, [*COMMAND, name, *rest], check=True, capture_output=True), 3
            )
        serve = [*COMMAND, "serve", folder, "--port=0", "--no-browser"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            root, opener = server.stdout.readline().split()[-1], build_opener(ProxyHandler({}))

            def send(path: str, body: bytes, method: str = "POST") -> str:
                headers = {"Origin": root.rsplit("/", 2)[0], "Content-Type": "application/json"}
                return str(opener.open(Request(root + path, body, headers, method=method)).read().decode())

            (publication,) = Workspace(Path(folder)).publications()

            def rank() -> None:
                five = "\n".join(next(drafts) for _ in range(5))
                entry = {"name": "drafts", "value": five, "seen": "\n".join(drafts_of(publication))}
                send(f"publications/{publication.id}/drafts", json.dumps(entry).encode())
                send(f"publications/{publication.id}/drafts/ranked", b"", "GET")

            try:
                rows["Ranking, the first time"], rows["Ranking, warm"] = seconds(rank, 1), seconds(rank, 15)
                added = send(
                    "publications?name=all.csv", (data_folder() / "upworthy.csv").read_bytes(), "PUT"
                )
                other = "/".join(json.loads(added)["go"].split("/")[2:4])
                send(f"{other}/analyse", b"{}")
                time.sleep(12)
                rows["Ranking, during an analysis"] = seconds(rank, 15)
                send(f"{other}/work/analysis/cancel", b"{}")
            finally:
                server.kill()
    print_table("interactive", [{"Work": name, "Seconds": each} for name, each in rows.items()])


if __name__ == "__main__":
    main()
