"""Versioned JSON records, and writing files whole or not at all."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from causaltext.errors import InputError


class Record(BaseModel):
    """Immutable, and strict about unknown keys, so that nothing stored is silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def to_json(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


def added(default: Any, description: str | None = None) -> Any:
    """A field of a later format version. It is not written while unused, so older files stay as they were."""
    return Field(default=default, description=description, exclude_if=lambda value: value == default)


R = TypeVar("R", bound=Record)


def load_record(model: type[R], path: Path, *, kind: str, version: int, made_by: str = "analyze") -> R:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot open {path}: {error.strerror}. `causaltext {made_by}` writes a {kind}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a {kind}: it is not valid JSON ({error}).") from error
    found = stored.get("format_version") if isinstance(stored, dict) else None
    if not isinstance(found, int):
        raise InputError(f"{path} is not a {kind}: it has no format_version.")
    if found > version:
        raise InputError(
            f"{path} has {kind} format version {found}, and this causaltext reads up to "
            f"{version}. Upgrade causaltext."
        )
    try:
        return model.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "top level"
        raise InputError(
            f"{path} is not a valid {kind}: at {place}, {first['msg']}. Restore it, or {made_by} again."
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


def write_files(folder: Path, files: Mapping[str, bytes], *, remove: Iterable[str] = ()) -> None:
    """Write every file aside, and only then move them into place. Other files in `folder` stay."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            moves = {Path(staging) / name.replace("/", "-"): folder / name for name in files}
            for aside, content in zip(moves, files.values(), strict=True):
                aside.write_bytes(content)
            for parent in {path.parent for path in moves.values()}:
                parent.mkdir(exist_ok=True)
            stale = [folder / name for name in remove]
            try:
                _swap(moves, stale)
            except KeyboardInterrupt:  # finish the few renames left, so that old and new files never mix
                _swap(moves, stale)
                raise
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _swap(moves: Mapping[Path, Path], stale: Iterable[Path]) -> None:
    for aside in filter(Path.exists, moves):
        os.replace(aside, moves[aside])
    for path in stale:
        path.unlink(missing_ok=True)
