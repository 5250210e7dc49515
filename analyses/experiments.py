"""`plan` and `decide`: false winners, power, stated chances, choices on Upworthy, and pooled tests."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import causaltext
from analyses.study import load, publish
from causaltext.base.arrays import Vector
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.fit_prior import fit_prior
from causaltext.experiments.numerics.pooling import pool, tests_to_pool
from causaltext.experiments.numerics.sequential import VariantPrior, needed

RUNS, LOOKS, DISPERSION, RATE = 1000, 20, 1.65, 0.013
PAGE = "testing.md"


def clicks(rates: Vector, shown: Vector, dispersion: float, rng: np.random.Generator) -> Vector:
    """Beta-binomial."""
    if dispersion > 1:
        size = (shown - dispersion) / (dispersion - 1)
        rates = rng.beta(rates * size, (1 - rates) * size)
    return rng.binomial(shown.astype(int), rates).astype(float)


def false_winners(history: VariantPrior, rng: np.random.Generator) -> Iterator[dict[str, str]]:
    for variants, dispersion, prior in (
        (2, 1, VariantPrior()),
        (4, 1, VariantPrior()),
        (4, DISPERSION, history),
        (2, DISPERSION, history),
        (2, DISPERSION, VariantPrior()),
    ):
        batch = np.full((10 * RUNS, LOOKS, variants), 5000.0)
        hits, shown = (
            clicks(np.full(batch.shape, RATE), batch, dispersion, rng).cumsum(axis=1),
            batch.cumsum(axis=1),
        )
        evidence = prior.evidence(*prior.lead(hits.max(axis=2, keepdims=True), shown, hits, shown))
        won = (evidence >= needed(variants)).sum(axis=2) == variants - 1
        assert all(
            (call_test(hits[run, -1], shown[run, -1], prior, looks_ahead=False).call == "winner")
            == won[run, -1]
            for run in (*range(20), *np.flatnonzero(won[:, -1]))
        ), "the rule here must be that of `decide`"
        yield {
            "Variants": str(variants),
            "Overdispersion": "none"
            if dispersion == 1
            else f"{dispersion}, {'with' if prior is history else 'without'} `--run`",
            "One look": f"{won[:, -1].mean():.1%}",
            f"{LOOKS} looks": f"{won.any(axis=1).mean():.1%}",
        }


def power(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    for rate, lift, variants in ((RATE, 0.1, 2), (RATE, 0.2, 4), (0.002, 1, 2), (0.4, 0.1, 2), (0.4, 0.5, 3)):
        size = causaltext.plan(rate=rate, lift=lift, variants=variants).record["per_variant"]
        rates, shown = np.r_[rate * (1 + lift), [rate] * (variants - 1)], np.full(variants, float(size))
        called = (
            call_test(clicks(rates, shown, 1, rng), shown, VariantPrior(), looks_ahead=False)
            for _ in range(2 * RUNS)
        )
        share = np.mean([each.records[0]["call"] == "winner" for each in called])
        yield {
            "Rate": f"{rate:.1%}",
            "Lift": f"{lift:.0%}",
            "Variants": str(variants),
            "Planned, each": f"{size:,}",
            "Called": f"{share:.1%}",
        }


def chances(
    tests: list[pd.DataFrame], history: VariantPrior, rng: np.random.Generator
) -> Iterator[dict[str, str]]:
    stated, right = [], []
    for each in tests * 5:
        shown, level = each.impressions.to_numpy(float), (each.clicks.sum() + 0.5) / each.impressions.sum()
        rates = expit(logit(level) + rng.normal(0, history.spread, len(shown)))
        called = call_test(clicks(rates, shown, DISPERSION, rng), shown, history, looks_ahead=False)
        stated += [record["probability_best"] for record in called.records]
        right += list(rates == rates.max())
    table = pd.DataFrame({"stated": stated, "right": right})
    means = table.groupby(np.minimum(table.stated * 10, 9).astype(int)).mean()
    for name, column in (("Stated", "stated"), ("Best in truth", "right")):
        yield {
            "Chance from": name,
            **{f"{10 * tenth}%": f"{each:.1%}" for tenth, each in means[column].items()},
        }


def choices(
    tests: list[pd.DataFrame], history: VariantPrior, rng: np.random.Generator
) -> Iterator[dict[str, str]]:
    found = []
    for each in tests * 10:
        hits, shown = each.clicks.to_numpy(int), each.impressions.to_numpy(int)
        seen = rng.hypergeometric(hits, shown - hits, half := shown // 2)
        later, raw = (hits - seen) / (shown - half), seen / half
        called = call_test(seen * 1.0, half * 1.0, history, looks_ahead=False)
        found.append((later[called.leader], later[raw == raw.max()].mean(), later.mean()))
    names = ("`decide`'s leader", "The highest raw rate", "Any variant")
    by_test = 100 * np.reshape(found, (-1, len(tests), 3)).mean(axis=0)
    gaps = by_test[:, 0] - by_test[:, 1]
    yield {name: f"{each:.4f}" for name, each in zip(names, by_test.mean(axis=0), strict=True)} | {
        "First less second (standard error)": f"{gaps.mean():+.4f} ({gaps.std() / len(gaps) ** 0.5:.4f})"
    }


def pooled(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    prior, shown = VariantPrior(), 3000
    for lift, count in ((0, 12), (0, 30), (0.2, 30), (0.2, tests_to_pool(RATE, 0.2, shown, prior))):
        truth, sizes, results = logit(RATE * (1 + lift)) - logit(RATE), np.full(count, float(shown)), []
        for _ in range(RUNS):
            gaps = rng.normal(0, prior.spread, count) / 2
            sides = (
                np.c_[clicks(expit(logit(RATE) + each), sizes, 1, rng), sizes]
                for each in (truth + gaps, -gaps)
            )
            if found := pool(next(sides), next(sides), prior, 1):
                results.append((found.ci_low <= truth <= found.ci_high, found.is_clear))
        covers, clear = np.mean(results, axis=0)
        yield {
            "Lift": f"{lift:.0%}",
            "Tests": str(count),
            "Intervals that cover": f"{covers:.1%}",
            "Settled": f"{clear:.1%}",
        }


def main() -> None:
    table, rng = load("upworthy.csv").astype({"clicks": int, "impressions": int}), np.random.default_rng(0)
    groups = table.groupby(["test", "image"])
    history = fit_prior(
        table.clicks.to_numpy(float), table.impressions.to_numpy(float), groups.ngroup().to_numpy()
    )
    tests = [each for _, each in groups if len(each) > 1 and each.impressions.min() > 10]
    publish(
        "history", [{"Spread": f"{history.spread:.2f}", "Overdispersion": f"{history.dispersion:.2f}"}], PAGE
    )
    publish("false winners", list(false_winners(history, rng)), PAGE)
    publish("power", list(power(rng)), PAGE)
    publish("chances", list(chances(tests, history, rng)), PAGE)
    publish("choices", list(choices(tests, history, rng)), PAGE)
    publish("pooled", list(pooled(rng)), PAGE)


if __name__ == "__main__":
    main()
