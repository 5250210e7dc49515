"""What a training finds in its folder: nothing, its own checkpoint, or something that it must not touch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from causaltext.errors import InputError
from causaltext_generators import storage
from causaltext_generators.checkpoint import Checkpoint


def is_finished(folder: Path, recipe: Mapping[str, Any], minutes: float | None) -> bool:
    """Whether the folder holds this very model."""
    if not (folder / storage.CARD).exists():
        return False
    card = storage.load_card(folder)
    _check_same(folder, "a model", {**card.recipe, "minutes": card.minutes}, {**recipe, "minutes": minutes})
    return True


def open_checkpoint(folder: Path, recipe: Mapping[str, Any], spec_file: bytes) -> Checkpoint:
    """The interrupted training's, or a new one."""
    if found := Checkpoint.load(folder):
        _check_same(folder, "an unfinished training", found.recipe, recipe)
        return found
    for path in (folder / name for name in storage.OUTPUTS):
        if path.exists() and not (path.name == "spec.json" and path.read_bytes() == spec_file):
            raise InputError(f"{path} would be overwritten. Move it, or name another folder with --out.")
    return Checkpoint(dict(recipe))


def _check_same(folder: Path, what: str, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    if differing := _differences(stored, asked):
        raise InputError(
            f"{folder} holds {what} that differs in: {', '.join(differing)}. Name another folder with "
            "--out, or delete this one."
        )


def _differences(stored: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    """A setting that an earlier release did not have is no difference, unless it changes the training."""
    found, stored = [], {"pairs": None, **stored}
    for name, value in asked.items():
        if isinstance(value, dict) and isinstance(stored.get(name), dict):
            found += _differences(stored[name], value)
        elif stored.get(name, value) != value:
            found.append(name)
    return found
