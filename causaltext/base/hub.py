"""A model's files from the Hugging Face Hub. Once they are in its cache, nobody is contacted."""

import json
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from huggingface_hub import HfApi, RepoFile, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError
from huggingface_hub.utils import tqdm

from causaltext.base.errors import InputError

DESCRIPTIONS = ("config.json", "modules.json")  # an encoder with only the latter is all in subfolders
SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja")  # of the model and its tokenizer
TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
SAFETENSORS, PICKLES = "model.safetensors", "pytorch_model.bin"


def snapshot(name: str, revision: str, *, weights: tuple[str, ...] = ()) -> Path:
    """The model's folder in the cache, with the first of the kinds of `weights` that it offers.

    It is named for its commit. Raises OSError or ValueError if the hub has no such model or is out of reach.
    """
    cached = (try_to_load_from_cache(name, file, revision=revision) for file in DESCRIPTIONS)
    if folder := next((Path(path).parent for path in cached if isinstance(path, str)), None):
        has_tokenizer = any(any(folder.rglob(pattern)) for pattern in TOKENIZERS)
        if has_tokenizer and (not weights or any(_has_weights(folder, kind) for kind in weights)):
            return folder
    try:
        return _download(name, revision, weights)
    except GatedRepoError as error:
        raise InputError(
            f"The model {name!r} is gated. Accept its terms on its page at huggingface.co, log in with "
            "`hf auth login`, and try again."
        ) from error
    except (OSError, ValueError):
        raise
    except Exception as error:  # the hub's HTTP client has changed between its releases
        raise OSError(f"the download failed ({error})") from error


def _has_weights(folder: Path, kind: str) -> bool:
    with suppress(OSError):
        shards = json.loads((folder / f"{kind}.index.json").read_bytes())["weight_map"].values()
        return all((folder / shard).is_file() for shard in shards)
    return any(folder.glob(kind if (folder / "config.json").exists() else f"*/{kind}"))


def _download(name: str, revision: str, weights: tuple[str, ...]) -> Path:
    """The files that `snapshot` looks for come last, so a download that was cut short is taken up again."""
    from causaltext.base.parallel import announce, watcher

    HfApi().model_info(name, revision=revision)  # fails at once without a network, where the rest would retry
    listed = HfApi().list_repo_tree(name, revision=revision, recursive=True)
    # Other subfolders than an encoder's numbered modules hold the model again, for other programs.
    sizes = {
        file.path: file.size
        for file in listed
        if isinstance(file, RepoFile) and ("/" not in file.path or file.path[0].isdigit())
    }
    if sizes.keys().isdisjoint(DESCRIPTIONS):
        raise ValueError("it has no config.json")
    small = [path for path in sizes if any(fnmatch(path, pattern) for pattern in SETTINGS)]
    offered = ([path for path in sizes if _is_part_of(kind, path)] for kind in weights)
    if not (large := next(filter(None, offered), [])) and weights:
        raise ValueError(f"it has no {SAFETENSORS}")
    total, done, watch = sum(sizes[path] for path in large), 0, watcher.get()
    step = f"Downloading {name} ({total / 1e6:,.0f} MB), once"
    if large:
        announce(step)
    for path in sorted(
        small + large, key=lambda path: ("/" not in path, path in large, path in DESCRIPTIONS)
    ):
        bar = _bar(partial(watch, step), done, total) if watch and path in large else None
        file = hf_hub_download(name, path, revision=revision, tqdm_class=bar)
        done += sizes[path] * (path in large)
    return Path(file).parent


def _bar(report: Callable[[int, int], None], before: int, total: int) -> type[tqdm]:
    """A kind of progress bar that only reports. A file may get two, for bytes received and bytes written."""

    class Bar(tqdm):
        furthest = 0

        def update(self, n: float | None = 1) -> None:
            self.n += int(n or 0)
            Bar.furthest = max(Bar.furthest, self.n)
            report(min(before + Bar.furthest, total), total)

    return Bar


def _is_part_of(kind: str, path: str) -> bool:
    """Whether it holds such weights, whole or as one of several shards."""
    file = path.rpartition("/")[2]
    return file == kind or fnmatch(file, kind.replace(".", "*-of-*."))
