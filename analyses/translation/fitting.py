"""Fine-tuning a translator on a fixed budget, with or without the regularizer."""

from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np
import pandas as pd
import torch

from analyses.translation.translator import Translator
from causaltext_generators.context.effect import other_row
from causaltext_generators.context.hinge import gaps, hinge_losses

BATCH, POOL, WARM_UP = 16, 20, 0.05
FIRST_RATE, LATER_RATE = 5e-4, 3e-4
WEIGHTS = {"token": 0.25, "sentence": 0.5, "batch": 3.0}


def random_contexts(contexts: list[str], pool: list[str], rng: np.random.Generator) -> list[str]:
    rows = [other_row(each, pool, rng) for each in contexts]
    if None in rows:
        raise ValueError("All sentences have the same context.")
    return [pool[row] for row in rows if row is not None]


def batches(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Without end, always in the same order, each of about equally long sentences."""
    lengths = (table.source + table.target + table.previous_source).str.len().to_numpy()
    for epoch in count():
        order = np.random.default_rng(epoch).permutation(len(table))
        order = order[np.lexsort((lengths[order], np.arange(len(order)) // (POOL * BATCH)))]
        for start in BATCH * np.random.default_rng(epoch).permutation(-(-len(order) // BATCH)):
            yield table.iloc[order[start : start + BATCH]]


def fit(
    translator: Translator,
    table: pd.DataFrame,
    margins: Mapping[str, float],
    *,
    passes: int,
    after: int = 0,
) -> int:
    """One stage, which goes on `after` the sentences that an earlier one saw. Returns the sentences seen by
    both. A pass is one sentence forward and back; the regularizer takes two."""
    optimizer = torch.optim.AdamW(
        [each for each in translator.parameters() if each.requires_grad], fused=True
    )
    pool, rng, seen = list(table.previous_source), np.random.default_rng(0), 0
    coming, rate = batches(table), LATER_RATE if after else FIRST_RATE
    while seen < after:
        seen += len(next(coming))
    while (done := (seen - after) * (2 if margins else 1) / passes) < 1:
        optimizer.param_groups[0]["lr"] = rate * min((done + BATCH / passes) / WARM_UP, 1 - done)
        batch = next(coming)
        contexts, *pair = (list(batch[name]) for name in ("previous_source", "source", "target"))
        true = translator.token_log_probs(contexts, *pair)
        loss = -torch.cat(true).mean()
        if margins:
            random = translator.token_log_probs(random_contexts(contexts, pool, rng), *pair)
            hinges = hinge_losses(*gaps(true, random), margins)
            loss = loss + sum(WEIGHTS[level] * each for level, each in hinges.items())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(translator.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        seen += len(batch)
    return seen
