"""A dose-response curve: the outcome as a broken line in a count or share, with the covariates held fixed.

It is a regression and not doubly robust: the covariates enter as lines, and as any curves and products that
the residuals plainly call for.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import stats

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.groups import count_distinct, demean, is_nested, recode
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import (
    effective_degrees,
    jackknife_covariance,
    two_way_variances,
)
from causaltext.effects.learners.nonlinear_terms import expand, search_terms
from causaltext.effects.observations import Observations

Shape: TypeAlias = Literal["peak", "dip", "rises", "falls", "unclear"]

KNOTS = (0.025, 0.15, 0.325, 0.5, 0.675, 0.85, 0.975)  # quantiles; the curve is flat beyond the ends
FEW_KNOTS, FEW_ROWS = (0.05, 0.275, 0.5, 0.725, 0.95), 1500
MIN_FREEDOM = 50
MIN_ROWS_PER_KNOT = 10  # in effect, once the covariates have explained what they can of the dose


@dataclass(frozen=True)
class Dose:
    knots: Vector
    reference: int  # the knot nearest the median
    effects: Vector  # at each knot, against the reference
    covariances: tuple[Matrix, ...]  # a contrast gets the largest variance that any of them gives
    degrees_of_freedom: float

    def error(self, one: int, other: int) -> float:
        variances = (each[one, one] + each[other, other] - 2 * each[one, other] for each in self.covariances)
        return float(np.sqrt(max(*variances, 0)))

    @property
    def margins(self) -> Vector:
        """Of a band that covers the whole curve 95 times in 100, by Šidák's bound."""
        level = 1 - (1 - ALPHA) ** (1 / (len(self.knots) - 1))
        errors = [self.error(knot, self.reference) for knot in range(len(self.knots))]
        return stats.t.isf(level / 2, self.degrees_of_freedom) * np.array(errors)

    def shape(self, *, curves: int) -> Shape:
        """A peak is an inner knot that is above both ends. The tests allow for `curves` being looked at."""
        last = len(self.knots) - 1

        def chance(high: int, low: int) -> float:
            gap = self.effects[high] - self.effects[low]
            return float(stats.t.sf(gap / (self.error(high, low) or np.inf), self.degrees_of_freedom))

        inner = range(1, last)
        turns: dict[Shape, float] = {
            "peak": len(inner) * min(max(chance(knot, 0), chance(knot, last)) for knot in inner),
            "dip": len(inner) * min(max(chance(0, knot), chance(last, knot)) for knot in inner),
        }
        slopes: dict[Shape, float] = {"rises": chance(last, 0), "falls": chance(0, last)}
        for shapes in (turns, slopes):
            if min(shapes.values()) < ALPHA / 2 / curves:
                return min(shapes, key=shapes.__getitem__)
        return "unclear"


def dose_response(values: Vector, sample: Observations) -> Dose | None:
    """None if the values are too few, or too predictable, for a curve."""
    knots = np.unique(np.quantile(values, KNOTS if len(values) >= FEW_ROWS else FEW_KNOTS, method="nearest"))
    if len(knots) < 3:
        return None
    groups = None if sample.groups is None else recode(sample.groups)
    reference = int(np.abs(knots - np.median(values)).argmin())
    others = np.delete(np.arange(len(knots)), reference)
    hats = np.column_stack([np.interp(values, knots, np.eye(len(knots))[knot]) for knot in others])
    table, covariates = demean(np.column_stack([hats, sample.outcome]), groups), sample.covariates

    def fit(held: Matrix) -> tuple[Matrix, Vector, Vector]:
        held = demean(held, groups)
        left = table - held @ np.linalg.solve(held.T @ held + 1e-6 * np.eye(held.shape[1]), held.T @ table)
        slopes = np.linalg.lstsq(left[:, :-1], left[:, -1])[0]
        return left[:, :-1], slopes, left[:, -1] - left[:, :-1] @ slopes

    doses, slopes, errors = fit(covariates)
    if terms := search_terms(covariates, errors, [], sample.units, groups).terms:
        doses, slopes, errors = fit(covariates := np.hstack([covariates, expand(covariates, terms)]))
    rows = len(values) - (1 if groups is None else count_distinct(groups))
    freedom = rows - covariates.shape[1] - len(others)
    inverse = np.linalg.pinv(doses.T @ doses, hermitian=True)
    if (
        freedom < MIN_FREEDOM
        or np.linalg.matrix_rank(inverse) < len(others)
        or inverse.diagonal().max() > 2 / MIN_ROWS_PER_KNOT
    ):
        return None

    def clustered(errors: Vector, labels: Codes) -> Matrix:
        return jackknife_covariance(doses, errors, labels) * rows / freedom

    # The pooled variance guards against a thin end that happens to hold none of a skewed outcome's outliers.
    clusters = recode(sample.clusters)
    found = [errors @ errors / freedom * inverse, clustered(errors, clusters)]
    if groups is not None and not is_nested(groups, clusters):
        found += two_way_variances(clustered, errors, groups, clusters)
    degrees = min(freedom, effective_degrees(np.square(doses).sum(axis=1), clusters))
    spread = np.eye(len(knots))[:, others]
    return Dose(knots, reference, spread @ slopes, tuple(spread @ each @ spread.T for each in found), degrees)
