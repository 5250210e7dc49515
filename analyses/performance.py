"""Wall time and peak memory of whole commands. Run it on an idle machine."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from analyses.study import data_folder, publish

POOLED_OPTIONS = "--text headline --outcome clicks --per impressions".split()
UPWORTHY_OPTIONS = [*POOLED_OPTIONS, "--within", "test", "--within", "image"]


def measure(arguments: list[str], stdout: int | None = None) -> tuple[float, int]:
    """Seconds, and the peak of resident bytes summed over the command and its workers."""
    start, peak = time.perf_counter(), 0
    command = psutil.Popen([sys.executable, "-m", "causaltext", *arguments], stdout=stdout)
    while command.poll() is None:
        with suppress(psutil.Error):  # a process may end while it is being read
            peak = max(
                peak, sum(each.memory_info().rss for each in (command, *command.children(recursive=True)))
            )
        time.sleep(0.05 if time.perf_counter() - start < 2 else 0.25)  # watching takes time from the workers
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, arguments)
    return time.perf_counter() - start, peak


def main() -> None:
    data = data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        commands: dict[str, list[str | Path]] = {
            "`--help`": ["--help"],
            "`demo`": ["demo", "--out", out / "demo"],
            "`analyze` Upworthy, within test and image": [
                "analyze", data / "upworthy.csv", *UPWORTHY_OPTIONS, "--out", out / "upworthy"
            ],
            "`refute` that run": ["refute", out / "upworthy"],
        }  # fmt: skip
        rows = []
        for name, arguments in commands.items():
            seconds, peak = measure(list(map(str, arguments)))
            shown = f"{seconds:.{1 if seconds < 10 else 0}f}"
            rows.append({"Command": name, "Seconds": shown, "Peak memory, GB": f"{peak / 1e9:.2f}"})
    publish("performance", rows, "performance.md")


if __name__ == "__main__":
    main()
