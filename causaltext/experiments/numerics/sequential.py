"""The rule that calls an A/B test, and its power. It holds however often the counts are looked at.

It is the mixture sequential probability ratio test of "Always Valid Inference" (Johari et al.), one-sided, on
log odds. If two variants are alike, the evidence for one ever reaches x with a chance of 1 / x at most.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, rel_entr

from causaltext.base.arrays import Vector
from causaltext.run.run import Run

ALPHA, POWER = 0.05, 0.8
MOST_SHOWN = 1e13
OWN_LUCK, LUCK_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)  # to average over the leader's noise


@dataclass(frozen=True)
class VariantPrior:
    """How rival texts differ. The defaults are for an audience with no history."""

    spread: float = 0.2  # the standard deviation of their true log odds
    dispersion: float = 1.9  # a count's variance, over the binomial's; as on Upworthy's real tests

    @classmethod
    def of(cls, run: Run | None) -> "VariantPrior":
        if not (run and run.history):
            return cls()
        # Before format 5, silence on the noise was stored as having none, and stories' differences as noise.
        if run.spec.format_version < 5 and (run.history.dispersion < cls.dispersion or not run.has_rivals):
            return cls(run.history.spread)
        return cls(run.history.spread, run.history.dispersion)

    def evidence(self, z: ArrayLike, variance: ArrayLike) -> Vector:
        """The log likelihood ratio for a lead of `z` standard errors. `variance` is that of the lead."""
        mixed = 2 * max(self.spread, VariantPrior.spread) ** 2
        share = mixed / (mixed + np.asarray(variance))
        shrunk = np.sqrt(share) * np.asarray(z)
        return np.log1p(-share) / 2 + shrunk**2 / 2 + math.log(2) + log_ndtr(shrunk)

    def lead(
        self, hits: Vector, shown: Vector, rival_hits: Vector, rival_shown: Vector
    ) -> tuple[Vector, Vector]:
        """In standard errors, as the signed root of the deviance; and its variance in log odds."""
        pooled = np.clip((hits + rival_hits) / (shown + rival_shown), 1e-12, 1 - 1e-12)
        half = sum(
            rel_entr(own, size * pooled) + rel_entr(size - own, size * (1 - pooled))
            for own, size in ((hits, shown), (rival_hits, rival_shown))
        )
        z = np.sign(hits / shown - rival_hits / rival_shown) * np.sqrt(
            2 * np.maximum(half, 0) / self.dispersion
        )
        return z, self.dispersion * (1 / shown + 1 / rival_shown) / (pooled * (1 - pooled))

    def clear_lead(self, variance: float, chances: int) -> float:
        """The z from which a lead counts, when there are so many `chances` of a false winner."""
        return solve(lambda z: float(self.evidence(z, variance)) >= needed(chances), 1, 1e9)

    def power(self, rate: float, lift: float, shown: float, variants: int) -> float:
        """That a variant `lift` ahead of the others is called the winner, once each is `shown` so often."""
        better, sizes = min(rate * (1 + lift), 1), np.float64(shown)
        z, variance = self.lead(*map(np.asarray, (better * sizes, sizes, rate * sizes, sizes)))
        margin = math.sqrt(2) * (abs(float(z)) - self.clear_lead(float(variance), variants))
        return float(LUCK_WEIGHTS @ ndtr(margin + OWN_LUCK) ** (variants - 1) / LUCK_WEIGHTS.sum())

    def size(self, rate: float, lift: float, variants: int = 2) -> int:
        """How often each variant must be shown."""
        return math.ceil(solve(lambda shown: self.power(rate, lift, shown, variants) >= POWER, 1, MOST_SHOWN))

    def smallest_lift(
        self, rate: float, shown: float, variants: int, *, falling: bool = False
    ) -> float | None:
        """None if even a rate of 100% would not do, or for a fall one of 0%."""
        sign, most = (-1, 1.0) if falling else (1, 1 / rate - 1)
        if self.power(rate, sign * most, shown, variants) < POWER:
            return None
        return sign * solve(lambda lift: self.power(rate, sign * lift, shown, variants) >= POWER, 1e-7, most)


def needed(chances: int) -> float:
    """The evidence that a call takes."""
    return math.log(chances / ALPHA)


def solve(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The least number between two positive ones from which on a condition holds, or else `high`."""
    while high > low * 1.0001:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
