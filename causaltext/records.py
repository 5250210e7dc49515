"""Versioned JSON records, and writing files whole or not at all."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from causaltext.errors import InputError


class Record(BaseModel):
    """Immutable, and strict about unknown keys, so that nothing stored is silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def to_json(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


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


def write_files(folder: Path, files: Mapping[str, bytes], *, remove: Iterable[str] = ()) -> None:
    """Write every file aside, and only then move them into place. Other files in `folder` stay."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
        for name, content in files.items():
            (Path(staging) / name).write_bytes(content)
        try:
            for name in files:
                os.replace(Path(staging) / name, folder / name)
        except KeyboardInterrupt:  # finish the few renames left, so that old and new files never mix
            for left in Path(staging).iterdir():
                os.replace(left, folder / left.name)
            raise
    for name in remove:
        (folder / name).unlink(missing_ok=True)
