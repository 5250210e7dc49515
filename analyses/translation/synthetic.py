"""A made-up pair of languages, where the previous sentence decides one word of each translation.

"it" becomes "il" or "elle" by the gender of the noun in the sentence before. Every other word becomes either
of two synonyms at random, so most of a model's loss is noise that no context can remove.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

from analyses.translation.translator import Translator
from causaltext_generators.nn.sampling import seeded

WORDS, NOUNS, LENGTH, CONTEXT_LENGTH = 20, 16, 8, 5
PRONOUNS = ("il", "elle")


def sentences(count: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for _ in range(count):
        # Words keep one order, since a small T5 is slow to learn to copy by position.
        numbers, noun = np.sort(rng.choice(WORDS, LENGTH, replace=False)), rng.integers(NOUNS)
        before, source = (
            [f"w{each}" for each in some] for some in (rng.integers(WORDS, size=CONTEXT_LENGTH), numbers)
        )
        target, place = [word + rng.choice(["a", "b"]) for word in source], int(np.sum(numbers < WORDS / 2))
        before[rng.integers(CONTEXT_LENGTH)] = f"n{noun}"
        source.insert(place, "it")
        right, wrong = ([*target[:place], PRONOUNS[(noun + flip) % 2], *target[place:]] for flip in (0, 1))
        rows.append(list(map(" ".join, (before, source, right, wrong))))
    return pd.DataFrame(rows, columns=["previous_source", "source", "target", "wrong_target"])


def with_other_gender(context: str) -> str:
    """The same sentence with a noun that calls for the other pronoun."""
    return re.sub(r"n(\d+)", lambda noun: f"n{int(noun[1]) ^ 1}", context)


def untrained(folder: Path, seed: int) -> Translator:
    """A T5 of two layers a side, whose tokens are the words."""
    words = ["<pad>", "</s>", "<unk>", "it", *PRONOUNS, *(f"n{each}" for each in range(NOUNS))]
    words += [f"w{each}{ending}" for each in range(WORDS) for ending in ("", "a", "b")]
    pieces = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "<unk>"))
    pieces.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    pieces.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    shape: dict[str, Any] = {
        "decoder_start_token_id": 0,
        "d_model": 48,
        "d_kv": 12,
        "d_ff": 96,
        "num_layers": 2,
        "num_heads": 4,
    }
    if not (base := folder / f"base-{seed}").exists():
        PreTrainedTokenizerFast(tokenizer_object=pieces, pad_token="<pad>", eos_token="</s>").save_pretrained(
            base
        )
        with seeded(seed):
            config = T5Config(vocab_size=len(words), **shape)
            T5ForConditionalGeneration(config).save_pretrained(base)
    return Translator(str(base), "", rate=0.005, pretrained=False)
