"""A process that does jobs, one after another, in the served folder."""

import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from io import StringIO
from pathlib import Path

from filelock import FileLock

from causaltext.base.errors import InputError
from causaltext.base.folders import write_file
from causaltext.base.parallel import watcher
from causaltext.web.work.jobs import ALIVE, ENDED, PROGRESS, Job, Order

SECONDS_BETWEEN_LOOKS = 0.2


def work(job: Job) -> None:
    def note(name: str, **facts: object) -> None:
        write_file(job.folder / name, json.dumps({"format_version": 1, **facts}).encode())

    def watch(step: str, done: int, total: int) -> None:
        with suppress(PermissionError):  # Windows refuses while the server reads it
            note(PROGRESS, step=step, done=done, total=total)

    watch("Starting", 0, 0)
    watcher.set(watch)
    saving, ended, status = threading.Lock(), threading.Event(), 1
    threading.Thread(target=_end_if_cancelled, args=(job, saving, ended), daemon=True).start()
    with (job.folder / "err").open("w", encoding="utf-8") as err, redirect_stderr(err):
        try:
            save = _done(job.order)
            with saving:  # from here on, it is too late to cancel
                ended.set()
                save()
            status = 0
        except (InputError, OSError) as error:
            print("Error:", *str(error).split(), file=err)
        except SystemExit:  # the command has said why
            pass
        except Exception:
            traceback.print_exc()
    with saving:
        ended.set()
        note(ENDED, status=status)


def _done(order: Order) -> Callable[[], None]:
    """Does the work, and gives what saves it. The imports are slow, so they come once it can be cancelled."""
    from causaltext.web.folder.drafts import keep_suggestions
    from causaltext.web.folder.publication import Publication
    from causaltext.web.work.analysis import analysed

    publication = Publication(Path.cwd(), order.publication)
    if not order.writing:
        return partial(publication.replace_run, analysed(publication, order))
    sys.argv = ["causaltext", "write", *order.writing, "--json", "--", order.publication]
    with redirect_stdout(printed := StringIO()):
        try:
            runpy.run_module("causaltext", run_name="__main__")  # the core knows the generators as commands
        except SystemExit as ended:
            if ended.code:
                raise
    return partial(keep_suggestions, publication, printed.getvalue().encode())


def _end_if_cancelled(job: Job, saving: threading.Lock, ended: threading.Event) -> None:
    """With the processes that it has started."""
    while not ended.wait(SECONDS_BETWEEN_LOOKS):
        with saving:
            if ended.is_set() or (job.folder.exists() and not job.is_cancelled):
                continue
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(os.getpid())], check=False)
            else:
                os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # ranking drafts must not wait for it
    jobs = Path(sys.argv[1])
    for name in map(str.strip, sys.stdin):
        with FileLock(jobs / name / ALIVE):
            work(Job(jobs / name))
