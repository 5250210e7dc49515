"""Do a large sample's fewer folds cost anything? The same planted outcomes, with those and with five."""

import math
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import parallel_config

from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.analysis.prepare import Prepared
from causaltext.base.parallel import in_parallel
from causaltext.checks.calibration import estimate_worlds, rates
from causaltext.checks.planted_outcomes import plant
from causaltext.effects.learners import folds

RUNS, EFFECT = 5, 0.2
AMPLE_ROWS = {"Fewer, the default": folds.AMPLE_ROWS, "Five": math.inf}


def estimates(texts: Prepared, ample_rows: float) -> pd.DataFrame:
    design, rng = texts.design, np.random.default_rng(0)
    features = [
        name
        for name in texts.wanted
        if folds.fold_count(design.units, design.treatments[name] == 1) < folds.FOLDS
    ]
    size = design.spread
    worlds = [
        plant(design, features, effect=EFFECT * size, confounding="nonlinear", rng=rng) for _ in range(RUNS)
    ]
    with patch.object(folds, "AMPLE_ROWS", ample_rows), parallel_config("sequential"):
        found = estimate_worlds(design, features, worlds, population="all", seed=0)
    return found.assign(
        error=(found.estimate - found.truth) / size, width=(found.ci_high - found.ci_low) / size
    )


def resumable(texts: Prepared, name: str) -> pd.DataFrame:
    return cached(f"folds {name}", partial(estimates, texts, AMPLE_ROWS[name]))


def main() -> None:
    texts, rows = prepared(load("upworthy.csv"), UPWORTHY.model_copy(update={"within": ()})), []
    results = in_parallel(partial(resumable, texts), zip(AMPLE_ROWS))
    for name, found in zip(AMPLE_ROWS, results, strict=True):
        hits, trials = rates(found)["coverage"]
        rows.append(
            {
                "Folds": name,
                "Coverage": f"{hits / trials:.1%} of {trials}",
                "Root mean squared error": f"{np.sqrt(np.mean(found.error**2)):.4f}",
                "Mean width of intervals": f"{found.width.mean():.4f}",
            }
        )
    publish("fewer_folds", rows)


if __name__ == "__main__":
    main()
