"""The arrays that one effect is estimated from, and what the nuisance learners return."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import demean, group_means


@dataclass(frozen=True)
class Joined:
    """Some rows of blocks that stand side by side. Indexing is all it can do, and copies only those rows."""

    blocks: Sequence[Matrix]
    rows: Codes

    def __getitem__(self, rows: np.ndarray | slice) -> Matrix:
        rows = self.rows[rows]
        return np.hstack([np.empty((len(rows), 0), np.float32), *(block[rows] for block in self.blocks)])


@dataclass(frozen=True)
class Observations:
    outcome: Vector
    treated: Mask
    covariates: Matrix  # on comparable scales, as `standardize` leaves them
    clusters: Codes  # rows that are not independent
    units: Codes  # rows that no fold or validation split may separate
    groups: Codes | None = None  # compare only within these
    precision: Vector | None = None  # how much each row counts; alike within a group

    def take(self, rows: np.ndarray) -> "Observations":
        """The given rows. Labels keep their values, so clusters stay comparable between samples."""
        return Observations(
            self.outcome[rows],
            self.treated[rows],
            self.covariates[rows],
            self.clusters[rows],
            self.units[rows],
            None if self.groups is None else self.groups[rows],
            None if self.precision is None else self.precision[rows],
        )

    def comparable(self) -> "Observations":
        """The rows whose group holds both treated and untreated rows."""
        if self.groups is None or (mixed := in_mixed_group(self.treated, self.groups)).all():
            return self
        return self.take(mixed)

    def in_double_precision(self) -> "Observations":
        return replace(self, covariates=self.covariates.astype(float, copy=False))

    @property
    def response(self) -> Vector:
        """What the outcome models predict: the outcome, less its group's mean where there are groups."""
        return self.outcome if self.groups is None else demean(self.outcome, self.groups)


@dataclass(frozen=True)
class HeldOutFits:
    """Predictions for each row, from models that did not see its fold."""

    propensity: Vector
    if_treated: Vector
    if_untreated: Vector

    def expected(self, treated: Mask) -> Vector:
        return np.where(treated, self.if_treated, self.if_untreated)

    def take(self, rows: np.ndarray) -> "HeldOutFits":
        return HeldOutFits(self.propensity[rows], self.if_treated[rows], self.if_untreated[rows])


def in_mixed_group(treated: Mask, groups: Codes) -> Mask:
    share = group_means(treated, groups)
    return (share > 0) & (share < 1)


def standardize(covariates: Matrix) -> Matrix:
    """Centre the columns, drop constant ones, and scale the rest so that one penalty suits them all.

    A two-valued column gets a range of 2 and not a variance of 1: otherwise a rare category would be
    penalized least, although it is the one that the data say least about.
    """
    low, high = covariates.min(axis=0), covariates.max(axis=0)
    two_valued = ((covariates == low) | (covariates == high)).all(axis=0)
    scale = np.where(two_valued, (high - low) / 2, covariates.std(axis=0))
    varies = high > low
    return demean(covariates[:, varies], None) / scale[varies]
