"""`average_effect`: the estimator for callers who bring their own arrays."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from causaltext.base.errors import InputError, check_choice, check_seed
from causaltext.effects.estimators import fit_effect, overlap_warning
from causaltext.effects.inference.overlap import NotEstimableError, Population
from causaltext.effects.observations import Observations, standardize


@dataclass(frozen=True)
class AverageEffect:
    """An effect and its 95% interval. The numbers are NaN when it is not estimable; `warnings` says why."""

    estimate: float
    std_error: float
    ci_low: float
    ci_high: float
    p_value: float
    n: int  # rows that count toward the estimate
    warnings: tuple[str, ...]


def average_effect(
    outcome: ArrayLike,
    treatment: ArrayLike,
    covariates: ArrayLike,
    clusters: ArrayLike | None = None,
    seed: int = 0,
    *,
    population: Population = "all",
) -> AverageEffect:
    """The average effect of a 0/1 treatment, by the combined estimator, if no confounder is left out.

    `outcome`, `treatment` and `clusters` have one value per row; `covariates` is (rows, columns).
    """
    check_choice("population", population, ("all", "overlap"))
    check_seed(seed)
    notes: list[str] = []
    sample = _as_sample(outcome, treatment, _filled(covariates, notes), clusters)
    try:
        fitted = fit_effect(sample, population=population, seed=seed)
    except NotEstimableError as reason:
        notes.append(f"The treatment's effect is not estimable: {reason}.")
        result = AverageEffect(np.nan, np.nan, np.nan, np.nan, np.nan, 0, tuple(notes))
    else:
        scores = fitted.scores["combined"]
        found = fitted.estimate("combined")
        warning = overlap_warning({"the treatment": (fitted.extreme_rows, len(sample.treated))}, population)
        neural, econml = fitted.estimate("neural"), fitted.estimate("econml")
        if max(neural.ci_low, econml.ci_low) > min(neural.ci_high, econml.ci_high):
            notes.append(
                f"The neural estimate ({neural.estimate:.3g}) and EconML's ({econml.estimate:.3g}) "
                "disagree, so the confounding is hard to model, and some may remain beyond the interval."
            )
        result = AverageEffect(
            found.estimate,
            found.std_error,
            found.ci_low,
            found.ci_high,
            found.p_value,
            int(np.count_nonzero(scores.weights)),
            tuple(filter(None, [*notes, warning])),
        )
    for message in result.warnings:
        warnings.warn(message.replace("--population overlap", 'population="overlap"'), stacklevel=2)
    return result


def _filled(covariates: ArrayLike, notes: list[str]) -> np.ndarray:
    """As in `analyze`: a missing value becomes the median, and being missing a covariate of its own."""
    table = pd.DataFrame(_numbers("covariates", covariates, may_lack=True))
    if not (gaps := table.isna()).any(axis=None):
        return table.to_numpy()
    notes.append(
        f"{gaps.any(axis=1).sum():,} rows lack a covariate. Each gap was adjusted for as a value of its own, "
        "which leaves any confounding by the missing values themselves."
    )
    return np.hstack([table.fillna(table.median()).fillna(0), gaps])


def _as_sample(
    outcome: ArrayLike, treatment: ArrayLike, covariates: ArrayLike, clusters: ArrayLike | None
) -> Observations:
    y = _numbers("outcome", outcome)
    t = _numbers("treatment", treatment)
    x = _numbers("covariates", covariates)
    labels = np.arange(len(y)) if clusters is None else pd.factorize(np.ravel(np.asarray(clusters)))[0]
    if y.shape[1] != 1 or t.shape[1] != 1:
        raise InputError("outcome and treatment must each have one value per row.")
    for name, values in (("treatment", t), ("covariates", x), ("clusters", labels)):
        if len(values) != len(y):
            raise InputError(f"outcome has {len(y)} rows but {name} has {len(values)}. Give one per row.")
    if set(np.unique(t)) != {0, 1}:
        raise InputError("treatment must hold both 0 and 1 (or False and True), and nothing else.")
    if np.ptp(y) == 0:
        raise InputError("outcome does not vary, so nothing can affect it.")
    if (labels < 0).any():
        raise InputError(f"clusters is missing at index {np.argmax(labels < 0)}. Give every row a cluster.")
    return Observations(y[:, 0], t[:, 0] == 1, standardize(x), labels, labels)


def _numbers(name: str, values: ArrayLike, *, may_lack: bool = False) -> np.ndarray:
    """`values` as finite floats, shaped (rows, columns)."""
    try:
        given = np.asarray(values)
        numbers = np.where(pd.isna(given), np.nan, given).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numeric ({error}). Encode categories as 0/1 columns.") from error
    if numbers.ndim not in (1, 2):
        raise InputError(f"{name} must have one or two dimensions, not {numbers.ndim}.")
    numbers = numbers[:, None] if numbers.ndim == 1 else numbers
    bad = np.flatnonzero((np.isinf(numbers) if may_lack else ~np.isfinite(numbers)).any(axis=1))
    if len(bad):
        raise InputError(f"{name} is missing or infinite at index {bad[0]}. Drop or fill such rows.")
    return numbers
