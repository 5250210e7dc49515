"""One test's call, and each variant's figures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import betaincinv, expit, logit

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.experiments.numerics.posterior import draw_rates
from causaltext.experiments.numerics.sequential import ALPHA, VariantPrior, needed
from causaltext.experiments.numerics.strata import batch_dispersion, matched, standardized

SAME = 0.05  # rates within this share of each other make no difference
ENDS = (ALPHA / 2, 0.5, 1 - ALPHA / 2)
FUTURES, GROWTHS = 400, np.geomspace(1.05, 1e7, 85)


@dataclass(frozen=True)
class Called:
    """The variants are in the order given."""

    records: list[dict[str, Any]]
    leader: int
    runner_up: int
    lead: tuple[float, float, float]  # the leader's shrunk lift over the runner-up: low, middle, high
    growth: float | None  # the multiple of the counts at which a call is more likely than not

    @property
    def call(self) -> str:
        return str(self.records[self.leader]["call"])


def call_test(
    hits: Matrix, shown: Matrix, prior: VariantPrior, *, sign: int = 1, forecast: Vector | None = None,
    looks_ahead: bool = True,
) -> Called:  # fmt: skip
    """The counts are (batches, variants) or (variants,). With a `sign` of -1, the lowest rate is the best.

    A `forecast`, in log odds, moves the chances and the lifts. Only the counts can make a winner.
    """
    batches = np.atleast_2d(hits), np.atleast_2d(shown)
    prior = replace(prior, dispersion=batch_dispersion(*batches, prior.dispersion))
    draws, (hits, shown) = draw_rates(*batches, prior, forecast), standardized(*batches)
    count = len(hits)
    # Variants with the same counts share their figures, which the draws alone would not quite give.
    twins = (hits[:, None] == hits) & (shown[:, None] == shown)
    if forecast is not None:
        twins &= forecast[:, None] == forecast
    best, means = (
        twins @ each / twins.sum(axis=1)
        for each in (
            np.bincount((sign * draws).argmax(axis=1), minlength=count) / len(draws),
            draws.mean(axis=0),
        )
    )
    order = np.argsort(-sign * means, kind="stable")
    leader, runner_up = int(order[0]), int(order[min(1, count - 1)])
    z, variance = prior.lead(*matched(*batches, leader))
    evidence = prior.evidence(sign * z, variance)
    calls = np.where(evidence >= needed(count), "behind", "open").astype(object)
    if count > 1 and (calls == "open").sum() == 1:
        calls[leader] = "winner"
    elif count > 1 and _are_level(*batches, prior, leader)[calls == "open"].all():
        calls[calls == "open"] = "tie"
    # Jeffreys's interval, of counts that are reduced to what they are worth.
    own, rest = hits / prior.dispersion + 0.5, (shown - hits) / prior.dispersion + 0.5
    lifts = np.quantile(draws / draws[:, :1] - 1, ENDS, axis=0)
    columns = {
        "rate": hits / shown,
        "rate_low": np.where(hits > 0, betaincinv(own, rest, ENDS[0]), 0),
        "rate_high": np.where(hits < shown, betaincinv(own, rest, ENDS[2]), 1),
        **dict(zip(("lift_low", "lift", "lift_high"), lifts, strict=True)),
        "probability_best": best,
        "expected_loss": np.maximum(sign * (1 - sign * means / (sign * draws).max(axis=1).mean()), 0),
        "next_share": best,  # Thompson sampling
        "call": calls,
    }
    rows = zip(*(each.tolist() for each in columns.values()), strict=True)
    is_open = looks_ahead and count > 1 and calls[leader] == "open"
    return Called(
        [dict(zip(columns, row, strict=True)) for row in rows],
        leader,
        runner_up,
        tuple(np.quantile(draws[:, leader] / draws[:, runner_up] - 1, ENDS).tolist()),
        _growth(hits, shown, draws[:FUTURES], prior, sign) if is_open else None,
    )


def _are_level(hits: Matrix, shown: Matrix, prior: VariantPrior, leader: int) -> Mask:
    """With the leader, by the counts. A history of small differences must not make a tie by itself."""
    draws = draw_rates(hits, shown, replace(prior, spread=max(prior.spread, VariantPrior.spread)))
    return np.abs(np.quantile(draws[:, [leader]] / draws - 1, ENDS, axis=0)).max(axis=0) < SAME


def _growth(hits: Vector, shown: Vector, rates: Matrix, prior: VariantPrior, sign: int) -> float | None:
    """Each row of `rates` may be the truth, and the test runs on under it."""
    luck, futures = np.random.default_rng(0).standard_normal(rates.shape), np.arange(len(rates))
    for growth in GROWTHS:
        more, size = (growth - 1) * shown, growth * shown
        new = np.clip(more * rates + luck * np.sqrt(prior.dispersion * more * rates * (1 - rates)), 0, more)
        total = hits + new
        leaders = (sign * total / size).argmax(axis=1)
        ahead = total[futures, leaders][:, None]
        z, variance = prior.lead(ahead, size[leaders][:, None], total, size)
        rivals = prior.evidence(sign * z, variance) < needed(len(hits))
        level = np.clip(ahead / size[leaders][:, None], 1e-12, 1 - 1e-12)
        reach = level / expit(logit(level) - np.minimum((np.abs(z) + 2) * np.sqrt(variance), 50)) - 1
        if np.mean((rivals.sum(axis=1) == 1) | ((reach < SAME) | ~rivals).all(axis=1)) >= 0.5:
            return float(growth)
    return None
