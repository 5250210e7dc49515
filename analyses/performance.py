"""Wall time and peak memory of whole commands, beside another checkout's. Run it on an idle machine."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from analyses.study import load, publish
from analyses.tables import ROOT

POOLED_OPTIONS = "--text headline --outcome clicks --per impressions".split()
WITHIN = f"{' '.join(POOLED_OPTIONS)} --within test --within image"
TITLES = "--text title --outcome views --scale log"
CONCEPT, ANOTHER = "--concept 'visa=is about visas'", "--concept 'worry=shows that the writer is worried'"
COMMANDS = {
    "`analyze` 300 headlines": f"analyze 300.csv {' '.join(POOLED_OPTIONS)} --out OUT-300",
    "`analyze` Upworthy, within tests": f"analyze upworthy.csv {WITHIN} --out OUT-upworthy",
    "`analyze` 4,000 titles": f"analyze 4000.csv {TITLES} --out OUT-4000",
    "The same with `--meaning` and a concept": f"analyze 4000.csv {TITLES} --meaning {CONCEPT} --out OUT",
    "That again, with 200 new titles": f"analyze 4200.csv {TITLES} --meaning {CONCEPT} --out OUT",
    "`analyze` 8,000 other titles": f"analyze 8000.csv {TITLES} --out OUT-8000",
    "The same with two concepts": f"analyze 8000.csv {TITLES} {CONCEPT} {ANOTHER} --out OUT-8000",
    "`rank` 10 drafts": "rank OUT --file drafts-10.csv --json",
    "`rank` 10,000 drafts": "rank OUT --file drafts-10000.csv --json",
}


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


def save_tables() -> None:
    load("upworthy.csv").to_csv("upworthy.csv", index=False)
    load("upworthy.csv", 300).to_csv("300.csv", index=False)
    titles = load("stackexchange_travel.parquet", 25_000)[["title", "views"]]
    parts = {"4000": titles[:4000], "4200": titles[:4200], "8000": titles[5000:13_000]}
    for name, part in (parts | {"drafts-10": titles[-10:], "drafts-10000": titles[-10_000:]}).items():
        part.to_csv(f"{name}.csv", index=False)


def main() -> None:
    checkouts, rows = {"ours": ROOT, "other": Path(sys.argv[1]).resolve()}, []
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        save_tables()
        for title, command in COMMANDS.items():
            found = []
            for name, root in checkouts.items():
                paths = os.pathsep.join(map(str, (root, root / "generators")))
                with patch.dict(os.environ, PYTHONPATH=paths, HF_ASSETS_CACHE=scratch):  # no label is known
                    found.append(measure(shlex.split(command.replace("OUT", name)), subprocess.DEVNULL))
            (seconds, peak), (other, _) = found
            rows.append(
                {
                    "Command": title,
                    "Seconds": f"{seconds:.1f}",
                    "The other checkout": f"{other:.1f}",
                    "Ratio": f"{seconds / other:.2f}",
                    "Peak memory, GB": f"{peak / 1e9:.1f}",
                }
            )
            print(rows[-1], flush=True)
    publish("performance", rows, "performance.md", is_fresh=True)


if __name__ == "__main__":
    main()
