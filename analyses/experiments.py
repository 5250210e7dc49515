"""`plan` and `decide`: false winners, power, stated chances, choices on Upworthy, and pooled tests."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import causaltext
from analyses.study import load, print_table, publish
from causaltext.base.arrays import Vector
from causaltext.experiments.earnings import earnings
from causaltext.experiments.experience import Experience
from causaltext.experiments.numerics.amounts import as_counts
from causaltext.experiments.numerics.calls import call_test
from causaltext.experiments.numerics.fit_prior import fit_prior
from causaltext.experiments.numerics.paired import pairs_needed, pool_pairs
from causaltext.experiments.numerics.pooling import pool, tests_to_pool
from causaltext.experiments.numerics.sequential import VariantPrior, needed
from causaltext.experiments.reading.counts import Experiment

RUNS, LOOKS, DISPERSION, RATE = 1000, 20, 1.9, 0.013
PAGE = "testing.md"


def clicks(rates: Vector, shown: Vector, dispersion: float, rng: np.random.Generator) -> Vector:
    """Beta-binomial."""
    if dispersion > 1:
        size = (shown - dispersion) / (dispersion - 1)
        rates = rng.beta(rates * size, (1 - rates) * size)
    return rng.binomial(shown.astype(int), rates).astype(float)


def false_winners(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    for variants, dispersion, past in (
        (2, 1, 0), (2, DISPERSION, 0), (4, DISPERSION, 0), (2, 1, 50), (2, DISPERSION, 50),
        (2, 3, 0), (2, 3, 50),
    ):  # fmt: skip
        won, assumed = [], []
        for _ in range(100):
            prior = _history(past, dispersion, rng) if past else VariantPrior()
            batch = np.full((RUNS // 10, 5 * LOOKS, variants), 5000.0)
            hits, shown = (
                clicks(np.full(batch.shape, RATE), batch, dispersion, rng).cumsum(axis=1),
                batch.cumsum(axis=1),
            )
            evidence = prior.evidence(*prior.lead(hits.max(axis=2, keepdims=True), shown, hits, shown))
            won.append((evidence >= needed(variants)).sum(axis=2) == variants - 1)
            assumed.append(prior.dispersion)
            assert all(
                (call_test(hits[run, -1], shown[run, -1], prior, looks_ahead=False).call == "winner")
                == won[-1][run, -1]
                for run in (0, *np.flatnonzero(won[-1][:, -1]))
            ), "the rule here must be that of `decide`"
        ever = np.maximum.accumulate(np.concatenate(won), axis=1).mean(axis=0)
        yield {
            "Variants": str(variants),
            "True overdispersion": f"{dispersion:g}",
            "Past tests": str(past or "none"),
            "Assumed": f"{np.mean(assumed):.2f}",
            f"{LOOKS} looks": f"{ever[LOOKS - 1]:.1%}",
            f"{5 * LOOKS} looks": f"{ever[-1]:.1%}",
        }


def _history(tests: int, dispersion: float, rng: np.random.Generator) -> VariantPrior:
    """From tests of four variants that differ a little, with audiences from 500 to 20,000."""
    groups = np.arange(4 * tests) // 4
    shown = np.geomspace(500, 20_000, tests).round()[groups]
    return fit_prior(clicks(RATE * rng.lognormal(0, 0.1, 4 * tests), shown, dispersion, rng), shown, groups)


def live_traffic(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    """Three variants, for ten days of 2,000 readers whose level swings, at each day's `next_share`."""
    for spread in (0, 0.25):
        found = []
        for _ in range(RUNS // 2):
            rates = RATE * np.outer(rng.lognormal(0, 0.4, 10), rng.lognormal(0, spread, 3))
            hits, shown, shares, winner = np.zeros((10, 3)), np.zeros((10, 3)), np.full(3, 1 / 3), None
            for day in range(10):
                shown[day] = rng.multinomial(2000, shares / shares.sum())
                hits[day] = clicks(rates[day], np.maximum(shown[day], 3), DISPERSION, rng).clip(
                    max=shown[day]
                )
                called = call_test(hits[: day + 1], shown[: day + 1], VariantPrior(), looks_ahead=False)
                shares = np.array([record["next_share"] for record in called.records])
                winner = called.leader if called.call == "winner" and winner is None else winner
            is_wrong = winner is not None and (not spread or winner != rates[0].argmax())
            found.append(((shown * rates).sum(), 2000 * rates.mean(axis=1).sum(), is_wrong))
        earned, even, wrong = np.mean(found, axis=0)
        yield {
            "Spread": f"{spread:g}",
            "Clicks against an even split": f"{earned / even - 1:+.1%}",
            "A wrong winner": f"{wrong:.1%}",
        }


def amounts(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    """One reader in twenty spends a log-normal amount. There are ten looks, up to 20,000 readers."""
    for tail, share, lift in ((1, 0.5, 0), (2, 0.5, 0), (2, 0.1, 0), (1, 0.5, 0.5), (2, 0.5, 0.5)):
        found, readers = [], np.arange(1, 11)[:, None] * 2000 * np.array([1 - share, share])
        for _ in range(RUNS // 2):
            buyers = rng.binomial(readers[0].round().astype(int), [0.05, 0.05 * (1 + lift)], (10, 2))
            spent = [rng.lognormal(3, tail, count) for count in buyers.ravel()]
            totals, squares = (
                np.reshape([np.sum(own**power) for own in spent], (10, 2)).cumsum(axis=0) for power in (1, 2)
            )
            looks = [
                call_test(
                    *as_counts(totals[[look]], squares[[look]], readers[[look]]),
                    VariantPrior(dispersion=1),
                    looks_ahead=False,
                )
                for look in range(10)
            ]
            last = looks[-1].records[1]
            found.append(
                (any(look.call == "winner" for look in looks), last["lift_low"] <= lift <= last["lift_high"])
            )
        called, covers = np.mean(found, axis=0)
        yield {
            "Standard deviation of the log amount": str(tail),
            "Split": f"{1 - share:.0%} / {share:.0%}",
            "Lift": f"{lift:.0%}",
            "A winner": f"{called:.1%}",
            "Intervals that cover": f"{covers:.1%}",
        }


def by_post(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    """Real views of questions on travel, in their order. A planted lift multiplies them."""
    views = np.log(load("stackexchange_travel.parquet").views.to_numpy(float).clip(1))
    gaps = np.diff(views[: len(views) // 2 * 2].reshape(-1, 2))[:, 0]
    for lift, pairs in ((0, 20), (0, 100), (0.5, 20), (0.5, pairs_needed(0.5, gaps.std() / 2**0.5))):
        found = []
        for start in rng.integers(len(gaps) - pairs, size=RUNS):
            own = gaps[start : start + pairs] * rng.choice([-1, 1], pairs) + np.log1p(lift)
            last = pool_pairs(own)
            ever = (
                last.is_clear
                if lift
                else any(pool_pairs(own[:count]).is_clear for count in range(3, pairs + 1))
            )
            found.append((ever, last.ci_low <= np.log1p(lift) <= last.ci_high, last.estimate > 0))
        called, covers, ahead = np.mean(found, axis=0)
        yield {
            "Lift": f"{lift:.0%}",
            "Posts": str(2 * pairs),
            "A winner": f"{called:.1%}",
            "Intervals that cover": f"{covers:.1%}",
            "The habit leads": f"{ahead:.0%}",
        }


def gains_so_far(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    """Sends to 5,000 readers, of whom 500 get each of two variants."""
    for rate, spread, count in (
        (0.013, 0, 50),
        (0.013, 0.25, 50),
        (0.4, 0, 12),
        (0.4, 0.1, 12),
        (0.4, 0.1, 50),
    ):
        found = []
        for _ in range(RUNS // 4):
            rates = expit(logit(rate) + rng.normal(0, spread, (count, 2)))
            hits = rng.binomial(500, rates) * 1.0
            log = [Experiment("", ["A", "B"], own[None], np.full((1, 2), 500.0), (0, 1)) for own in hits]
            said = earnings(log, Experience(None, log).spread(rate), 5000, 1) or {}
            true, raw = (
                0.8 * np.mean(own[range(count), hits.argmax(axis=1)] - own.mean(axis=1)) / own.mean()
                for own in (rates, hits)
            )
            found.append((true, said["share"], raw, said["share_low"] <= true <= said["share_high"]))
        cells = [f"{value:.1%}" for value in np.mean(found, axis=0)]
        names = ("True gain", "Reported", "By the leaders' own counts", "Intervals that cover")
        yield {
            "Rate": f"{rate:.1%}",
            "Spread": f"{spread:g}",
            "Tests": str(count),
            **dict(zip(names, cells, strict=True)),
        }


def power(rng: np.random.Generator) -> Iterator[dict[str, str]]:
    for rate, lift, variants in ((RATE, 0.1, 2), (RATE, 0.2, 4), (0.002, 1, 2), (0.4, 0.1, 2), (0.4, 0.5, 3)):
        size = causaltext.plan(rate=rate, lift=lift, variants=variants).record["per_variant"]
        rates, shown = np.r_[rate * (1 + lift), [rate] * (variants - 1)], np.full(variants, float(size))
        called = (
            call_test(clicks(rates, shown, DISPERSION, rng), shown, VariantPrior(), looks_ahead=False)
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
                np.c_[clicks(expit(logit(RATE) + each), sizes, DISPERSION, rng), sizes]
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
    print_table(
        "history", [{"Spread": f"{history.spread:.2f}", "Overdispersion": f"{history.dispersion:.2f}"}]
    )
    publish("false winners", list(false_winners(rng)), PAGE)
    publish("power", list(power(rng)), PAGE)
    print_table("chances", list(chances(tests, history, rng)))
    print_table("choices", list(choices(tests, history, rng)))
    publish("pooled", list(pooled(rng)), PAGE)
    print_table("live traffic", list(live_traffic(rng)))
    print_table("amounts", list(amounts(rng)))
    publish("by post", list(by_post(rng)), PAGE)
    print_table("gains so far", list(gains_so_far(rng)))


if __name__ == "__main__":
    main()
