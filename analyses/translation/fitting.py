"""Fine-tuning a translator for a fixed time, with or without the regularizer."""

import time
from collections.abc import Mapping
from itertools import count

import numpy as np
import pandas as pd
import torch

from analyses.translation.translator import Translator
from causaltext_generators.context.hinge import gaps, hinge_losses
from causaltext_generators.context.randomizing import other_row

BATCH, POOL, LEARNING_RATE, WARM_UP = 16, 20, 3e-4, 0.05


def random_contexts(contexts: list[str], pool: list[str], rng: np.random.Generator) -> list[str]:
    rows = [other_row(each, pool, rng) for each in contexts]
    if None in rows:
        raise ValueError("All sentences have the same context.")
    return [pool[row] for row in rows if row is not None]


def fit(translator: Translator, table: pd.DataFrame, margins: Mapping[str, float], *, minutes: float) -> int:
    """Returns the number of sentences that it got through. The regularizer costs a second pass of each."""
    optimizer = torch.optim.AdamW(
        [each for each in translator.parameters() if each.requires_grad], fused=True
    )
    pool, rng, started, seen = list(table.previous_source), np.random.default_rng(0), time.monotonic(), 0
    lengths = (table.source + table.target + table.previous_source).str.len().to_numpy()
    for epoch in count():
        order = np.random.default_rng(epoch).permutation(len(table))
        order = order[np.lexsort((lengths[order], np.arange(len(order)) // (POOL * BATCH)))]
        for start in BATCH * np.random.default_rng(epoch).permutation(-(-len(order) // BATCH)):
            if (done := (time.monotonic() - started) / (60 * minutes)) >= 1:
                return seen
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(done / WARM_UP, 1 - done)
            batch = table.iloc[order[start : start + BATCH]]
            contexts, *pair = (list(batch[name]) for name in ("previous_source", "source", "target"))
            true = translator.token_log_probs(contexts, *pair)
            loss = -torch.cat(true).mean()
            if margins:
                random = translator.token_log_probs(random_contexts(contexts, pool, rng), *pair)
                loss = loss + sum(hinge_losses(*gaps(true, random), margins).values())
            loss.backward()
            torch.nn.utils.clip_grad_norm_(translator.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            seen += len(batch)
    raise AssertionError
