"""GPT-2 on Upworthy with the context regularizer alone, for each kind of wrong context.

All go on from one likelihood stage. Budgets are in steps, and finished models are kept.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from analyses import headlines
from analyses.study import CACHE, cached_together, data_folder, print_table, upworthy_run
from analyses.variants import held_out, train_variant
from causaltext.spec import Spec
from causaltext_generators import Adapter, Model, intervals
from causaltext_generators.adapter import NO_FEEDBACK
from causaltext_generators.context.effect import Contexts, Pairs
from causaltext_generators.data.prompts import Part
from causaltext_generators.data.splits import read_data
from causaltext_generators.evaluation import measures
from causaltext_generators.evaluation.report import shown
from causaltext_generators.evaluation.trial import run_trial
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.model.trained import TEMPERATURE
from causaltext_generators.training.context_regularizer import Regularized

STEPS, PROMPTS, NONE, RIVAL = 50, 150, "None", "A rival's keywords"
HINGE = {"context_token_weight": 0, "context_batch_weight": 0, "classes": "index", "feedback_steps": STEPS}
WRONG: dict[str, dict[str, Any]] = {
    "Random keywords": {"context": "keywords"},
    RIVAL: {"context": "keywords"},
    "The nearest text's keywords": {"context": "keywords", "context_source": "nearest"},
    "A random class": {"context": "target", "context_sentence_margin": 0.3},
    "The opposite class": {"context": "target", "context_sentence_margin": 0.3, "context_source": "nearest"},
}


def rivals(data: Path) -> Callable[..., Pairs]:
    """Stands in for `Regularized.pairs`. A text with no rival that has other keywords is left out."""
    rows = read_data(data, Spec.load(upworthy_run())).rows
    group_of = dict(zip(rows.text, rows.group, strict=True))

    def pairs(_: Regularized, own: Contexts, pool: Contexts, rng: np.random.Generator) -> Pairs:
        groups, donors = np.array([group_of[text] for text in pool.examples.texts]), []
        for text, key in zip(own.examples.texts, own.keys, strict=True):
            others = [row for row in np.flatnonzero(groups == group_of[text]) if pool.keys[row] != key]
            donors.append(int(rng.choice(others)) if others else None)
        return own.paired(pool, donors)

    return pairs


def trained(name: str) -> Path:
    first, data = headlines.trained(headlines.LIKELIHOOD_ONLY), data_folder() / "upworthy.csv"
    if name == NONE:
        return first
    with patch.object(Regularized, "pairs", rivals(data)) if name == RIVAL else nullcontext():
        return train_variant(
            "gpt2", data, CACHE / "context" / name, after=first, spec=upworthy_run(),
            base=headlines.BASES["gpt2"], settings=NO_FEEDBACK | HINGE | WRONG[name],
        )  # fmt: skip


def measure(name: str) -> pd.DataFrame:
    model = Model.load(trained(name))
    rows, adapter = held_out(model, data_folder() / "upworthy.csv", "test"), model._contents.adapter
    assert isinstance(adapter, Adapter)
    trial = run_trial(model, rows, prompts=PROMPTS, temperature=TEMPERATURE, seed=0, progress=False)
    found = measures.control(trial, model._contents.judges, model.spec) | measures.keywords(trial)
    real, rng = model._as_taught(trial.real), np.random.default_rng(0)

    def effect(part: Part) -> str:
        contexts = Contexts.of(part, real)
        pairs = contexts.randomized(contexts, rng)
        gap, tokens = pairs.totals(adapter, rng)
        return shown(dict(intervals.mean(gap, trial.units[pairs.rows], counts=tokens)), "{:.2f}")

    cells = {
        "Wrong context in training": name,
        "Context effect of keywords": effect("keywords"),
        "Of the class": effect("target"),
        "Share of keywords used": shown(dict(found["keyword_coverage"].value(trial.units))),
        "Index, high less low": shown(dict(found["index_lift"].value(trial.units)), "{:.1f}"),
        "Perplexity": f"{perplexity(adapter, real):.1f}",
    }
    return pd.DataFrame([cells])


def main() -> None:
    trained(NONE)  # here, or each process would make it
    found = cached_together({f"context {name}": partial(measure, name) for name in (NONE, *WRONG)})
    print_table("gpt2", pd.concat(found).to_dict("records"))


if __name__ == "__main__":
    main()
