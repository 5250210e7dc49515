"""The whole default analysis, beside what one would write by hand: a loop of DoubleML over the features.

Both get all of Upworthy without groups. The loop is handed its features and confounders, and is not timed for
them. It has only the other features and 32 topic dimensions. Run it on an idle machine.
"""

import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from doubleml import DoubleMLData, DoubleMLIRM
from lightgbm import LGBMClassifier, LGBMRegressor

from analyses.performance import POOLED_OPTIONS, measure
from analyses.study import data_folder, load, publish
from causaltext import Analysis
from causaltext.effects.observations import Observations
from causaltext.run.design import TOPIC, Design

LEAN_TOPICS = 32


def double_ml(sample: Observations) -> tuple[float, float]:
    """The estimate and its standard error."""
    data = DoubleMLData.from_arrays(sample.covariates, sample.outcome, sample.treated * 1.0)
    with warnings.catch_warnings(action="ignore"):
        fitted = DoubleMLIRM(data, LGBMRegressor(verbose=-1), LGBMClassifier(verbose=-1), n_folds=5).fit()
    return fitted.coef[0], fitted.se[0]


def lean_sample(design: Design, feature: str) -> Observations:
    others = [each for name, each in design.treatments.items() if name != feature]
    covariates = np.column_stack([*others, design.blocks[TOPIC][:, :LEAN_TOPICS]])
    return replace(design.sample(feature), covariates=covariates[design.compared(feature)])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        out, small = Path(name) / "run", Path(name) / "small.csv"
        load("upworthy.csv", 300).to_csv(small, index=False)
        quick, _ = measure(["analyze", str(small), *POOLED_OPTIONS, "--out", str(out)])
        ours, _ = measure(
            ["analyze", str(data_folder() / "upworthy.csv"), *POOLED_OPTIONS, "--out", str(out)]
        )
        analysis = Analysis.load(out)
    effects, rows = analysis.effects.query("estimator == 'combined'"), []

    def timed(what: str, seconds: float, errors: str = "", gap: str = "") -> None:
        rows.append(
            {
                "Work": what,
                "Seconds": f"{seconds:.0f}",
                "Over `analyze`'s": f"{seconds / ours:.2f}",
                "Its standard errors over ours, median": errors,
                "Median gap, in its standard errors": gap,
            }
        )

    timed(f"`analyze`, {len(effects)} features", ours)
    timed("`analyze`, 300 of the rows", quick)
    samples = [lean_sample(analysis.run.design, name) for name in effects.feature]
    np.random.seed(0)  # DoubleML draws its folds from the global state
    start = time.perf_counter()
    estimates, errors = np.transpose(list(map(double_ml, samples)))
    ratios = errors / effects.std_error, (effects.estimate - estimates).abs() / errors
    timed("Lean DoubleML loop", time.perf_counter() - start, *(f"{ratio.median():.1f}" for ratio in ratios))
    publish("by_hand", rows, "performance.md", is_fresh=True)


if __name__ == "__main__":
    main()
