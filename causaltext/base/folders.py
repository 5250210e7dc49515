"""Output folders: files are written whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from causaltext.base.errors import InputError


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


def check_new_file(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Name a new file with --out.")
    check_writable(path.parent)


def write_file(path: Path, content: bytes) -> None:
    write_files(path.parent, {path.name: content})
