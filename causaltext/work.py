"""Long work: spread over the cores, with a progress bar."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")

MAX_WORKERS = 8  # each holds its own torch and EconML, about 600 MB


def in_parallel(function: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
    """`function(*each)` for each tuple, in order. Arguments are made only as workers come free."""
    workers = Parallel(n_jobs=min(cpu_count(), MAX_WORKERS), return_as="generator", max_nbytes=None)
    # joblib takes a worker that has imported torch for one that leaks memory, replaces it, and says so.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
    yield from workers(delayed(function)(*each) for each in arguments)


def tracked(items: Iterable[T], description: str, *, total: int, show: bool) -> Iterator[T]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not show) as progress:
        yield from progress.track(items, total=total, description=description)
