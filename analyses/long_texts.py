"""GPT-2 and the CVAE on AI Stack Exchange posts, toward a planted outcome.

Budgets are in steps. Finished models are kept; delete analyses/cache/long* to start afresh.
"""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import causaltext
from analyses.study import CACHE, cached, load, print_table
from analyses.variants import held_out, train_variant
from causaltext.base.arrays import Matrix, Vector
from causaltext.features.builtin import BUILT_IN
from causaltext_generators import Model, intervals
from causaltext_generators.data.words import document
from causaltext_generators.evaluation import details, measures
from causaltext_generators.evaluation.report import shown
from causaltext_generators.evaluation.trial import run_trial
from causaltext_generators.judges import target_codes
from causaltext_generators.model.trained import TEMPERATURE

FOLDER, BASE = CACHE / "long", "distilbert/distilgpt2"
MOST_WORDS, EPOCHS, PROMPTS = 200, 1, 60
PLANTED, NOISE = ("word_count", "paragraph_count", "adjective_share"), 0.3
LIKELIHOOD_ONLY, DEFAULT, CVAE = "GPT-2, likelihood only", "GPT-2", "CVAE"
BUDGETS: dict[str, dict[str, Any]] = {
    CVAE: {"epochs": 6, "feedback_steps": 100},
    LIKELIHOOD_ONLY: {"epochs": EPOCHS, "feedback_steps": 0},
    DEFAULT: {"epochs": EPOCHS, "feedback_steps": 20},
}


def _values(texts: Sequence[str]) -> Matrix:
    return np.array([[BUILT_IN[name].measure(document(text)) for name in PLANTED] for text in texts])


@cache
def _bodies() -> tuple[pd.DataFrame, Matrix]:
    table = load("stackexchange_ai.jsonl")
    values = _values(list(table.body))
    return table[(kept := values[:, 0] <= MOST_WORDS)], values[kept]


def expected(texts: Sequence[str]) -> Vector:
    """The planted outcome without its noise: the sum of three features' percentiles among the real posts."""
    signs = np.sign(_values(texts)[:, None] - _bodies()[1])
    return ((1 + signs.mean(axis=1)) / 2).sum(axis=1)


@cache
def posts() -> pd.DataFrame:
    table = _bodies()[0]
    return table.assign(planted=np.random.default_rng(0).normal(expected(list(table.body)), NOISE))


def run() -> Path:
    if not (folder := FOLDER / "run").exists():
        causaltext.analyze(
            posts(), text="body", outcome="planted", cluster="thread", adjust=["kind", "created"], out=folder
        )
    return folder


def trained(name: str) -> Path:
    after = trained(LIKELIHOOD_ONLY) if name == DEFAULT else None
    adapter, base = ("cvae", None) if name == CVAE else ("gpt2", BASE)
    return train_variant(
        adapter, posts(), FOLDER / name, after=after, spec=run(), base=base, settings=BUDGETS[name]
    )


def measure(name: str) -> pd.DataFrame:
    """A cell of the table for each measure."""
    model = Model.load(trained(name))
    rows, contents = held_out(model, posts(), "test"), model._contents
    trial = run_trial(model, rows, prompts=PROMPTS, temperature=TEMPERATURE, seed=0, progress=False)
    pd.DataFrame(trial.written.T, columns=list(trial.targets)).to_json(FOLDER / f"{name}.json")
    found = measures.control(trial, contents.judges, model._steering)
    found |= measures.quality(trial, contents, None, progress=False)
    real = measures.quality(trial.of_real_texts(), contents, None, progress=False)

    def value(key: str, form: str = "{:.0%}") -> str:
        return shown(dict(found[key].value(trial.units)), form)

    asked = target_codes([prompt.target for prompt in trial.prompts])
    right = trial.by_target(np.searchsorted(model.spec.outcome.class_cuts, expected(trial.texts)) == asked)
    crossed = intervals.share(right.sum(axis=0), trial.units, counts=len(right))
    cells = {"Crossed, by the planted rule": shown(dict(crossed))}
    cells["Crossed, by the spec's classes"] = value("spec_crossed")
    cells["Crossed, by the independent judge"] = value("independent_crossed")
    for feature in details.features(trial, model._steering, rows):
        label = f"Has {feature['label']}, which {'raises' if feature['weight'] > 0 else 'lowers'} it"
        cells[label] = shown(dict(feature["high_less_low"]), "{:+.0%}").replace("%", "")
    cells["Words"] = value("words", "{:.0f}")
    cells["Stops at the length limit"] = f"{trial.unfinished / len(trial.texts):.0%}"
    usual = real["repeated_share"].totals.mean()
    cells[f"Content words that are repeats ({usual:.0%} in real posts)"] = value("repeated_share")
    return pd.DataFrame({"Measure": list(cells), name: list(cells.values())})


def main() -> None:
    columns = [cached(f"long {name}", partial(measure, name)).set_index("Measure") for name in BUDGETS]
    print_table("long", pd.concat(columns, axis=1).reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
