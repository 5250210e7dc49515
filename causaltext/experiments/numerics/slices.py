"""What it gains to try variants on a slice of the readers and send the leader to the rest.

This is the problem of "Test & Roll: Profit-Maximizing A/B Tests" (Feit and Berman), with several variants, a
forecast for each, and doubt about how much they differ. Whatever sets variants apart beyond binomial noise
is taken to last from the slice to the rest of the same send.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, softmax

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.experiments.numerics.fit_prior import Scatter

SPREADS = np.linspace(0.005, 1.5, 300)
# Rival headlines at Upworthy differ by about so much at this rate, and by less where the rate is higher.
USUAL_SPREAD, USUAL_RATE, WITH_RATE = 0.25, 0.013, -0.2
USUAL_DOUBT = 0.5  # of another publisher's spread, as a share of the usual one
LEVELS = (np.arange(9) + 0.5) / 9
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
FORECAST_DOUBT = 0.25  # of its leads, as a share
LEAST_SLICE, LEAST_READERS = 0.05, 10_000  # of the audience, or so many: a forecast never goes unchecked
LEAST_UNFORESEEN = 0.75  # of the rivals' variance, however far apart their forecasts are


@dataclass(frozen=True)
class SendSpread:
    """A belief about the standard deviation of rivals' log odds within one send."""

    chances: Vector  # of each of SPREADS

    @classmethod
    def about(cls, spread: float, error: float) -> Self:
        return cls(softmax(-(((SPREADS - spread) / max(error, SPREADS[0])) ** 2) / 2))

    @classmethod
    def usual(cls, rate: float) -> Self:
        spread = USUAL_SPREAD * (np.clip(rate, USUAL_RATE / 4, 0.5) / USUAL_RATE) ** WITH_RATE
        return cls.about(spread, USUAL_DOUBT * spread)

    def given(self, hits: Vector, shown: Vector, groups: Codes | None) -> Self:
        """Texts that were no rivals differ by story and day too, so they set only an upper limit."""
        fits = Scatter.of(hits, shown, groups).log_likelihood(SPREADS, np.ones(1))[:, 0]
        if groups is None:
            fits = np.maximum.accumulate(fits[::-1])[::-1]
        return type(self)(softmax(np.log(np.maximum(self.chances, 1e-300)) + fits))

    @property
    def mean(self) -> float:
        return float(self.chances @ SPREADS)

    @property
    def error(self) -> float:
        return float(np.sqrt(self.chances @ (SPREADS - self.mean) ** 2))

    @property
    def cases(self) -> Vector:
        """Equally likely spreads, the smallest first."""
        return np.interp(LEVELS, np.cumsum(self.chances) - self.chances / 2, SPREADS)


@dataclass(frozen=True)
class Slice:
    """Gains are shares of the outcome over all readers, against sending one variant picked blind."""

    tested: list[int]
    each: int  # readers for each tested variant
    gain: float
    gain_low: float  # if rivals differ as little, or as much, as they plausibly could
    gain_high: float


def best_slice(
    rate: float,
    audience: int,
    variants: int,
    spread: SendSpread,
    *,
    sign: int = 1,
    forecast: Vector | None = None,
) -> Slice:
    """`forecast` is in log odds. With one, the variants that it favours least may get no place."""
    leads = np.zeros(variants) if forecast is None else sign * (forecast - forecast.mean())
    order = np.argsort(-leads, kind="stable")
    sizes = np.unique([_round_down(size) for size in np.geomspace(1, max(audience / 3, 1), 80)])
    least = min(LEAST_SLICE * audience, LEAST_READERS)
    sizes = sizes[sizes * variants >= least]
    cases = zip(spread.cases, 1 + FORECAST_DOUBT * ndtri(LEVELS), strict=True)
    gains = np.array(
        [_gains(rate, audience, trust * leads[order], case, sizes, sign) for case, trust in cases]
    )
    counts = np.arange(1, variants + 1)
    tried = sizes[:, None] * counts
    allowed = (least <= tried) & (tried <= audience) & (counts >= (variants if forecast is None else 2))
    size, last = np.unravel_index(np.where(allowed, gains.mean(axis=0), -np.inf).argmax(), allowed.shape)
    found = np.maximum(gains[:, size, last], 0)
    return Slice(
        sorted(order[: last + 1].tolist()),
        int(sizes[size]),
        *map(float, (found.mean(), found.min(), found.max())),
    )


def unforeseen(spread: float, forecast: Vector) -> float:
    """The variance of rivals' log odds about their forecasts."""
    return float(max(spread**2 - forecast.var(ddof=1), LEAST_UNFORESEEN * spread**2))


def _gains(rate: float, audience: int, leads: Vector, spread: float, sizes: Vector, sign: int) -> Matrix:
    """(sizes, how many of the first variants are tested)."""
    variance = unforeseen(spread, leads)
    learned = variance / np.sqrt(variance + 1 / (sizes * rate * (1 - rate)))
    # Where each variant's estimate may stand once the slice is in: (sizes, nodes, variants).
    estimates = leads + learned[:, None, None] * NODES[:, None]
    rates = expit(logit(rate) + sign * estimates) * (NODE_WEIGHTS / NODE_WEIGHTS.sum())[:, None]
    beats = ndtr((estimates[..., None] - leads) / learned[:, None, None, None])
    beats[..., range(len(leads)), range(len(leads))] = 1
    leading = np.triu(np.cumprod(beats, axis=-1))
    chosen = np.einsum("snv,snvt->st", rates, leading) / np.einsum(
        "n,snvt->st", NODE_WEIGHTS / NODE_WEIGHTS.sum(), leading
    )
    own, counts = rates.sum(axis=1), np.arange(1, len(leads) + 1)
    total = sizes[:, None] * own.cumsum(axis=1) + (audience - sizes[:, None] * counts) * chosen
    return sign * (total / audience / own.mean(axis=1, keepdims=True) - 1)


def _round_down(size: float) -> int:
    """To two significant digits."""
    step = 10 ** max(len(str(int(size))) - 2, 0)
    return int(size) // step * step


def leaders_gains(hits: Vector, shown: Vector, spread: SendSpread, sign: int) -> tuple[Vector, Vector]:
    """By the spread's cases: how far the leader's true rate is ahead of the average, with its variance.

    The counts are shrunk as far as luck explains them, so picking the highest does not flatter it.
    """
    rate = (hits.sum() + 0.5) / (shown.sum() + 1)
    rates, noise = hits / shown, rate * (1 - rate) / shown
    true = (spread.cases[:, None] * rate * (1 - rate)) ** 2
    kept = true / (true + noise)
    level = (kept @ rates / kept.sum(axis=1))[:, None]
    shrunk = level + kept * (rates - level)
    leader = (sign * rates).argmax()
    return sign * (shrunk[:, leader] - shrunk.mean(axis=1)), kept[:, leader] * noise[leader] * (
        1 - 1 / len(hits)
    )
