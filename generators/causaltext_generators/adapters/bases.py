"""The pretrained model under an adapter: keeping it with a saved model, and knowing it again."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained, quietly
from causaltext.base.records import Record
from causaltext_generators.adapter import Base

# From a name or folder and any revision, to the model, its tokenizer and what they are.
Loader: TypeAlias = Callable[[str | Path, str | None], tuple[Any, Any, Base]]


class StoredBase(Record):
    format_version: Literal[1]
    base: str
    revision: str
    base_is_copied: bool


def identify(source: Pretrained, host: Any) -> Base:
    """A hub model's revision is its commit; a folder's is a hash of its weights."""
    if not (folder := Path(source.name)).is_dir():
        return Base(name=str(source.name), revision=source.commit())
    digest = hashlib.sha256()
    for weights in host.parameters():
        digest.update(weights.detach().contiguous().numpy().data)
    return Base(name=folder.resolve().name, revision=digest.hexdigest(), folder=folder)


def keep_base(base: Base, folder: Path, load: Loader) -> None:
    """A folder may move or change, so a model keeps its own copy of a base that came from one."""
    if base.folder:
        host, tokenizer, _ = load(base.folder, None)
        with quietly():
            host.save_pretrained(folder / "base")
            tokenizer.save_pretrained(folder / "base")


def open_base(stored: StoredBase, folder: Path, load: Loader) -> tuple[Any, Any, Base]:
    if stored.base_is_copied:
        _check_copy(folder / "base")
        host, tokenizer, base = load(folder / "base", None)
    else:
        host, tokenizer, base = load(stored.base, stored.revision)
    if base.revision != stored.revision:
        raise InputError(f"The base {stored.base!r} is not the one that {folder.parent} was trained on.")
    return host, tokenizer, replace(base, name=stored.base)


def _check_copy(folder: Path) -> None:
    """Refuse a model's copy of its base if transformers would follow it to a file elsewhere."""
    for path in folder.glob("*.json"):
        leads_on = path.name == "adapter_config.json" or path.name.endswith(".index.json")
        if path.name.endswith("config.json"):
            stored = json.loads(path.read_bytes())
            leads_on |= any(
                re.search(r"_files?$|^(vocab|merges|transformers_weights)$", key) and stored[key]
                for key in stored
            )
        if leads_on:
            raise InputError(f"{path} refers to other files, which `train` never writes there. Train again.")
