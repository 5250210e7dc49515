"""One feature's effect over several A/B tests, which differ in more than the feature."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, nctdtr, ndtr, ndtri, softmax, stdtr, stdtrit

from causaltext.base.arrays import Matrix, Vector
from causaltext.effects.inference.shrinkage import Posterior
from causaltext.experiments.numerics.sequential import ALPHA, POWER, VariantPrior, needed, solve

FEWEST_TESTS, MOST_TESTS = 5, 1e9
HABIT_SPREADS = {0.1: 0.9, 0.5: 0.1}  # of a habit's true effect before any test, with their chances
OTHER_SPREAD = 0.2  # of the effects of other habits, which changed along with it


@dataclass(frozen=True)
class Pooled:
    """In log odds, or in the log of an amount."""

    estimate: float
    ci_low: float
    ci_high: float
    is_clear: bool  # by the rule that holds under repeated looks

    @property
    def error(self) -> float:
        """The standard error of a normal estimate with this interval."""
        return float((self.ci_high - self.estimate) / ndtri(1 - ALPHA / 2))

    @property
    def shrunk(self) -> Posterior:
        """Toward zero, since a lead is partly luck."""
        true = np.array(list(HABIT_SPREADS)) ** 2
        seen = true + self.error**2
        chances = softmax(np.log(list(HABIT_SPREADS.values())) - (np.log(seen) + self.estimate**2 / seen) / 2)
        return Posterior(chances, self.estimate * true / seen, self.error * np.sqrt(true / seen))


def pool(
    having: Matrix, lacking: Matrix, prior: VariantPrior, features: int, others: Matrix | None = None
) -> Pooled | None:
    """From (tests, 2) hits and times shown, with the feature and without. None with too few tests.

    This is a random-effects mean with Hartung and Knapp's interval, never shorter than the counts allow.
    `others` is (tests, other features): how much more of each the side with the feature has. A ridge
    regression allows for them, so a feature that never changes alone keeps a wide interval.
    """
    from statsmodels.stats.meta_analysis import combine_effects  # takes a second to import

    rates = (having[:, 0] + lacking[:, 0]) / (having[:, 1] + lacking[:, 1])
    if (rows := (rates > 0) & (rates < 1)).sum() < FEWEST_TESTS:
        return None
    effects, information = _log_odds_ratios(having[rows], lacking[rows])
    variances = prior.dispersion / information
    changed = np.empty((len(effects), 0)) if others is None else others[rows]
    columns, degrees = np.c_[np.ones(len(effects)), changed], len(effects) - 1
    penalty = np.diag([0, *[1 / OTHER_SPREAD**2] * changed.shape[1]])

    def fitted(weights: Vector) -> tuple[Vector, Matrix]:
        covariance = np.linalg.inv(columns.T * weights @ columns + penalty)
        return covariance @ columns.T @ (weights * effects), covariance

    left = effects - changed @ fitted(1 / variances)[0][1:]
    with np.errstate(all="ignore"):
        weights = 1 / (variances + max(combine_effects(left, variances, method_re="dl").tau2, 0))
    fit, covariance = fitted(weights)
    misfit = weights @ (effects - columns @ fit) ** 2 + fit @ penalty @ fit
    estimate, variance = float(fit[0]), float(max(misfit / degrees, 1) * covariance[0, 0])
    margin = stdtrit(degrees, 1 - ALPHA / 2) * math.sqrt(variance)
    z = -ndtri(max(stdtr(degrees, -abs(estimate) / math.sqrt(variance)), 1e-300))
    is_clear = bool(prior.evidence(z, variance) >= needed(2 * features))
    return Pooled(estimate, estimate - margin, estimate + margin, is_clear)


def _log_odds_ratios(having: Matrix, lacking: Matrix) -> tuple[Vector, Vector]:
    """Each test's, with its information, as one Newton step from Mantel and Haenszel's common ratio.

    A test's own ratio is biased when it has few hits, and a step from 0 when its split is uneven.
    """
    (hits, shown), (other_hits, other_shown) = having.T, lacking.T
    ahead, behind = (
        np.sum(one * (size - other) / (shown + other_shown)) + 0.1  # so that neither is 0
        for one, size, other in ((hits, other_shown, other_hits), (other_hits, shown, hits))
    )
    common, low, high = math.log(ahead / behind), np.full(len(hits), -60.0), np.full(len(hits), 60.0)
    for _ in range(50):  # each test's level, by bisection
        level = (low + high) / 2
        rate, other_rate = expit(level + common), expit(level)
        is_low = shown * rate + other_shown * other_rate < hits + other_hits
        low, high = np.where(is_low, level, low), np.where(is_low, high, level)
    information = 1 / (1 / (shown * rate * (1 - rate)) + 1 / (other_shown * other_rate * (1 - other_rate)))
    return common + (hits - shown * rate) / information, information


def tests_to_pool(rate: float, lift: float, shown: float, prior: VariantPrior) -> int:
    """For `pool` to find a lift, with two variants `shown` so often in each test.

    The lift is taken to vary from test to test by the spread, which is half the variance of unrelated rivals.
    """
    z, noise = prior.lead(*map(np.asarray, (min(rate * (1 + lift), 1) * shown, shown, rate * shown, shown)))
    effect, each = float(abs(z) * np.sqrt(noise)), float(noise) + prior.spread**2

    def is_enough(tests: float) -> bool:
        clear = -stdtrit(tests - 1, ndtr(-prior.clear_lead(each / tests, 2)))
        return not nctdtr(tests - 1, effect * math.sqrt(tests / each), clear) > 1 - POWER

    return math.ceil(solve(is_enough, FEWEST_TESTS, MOST_TESTS))
