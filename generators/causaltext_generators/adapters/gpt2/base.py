"""The pretrained GPT-2 under the adapter."""

from pathlib import Path

from transformers import (
    GPT2LMHeadModel,
    PreTrainedTokenizerBase,
)

from causaltext.base.errors import InputError
from causaltext.base.pretrained import Pretrained
from causaltext_generators.adapter import Base
from causaltext_generators.adapters.bases import identify

DEFAULT_BASE = "openai-community/gpt2"


def load_base(
    name: str | Path, revision: str | None
) -> tuple[GPT2LMHeadModel, PreTrainedTokenizerBase, Base]:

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
    return host, tokenizer, identify(source, host)
