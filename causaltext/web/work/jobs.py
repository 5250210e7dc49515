"""Long work, with its whole state in a folder, so that it outlives a reload and the server too.

A publication has one analysis and one piece of writing at most. Each changes it only once it is whole.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Timer
from typing import Any, Literal, TypeAlias

from filelock import FileLock, Timeout
from pydantic import Field

from causaltext.base.errors import InputError
from causaltext.base.folders import locked, stored, write_file
from causaltext.base.records import Record

Kind: TypeAlias = Literal["analysis", "writing"]

MOST_RUNNING, STARTING_SECONDS = 2, 120
IDLE_SECONDS = 3600  # after which the writer's memory is given back
ALIVE, CANCEL, ORDER, PROGRESS, ENDED = "alive.lock", "cancel", "order.json", "progress.json", "ended.json"


class Order(Record):
    publication: str
    exports: tuple[str, ...] = ()  # to analyse
    options: dict[str, Any] = Field(default_factory=dict)
    writing: tuple[str, ...] = ()  # in their place, the arguments of `write`


@dataclass(frozen=True)
class Job:
    folder: Path

    @property
    def order(self) -> Order:
        return Order.model_validate_json((self.folder / ORDER).read_bytes())

    @property
    def state(self) -> str:
        """running, done, cancelled or failed. It is cancelled only once it can save nothing."""
        is_alive = self._is_alive()
        if ended := stored(self.folder / ENDED):
            return "failed" if ended["status"] else "done"
        return "running" if is_alive else "cancelled" if self.is_cancelled else "failed"

    @property
    def is_cancelled(self) -> bool:
        return (self.folder / CANCEL).exists()

    @property
    def progress(self) -> dict[str, Any]:
        return stored(self.folder / PROGRESS)

    def said(self, kind: str) -> list[str]:
        """Its messages that begin with Error or Warning."""
        lines = (self.folder / "err").read_text("utf-8", "replace").splitlines()
        return [line.removeprefix(f"{kind}: ") for line in lines if line.startswith(f"{kind}: ")]

    def cancel(self) -> None:
        (self.folder / CANCEL).touch()

    def remove(self) -> None:
        self.cancel()
        with suppress(Timeout), FileLock(self.folder / ALIVE, timeout=10):
            pass
        shutil.rmtree(self.folder, ignore_errors=True)

    def _is_alive(self) -> bool:
        if not (self.folder / PROGRESS).exists():  # the worker writes it once it holds the lock
            return time.time() - (self.folder / ORDER).stat().st_mtime < STARTING_SECONDS
        try:
            with FileLock(self.folder / ALIVE, timeout=0.05):  # another request may be looking too
                return False
        except Timeout:
            return True


class Jobs:
    """An analysis gets a new process. Writing keeps its own, and so its models."""

    def __init__(self, served: Path, hidden: Path) -> None:
        self._served, self._folder = served, hidden / "work"
        self._writer: subprocess.Popen[bytes] | None = None
        self._idle: Timer | None = None

    def of(self, id: str, kind: Kind) -> Job | None:
        """A publication's latest."""
        folder = self._folder / f"{kind}-{id}"
        return Job(folder) if (folder / ORDER).exists() else None

    def start(self, id: str, order: Order) -> None:
        kind: Kind = "writing" if order.writing else "analysis"
        folder = self._folder / f"{kind}-{id}"
        with locked(self._folder):
            jobs = (Job(path.parent) for path in self._folder.glob(f"*/{ORDER}"))
            _check_room(folder.name, [job.folder.name for job in jobs if job.state == "running"])
            if earlier := self.of(id, kind):
                earlier.remove()
            write_file(folder / "err", b"")
            write_file(folder / ORDER, order.to_json())
            worker = self._resident_writer() if order.writing else self._new_worker()
            assert worker.stdin
            worker.stdin.write(f"{folder.name}\n".encode())
            if not order.writing:
                worker.stdin.close()

    def _resident_writer(self) -> "subprocess.Popen[bytes]":
        if self._idle:
            self._idle.cancel()
        writer = self._writer
        if not writer or writer.poll() is not None or not writer.stdin or writer.stdin.closed:
            writer = self._writer = self._new_worker()
        assert writer.stdin
        self._idle = Timer(IDLE_SECONDS, writer.stdin.close)
        self._idle.daemon = True
        self._idle.start()
        return writer

    def _new_worker(self) -> "subprocess.Popen[bytes]":
        """It does the jobs that are named to it, and ends with its input. With -P, it ignores its folder."""
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "causaltext.web.work.worker", str(self._folder)],
            cwd=self._served, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            bufsize=0, env=os.environ | {"PYTHONUTF8": "1"}, **_apart_from_ctrl_c(),
        )  # fmt: skip


def _apart_from_ctrl_c() -> dict[str, Any]:
    """Options for a process that must outlast the server. Windows would ignore `process_group`."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"process_group": 0}


def _check_room(name: str, running: list[str]) -> None:
    if name.startswith("writing") and any(other.startswith("writing") for other in running):
        raise InputError("Suggestions are being written already. Wait for those, or cancel them.")
    if name in running:
        raise InputError("An analysis of this publication is running already. Wait for it, or cancel it.")
    if len(running) >= MOST_RUNNING:
        raise InputError(f"{MOST_RUNNING} pieces of work are running already. Wait for one, or cancel it.")
