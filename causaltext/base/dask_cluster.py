"""Work on a Dask cluster. The scheduler keeps every task's input, so a lost worker costs only time."""

import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import cloudpickle
from distributed import Client, Future, KilledWorker, wait

from causaltext.base.errors import InputError

T = TypeVar("T")

CONNECT_SECONDS, NO_WORKER_SECONDS = 5, 60

# torch and DoWhy draw from generators that a process's threads share, so tasks must take turns.
_TURN = threading.Lock()


@dataclass(frozen=True)
class Cluster:
    address: str
    client: Client

    @classmethod
    @contextmanager
    def at(cls, address: str) -> Iterator[Self]:
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address!r}: {error}. Give the address that `dask "
                "scheduler` prints, such as tcp://127.0.0.1:8786, or leave --scheduler out."
            ) from error
        with client:
            cluster = cls(address, client)
            cluster._check_versions()
            yield cluster

    def map(self, function: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Inputs travel as bytes, which Dask does not search for its own keys."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # data scattered instead could be lost
            shared = self.client.submit(pickle.loads, cloudpickle.dumps(function), pure=False)
            pending = [
                self.client.submit(_call, shared, cloudpickle.dumps(each), pure=False) for each in arguments
            ]
        while pending:
            yield self._result(pending.pop(0))

    def _result(self, future: Future) -> Any:
        last_seen = time.monotonic()
        try:
            while not _is_done(future):
                if self.client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                    raise InputError(
                        f"The scheduler at {self.address} has had no worker for {NO_WORKER_SECONDS} seconds. "
                        f"Start one with `dask worker {self.address}`, and run this again."
                    )
            return future.result()
        except (KilledWorker, CancelledError) as error:
            raise ConnectionError(
                f"The cluster at {self.address} lost its scheduler, or several workers on one task. Look in "
                "their logs for a lack of memory, and run this again."
            ) from error

    def _check_versions(self) -> None:
        def installed() -> str:  # nested, so that it reaches a machine that lacks causaltext
            try:
                import causaltext
            except ImportError:
                return "no causaltext"
            return (
                f"causaltext {causaltext.__version__} on Python {sys.version_info[0]}.{sys.version_info[1]}"
            )

        found = {self.address: self.client.run_on_scheduler(installed), **self.client.run(installed)}
        for address, theirs in found.items():
            if theirs != installed():
                raise InputError(f"{address} has {theirs}, and needs {installed()}. Install that there.")


def _is_done(future: Future) -> bool:
    try:
        with future.client.as_current():
            wait(future, timeout=1)
    except TimeoutError:
        return False
    return True


def _call(function: Callable[..., T], arguments: bytes) -> T:
    with _TURN:
        return function(*pickle.loads(arguments))
