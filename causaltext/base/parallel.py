"""Long work: spread over the cores or a cluster, with a progress bar."""

import gc
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from causaltext.base.errors import InputError

if TYPE_CHECKING:
    from causaltext.base.dask_cluster import Cluster

T = TypeVar("T")

MAX_WORKERS = 8  # each holds its own EconML and a sample's fits
PRELOADED = ("econml.dr", "causaltext.analysis.estimate")
SHARED_BYTES = "10M"  # a larger array is mapped into the workers, not copied

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)

# Told of each step, in place of a bar: the work's description, the steps done and all its steps.
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def working_on(scheduler: str | None) -> Iterator[None]:
    """Meanwhile, `in_parallel` uses this Dask scheduler's workers, or else this machine's cores.

    Local workers start at once, and import what a fit needs while the caller gets ready for them. Later,
    joblib would also restart one that grows much after its first task.
    """
    if scheduler is None:
        with (
            parallel_config("loky", initializer=_start_worker, initargs=PRELOADED),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "A worker stopped while")  # such a restart loses no task
            starting = _on_cores(int, [()], brief=False)
            try:
                yield
            finally:
                with suppress(BrokenExecutor):  # as after Ctrl-C, which should be all that the user sees
                    list(starting)
        return
    try:
        from causaltext.base.dask_cluster import Cluster
    except ImportError as error:
        raise InputError(
            '--scheduler needs the dask extra. In the checkout: pip install ".[dask]"'
        ) from error
    with Cluster.at(scheduler) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def in_parallel(
    function: Callable[..., T], arguments: Iterable[tuple[Any, ...]], *, brief: bool = False
) -> Iterator[T]:
    """`function(*each)` for each tuple, in order. Bind what all calls share to `function`, since a cluster
    sends that only once. `brief` work is not worth starting a process for."""
    if cluster := _cluster.get():
        yield from cluster.map(function, arguments)
        return
    yield from _on_cores(function, arguments, brief=brief)


def _on_cores(
    function: Callable[..., T], arguments: Iterable[tuple[Any, ...]], *, brief: bool
) -> Iterator[T]:
    count = 1 if brief else min(cpu_count(), MAX_WORKERS)
    sharing: dict[str, Any] = {"max_nbytes": SHARED_BYTES}
    if not os.environ.get("JOBLIB_TEMP_FOLDER", tempfile.gettempdir()).isascii():
        # joblib fails on such a path, even unused. It gets another, and arrays are copied and not put there.
        sharing = {"max_nbytes": None, "temp_folder": os.path.abspath(os.sep)}
    workers = Parallel(n_jobs=count, return_as="generator", **sharing)
    return workers(delayed(function)(*each) for each in arguments)


def _start_worker(*modules: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # at Ctrl-C the caller ends it, with no traceback
    gc.disable()  # imports make many objects and no garbage, so collecting would only slow them
    # EconML would import DoWhy, which it can do without, and that takes longer than all the rest.
    sys.modules["dowhy"] = None  # type: ignore[assignment]
    for name in modules:
        import_module(name)
    del sys.modules["dowhy"]
    gc.freeze()
    gc.enable()


def announce(work: str) -> None:
    """Of long work that has no steps to count."""
    if watch := watcher.get():
        watch(work, 0, 1)
    else:
        print(f"{work}.", file=sys.stderr, flush=True)


def tracked(items: Iterable[T], description: str, *, total: int, show: bool) -> Iterator[T]:
    if show and (watch := watcher.get()):
        watch(description, 0, total)
        for done, item in enumerate(items):
            watch(description, done, total)
            yield item
        watch(description, total, total)
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not show) as progress:
        yield from progress.track(items, total=total, description=description)
