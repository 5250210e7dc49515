"""A publication: a run's folder, which may have no run yet, with the page's files in a folder inside it."""

import hashlib
import io
import shutil
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from causaltext.analysis.storage import (
    MEANING_OUTPUTS,
    OUTPUTS,
    RUN,
    check_destination,
    refresh_shared,
    save_run,
)
from causaltext.base.errors import InputError
from causaltext.base.folders import check_self_contained, locked, rewrite_file, stored
from causaltext.base.journal import replace_files
from causaltext.base.records import load_record
from causaltext.run.opening import open_run
from causaltext.run.run import Run
from causaltext.web.folder.state import VERSION, State

OWN, STATE = "publication", "publication.json"
MOMENT = "%Y-%m-%d-%H%M%S-%f"  # names the folder of an earlier run


def short_id(name: str) -> str:
    """A request names things by id, and never by path."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def made(run_folder: Path) -> datetime:
    return datetime.fromtimestamp((run_folder / "run.json").stat().st_mtime)


def about(run_folder: Path) -> str:
    """Even if the run cannot be opened."""
    found, spec = (stored(run_folder / name, up_to=99) for name in ("run.json", "spec.json"))
    with suppress(KeyError, TypeError, ValueError):
        source = "your tests" if found["source"] == "the table" and "tests" in found else found["source"]
        return f"{spec['provenance']['rows']:,} texts from {source}"
    return "An analysis that cannot be read"


def read_whole(run_folder: Path) -> Run:
    """So that any damage shows now. It is read again only when it has changed."""
    parts = (*run_folder.glob("*.json"), *run_folder.glob("*.parquet"))
    return _read(run_folder, tuple(path.stat().st_mtime_ns for path in parts))


@lru_cache(maxsize=4)
def _read(folder: Path, changed: tuple[int, ...]) -> Run:
    run = open_run(folder)
    return run.holding(run.design, run.ranker)


@dataclass(frozen=True)
class Publication:
    served: Path
    name: str  # its path within the served folder

    @property
    def id(self) -> str:
        return short_id(self.name)

    @property
    def folder(self) -> Path:
        return self.served / self.name

    @property
    def own(self) -> Path:
        return self.folder / OWN

    @property
    def title(self) -> str:
        return str(stored(self.own / STATE).get("title") or self.folder.name)

    @property
    def changed(self) -> datetime:
        paths = (self.folder / "run.json", self.own / STATE)
        return datetime.fromtimestamp(max(path.stat().st_mtime for path in paths if path.exists()))

    @property
    def state(self) -> State:
        if not (path := self.own / STATE).exists():
            return State()
        return load_record(State, path, kind="publication", version=VERSION, made_by="serve")

    @contextmanager
    def editing(self) -> Iterator[State]:
        """Meanwhile, no other request changes its files."""
        if not (self.own / STATE).exists() and any(self.own.glob("[!.]*")):
            raise InputError(f"{self.own} holds files of your own. Rename that folder, and try again.")
        with locked(self.own):
            if not (self.own / STATE).exists():
                self.save()
            yield self.state

    def save(self, **changes: object) -> None:
        """While editing."""
        rewrite_file(self.own / STATE, self.state.model_copy(update=changes).to_json())

    @property
    def has_run(self) -> bool:
        return (self.folder / "run.json").exists()

    @property
    def run(self) -> Run:
        if not self.has_run:
            raise InputError("There is no analysis yet. Add an export first.")
        try:
            return read_whole(self.folder)
        except InputError as error:
            raise InputError(f"This analysis cannot be opened. {error}") from error

    @property
    def sound_run(self) -> Run | None:
        with suppress(InputError):
            return self.run
        return None

    def earlier(self) -> list[Path]:
        """The folders of the runs that it had, the latest first."""
        return sorted((path.parent for path in self.own.glob("earlier/*/run.json")), reverse=True)

    def replace_run(self, run: Run) -> None:
        check_destination(self.folder, meaning=run.forecasting is not None)
        self._keep(RUN.earlier(self.folder))
        save_run(self.folder, run)
        refresh_shared(self.folder)

    def predecessors(self) -> list[Path]:
        """The folders of the run and of those that led to it, the latest first."""
        passed_over = self.state.passed_over
        return [self.folder, *(folder for folder in self.earlier() if folder.name not in passed_over)]

    def bring_back(self, earlier: Path) -> None:
        open_run(earlier)
        names, when = sorted(RUN.earlier(earlier), key=lambda name: name == "run.json"), made(earlier)
        files = {name: (earlier / name).read_bytes() for name in names if (earlier / name).exists()}
        self.set_aside()
        RUN.write(self.folder, files)
        shutil.copystat(earlier / "run.json", self.folder / "run.json")
        shutil.rmtree(earlier)
        refresh_shared(self.folder)
        with self.editing() as state:
            later = (own.name for own in self.earlier() if made(own) > when or own.name in state.passed_over)
            self.save(choices=None, passed_over=tuple(later))

    def set_aside(self) -> None:
        """Makes the run an earlier one, even if it is too damaged to say which files are its own."""
        if self.has_run:
            self._keep(names := list(RUN.earlier(self.folder) or (*OUTPUTS, *MEANING_OUTPUTS)))
            with locked(self.folder):
                replace_files(self.folder, {}, remove=names)

    def _keep(self, names: Collection[str]) -> None:
        check_self_contained(self.folder, names)
        with self.editing():
            place = self.own / "earlier" / datetime.now().strftime(MOMENT)
            for path in filter(Path.is_file, (self.folder / name for name in names)):
                place.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, place)

    def as_zip(self) -> bytes:
        if self.has_run:
            _ = self.run  # refuses one that is damaged
        check_self_contained(self.folder, names := RUN.earlier(self.folder))
        own = self.own.rglob("[!.]*") if (self.own / STATE).exists() else ()
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path in filter(Path.is_file, (*(self.folder / name for name in names), *own)):
                archive.write(path, path.relative_to(self.folder))
        return packed.getvalue()

    def delete(self) -> None:
        """Only what an analysis or the page wrote."""
        if self.has_run and not RUN.earlier(self.folder):
            raise InputError("Its analysis cannot be read. Open its brief, and set that aside first.")
        with locked(self.folder):
            replace_files(self.folder, {}, remove=RUN.earlier(self.folder))
        if (self.own / STATE).exists():
            shutil.rmtree(self.own)
        with suppress(OSError):
            self.folder.rmdir()
