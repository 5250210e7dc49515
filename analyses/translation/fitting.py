"""A translator under the generators' own trainer. It reads the same batches with any regularizer or none."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import ne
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
    """The regularizer's settings, and changes that `train` does not offer."""

    settings: Mapping[str, Any]
    fixed_random_score: bool = False  # no gradient goes through it
    share: float = 1  # of the tokens: the hinges act on those that the context sways most, either way
    # These two use what only the author of a test set knows.
    pronoun_only: bool = False  # the hinges act on the first token that the wrong translation changes
    contrast: Callable[[str], str] | None = None  # makes the other context from the true one


@dataclass(kw_only=True)
class _Varied(Regularized):
    recipe: Recipe
    pronoun_places: Mapping[str, int]  # by translation

    def gaps(self, adapter: Adapter, pairs: Pairs, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        prompts, texts, others = pairs.true.prompts, pairs.true.texts, pairs.random
        if contrast := self.recipe.contrast:
            others = [replace(each, keywords=(contrast(each.keywords[0]),)) for each in prompts]
        true = adapter.token_log_probs(prompts, texts)
        with torch.set_grad_enabled(not self.recipe.fixed_random_score):
            other = adapter.token_log_probs(others, texts)
        gap, real = gaps(true, other)
        if self.recipe.pronoun_only:
            places = torch.tensor([self.pronoun_places[text] for text in texts])
            return gap, real & (torch.arange(gap.shape[1]) == places[:, None])
        sway = gap.detach().abs()
        return gap, real & (sway >= sway[real].quantile(1 - self.recipe.share))


def _pronoun_places(translator: Translator, table: pd.DataFrame) -> dict[str, int]:
    right, wrong = (translator.tokenizer(list(each)).input_ids for each in (table.target, table.wrong_target))
    places = (int(np.argmax(list(map(ne, *both)))) for both in zip(right, wrong, strict=True))
    return dict(zip(table.target, places, strict=True))


def fit(task: Task, seed: int, recipe: Recipe | None, folder: Path) -> Translator:
    """All recipes of one seed go on from the same first stage. None is likelihood alone in the second."""
    translator, examples = task.translator(seed), as_examples(task.parts["training"])
    first, later = (Batches(examples, BATCH, seed=each) for each in (2 * seed, 2 * seed + 1))
    loss: Callable[[Adapter, Step], Loss] = Likelihood(later)
    settings = Settings(context=("keywords",), **(recipe.settings if recipe else {}))
    if recipe:
        places = _pronoun_places(translator, task.parts["training"])
        loss = _Varied(loss, later, settings, recipe=recipe, pronoun_places=places)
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
