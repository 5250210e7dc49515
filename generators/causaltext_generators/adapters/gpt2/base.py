"""The pretrained GPT-2 under the adapter: loading it, and knowing it again."""

import hashlib
import json
import re
from pathlib import Path

from transformers import (
    GPT2LMHeadModel,
    PreTrainedTokenizerBase,
)

from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained, quietly
from causaltext_generators.adapter import Base

DEFAULT_BASE = "openai-community/gpt2"


def load_base(
    name: str | Path, revision: str | None
) -> tuple[GPT2LMHeadModel, PreTrainedTokenizerBase, Base]:
    """A hub model's revision is its commit; a folder's is a hash of its weights."""
    source = Pretrained(name, "`train --base`", revision)
    if (config := source.config()).model_type != "gpt2":
        raise InputError(
            f"{str(name)!r} is a {config.model_type} model, and this adapter needs a GPT-2. "
            f"Pass one to --base, such as {DEFAULT_BASE} or distilbert/distilgpt2."
        )
    if config.activation_function == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # the same function, in one operation
    host, tokenizer = source.model(GPT2LMHeadModel, config=config), source.tokenizer()
    if tokenizer.eos_token_id is None or not 1 < len(tokenizer) <= config.vocab_size:
        raise InputError(
            f"{str(name)!r} is not a whole GPT-2: it lacks a tokenizer that fits its weights. "
            "Save both the model and its tokenizer there with save_pretrained."
        )
    if not (folder := Path(name)).is_dir():
        return host, tokenizer, Base(name=str(name), revision=source.commit())
    digest = hashlib.sha256()
    for weights in host.parameters():
        digest.update(weights.detach().contiguous().numpy().data)
    return host, tokenizer, Base(name=folder.resolve().name, revision=digest.hexdigest(), folder=folder)


def check_copy(folder: Path) -> None:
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


def copy_base(source: Path, destination: Path) -> None:
    """A folder may move or change, so a model keeps its own copy of a base that came from one."""
    host, tokenizer, _ = load_base(source, None)
    with quietly():
        host.save_pretrained(destination)
        tokenizer.save_pretrained(destination)
