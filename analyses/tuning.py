"""`train hf` on Upworthy's stories and headlines. Budgets are in steps, and finished models are kept."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analyses import writing
from analyses.study import CACHE, cached, publish
from analyses.variants import NO_FEEDBACK, held_out, train_variant
from causaltext.spec import Spec
from causaltext_generators import Adapter, Model, intervals
from causaltext_generators.context.effect import context_effects
from causaltext_generators.data.grounding import grounding
from causaltext_generators.evaluation.report import SCORE, shown
from causaltext_generators.evaluation.trial import run_trial
from causaltext_generators.model.trained import TEMPERATURE

FOLDER, PROMPTS = CACHE / "tuning", 80
LIKELIHOOD_ONLY = "Likelihood only"
VARIANTS: dict[str, dict[str, Any]] = {
    LIKELIHOOD_ONLY: NO_FEEDBACK,
    "The default": {},
}


def table() -> pd.DataFrame:
    return writing.parts()["run"].drop(columns="unit").dropna()


def trained(name: str) -> Path:
    return train_variant(
        "hf", table(), FOLDER / name, spec=Spec.load(writing.run()), story="story",
        after=None if name == LIKELIHOOD_ONLY else trained(LIKELIHOOD_ONLY), settings=VARIANTS[name],
    )  # fmt: skip


def written(name: str, part: str = "test", prompts: int = PROMPTS) -> pd.DataFrame:
    """One row for each held-out story, which is written for every class."""
    model = Model.load(trained(name))
    rows = held_out(model, table(), part).drop_duplicates("story")
    trial = run_trial(model, rows, prompts=prompts, temperature=TEMPERATURE, seed=0, progress=False)
    (low, _, high), stories = map(list, trial.written), [prompt.story for prompt in trial.real.prompts]
    adapter = model._contents.adapter
    assert isinstance(adapter, Adapter)
    effect = context_effects(adapter, model._as_taught(trial.real), trial.units, seed=0)["story"]
    assert effect is not None
    return pd.DataFrame(
        {
            "context_effect": shown(dict(effect), SCORE),
            "story": stories,
            "text": high,
            "low": low,
            "lift": writing.judge(high) - writing.judge(low),
            "index": (model.spec.score(high) - model.spec.score(low)) / model.spec.index.std,
            "grounding": list(map(grounding, high, stories)),
            "model": name,
        }
    )


def row(name: str, found: pd.DataFrame) -> dict[str, str]:
    units, is_labelled = np.arange(len(found)), found.sense[found.text != ""].notna().all()
    return {
        "Training": name,
        "The outside judge prefers high": writing.rate((1 + np.sign(found.lift)) / 2),
        "Index, high less low": shown(dict(intervals.mean(found["index"].to_numpy(), units)), SCORE),
        "Context effect of the story": found.context_effect.iloc[0],
        "Content words from the story": f"{found.grounding.mean():.0%}",
        "Makes sense": writing.rate(found.sense == 1) if is_labelled else "not labelled",
        "States what the story does not": writing.rate(found.unsupported == 1)
        if is_labelled
        else "not labelled",
    }


def main() -> None:
    found = pd.concat(cached(f"tuning {name}", partial(written, name)) for name in VARIANTS)
    by_model = writing.labelled(found, "tuned").groupby("model")
    publish("tuning", [row(name, by_model.get_group(name)) for name in VARIANTS], writing.PAGE)


if __name__ == "__main__":
    main()
