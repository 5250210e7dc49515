"""Standard errors and intervals from scores, allowing for clusters and skewed outcomes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import stats

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import count_distinct, group_means, group_sizes, is_nested, recode
from causaltext.effects.inference.scores import Scores
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.observations import Observations

Variance = TypeVar("Variance", float, Matrix)

MANY_GROUPS = 100  # with fewer, the jackknife is noisy, and its luckiest values become findings
SKEWED = 1.0  # residual skewness beyond which an arm's own variance is not to be trusted


@dataclass(frozen=True)
class Estimate:
    estimate: float
    std_error: float
    degrees_of_freedom: float
    influence: Vector  # indexed by cluster; the bootstrap perturbs these

    @property
    def margin(self) -> float:
        return float(stats.t.isf(ALPHA / 2, self.degrees_of_freedom)) * self.std_error

    @property
    def ci_low(self) -> float:
        return self.estimate - self.margin

    @property
    def ci_high(self) -> float:
        return self.estimate + self.margin

    @property
    def p_value(self) -> float:
        if self.std_error == 0:
            return float(self.estimate == 0)
        return float(2 * stats.t.sf(abs(self.estimate) / self.std_error, self.degrees_of_freedom))


def infer(scores: Scores, sample: Observations, *, held_out: Mask | None = None) -> Estimate:
    """The estimate with its cluster-jackknife error, which for many clusters is the bootstrap's.

    `held_out` marks the only rows whose residuals are honest, for scores that were not cross-fitted.
    """
    influence = _jackknife(scores, sample.clusters)
    variance = float(influence @ influence)
    degrees = effective_degrees(scores.contrast**2, sample.clusters)
    if sample.groups is not None and not is_nested(sample.groups, sample.clusters):

        def clustered(residuals: Vector, labels: Codes) -> float:
            return float(np.square(_jackknife(scores, labels, residuals - scores.residuals)).sum())

        variance = max(
            variance, *two_way_variances(clustered, scores.residuals, sample.groups, sample.clusters)
        )
        degrees = min(degrees, effective_degrees(scores.contrast**2, sample.groups))
    if held_out is not None:
        noise = np.mean(scores.residuals[held_out] ** 2)
        variance = max(variance, float(noise * np.mean(scores.contrast**2) / len(held_out)))
    elif _is_skewed(scores.residuals) or (
        sample.groups is not None and count_distinct(sample.groups) < MANY_GROUPS
    ):
        variance = max(variance, _pooled_variance(scores, sample))
    return Estimate(scores.estimate, float(np.sqrt(variance)), degrees, influence)


def two_way_variances(
    clustered: Callable[[Vector, Codes], Variance], residuals: Vector, groups: Codes, clusters: Codes
) -> tuple[Variance, Variance]:
    """The variance by group, and by group and cluster, where clusters cut across the demeaned groups.

    `clustered` gives it for residuals and one set of labels.
    """
    by_group, (cells, whole) = clustered(residuals, groups), _by_cell(residuals, groups, clusters)
    return by_group, by_group + clustered(whole, clusters) - clustered(whole, cells)


def _by_cell(residuals: Vector, groups: Codes, clusters: Codes) -> tuple[Codes, Vector]:
    """A label for each cluster within a group, and the residuals against the group's other clusters.

    A group's own mean takes up part of what a cluster's rows share, a fifth in a group of five.
    """
    cells = recode(groups * (clusters.max() + 1) + clusters)
    own, others = group_sizes(cells), group_sizes(groups) - group_sizes(cells)
    return cells, residuals + group_means(residuals, cells) * own / np.where(others, others, np.inf)


def influence_directions(estimates: Sequence[Estimate]) -> Matrix:
    """(clusters, estimates), in columns of length 1: their products are the estimates' correlations."""
    influence = np.zeros((max(len(each.influence) for each in estimates), len(estimates)))
    for column, each in enumerate(estimates):
        own = each.influence.astype(float)
        influence[: len(own), column] = own / (np.linalg.norm(own) or 1)
    return influence


def _jackknife(scores: Scores, clusters: Codes, added_residuals: Vector | float = 0.0) -> Vector:
    """How far leaving out each cluster moves the estimate, scaled so that the squares sum to its variance."""
    terms = scores.weights * (scores.values - scores.estimate) + scores.contrast * added_residuals
    sums, weights = np.bincount(clusters, weights=terms), np.bincount(clusters, weights=scores.weights)
    count = np.count_nonzero(weights)
    return sums / (weights.sum() - weights) * np.sqrt((count - 1) / count)


def sandwich(contrast: Vector, residuals: Vector, clusters: Codes) -> float:
    """The clustered variance of an estimate that is linear in the outcomes."""
    return float(np.square(np.bincount(clusters, contrast * residuals)).sum())


def effective_degrees(weights: Vector, clusters: Codes) -> float:
    """G - 1 for G clusters that count equally, and fewer when a few of them carry the comparison."""
    shares = np.bincount(clusters, weights=weights)
    return max(float(shares.sum() ** 2 / np.square(shares).sum()) - 1, 1.0)


def _is_skewed(residuals: Vector) -> bool:
    centred = residuals - residuals.mean()
    return bool(abs(np.mean(centred**3)) > SKEWED * np.mean(centred**2) ** 1.5)


def _pooled_variance(scores: Scores, sample: Observations) -> float:
    """The variance if rows of like precision were equally noisy, and a cluster's rows equally alike.

    A small arm that happens to hold none of the outliers has both a low mean and a small spread, which
    reads as a significant effect. The pooled spread has no such luck.
    """
    rows, residuals, contrast = len(scores.values), scores.residuals, scores.contrast
    if sample.precision is not None:
        residuals, contrast = residuals * np.sqrt(sample.precision), contrast / np.sqrt(sample.precision)
    free, alike = rows - 1, sample.clusters
    if sample.groups is not None:
        # Demeaning has removed what a whole group shares, but not what repeated rows do.
        free, alike = rows - count_distinct(sample.groups), 2 * sample.groups + sample.treated

    shared = _of_pairs(partial(_over_pairs, alike), residuals, contrast)
    if sample.groups is not None and not is_nested(sample.groups, sample.clusters):
        cells, whole = _by_cell(residuals, sample.groups, sample.clusters)
        shared += _of_pairs(
            lambda values: _over_pairs(sample.clusters, values) - _over_pairs(cells, values), whole, contrast
        )
    return float(residuals @ residuals / free * (contrast @ contrast) + shared) / rows**2


def _over_pairs(labels: Codes, values: Vector) -> float:
    """The sum of the products of any two values that share a label."""
    return float(np.square(np.bincount(labels, weights=values)).sum() - values @ values)


def _of_pairs(total: Callable[[Vector], float], residuals: Vector, contrast: Vector) -> float:
    """What the pairs of rows that `total` sums over add to a variance, if all are equally alike."""
    return max(total(residuals), 0) / max(total(np.ones(len(residuals))), 1) * max(total(contrast), 0)


def jackknife_covariance(t: Matrix, errors: Vector, clusters: Codes) -> Matrix:
    """Of the slopes of a regression on the columns of `t`."""
    count, total = count_distinct(clusters), t.T @ t
    sums = np.column_stack([np.bincount(clusters, weights=column * errors) for column in t.T])
    shifts = sums @ np.linalg.pinv(total, hermitian=True)
    # Leaving a cluster out also changes the Gram matrix, which matters only for a large one.
    for cluster in np.flatnonzero(np.bincount(clusters) > len(clusters) / 500):
        own = t[clusters == cluster]
        shifts[cluster] = np.linalg.pinv(total - own.T @ own, hermitian=True) @ sums[cluster]
    return (count - 1) / count * shifts.T @ shifts
