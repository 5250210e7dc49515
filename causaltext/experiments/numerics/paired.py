"""The rule that calls a test by post, in which chance gave one post of each pair the habit.

If the habit does nothing, each pair's difference is as likely to have either sign. Then the evidence below
ever reaches x with a chance of 1 / x at most, whatever the results' distribution: see "Self-Normalized
Processes" (de la Peña, Lai and Shao).
"""

import math

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtri, stdtrit

from causaltext.base.arrays import Vector
from causaltext.experiments.numerics.pooling import Pooled
from causaltext.experiments.numerics.sequential import ALPHA, POWER, needed, solve

SCALES = np.array([0.1, 2.0, 40.0])  # of the mixture: for results that vary a great deal, some, or little


def pool_pairs(differences: Vector) -> Pooled:
    """From two or more differences in the log of the result."""
    count, total = len(differences), float(differences.sum())
    margin = stdtrit(count - 1, 1 - ALPHA / 2) * max(differences.std(ddof=1), 0.01) / math.sqrt(count)
    is_clear = _evidence(abs(total), float(differences @ differences)) >= needed(2)
    return Pooled(total / count, total / count - margin, total / count + margin, is_clear)


def pairs_needed(lift: float, noise: float) -> int:
    """For a call four times in five. `noise` is the standard deviation of the log of a post's result."""
    effect, spread = abs(math.log1p(lift)), math.sqrt(2) * noise

    def is_enough(pairs: float) -> bool:
        unlucky = max(effect - ndtri(POWER) * spread / math.sqrt(pairs), 0)
        return _evidence(pairs * unlucky, pairs * (unlucky**2 + spread**2)) >= needed(2)

    return math.ceil(solve(is_enough, 2, 1e9))


def _evidence(total: float, squares: float) -> float:
    shrunk = total * np.sqrt(SCALES / (1 + SCALES * squares))
    each = -np.log1p(SCALES * squares) / 2 + shrunk**2 / 2 + math.log(2) + log_ndtr(shrunk)
    return float(logsumexp(each)) - math.log(len(SCALES))
