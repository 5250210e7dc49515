"""Do intervals still cover when a corpus is far larger than what its models learn from?"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analyses.scale import joined_headlines
from analyses.study import cached, prepared, publish
from causaltext.base.parallel import in_parallel
from causaltext.checks.planted_outcomes import plant
from causaltext.corpus.roles import Columns
from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.standard_errors import infer
from causaltext.run.design import Design

ROWS = 1_500_000


def null_estimate(design: Design, run: int, feature: str) -> pd.DataFrame:
    """Each feature gets an outcome of its own, on which it has no effect."""
    rng = np.random.default_rng([1, run])
    world = plant(design, list(design.treatments), effect=0, confounding="nonlinear", rng=rng)
    sample = replace(design.lean_sample(feature), outcome=world.outcome[design.compared(feature)])
    try:
        fitted = fit_effect(sample, population="all", seed=0)
    except NotEstimableError:
        return pd.DataFrame()
    found, bare = fitted.estimate("combined"), infer(fitted.scores["combined"], fitted.sample)
    return pd.DataFrame([{"error": found.estimate, "with": found.margin, "without": bare.margin}])


def resumable(design: Design, run: int, feature: str) -> pd.DataFrame:
    return cached(f"large corpus {feature}", partial(null_estimate, design, run, feature))


def report(design: Design, features: list[str]) -> None:
    found = pd.concat(in_parallel(partial(resumable, design), enumerate(features))) / design.spread
    rows = [
        {
            "Intervals": name,
            "Cover the truth": f"{(found.error.abs() <= margins).sum()} of {len(found)}",
            "Median absolute error": f"{found.error.abs().median():.4f}",
            "Median width": f"{2 * margins.median():.4f}",
        }
        for name, margins in (("With the allowance", found["with"]), ("Sampling error alone", found.without))
    ]
    publish("large_corpus", rows)


def main() -> None:
    texts = prepared(joined_headlines(ROWS), Columns(text="text", outcome="outcome"))
    report(texts.design, list(texts.wanted))


if __name__ == "__main__":
    main()
