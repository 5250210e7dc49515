"""Do intervals that are corrected with 200 checked labels cover the truth, and how wide are they?"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from analyses.concepts import ASPECTS, PAGE, REVIEWS, reviews, with_examples
from analyses.study import cached, prepared, publish
from causaltext.analysis.concepts import as_judgement
from causaltext.analysis.estimate import correct
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.effects.label_correction import corrected_effect
from causaltext.effects.observations import Observations
from causaltext.features.measure import from_column

LABELS, FLIPPED, READINGS, SAMPLES, WORLDS, ROWS, EFFECT = 200, 0.15, 8, 40, 500, 2000, 0.5


def summary(found: Iterator[Estimate], truth: float) -> pd.DataFrame:
    rows = [
        (one.estimate, one.margin, one.ci_low <= truth <= one.ci_high, one.p_value < 0.05) for one in found
    ]
    return pd.DataFrame(rows, columns=["estimate", "margin", "covers", "found"]).assign(truth=truth)


def sampled(truth: np.ndarray, rng: np.random.Generator, size: int = 1) -> np.ndarray:
    """Checked in runs of `size` rows."""
    sets = np.arange(len(truth)) // size
    return np.where(np.isin(sets, rng.choice(sets.max() + 1, LABELS // size, replace=False)), truth, np.nan)


def on_reviews(aspect: str, *, flipped: bool) -> pd.DataFrame:
    """The reviews stay the same, and the examples, the flips and the checked sample are drawn anew."""
    table, truth, effect = reviews(aspect)
    texts, rng = prepared(table, REVIEWS), np.random.default_rng(0)

    def estimates() -> Iterator[Estimate]:
        for draw in range(READINGS):
            if flipped:
                values = (truth ^ (rng.random(len(truth)) < FLIPPED)) * 1.0
                related = {**texts.design.related, aspect: ()}
                design = texts.design.extended({aspect: from_column(aspect, values)}, (), related)
                design = as_judgement(texts, design, aspect)
            else:
                read = with_examples(texts, aspect, f"complains about the {aspect}", truth, draw)
                design, values = read.design, read.measured[aspect].values
            for _ in range(SAMPLES):
                design = replace(
                    design, gold={aspect: sampled(truth, rng)}, signals={aspect: np.arcsinh(values)}
                )
                yield correct(design, aspect, seed=0).estimate

    return summary(estimates(), effect)


def simulated(*, size: int = 1, whole: bool = False, clusters: int = 0, skewed: bool = False) -> pd.DataFrame:
    """With groups of `size` rows, which confound, and perhaps `clusters` in which the effect differs."""

    def estimates() -> Iterator[Estimate]:
        for rng in map(np.random.default_rng, range(WORLDS)):
            covariates, groups = rng.normal(size=(ROWS, 20)), np.arange(ROWS) // size
            labels = groups % clusters if clusters else groups
            confounder = covariates[:, 0] + (rng.normal(size=ROWS)[groups] if size > 1 else 0)
            truth = rng.random(ROWS) < expit(confounder)
            noise = rng.lognormal(size=ROWS) / 2 if skewed else rng.normal(size=ROWS)
            if clusters:
                noise += rng.normal(size=clusters)[labels] * (0.5 + 0.3 * truth)
            measured = truth ^ (rng.random(ROWS) < FLIPPED)
            sample = Observations(
                EFFECT * truth + confounder + noise,
                measured,
                covariates,
                labels,
                groups,
                groups if size > 1 else None,
            )
            with suppress(NotEstimableError):
                yield corrected_effect(
                    sample, sampled(truth, rng, size if whole else 1), measured * 1.0, seed=0
                ).estimate

    return summary(estimates(), EFFECT)


def main() -> None:
    settings: dict[str, Callable[[], pd.DataFrame]] = {}
    for aspect in ASPECTS:
        settings[f"CEBaB, {aspect}, a concept"] = partial(on_reviews, aspect, flipped=False)
        settings[f"CEBaB, {aspect}, a column with 15% flipped"] = partial(on_reviews, aspect, flipped=True)
    settings |= {
        "Simulated, 15% flipped": simulated,
        "The same, groups of 4 checked whole": partial(simulated, size=4, whole=True),
        "The same, groups of 4 checked by row": partial(simulated, size=4),
        "The same, 30 clusters": partial(simulated, clusters=30),
        "The same, a skewed outcome": partial(simulated, skewed=True),
    }
    rows = []
    for name, run in settings.items():
        found = cached(f"checked labels {name}", run)
        rows.append(
            {
                "Setting": name,
                "Truth": f"{found.truth.mean():+.2f}",
                "Mean estimate (spread)": f"{found.estimate.mean():+.2f} ({found.estimate.std():.2f})",
                "Covers": f"{found.covers.mean():.1%} of {len(found)}",
                "Margin (95th percentile)": "{:.2f} ({:.2f})".format(*found.margin.quantile([0.5, 0.95])),
                "Finds it": f"{found.found.mean():.0%}",
            }
        )
        print(rows[-1], flush=True)
    publish("checked_labels", rows, PAGE)


if __name__ == "__main__":
    main()
