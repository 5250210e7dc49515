"""The checks that every estimate gets, none of which refits a model."""

import numpy as np

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.checks.sensitivity import covariate_strengths, robustness_value
from causaltext.effects.estimators import Fitted
from causaltext.effects.groups import demean
from causaltext.effects.inference.bootstrap import smallest_detectable
from causaltext.effects.inference.overlap import effective_rows, trimming_bounds
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.design import Design
from causaltext.run.findings import Balance, Diagnostics, NuisanceError, Overlap, Sensitivity

OVERLAP_BINS = 25


def diagnose(design: Design, feature: str, fitted: Fitted, estimate: Estimate, *, seed: int) -> Diagnostics:
    """As if the feature were the only one tested."""
    sample, scores = fitted.sample, fitted.scores["combined"]
    known, compared = design.known(feature), design.compared(feature)
    blocks, some = design.confounders([feature]), design.thinned(compared, seed)
    widths = {name: block.shape[1] for name, block in blocks.items()}
    strengths = covariate_strengths(sample.take(some[compared]), widths)
    weights, gaps, balance = np.abs(scores.contrast), np.zeros((2, len(known))), []
    gaps[0, known] = gap_weights(design.treatments[feature][known] == 1)
    gaps[1, compared] = gap_weights(sample.treated, weights, sample.groups)
    for name, block in blocks.items():
        before, after = largest_differences(block, gaps)
        balance.append(Balance(covariate=name, before=before, after=after))
    without = scores.weights * (sample.outcome - estimate.estimate * sample.treated)
    return Diagnostics(
        baseline=float(without.mean() * design.elasticity(feature)),
        smallest_detectable=smallest_detectable(estimate, tests=1),
        effective_treated=effective_rows(weights[sample.treated]),
        effective_untreated=effective_rows(weights[~sample.treated]),
        overlap=_overlap(fitted),
        balance=tuple(sorted(balance, key=lambda each: -max(each.before, each.after))),
        sensitivity=Sensitivity(
            robustness_value=robustness_value(abs(estimate.estimate), scores),
            robustness_value_ci=robustness_value(abs(estimate.estimate) - estimate.margin, scores),
            strongest_covariate=max(strengths, key=strengths.__getitem__, default=None),
            strongest_strength=max(strengths.values(), default=0.0),
        ),
        nuisance_errors={name: _nuisance_error(fitted, name) for name in fitted.fits},
        folds=fitted.folds,
    )


def _overlap(fitted: Fitted) -> Overlap:
    treated = fitted.sample.treated
    upper = next(limit for limit in (0.1, 0.2, 0.5, 1.0) if np.quantile(fitted.propensity, 0.995) <= limit)
    counts = [
        np.histogram(np.minimum(fitted.propensity[arm], upper), OVERLAP_BINS, (0, upper))[0].tolist()
        for arm in (treated, ~treated)
    ]
    return Overlap(
        bounds=trimming_bounds(treated),
        extreme_rows=fitted.extreme_rows,
        treated_counts=counts[0],
        untreated_counts=counts[1],
        upper=upper,
    )


def _nuisance_error(fitted: Fitted, estimator: str) -> NuisanceError:
    rows = slice(None) if fitted.held_out is None else fitted.held_out
    treated, propensity = fitted.sample.treated[rows], fitted.fits[estimator].propensity[rows]
    residuals = fitted.scores[estimator].residuals[rows]
    return NuisanceError(
        outcome_mae=np.abs(residuals).mean(),
        outcome_r2=1 - np.mean(residuals**2) / (fitted.sample.response[rows].var() or 1),
        propensity_accuracy=np.mean((propensity > 0.5) == treated),
        propensity_log_loss=-np.log(np.where(treated, propensity, 1 - propensity)).mean(),
    )


def gap_weights(treated: Mask, weights: Vector | None = None, groups: Codes | None = None) -> Vector:
    """Their product with a covariate is the gap between the arms' weighted means of it, within groups."""
    weights = np.ones(len(treated)) if weights is None else weights
    totals = np.where(treated, weights[treated].sum(), -weights[~treated].sum())
    return demean(weights / totals, groups)


def largest_differences(block: Matrix, gaps: Matrix) -> Vector:
    """For each row of `gaps`, the largest among the centred block's columns, in standard deviations."""
    spread = np.sqrt(np.einsum("ij,ij->j", block, block, dtype=float) / len(block))
    return np.max(np.abs(gaps.astype(block.dtype, copy=False) @ block) / spread, axis=1)
