"""The one rule for output: touch only what this program wrote there, under a lock, whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causaltext.base.errors import InputError
from causaltext.base.journal import JOURNAL, replace_files, roll_back

LOCK, WAIT_SECONDS = ".causaltext.lock", 10.0


@dataclass(frozen=True)
class Output:
    """A kind of output. Different kinds may share a folder, but never a file."""

    kind: str
    earlier: Callable[[Path], Collection[str]] = lambda _: ()  # the files that one of its kind has left there

    @classmethod
    def marked(cls, kind: str, marker: str, key: str, others: Collection[str]) -> "Output":
        """One that a JSON file with `key` vouches for."""
        return cls(kind, lambda folder: (marker, *others) if key in stored(folder / marker) else ())

    def check(self, folder: Path, names: Iterable[str]) -> None:
        """Refuse, before any long work, what `write` would."""
        check_writable(folder)
        finish_interrupted(folder)
        if folder.exists():
            with locked(folder):
                self.check_free(folder, names)

    def check_free(self, folder: Path, names: Iterable[str]) -> None:
        for name in sorted(set(names) - set(self.earlier(folder))):
            if os.path.lexists(folder / name):
                raise InputError(
                    f"{folder / name} is not part of an earlier {self.kind}, and would be overwritten. Move "
                    "that file, or name another place with --out."
                )

    def write(self, folder: Path, files: Mapping[str, bytes]) -> None:
        """In place of all the earlier files."""
        with locked(folder):
            self.check_free(folder, files)
            replace_files(folder, files, remove=self.earlier(folder))


def stored(path: Path, *, up_to: int = 1) -> dict[str, Any]:
    """A JSON file of ours, of a format that this release knows; otherwise empty."""
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(found := json.loads(path.read_bytes()), dict) and found.get("format_version") in range(
            1, up_to + 1
        ):
            return found
    return {}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and removes it again if it stays empty. What a killed writer left is undone."""
    is_new, path = not folder.exists(), folder / LOCK
    lock = _acquire(path)
    try:
        roll_back(folder)
        yield
    finally:
        with suppress(OSError):  # Windows refuses while the file is open, and filelock removes it there
            path.unlink()
        lock.release()
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _acquire(path: Path) -> Any:
    from filelock import FileLock, Timeout  # slow to import

    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:  # held open, so that no new file can take its identity
                (lock := FileLock(path)).acquire(timeout=WAIT_SECONDS)
                if path.exists() and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    return lock
            lock.release()  # its holder removed it meanwhile, so it no longer keeps anyone out
        except Timeout as error:
            raise InputError(
                f"Another causaltext process is writing to {path.parent}. Wait for it to end, and run this "
                "again."
            ) from error


def check_writable(folder: Path) -> None:
    """Refuse, before any long work, a folder that could not be made or written to."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"Cannot write to {folder}: {existing} is a file. Name a folder with --out.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {folder}: no permission. Name another folder with --out.")


def check_self_contained(folder: Path, outputs: Iterable[str]) -> None:
    """Refuse a link that leads out of a folder, which may come from a stranger. Other files may do so."""
    for path in (each for name in outputs for each in (folder / name, *(folder / name).rglob("*"))):
        if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise InputError(
                f"{path} is a link to something outside {folder}. If you trust it, put a copy in its place."
            )


def check_new_file(path: Path, option: str = "--out") -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Name a new file with {option}.")
    check_writable(path.parent)


def write_new_file(path: Path, content: bytes) -> None:
    with locked(path.parent):
        check_new_file(path)
        write_file(path, content)


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """A folder to write aside in. On Windows, files from `tempfile` would stay private to their owner."""
    (staging := folder / f".writing-{uuid.uuid4().hex[:8]}").mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_file(path: Path, content: bytes) -> None:
    """Whole or not at all."""
    with staging_in(path.parent) as staging:
        (staging / path.name).write_bytes(content)
        os.replace(staging / path.name, path)


def rewrite_file(path: Path, content: bytes) -> None:
    """For a record that nothing could make again: it keeps its permissions, and outlasts a power cut."""
    try:
        with staging_in(path.parent) as staging:
            with (new := staging / path.name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, new)
            os.replace(new, path)
    except PermissionError as error:
        raise InputError(
            f"Cannot write {path}, so nothing was changed. If it is open in another program, such as Excel, "
            "close it, and run this again."
        ) from error


def finish_interrupted(folder: Path) -> None:
    """Brings back the files of a folder whose writer was killed, or waits for one that is at work."""
    for place in (folder.resolve().parent, folder):  # several outcomes' runs are replaced together
        if (place / JOURNAL).is_dir():
            with locked(place):
                pass
