"""Are bets right as often as they say, and does advice gain what it says?"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.base.parallel import in_parallel
from causaltext.effects.estimators import Refitter
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.shrinkage import negligible_effect, shrink
from causaltext.effects.inference.significance import ALPHA, holm
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.design import TOPIC, Design
from causaltext.run.findings import BET

SAMPLES = {300: 30, 1000: 20, 4000: 6}  # of headlines, by rows
POOLED = UPWORTHY.model_copy(update={"within": ()})
SIZES = 3  # outcomes of each world on one sample, from small effects to large


def sparse(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.permutation(count) < 3) * rng.choice([-1, 1], count) * (0.15, 0.3, 0.6)[size]


# True effects, in standard deviations of the noise.
WORLDS: dict[str, Callable[[int, int, np.random.Generator], np.ndarray]] = {
    "empty": lambda count, size, rng: np.zeros(count),
    "sparse": sparse,
    "dense": lambda count, size, rng: rng.normal(0, (0.05, 0.1, 0.2)[size], count),
}


def planted(design: Design, effects: dict[str, float], rng: np.random.Generator) -> np.ndarray:
    noise = rng.permutation(design.outcome)
    subject = design.blocks[TOPIC] @ rng.normal(size=design.blocks[TOPIC].shape[1])
    outcome = noise + 0.5 * noise.std() * subject / subject.std()
    return outcome + sum(size * design.treatments[name] for name, size in effects.items())


def one_sample(rows: int, draw: int) -> pd.DataFrame:
    """A part or whole is left out, since its own effect would be hard to state."""
    rng, table, refitters, found = np.random.default_rng([rows, draw]), load("upworthy.csv"), {}, []
    with parallel_config("sequential"), threadpool_limits(1):
        design = prepared(table[rng.permutation(len(table)) < rows], POOLED).design
        for name in (name for name, parts in design.related.items() if not parts):
            try:
                refitters[name] = Refitter(design.sample(name), population="overlap", seed=0)
            except NotEstimableError:
                continue
        for world, effects_of in WORLDS.items():
            for size in range(SIZES):
                truths = dict(
                    zip(refitters, design.outcome.std() * effects_of(len(refitters), size, rng), strict=True)
                )
                outcome, estimates = planted(design, truths, rng), {}
                for name, refitter in refitters.items():
                    with suppress(NotEstimableError):
                        estimates[name] = refitter.estimate(outcome)
                own = advice(
                    list(estimates.values()),
                    np.array([truths[name] for name in estimates]),
                    replace(design, outcome=outcome),
                )
                found.append(own.assign(world=world, table=f"{draw} {size}"))
    return pd.concat(found)


def advice(estimates: list[Estimate], truths: np.ndarray, design: Design) -> pd.DataFrame:
    """Each in the direction that would be advised, and in standard deviations of the outcome."""
    spread = design.outcome.std()
    negligible, posteriors = negligible_effect(design.outcome.mean(), spread), shrink(estimates, spread)
    ways = np.sign([estimate.estimate for estimate in estimates])
    return pd.DataFrame(
        {
            "is_finding": holm([estimate.p_value for estimate in estimates]) < ALPHA,
            "chance": [max(own.below(-negligible), 1 - own.below(negligible)) for own in posteriors],
            "helps": ways * truths > negligible,
            "unshrunk": [abs(estimate.estimate) / spread for estimate in estimates],
            "stated": [abs(own.mean) / spread for own in posteriors],
            "true": ways * truths / spread,
        }
    )


def setting(rows: int) -> pd.DataFrame:
    return pd.concat(in_parallel(partial(one_sample, rows), zip(range(SAMPLES[rows]))))


def summary(rows: int, world: str, table: pd.DataFrame) -> dict[str, str]:
    bets, advised = (
        table.query(f"chance >= {BET} and not is_finding"),
        table.query(f"chance >= {BET} or is_finding"),
    )

    def chances(some: pd.DataFrame) -> str:
        return (
            f"{some.chance.clip(0, 0.99).mean():.0%}, {some.helps.mean():.0%} of {len(some):,}"
            if len(some)
            else ""
        )

    gains = advised[["unshrunk", "stated", "true"]].mean()
    return {
        "Rows; world": f"{rows:,}; {world}",
        "Tables with a bet": f"{bets.table.nunique()} of {table.table.nunique()}",
        "Bets: stated, true": chances(bets),
        "Bets and findings: stated, true": chances(advised),
        "Their gain: unshrunk, stated, true": ", ".join(f"{gain:.2f}" for gain in gains)
        if len(advised)
        else "",
        "All features: stated, true": chances(table),
    }


if __name__ == "__main__":
    tables = {rows: cached(f"bets {rows}", partial(setting, rows)) for rows in SAMPLES}
    publish(
        "bets",
        [
            summary(rows, world, table[table.world == world])
            for rows, table in tables.items()
            for world in WORLDS
        ],
    )
