"""How one treatment's effect differs between two kinds of row, from the fits made on all rows.

It regresses what the covariates leave of the outcome on what they leave of the treatment, as in
"Quasi-Oracle Estimation of Heterogeneous Treatment Effects" (Nie and Wager). That gives effects under overlap
weights, and also holds for rivals that are of different kinds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.effects.estimators import Fitted
from causaltext.effects.groups import count_distinct, demean
from causaltext.effects.inference.overlap import MIN_CLUSTERS, MIN_UNEXPLAINED, NotEstimableError
from causaltext.effects.inference.scores import Scores
from causaltext.effects.inference.standard_errors import Estimate, infer
from causaltext.effects.learners.folds import Splits, assign_folds, cross_fitting_splits, in_batches
from causaltext.effects.learners.linear import ridge
from causaltext.effects.observations import Joined, Observations

MIN_CELL_ROWS = 15  # for each arm among each kind of row
MOST_SEARCHED = 50_000  # rows


@dataclass(frozen=True)
class Residuals:
    sample: Observations  # with no covariates
    outcome: Vector
    treatment: Vector

    @classmethod
    def of(cls, fitted: Fitted) -> "Residuals":
        sample, fits = fitted.sample, fitted.combined
        treatment = sample.treated - fits.propensity
        explained = demean(treatment * (fits.if_treated - fits.if_untreated), sample.groups)
        bare = replace(sample, covariates=np.empty((len(treatment), 0)))
        return cls(bare, fitted.scores["combined"].residuals + explained, treatment)

    @property
    def precision(self) -> Vector:
        return np.ones(len(self.outcome)) if self.sample.precision is None else self.sample.precision

    def take(self, rows: np.ndarray) -> "Residuals":
        return Residuals(self.sample.take(rows), self.outcome[rows], self.treatment[rows])


def cell_obstacle(sample: Observations, inside: Mask) -> str | None:
    """Why the four combinations of the treatment and `inside` cannot be compared, if they cannot."""
    cells = 2 * inside + sample.treated
    if (fewest := np.bincount(cells, minlength=4).min()) < MIN_CELL_ROWS:
        return f"one of the four combinations is in only {fewest} of the {MIN_CELL_ROWS} texts that it needs"
    if min(count_distinct(sample.clusters[cells == cell]) for cell in range(4)) < MIN_CLUSTERS:
        return f"one of the four combinations comes from fewer than {MIN_CLUSTERS} clusters"
    return None


def likeliest_split(residuals: Residuals, kinds: Mask, *, seed: int) -> int | None:
    """The column of (rows, kinds) on which EconML's causal tree first splits."""
    from econml.grf import CausalForest

    rows = np.random.default_rng(seed).permutation(len(kinds))[:MOST_SEARCHED]
    some, kinds = residuals.take(rows), kinds[rows]
    if not (usable := [place for place, own in enumerate(kinds.T) if not cell_obstacle(some.sample, own)]):
        return None
    stump = CausalForest(
        n_estimators=1, subforest_size=1, max_depth=1, max_samples=1.0, min_balancedness_tol=0.5,
        honest=False, inference=False, fit_intercept=False, n_jobs=1, random_state=seed,
    )  # fmt: skip
    outcome = some.outcome / (some.outcome.std() or 1)
    stump.fit(kinds[:, usable].astype(float), some.treatment, outcome, sample_weight=some.precision)
    place = stump[0].tree_.feature[0]
    return usable[place] if place >= 0 else None


def effect_among(residuals: Residuals, inside: Mask, scale: Vector) -> Estimate:
    """`scale` is how far one unit of effect moves each row's outcome."""
    dose = residuals.treatment * scale
    return _coefficient(residuals, dose * inside, [dose * ~inside, inside])


def difference(residuals: Residuals, inside: Mask, scale: Vector, held: Sequence[Vector] = ()) -> Estimate:
    """The effect inside less that outside, with the columns `held` fixed as well."""
    dose = residuals.treatment * scale
    return _coefficient(residuals, dose * inside, [dose, inside, *held])


def interaction(
    residuals: Residuals, other: Mask, covariates: Matrix | Joined, scale: Vector, *, seed: int
) -> tuple[Estimate, float]:
    """How far giving a text the `other` treatment changes the effect, and the weighted share that has it.

    Texts with the other treatment differ in their `covariates`, with which the effect may vary too. So both
    are first taken out, of the effect and of the other treatment. Raises NotEstimableError.
    """
    sample, dose = residuals.sample, residuals.treatment * scale
    if obstacle := cell_obstacle(sample, other):
        raise NotEstimableError(obstacle)
    root = np.sqrt(residuals.precision)[:, None]

    splits = cross_fitting_splits(sample.units, sample.groups, treated=sample.treated, seed=seed)
    chance = _chance(other, covariates, sample, splits, seed)

    def table(rows: np.ndarray) -> list[Matrix]:
        """The outcome and the product; what is not penalized; the treatment times each covariate."""
        own = dose[rows]
        free = own, other[rows], own * chance[rows]
        columns = np.column_stack(
            [residuals.outcome[rows], own * other[rows], *free, own[:, None] * covariates[rows]]
        )
        return np.hsplit(demean(columns, None if sample.groups is None else sample.groups[rows]), [2, 5])

    left = np.empty((len(dose), 2))
    for train, test in splits:
        wanted, free, penalized = (root[train] * part for part in table(train))
        folds = assign_folds(sample.units[train], treated=sample.treated[train], seed=seed)
        slopes = np.column_stack([ridge(free, penalized, target, folds).coefficients for target in wanted.T])
        for rows in in_batches(test, sample.groups):
            wanted, *held = table(rows)
            left[rows] = wanted - np.hstack(held) @ slopes
    share = float(np.average(other, weights=residuals.precision * dose**2))
    if left[:, 1].var() <= MIN_UNEXPLAINED * demean(dose * (other - share), sample.groups).var():
        raise NotEstimableError("the subject and the other wording all but decide which texts have both")
    return _coefficient(replace(residuals, outcome=left[:, 0]), left[:, 1], [dose, other]), share


def _chance(
    other: Mask, covariates: Matrix | Joined, sample: Observations, splits: Splits, seed: int
) -> Vector:
    """A linear propensity of the other treatment. All rows inform it, however rare the first one is."""
    chance = np.empty(len(other))
    for train, test in splits:
        folds, ones = assign_folds(sample.units[train], seed=seed), np.ones((len(train), 1))
        intercept, *slopes = ridge(ones, covariates[train], other[train] * 1.0, folds).coefficients
        for rows in in_batches(test, None):
            chance[rows] = intercept + covariates[rows] @ np.array(slopes)
    return chance


def _coefficient(residuals: Residuals, regressor: Vector, controls: Sequence[np.ndarray]) -> Estimate:
    """By weighted least squares within any groups, written as scores to share the effects' inference."""
    sample, precision = residuals.sample, residuals.precision
    root = np.sqrt(precision)[:, None]
    wanted, held = np.hsplit(
        demean(np.column_stack([residuals.outcome, regressor, *controls]), sample.groups), [2]
    )
    if sample.groups is None:
        held = np.column_stack([held, np.ones(len(held))])
    outcome, regressor = (wanted - held @ np.linalg.lstsq(root * held, root * wanted)[0]).T
    if (information := np.mean(precision * regressor**2)) < 1e-12:
        raise NotEstimableError("the two kinds of text are never compared")
    slope = np.mean(precision * regressor * outcome) / information
    errors, contrast = outcome - slope * regressor, precision * regressor / information
    values = slope + np.divide(errors, regressor, out=np.zeros(len(errors)), where=np.abs(regressor) > 1e-12)
    return infer(Scores(values, contrast * regressor, contrast, errors), sample)
