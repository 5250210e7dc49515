"""The whole default analysis, beside what one would write by hand: a loop of DoubleML over the features.

Both get all of Upworthy without groups. The loop is handed its features and confounders, and is not timed
for them. Run it on an idle machine.
"""

import tempfile
import time
import warnings

import numpy as np
from doubleml import DoubleMLData, DoubleMLIRM
from lightgbm import LGBMClassifier, LGBMRegressor

from analyses.performance import POOLED_OPTIONS, measure
from analyses.study import data_folder, publish
from causaltext import Analysis
from causaltext.effects.sample import Sample


def double_ml(sample: Sample) -> tuple[float, float]:
    """The estimate and its standard error."""
    data = DoubleMLData.from_arrays(sample.covariates, sample.outcome, sample.treated * 1.0)
    with warnings.catch_warnings(action="ignore"):
        fitted = DoubleMLIRM(data, LGBMRegressor(verbose=-1), LGBMClassifier(verbose=-1), n_folds=5).fit()
    return fitted.coef[0], fitted.se[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        ours, _ = measure(["analyze", str(data_folder() / "upworthy.csv"), *POOLED_OPTIONS, "--out", out])
        analysis = Analysis.load(out)
    effects = analysis.effects.query("estimator == 'combined'")
    samples = [analysis._design.sample(name) for name in effects.feature]
    np.random.seed(0)  # DoubleML draws its folds from the global state
    start = time.perf_counter()
    estimates, errors = np.transpose(list(map(double_ml, samples)))
    peer = time.perf_counter() - start
    gaps = (effects.estimate - estimates).abs() / errors
    print(effects[["feature", "estimate", "std_error"]].assign(loop=estimates, its_error=errors).to_string())
    row = {
        "Features": str(len(samples)),
        "`analyze`, seconds": f"{ours:.0f}",
        "DoubleML loop, seconds": f"{peer:.0f}",
        "Ratio": f"{ours / peer:.2f}",
        "Its standard errors over ours, median": f"{(errors / effects.std_error).median():.1f}",
        "Median gap, in its standard errors": f"{gaps.median():.1f}",
    }
    publish("by_hand", [row], "performance.md")


if __name__ == "__main__":
    main()
