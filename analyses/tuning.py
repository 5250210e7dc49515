"""`train hf` on Upworthy's stories and headlines: likelihood only, and feedback without and with the causal
loss. Budgets are in steps, and finished models are kept."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analyses import writing
from analyses.study import CACHE, cached_together, publish
from analyses.variants import NO_CAUSAL, train_variant
from causaltext.spec import Spec
from causaltext_generators import Model, intervals
from causaltext_generators.evaluation.measures import verdicts
from causaltext_generators.evaluation.report import SCORE, shown
from causaltext_generators.evaluation.trial import held_out_rows, run_trial
from causaltext_generators.judges import target_codes
from causaltext_generators.model.trained import TEMPERATURE

FOLDER, PROMPTS, EPOCHS, STEPS = CACHE / "tuning", 50, 0.1, 8
LIKELIHOOD_ONLY = "Likelihood only"
VARIANTS: dict[str, dict[str, Any]] = {
    "Without the causal loss": {"feedback_steps": STEPS, **NO_CAUSAL},
    "With the causal loss": {"feedback_steps": STEPS},
    LIKELIHOOD_ONLY: {"feedback_steps": 0},
}


def table() -> pd.DataFrame:
    return writing.parts()["run"].drop(columns="unit").dropna()


def trained(name: str) -> Path:
    return train_variant(
        "hf", table(), FOLDER / name.lower().replace(" ", "-"), spec=Spec.load(writing.run()), story="story",
        after=None if name == LIKELIHOOD_ONLY else trained(LIKELIHOOD_ONLY),
        settings={"epochs": EPOCHS, **VARIANTS[name]},
    )  # fmt: skip


def written(name: str) -> pd.DataFrame:
    """One row for each test story, which is written for every class."""
    model = Model.load(trained(name))
    rows = held_out_rows(model, table())[1].drop_duplicates("story")
    trial = run_trial(model, rows, prompts=PROMPTS, temperature=TEMPERATURE, seed=0, progress=False)
    judged, asked = (
        verdicts(trial, model._contents.judges),
        target_codes([one.target for one in trial.prompts]),
    )
    outside, index = (
        trial.by_target(writing.judge(trial.texts)),
        trial.by_target(model.spec.score(trial.texts)),
    )
    return pd.DataFrame(
        {
            "story": [each.story for each in trial.real.prompts],
            "text": trial.written[-1],
            "crossed": trial.by_target(judged["fasttext"][0] == asked).mean(axis=0),
            "outside": (1 + np.sign(outside[-1] - outside[0])) / 2,
            "index": (index[-1] - index[0]) / model.spec.index.std,
            "model": name,
        }
    )


def row(name: str, found: pd.DataFrame) -> dict[str, str]:
    units = np.arange(len(found))
    return {
        "Losses": name,
        "Crossed control, fastText": shown(
            dict(intervals.share(3 * found.crossed.to_numpy(), units, counts=3))
        ),
        "The outside judge prefers high": writing.rate(found.outside),
        "Index, high less low": shown(dict(intervals.mean(found["index"].to_numpy(), units)), SCORE),
        "Makes sense": writing.rate(found.sense == 1)
        if found.sense[found.text != ""].notna().all()
        else "not labelled",
    }


def main() -> None:
    for name in VARIANTS:  # one at a time, since each takes much memory
        trained(name)
    found = pd.concat(cached_together({f"tuning {name}": partial(written, name) for name in VARIANTS}))
    by_model = writing.labelled(found, "tuned").groupby("model")
    names = [LIKELIHOOD_ONLY, *list(VARIANTS)[:-1]]
    publish("tuning", [row(name, by_model.get_group(name)) for name in names], writing.PAGE)


if __name__ == "__main__":
    main()
