"""The texts that a model writes for held-out prompts: one for every prompt and target."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes
from causaltext.base.errors import InputError, check_count, check_seed
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import Source
from causaltext_generators.data.prompts import Examples, Prompt
from causaltext_generators.data.splits import classed, possible_targets, read_data, subsample
from causaltext_generators.model.trained import Model, check_temperature

MIN_PROMPTS, FEWEST_BY_DEFAULT, MOST_BY_DEFAULT = 2, 30, 500
DEFAULT_CHARACTERS = 50_000


@dataclass(frozen=True)
class Trial:
    real: Examples  # each prompt with its own class, and its real text
    units: Codes
    targets: tuple[str, ...]
    written: np.ndarray  # (targets, prompts) of strings
    unfinished: int = 0

    @property
    def texts(self) -> list[str]:
        return list(self.written.ravel())

    @property
    def prompts(self) -> list[Prompt]:
        """In the order of `texts`."""
        return _crossed(self.real, self.targets)

    def of_real_texts(self) -> "Trial":
        """As if the model had written the real text for each prompt, for one target."""
        return Trial(self.real, self.units, self.targets[:1], np.array([self.real.texts], dtype=object))

    def by_target(self, values: np.ndarray | list) -> np.ndarray:
        """One value for each of `texts`, as (targets, prompts)."""
        return np.reshape(values, self.written.shape)

    def matched(self, values: np.ndarray | list) -> np.ndarray:
        """For each prompt, the value of the text that was written for the prompt's own class."""
        own = [self.targets.index(str(prompt.target)) for prompt in self.real.prompts]
        return self.by_target(values)[own, np.arange(len(own))]


def held_out_rows(
    model: Model, source: Source, reading: ReadOptions | None = None
) -> tuple[str, pd.DataFrame, list[str]]:
    """The table's name, its rows that have a class and are new to the model, and notes for the user.

    For the table that the model was trained on, those rows are of the test part.
    """
    card = model._contents.card
    own_columns = card.prompting.model_dump(include={"topic_column", "keywords_column", "story_column"})
    was_joined = card.recipe.get("method", 1) > 1  # so that an older model keeps its own test part
    data = read_data(source, model.spec, reading, **own_columns, join_near_copies=was_joined)
    rows, notes = classed(model._contents.seen.new_rows(data.rows)), list(data.notes)
    if rows.text.nunique() < MIN_PROMPTS:
        raise InputError(
            f"{data.source} has {rows.text.nunique()} texts that have a class and are new to the model. "
            "Pass the whole table that it was trained on, whose test part is held out, or new texts."
        )
    if data.data_hash != card.recipe["data"]:
        notes.append(
            f"{data.source} is not the table that the model was trained on. {len(rows):,} of its "
            f"{len(data.rows):,} rows have a class and are new to the model; a reworded training text "
            "would pass as new."
        )
    return data.source, rows, notes


def check_request(prompts: int | None, temperature: float, seed: int) -> None:
    check_seed(seed)
    check_temperature(temperature)

    if prompts is not None:
        check_count("prompts", prompts, MIN_PROMPTS)


def run_trial(
    model: Model,
    rows: pd.DataFrame,
    *,
    prompts: int | None,
    temperature: float,
    seed: int,
    progress: bool,
    tries: int = 1,
) -> Trial:
    usual = round(DEFAULT_CHARACTERS / model._contents.card.mean_characters)
    count = prompts or min(max(usual, FEWEST_BY_DEFAULT), MOST_BY_DEFAULT)
    chosen = subsample(rows, len(rows)).drop_duplicates("text")[:count]
    real = model._contents.prompter.examples(chosen)
    targets = possible_targets(model.spec)
    samples = model._write(
        _crossed(real, targets), temperature=temperature, seed=seed, tries=tries, progress=progress
    )
    written = np.array([sample.text for sample in samples], dtype=object).reshape(len(targets), -1)
    return Trial(real, chosen.unit.to_numpy(), targets, written, sum(not each.finished for each in samples))


def _crossed(real: Examples, targets: tuple[str, ...]) -> list[Prompt]:
    return [replace(prompt, target=target) for target in targets for prompt in real.prompts]
