"""`decide`'s posterior figures beside those of GrowthBook's engine, on pairs of Upworthy's headlines.

gbstats asks for an old pandas that this part of it never uses: `pip install --no-deps gbstats==0.8.0`.
"""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
from gbstats.bayesian.tests import EffectBayesianABTest, EffectBayesianConfig, GaussianPrior
from gbstats.models.statistics import ProportionStatistic
from scipy.special import expit, logit, softmax
from scipy.stats import norm

from analyses.replay import upworthy
from analyses.study import print_table
from causaltext.base.arrays import Vector
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.posterior import SPREADS
from causaltext.experiments.numerics.sequential import VariantPrior

FIGURES = ("Chance to win", "Lift", "Lower end", "Upper end", "Risk")
PRIOR = VariantPrior()


def ours(hits: Vector, shown: Vector) -> list[float]:
    """The second variant's figures."""
    record = call_test(hits, shown, PRIOR, looks_ahead=False).records[1]
    return [record[key] for key in ("probability_best", "lift", "lift_low", "lift_high", "expected_loss")]


def theirs(hits: Vector, shown: Vector) -> list[float]:
    """With the same noise, and a normal prior on the lift that is as wide as ours."""
    first, second = (
        ProportionStatistic(n=round(size / PRIOR.dispersion), sum=count / PRIOR.dispersion)
        for count, size in zip(hits, shown, strict=True)
    )
    lift = GaussianPrior(variance=2 * (PRIOR.spread * (1 - hits.sum() / shown.sum())) ** 2, proper=True)
    found = EffectBayesianABTest(first, second, EffectBayesianConfig(prior_effect=lift)).compute_result()
    return [found.chance_to_win, found.expected, *found.ci, found.risk[1]]


def integrated(hits: Vector, shown: Vector) -> list[float]:
    """Our model on a grid, with no approximation but the grid's."""
    level = logit(hits.sum() / shown.sum()) + np.linspace(-1.5, 1.5, 121)[:, None]
    gap = np.linspace(-4, 4, 1600)
    first, second = expit(level - gap / 2), expit(level + gap / 2)
    fit = sum(
        count * np.log(rate) + (size - count) * np.log1p(-rate)
        for count, size, rate in zip(hits, shown, (first, second), strict=True)
    )
    prior = sum(
        chance * norm.pdf(gap, scale=2**0.5 * PRIOR.spread * times) for times, chance in SPREADS.items()
    )
    weights = softmax(fit / PRIOR.dispersion + np.log(prior))
    by_gap = weights.sum(axis=0)
    lifts = (weights * second).sum(axis=0) / np.maximum((weights * first).sum(axis=0), 1e-300) - 1
    ends = np.interp((0.5, 0.025, 0.975), by_gap.cumsum() - by_gap / 2, lifts)
    return [
        by_gap[gap > 0].sum(),
        *ends,
        1 - (weights * second).sum() / (weights * np.maximum(first, second)).sum(),
    ]


def comparison() -> Iterator[dict[str, str]]:
    pairs = upworthy().groupby("group").head(2)[["clicks", "impressions"]].to_numpy(float).reshape(-1, 2, 2)
    real = [(pair[:, 0], pair[:, 1]) for pair in pairs if pair[:, 0].all()]
    rng, sizes = np.random.default_rng(0), np.full(2, 50_000.0)
    opens = [(rng.binomial(50_000, 0.3 * rng.lognormal(0, 0.02, 2)) * 1.0, sizes) for _ in real]

    def row(label: str, gaps: list[Vector]) -> dict[str, str]:
        cells = [
            f"{middle:.1f} ({most:.1f})"
            for middle, most in np.quantile(100 * np.abs(gaps), (0.5, 0.95), axis=0).T
        ]
        return {"Gap": label, **dict(zip_longest(FIGURES, cells, fillvalue=""))}

    yield row("Simulated opens: to `gbstats`", [np.subtract(ours(*test), theirs(*test)) for test in opens])
    yield row("Upworthy: to `gbstats`", [np.subtract(ours(*test), theirs(*test)) for test in real])
    yield row(
        "Upworthy: to exact integration", [np.subtract(ours(*test), integrated(*test)) for test in real]
    )
    yield row(
        "Upworthy: `gbstats` to itself, with the variants swapped",
        [np.array([theirs(hits, shown)[0] + theirs(hits[::-1], shown[::-1])[0] - 1]) for hits, shown in real],
    )


if __name__ == "__main__":
    print_table("growthbook", list(comparison()))
