"""How many readers it takes for `decide` to call a test, and to settle a run's bets."""

import math
from typing import Any

from scipy.special import ndtr

from causaltext.base.errors import InputError
from causaltext.experiments.experience import Experience
from causaltext.experiments.numerics.pooling import tests_to_pool
from causaltext.experiments.numerics.sequential import POWER, VariantPrior
from causaltext.experiments.reading.typed import read_share
from causaltext.report.brief_lines import bets_of, expected_lift, leaning

MOST_QUESTIONS, MOST_LIFT = 3, 100
MEDIAN_GAP = 0.954  # between two normal draws, in standard deviations
NO_PROOF = {
    "power": POWER,
    **dict.fromkeys(
        (
            "lift",
            "per_variant",
            "total",
            "days",
            "sends",
            "sends_for_a_habit",
            "smallest_lift",
            "leader_is_better",
            "posts",
        )
    ),
    "questions": (),
}


def read_lift(lift: float | str | None, usual: float, sign: int) -> float:
    """Below zero if lower is better."""
    wanted = usual if lift is None else read_share(lift, "--lift", most=MOST_LIFT)
    if sign < 0 and wanted >= 1:
        raise InputError(f"A rate cannot fall by {wanted:.0%}. Give a --lift below 100%.")
    return sign * wanted


def proof(
    past: Experience, rate: float, lift: float | str | None, variants: int, readers: int | None,
    daily: int | None, sign: int,
) -> dict[str, Any]:  # fmt: skip
    prior, run = past.prior, past.run
    wanted = read_lift(lift, min(MEDIAN_GAP * prior.spread * (1 - rate), 0.9), sign)
    if rate * (1 + wanted) > 1:
        raise InputError(
            f"A lift of {wanted:.0%} would take a rate of {rate:.0%} above 100%. Give a smaller one."
        )

    def sized(lift: float, count: int) -> dict[str, Any]:
        each = prior.size(rate, lift, count)
        return {
            "lift": lift,
            "per_variant": each,
            "total": each * count,
            "days": daily and math.ceil(each * count / daily),
            "sends": readers and math.ceil(each * count / readers),
            "sends_for_a_habit": readers and tests_to_pool(rate, lift, readers / 2, prior),
        }

    settled = {habit.feature for habit in past.habits if habit.pooled.is_clear}
    questions = [
        {
            "feature": bet.definition.name,
            "advice": leaning(bet),
            "probability": bet.shrunk.chance,
            **sized(min(max(expected_lift(run, bet), -0.99), 1 / rate - 1), 2),
        }
        for bet in (bets_of(run) if run else ())
        if run and bet.shrunk and abs(expected_lift(run, bet)) > 1e-3
        if not bet.definition.is_automatic_concept and bet.definition.name not in settled
    ]
    return NO_PROOF | {
        **sized(wanted, variants),
        "smallest_lift": readers
        and prior.smallest_lift(rate, readers / variants, variants, falling=sign < 0),
        "leader_is_better": readers and _leader_is_better(prior, rate, wanted, readers / 2),
        "questions": questions[:MOST_QUESTIONS],
    }


def _leader_is_better(prior: VariantPrior, rate: float, lift: float, shown: float) -> float:
    """The chance that the better of two variants gets the higher count."""
    rates = (rate, rate * (1 + lift))
    noise = math.sqrt(prior.dispersion * sum(own * (1 - own) for own in rates) / shown)
    return float(ndtr(rate * abs(lift) / noise))
