"""Where people's edits or an experiment give the truth, how close does adjustment come to it?

On Upworthy, each draw keeps one headline per test and hides the test, as if no test had been run.
"""

from functools import partial

import numpy as np
import pandas as pd

import causaltext
from analyses import peers
from analyses.concepts import ASPECTS, reviews
from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.analysis.prepare import Prepared
from causaltext.base.parallel import in_parallel
from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.run.design import Design

DRAWS = 10
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
VARIANTS = {
    "Default topics": ((), None),
    "`--topic-model`, `--adjust date`": (("date",), ENCODER),
}


def _estimate(design: Design, feature: str) -> tuple[float, float]:
    try:
        fitted = fit_effect(design.sample(feature), population="overlap", seed=0)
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
    habits, words = pd.DataFrame(design.treatments), [prose.text for prose in texts.corpus.prose]
    by_causal_nlp = (
        (
            words,
            habits[[name for name in design.confounders([feature]) if name in habits]],
            habits[feature],
            design.outcome,
        )
        for feature in features
    )
    return ours.assign(
        causal_nlp=list(in_parallel(peers.causal_nlp, by_causal_nlp)),
        raw=peers.raw_table(design, features, [design.outcome]).estimate.to_numpy(),
        peer=peers.double_ml_table(design, features, [design.outcome], peers.ridge()).estimate.to_numpy(),
    )


def complaints(aspect: str) -> pd.DataFrame:
    """Every method is given the crowd's labels, and sees none of the edits."""
    table, complains, truth = reviews(aspect)
    table = table.assign(complains=complains * 1)
    analysis = causaltext.analyze(
        table, text="review", outcome="stars", feature_columns=["complains"], features=["complains"]
    )
    ours, design = analysis.effects.set_index("estimator"), analysis.run.design
    peer, low, high, _ = peers.double_ml(
        design.sample("complains"), [design.outcome], peers.ridge_and_trees()
    )[0]
    by_words = peers.causal_nlp(list(table.review), pd.DataFrame(), table.complains, table.stars.to_numpy())
    row = {
        "Complains about": f"the {aspect}",
        "Truth, from edits": f"{truth:.2f}",
        "causaltext": "{:.2f} ({:.2f} to {:.2f})".format(
            *ours.loc["combined", ["estimate", "ci_low", "ci_high"]]
        ),
        "DoubleML": f"{peer:.2f} ({low:.2f} to {high:.2f})",
        "CausalNLP": f"{by_words:.2f}",
        "Raw difference": f"{ours.estimate['naive']:.2f}",
    }
    return pd.DataFrame([row]).replace("-", "−", regex=True)


def main() -> None:
    found = pd.concat(cached(f"complaints about {aspect}", partial(complaints, aspect)) for aspect in ASPECTS)
    publish("cebab", found.to_dict("records"))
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
            "CausalNLP": both.causal_nlp - both.estimate_within,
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
