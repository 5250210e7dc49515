"""The effect of a feature that is measured with error, given its true labels for a random sample of rows.

Least squares needs only sums of the label and of products of two labels. Each is estimated without bias by
a guess for every row, plus the checked rows' errors over their chance of being checked ("Using Imperfect
Surrogates for Downstream Inference", Egami, Hinck, Stewart and Wei). A poor guess widens the interval, and
does not move it. So the estimate is of what least squares would give were every row checked.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse, stats
from sklearn.linear_model import LogisticRegression

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import count_distinct, demean, group_means, group_sizes, recode
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.scores import Scores
from causaltext.effects.inference.standard_errors import Estimate, infer
from causaltext.effects.learners.folds import assign_folds
from causaltext.effects.learners.nonlinear_terms import LIMIT, Term, expand, search_terms
from causaltext.effects.observations import Observations, standardize
from causaltext.effects.regression import MIN_FREEDOM

FEWEST_CHECKED = 10  # of each kind
FOLDS = 10
LOOSEST = 0.35  # relative error of the feature's own variation, beyond which a ratio has no sound interval


@dataclass(frozen=True)
class Corrected:
    estimate: Estimate
    from_labels: float  # the share of its variance that checking every row would remove
    checked: int
    rows: int

    @property
    def labels_to_halve(self) -> int | None:
        """How many more would halve the error. None if even all rows would not."""
        if (room := 1 / 4 - (1 - self.from_labels)) <= 0:
            return None
        per_label = room / self.from_labels * (1 / self.checked - 1 / self.rows) + 1 / self.rows
        return round(1 / per_label) - self.checked


class _Adjustment:
    """Least squares on the covariates and any groups, with rows scaled by the root of their precision."""

    def __init__(self, sample: Observations, covariates: Matrix) -> None:
        rows = len(sample.outcome)
        self.groups = None if sample.groups is None else recode(sample.groups)
        self.scale = np.ones(rows) if sample.precision is None else np.sqrt(sample.precision)
        if self.groups is None:
            covariates = np.column_stack([np.ones(rows), covariates])
        self.basis = linalg.orth(self._within(covariates * self.scale[:, None]), rcond=1e-7)
        self.in_group = np.zeros(rows) if self.groups is None else 1 / group_sizes(self.groups)
        self.kept = 1 - self.in_group - np.square(self.basis).sum(axis=1)  # of a row's own value

    def residuals(self, values: Vector) -> Vector:
        values = self._within(values * self.scale)
        return values - self.basis @ (self.basis.T @ values)

    def from_others(self, values: Vector) -> Vector:
        """The part of each residual that the other rows' values make."""
        return self.residuals(values) - self.kept * self.scale * values

    def from_companions(self, values: Vector, sets: Codes) -> Vector:
        """The part of that which comes from the row's own set. Sets are the groups, if there are any."""
        values, rows = values * self.scale, np.arange(len(values))
        along = sparse.csr_array((values, (sets, rows))) @ self.basis
        fitted = (
            np.einsum("ij,ij->i", self.basis, along[sets]) + self.in_group * np.bincount(sets, values)[sets]
        )
        return (1 - self.kept) * values - fitted

    def _within(self, values: np.ndarray) -> np.ndarray:
        return values if self.groups is None else demean(values, self.groups)


def corrected_effect(sample: Observations, truth: Vector, signal: Vector, *, seed: int) -> Corrected:
    """`sample.treated` is the feature as measured, and `signal` the value that was cut to give it.

    `truth` is 1, 0, or NaN where unchecked. Raises NotEstimableError.
    """
    is_checked = ~np.isnan(truth)
    _check_counts(truth[is_checked])
    fit = _adjustment(sample.in_double_precision())
    guess = _guess(sample, fit, truth, signal, seed)
    chance, sets = is_checked.mean(), recode(sample.units if fit.groups is None else fit.groups)
    errors = np.where(is_checked, truth - guess, 0) / chance

    # The label's square is the label itself, so a row's error is never multiplied by itself.
    companions = fit.from_companions(errors, sets)
    strangers = fit.from_others(errors) - companions
    companions *= chance**2 / max(_pair_chance(is_checked, sets), chance**2)
    guessed, outcome = fit.residuals(guess), fit.residuals(sample.outcome)
    expected_square = guessed**2 + fit.kept * fit.scale**2 * guess * (1 - guess)
    growth = fit.scale * (fit.kept * fit.scale + 2 * fit.from_others(guess) + companions)
    variation = expected_square + errors * (growth + fit.scale * strangers)
    growth += np.sqrt(2) * fit.scale * strangers  # not 2, as both rows of a product count its variance
    if np.linalg.norm(np.bincount(sets, errors * growth)) >= LOOSEST * variation.sum():
        raise NotEstimableError(
            f"{is_checked.sum():,} labels say too little of how it varies among like texts; check more"
        )
    effect = (guessed + fit.scale * errors) @ outcome / variation.sum()

    slopes = fit.scale * outcome - effect * growth
    influence = guessed * outcome - effect * expected_square + errors * slopes
    scores = Scores(
        effect + (influence - influence.mean()) / variation.mean(),
        np.ones(len(truth)),
        fit.scale * guessed / variation.mean(),
        (outcome - effect * guessed) / fit.scale,
    )
    found = infer(scores, sample)
    seen = np.square(np.bincount(sets, errors * slopes)).sum() * (1 - chance) / variation.sum() ** 2
    # The checked rows may happen to hold none of the mistakes, or none of the extreme outcomes.
    foreseen = float((guess * (1 - guess)) @ slopes**2 * (1 / chance - 1) / variation.sum() ** 2)
    variance = found.std_error**2 + max(foreseen - seen, 0)
    degrees = min(found.degrees_of_freedom, count_distinct(sets[is_checked]) - 1)
    return Corrected(
        replace(found, std_error=float(np.sqrt(variance)), degrees_of_freedom=degrees),
        min(max(seen, foreseen) / variance, 1),
        int(is_checked.sum()),
        len(truth),
    )


def _check_counts(labels: Vector) -> None:
    for label, word in ((1, "yes"), (0, "no")):
        if (count := np.sum(labels == label)) < FEWEST_CHECKED:
            raise NotEstimableError(
                f"too few of the checked texts that can be compared are marked {word} ({count}, and "
                f"{FEWEST_CHECKED} are needed); check more"
            )


def _adjustment(sample: Observations) -> _Adjustment:
    """With the curves and interactions that the outcome or the measured feature plainly has."""
    plain, terms = _Adjustment(sample, sample.covariates), list[Term]()
    if plain.kept.sum() < MIN_FREEDOM:
        raise NotEstimableError("there are too few rows for all that is held fixed")
    for target in (sample.outcome, sample.treated * 1.0):
        terms += search_terms(
            sample.covariates, plain.residuals(target), terms, sample.units, plain.groups
        ).terms
    if not terms:
        return plain
    return _Adjustment(sample, np.hstack([sample.covariates, expand(sample.covariates, terms)]))


def _guess(sample: Observations, fit: _Adjustment, truth: Vector, signal: Vector, seed: int) -> Vector:
    """Each row's chance of a true yes, by a model that has not seen its own label."""
    measured, left = sample.treated * 1.0, fit.residuals(sample.outcome) / fit.scale
    surprise = (left - np.median(left)) / (stats.iqr(left, scale="normal") or float(left.std()) or 1)
    # A runaway hit says little of its label, so the clue fades for outliers, as a t distribution's does.
    clues = [signal, measured, fit.residuals(measured), sample.outcome - left, surprise / (9 + surprise**2)]
    if fit.groups is not None:
        clues.append(group_means(signal, fit.groups))
    inputs, is_checked = standardize(np.column_stack(clues)).clip(-LIMIT, LIMIT), ~np.isnan(truth)
    folds = assign_folds(sample.units, seed=seed, count=FOLDS)
    guess = np.empty(len(truth))
    for fold in np.unique(folds):
        learned = is_checked & (folds != fold)
        if len(np.unique(truth[learned])) < 2:
            raise NotEstimableError("the checked texts of one kind are all in one cluster; check more")
        model = LogisticRegression(solver="newton-cholesky").fit(inputs[learned], truth[learned])
        guess[folds == fold] = model.predict_proba(inputs[folds == fold])[:, 1]
    return guess


def _pair_chance(is_checked: Mask, sets: Codes) -> float:
    """That two rows of one set are both checked. It is far above the square if whole sets were drawn."""
    checked, sizes = np.bincount(sets, is_checked), np.bincount(sets)
    return float(checked @ (checked - 1)) / max(float(sizes @ (sizes - 1)), 1)
