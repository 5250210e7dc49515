"""All that an interrupted training needs in order to go on, and what a training finds in its folder."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.optim import Optimizer

from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext_generators.model import storage
from causaltext_generators.model.storage import Validation

FORMAT_VERSION = 1
METHOD = 2  # before it, classes were the outcome's, and the split joined only exact copies


class Position(Record):
    stage: int = 0
    step: int = 0
    overall_step: int = 0
    seconds: float = 0  # since training was first started, not counting breaks
    stage_started: float | None = None
    strictness: float = 1
    diverged: bool = False
    out_of_time: tuple[str, ...] = ()  # the stages that the time budget ended
    losses: tuple[dict[str, float], ...] = ()  # one per step since the last validation
    history: tuple[Validation, ...] = ()


@dataclass
class Checkpoint:
    """`tensors` holds named sets, such as the current weights and the best ones."""

    recipe: dict[str, Any]  # what was asked for; a run resumes only its own checkpoint
    position: Position = field(default_factory=Position)
    tensors: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    optimizer: dict[int, dict[str, Any]] = field(default_factory=dict)

    def take_state(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer.state_dict()["state"]

    def give_state(self, optimizer: Optimizer) -> None:
        optimizer.load_state_dict(optimizer.state_dict() | {"state": self.optimizer})

    def save(self, folder: Path) -> None:
        tensors = {
            f"{kind}/{name}": each for kind, some in self.tensors.items() for name, each in some.items()
        }
        numbers = {}
        for index, state in self.optimizer.items():
            for name, value in state.items():
                if isinstance(value, Tensor):
                    tensors[f"optimizer/{index}/{name}"] = value.contiguous()
                else:
                    numbers[f"{index}/{name}"] = value
        metadata = {
            "format_version": str(FORMAT_VERSION),
            "recipe": json.dumps(self.recipe),
            "position": self.position.model_dump_json(),
            "optimizer": json.dumps(numbers),
        }
        folder.mkdir(parents=True, exist_ok=True)
        aside = folder / f".{storage.CHECKPOINT}"
        try:
            save_file(tensors, aside, metadata)
            os.replace(aside, folder / storage.CHECKPOINT)
        except SafetensorError as error:  # how safetensors reports a full disk
            raise OSError(f"Cannot write to {folder}: {error}. Repeat the command to resume.") from error
        finally:
            aside.unlink(missing_ok=True)

    @classmethod
    def load(cls, folder: Path, *, with_tensors: bool = True) -> "Checkpoint | None":
        if not (path := folder / storage.CHECKPOINT).exists():
            return None
        try:
            with safe_open(path, framework="pt") as file:
                metadata, names = file.metadata(), file.keys()
                tensors = {name: file.get_tensor(name).clone() for name in names if with_tensors}
            version = int(metadata["format_version"])
        except (SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it to start again.") from error
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has checkpoint format version {version}. Upgrade causaltext.")
        loaded = cls(json.loads(metadata["recipe"]), Position.model_validate_json(metadata["position"]))
        for key, value in tensors.items():
            kind, _, name = key.partition("/")
            loaded.tensors.setdefault(kind, {})[name] = value
        for key, value in (loaded.tensors.pop("optimizer", {}) | json.loads(metadata["optimizer"])).items():
            index, _, name = key.partition("/")
            loaded.optimizer.setdefault(int(index), {})[name] = value
        return loaded


def earlier_settings(folder: Path) -> dict[str, Any] | None:
    """The settings and options of the folder's training, finished or not, if an older method began it."""
    is_whole = (folder / storage.CARD).exists()
    found = storage.load_card(folder) if is_whole else Checkpoint.load(folder, with_tensors=False)
    if not found or found.recipe.get("method") == METHOD:
        return None
    return found.recipe["settings"] | found.recipe["options"]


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
    """A setting that an earlier release did not have is no difference."""
    found, stored = [], {"pairs": None, "story_column": None, **stored}
    for name, value in asked.items():
        if isinstance(value, dict) and isinstance(stored.get(name), dict):
            found += _differences(stored[name], value)
        elif stored.get(name, value) != value:
            found.append(name)
    return found
