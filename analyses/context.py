"""GPT-2 on Upworthy with and without the context regularizer, from one shared likelihood stage.

Budgets are in steps, so the machine need not be idle. Finished models are kept.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from analyses.study import CACHE, cached, data_folder, publish, upworthy_run
from analyses.variants import held_out, train_variant
from causaltext_generators import Model
from causaltext_generators.comparison.measures import against, measure_prompts
from causaltext_generators.comparison.summary import MEASURES, cell
from causaltext_generators.evaluation.trial import run_trial
from causaltext_generators.model import TEMPERATURE

EPOCHS, FEEDBACK_STEPS, PROMPTS = 0.6, 45, 300
VARIANTS = {"without": "none", "with": "keywords,target"}
SHOWN = ("keyword_coverage", "fasttext_crossed", "independent_crossed", "repeats_a_word", "word_perplexity")


def train(name: str, after: Path | None = None, **settings: Any) -> Path:
    return train_variant(
        "gpt2", data_folder() / "upworthy.csv", CACHE / "context" / name, after=after, spec=upworthy_run(),
        base="distilbert/distilgpt2", settings={"epochs": EPOCHS, **settings},
    )  # fmt: skip


def measure() -> pd.DataFrame:
    shared, found = train("likelihood", feedback_steps=0), {}
    for name, context in VARIANTS.items():
        model = Model.load(train(name, shared, feedback_steps=FEEDBACK_STEPS, context=context))
        rows = held_out(model, data_folder() / "upworthy.csv", "test")
        trial = run_trial(model, rows, prompts=PROMPTS, temperature=TEMPERATURE, seed=0, progress=True)
        found[name] = measure_prompts(model, trial, model._contents.judges, None, seed=0, progress=True)

    def cells(name: str, key: str) -> tuple[str, str]:
        gaps = against(found[name], found["without"], trial.units)
        model = {
            "measures": {key: dict(found[name][key].value(trial.units))},
            "against": {"without": {key: dict(gaps[key])}},
            "perplexity_is_bound": False,
        }
        return cell(model, key)

    return pd.DataFrame(
        [(MEASURES[key][0], cells("without", key)[0], *cells("with", key)) for key in SHOWN],
        columns=["Measure", "Without", "With", "Paired difference"],
    )


def main() -> None:
    publish("gpt2", cached("context", measure).to_dict("records"), "context.md")


if __name__ == "__main__":
    main()
