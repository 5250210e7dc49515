"""Training rival generators for a study. A finished one is kept, and an interrupted one resumes."""

from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.torch import load_file

from causaltext.corpus.read import Source
from causaltext_generators import Model, train
from causaltext_generators.data.splits import classed, read_data, split
from causaltext_generators.model import storage
from causaltext_generators.training import checkpoint

NO_METRIC, NO_TOPIC = {"metric_weight": 0}, {"topic_weight": 0}
NO_CAUSAL = {"causal_target_weight": 0, "causal_reference_weight": 0}
NO_FEEDBACK = {"feedback_steps": 0}


def train_variant(
    adapter: str, source: Source, out: Path, *, after: Path | None = None, **options: Any
) -> Path:
    """`after` is a model with the same options, whose likelihood stage this one takes over."""
    if not (out / storage.CARD).exists():
        if after and not (out / storage.CHECKPOINT).exists():
            _end_of_likelihood(after).save(out)
        print(f"Training {out.name}", flush=True)
        train(adapter, source, out=out, progress=True, **options)
    return out


def held_out(model: Model, source: Source, part: str) -> pd.DataFrame:
    """The rows of the model's validation or test part."""
    columns = model._contents.card.prompting.model_dump(include={"topic_column", "story_column"})
    return classed(split(read_data(source, model.spec, **columns), model.spec)[part])


def _end_of_likelihood(model: Path) -> checkpoint.Checkpoint:
    card = storage.load_card(model)
    history = tuple(each for each in card.history if each.stage == "likelihood")
    last = history[-1]
    position = checkpoint.Position(stage=1, overall_step=last.step, seconds=last.seconds, history=history)
    weights = {kind: load_file(model / storage.REFERENCE) for kind in ("reference", "current")}
    return checkpoint.Checkpoint(
        {key: card.recipe[key] for key in ("method", "story_column")}, position, weights
    )
