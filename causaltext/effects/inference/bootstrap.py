"""P-values that allow for testing many features: a cluster multiplier bootstrap with Romano-Wolf steps."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy import stats

from causaltext.base.arrays import Matrix, Vector
from causaltext.effects.inference.significance import ALPHA, holm, uses_bootstrap
from causaltext.effects.inference.standard_errors import Estimate, influence_directions

DRAWS = 20_000
POWER = 0.8


def adjusted_p_values(estimates: Sequence[Estimate], *, seed: int) -> Vector:
    """For each estimate, the chance of so strong a finding among those not already found, were all null.

    Each statistic is first put on the normal scale through its own t distribution, so the remedies for few
    clusters and skewed outcomes carry over. No value exceeds Holm's.
    """
    p_values = np.array([each.p_value for each in estimates])
    if len(p_values) < 2:
        return p_values
    order = np.argsort(p_values, kind="stable")
    stepped = holm(p_values)[order]
    if uses_bootstrap([each.degrees_of_freedom for each in estimates]):
        draws = np.abs(_null_draws(estimates, seed))[:, order]
        largest_remaining = np.maximum.accumulate(draws[:, ::-1], axis=1)[:, ::-1]
        exceeded = (largest_remaining >= stats.norm.isf(p_values[order] / 2)).sum(axis=0)
        stepped = np.clip((exceeded + 1) / (DRAWS + 1), p_values[order], stepped)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(stepped)
    return adjusted


def adjusted_by_name(
    estimates: Mapping[str, Estimate], primary: Collection[str], *, seed: int
) -> dict[str, float]:
    """The `primary` ones allow only for one another, and every other one for all."""
    adjusted: dict[str, float] = {}
    for family in (list(estimates), [name for name in estimates if name in primary]):
        found = adjusted_p_values([estimates[name] for name in family], seed=seed)
        adjusted |= zip(family, found.tolist(), strict=True)
    return adjusted


def family_size(name: str, names: Collection[str], primary: Collection[str]) -> int:
    """How many tests that one allows for."""
    return sum(other in primary for other in names) if name in primary else len(names)


def _null_draws(estimates: Sequence[Estimate], seed: int) -> Matrix:
    """(DRAWS, estimates): standardized errors under one normal multiplier per cluster, shared by all.

    Multipliers times the (clusters, estimates) influence matrix QR have the same distribution as
    multipliers times R, so the draws never grow with the number of clusters.
    """
    triangle = np.linalg.qr(influence_directions(estimates), mode="r")
    return np.random.default_rng(seed).standard_normal((DRAWS, len(triangle))) @ triangle


def smallest_detectable(estimate: Estimate, *, tests: int) -> float:
    """The true effect that would be found four times in five, as one of `tests` independent tests."""
    level = 1 - (1 - ALPHA) ** (1 / tests)
    t = stats.t(estimate.degrees_of_freedom)
    return float((t.isf(level / 2) + t.ppf(POWER)) * estimate.std_error)
