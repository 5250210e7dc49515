"""The pretrained GPT-2 under the adapter: loading it, and knowing it again."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoTokenizer,
    GPT2LMHeadModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import cached_file

from causaltext.errors import InputError
from causaltext_generators.adapter import Base
from causaltext_generators.pretrained import loading, quietly

DEFAULT_BASE = "openai-community/gpt2"


def load_base(
    name: str | Path, revision: str | None
) -> tuple[GPT2LMHeadModel, PreTrainedTokenizerBase, Base]:
    """A hub model's revision is its commit; a folder's is a hash of its weights."""
    with loading(name, "`train --base`"):
        config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
        if config.model_type != "gpt2":
            raise InputError(
                f"{str(name)!r} is a {config.model_type} model, and this adapter needs a GPT-2. "
                f"Pass one to --base, such as {DEFAULT_BASE} or distilbert/distilgpt2."
            )
        if config.activation_function == "gelu_new":
            config.activation_function = "gelu_pytorch_tanh"  # the same function, in one operation
        loaded: Any = GPT2LMHeadModel.from_pretrained(
            name,
            revision=revision or "main",
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            attn_implementation="sdpa",  # a config could otherwise name a kernel to download and run
        )
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        home = Path(str(cached_file(name, "config.json", revision=revision))).parent
    host, found = loaded
    if found["missing_keys"] or tokenizer.eos_token_id is None or not 1 < len(tokenizer) <= config.vocab_size:
        raise InputError(
            f"{str(name)!r} is not a whole GPT-2: it lacks some weights or a tokenizer that fits them. "
            "Save both the model and its tokenizer there with save_pretrained."
        )
    if not Path(name).is_dir():
        return host, tokenizer, Base(name=str(name), revision=home.name)
    digest = hashlib.sha256()
    for weights in host.parameters():
        digest.update(weights.detach().contiguous().numpy().data)
    return (
        host,
        tokenizer,
        Base(name=Path(name).resolve().name, revision=digest.hexdigest(), folder=Path(name)),
    )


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
