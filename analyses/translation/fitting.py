"""A translator under the generators' own trainer. It reads the same batches with any regularizer or none."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from analyses.translation.translator import Translator, as_examples
from causaltext_generators.adapter import Adapter
from causaltext_generators.context.effect import Pairs
from causaltext_generators.context.hinge import gaps
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.training.checkpoint import Checkpoint
from causaltext_generators.training.context_regularizer import Regularized
from causaltext_generators.training.loop import Stage, Trainer, new_accelerator
from causaltext_generators.training.objectives import Batches, Likelihood, Loss, Step
from causaltext_generators.training.progress import Display
from causaltext_generators.training.settings import Settings

BATCH, VALIDATION_SENTENCES, VALIDATIONS = 16, 96, 2


@dataclass(frozen=True)
class Task:
    folder: Path
    parts: dict[str, pd.DataFrame]
    translator: Callable[[int], Translator]  # by seed
    steps: tuple[int, int]  # of the two stages


@dataclass(frozen=True)
class Recipe:
    """The regularizer's settings, and two changes that `train` does not offer."""

    settings: Mapping[str, Any]
    fixed_random_score: bool = False  # no gradient goes through it
    share: float = 1  # of the tokens: the hinges act on those that the context sways most, either way


@dataclass(kw_only=True)
class _Varied(Regularized):
    recipe: Recipe

    def gaps(self, adapter: Adapter, pairs: Pairs, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        true = adapter.token_log_probs(pairs.true.prompts, pairs.true.texts)
        with torch.set_grad_enabled(not self.recipe.fixed_random_score):
            random = adapter.token_log_probs(pairs.random, pairs.true.texts)
        gap, real = gaps(true, random)
        sway = gap.detach().abs()
        return gap, real & (sway >= sway[real].quantile(1 - self.recipe.share))


def fit(task: Task, seed: int, recipe: Recipe | None, folder: Path) -> Translator:
    """All recipes of one seed go on from the same first stage. None is likelihood alone in the second."""
    translator, examples = task.translator(seed), as_examples(task.parts["training"])
    first, later = (Batches(examples, BATCH, seed=each) for each in (2 * seed, 2 * seed + 1))
    loss: Callable[[Adapter, Step], Loss] = Likelihood(later)
    settings = Settings(context=("keywords",), **(recipe.settings if recipe else {}))
    if recipe:
        loss = _Varied(loss, later, settings, recipe=recipe)
    stages = [
        Stage("likelihood", Likelihood(first), task.steps[0], share=1, validations=1),
        Stage("feedback", loss, task.steps[1], share=1, validations=VALIDATIONS),
    ]
    validation, state = as_examples(task.parts["validation"][:VALIDATION_SENTENCES]), Checkpoint({})
    for count, place in enumerate((task.folder / f"first-stage-{seed}", folder), start=1):
        state = Checkpoint.load(place) or state
        Trainer(
            accelerator=new_accelerator(),
            adapter=cast(Adapter, translator),  # it has all that these losses use
            validate=lambda each: perplexity(each, validation),
            checkpoint=state,
            folder=place,
            display=Display(show=True),
            seed=seed,
            max_rise=settings.max_perplexity_rise,
            started=time.monotonic(),
        ).run(stages[:count])
    return translator
