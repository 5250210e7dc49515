"""Without the experiment, how close does adjustment come to it?

Each draw keeps one Upworthy headline per test and hides the test, as if no test had been run.
"""

from functools import partial

import numpy as np
import pandas as pd

from analyses import peers
from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.analysis.prepare import Prepared
from causaltext.base.parallel import in_parallel
from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.overlap import NotEstimableError, Population
from causaltext.run.design import Design

DRAWS = 10
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
VARIANTS = {
    "Default topics": ((), None),
    "`--topic-model`, `--adjust date`": (("date",), ENCODER),
}


def _estimate(design: Design, feature: str) -> tuple[float, float]:
    population: Population = "all" if design.groups is None else "overlap"
    try:
        fitted = fit_effect(design.sample(feature), population=population, seed=0)
    except NotEstimableError:
        return np.nan, np.nan
    found = fitted.estimate("combined")
    return found.estimate, found.std_error


def effects(texts: Prepared) -> pd.DataFrame:
    found = in_parallel(_estimate, ((texts.design, name) for name in texts.wanted))
    return pd.DataFrame(found, columns=["estimate", "std_error"]).assign(feature=texts.wanted).dropna()


def one_draw(draw: int, adjust: tuple[str, ...], topic_model: str | None) -> pd.DataFrame:
    table = load("upworthy.csv").sample(frac=1, random_state=draw).drop_duplicates("test")
    texts = prepared(
        table, UPWORTHY.model_copy(update={"within": (), "adjust": adjust}), topic_model=topic_model
    )
    ours, design = effects(texts), texts.design
    features = list(ours.feature)
    return ours.assign(
        raw=peers.raw_table(design, features, [design.outcome]).estimate.to_numpy(),
        peer=peers.double_ml_table(design, features, [design.outcome], peers.ridge()).estimate.to_numpy(),
    )


def main() -> None:
    reference = cached("withheld reference", lambda: effects(prepared(load("upworthy.csv"), UPWORTHY)))
    rows = []
    for name, variant in VARIANTS.items():
        draws = pd.concat(
            cached(f"withheld {name} {draw}", partial(one_draw, draw, *variant)) for draw in range(DRAWS)
        )
        both = draws.merge(reference, on="feature", suffixes=("", "_within"))
        errors = {
            "causaltext": both.estimate - both.estimate_within,
            "DoubleML": both.peer - both.estimate_within,
            "Raw difference": both.raw - both.estimate_within,
            "Noise floor": np.hypot(both.std_error, both.std_error_within),
        }
        rmse = {method: 100 * np.sqrt(np.mean(np.square(values))) for method, values in errors.items()}
        closed = (rmse["Raw difference"] - rmse["causaltext"]) / (
            rmse["Raw difference"] - rmse["Noise floor"]
        )
        rows.append(
            {
                "Covariates": name,
                **{key: f"{value:.3f}" for key, value in rmse.items()},
                "Gap closed": f"{closed:.0%}",
            }
        )
    publish("withheld_tests", rows)


if __name__ == "__main__":
    main()
