"""Differences in the index between texts, with their intervals."""

from statistics import NormalDist

import numpy as np

from causaltext.effects.significance import ALPHA
from causaltext.spec import Spec
from causaltext.vectors import Matrix


def gaps(spec: Spec, contrasts: Matrix, *, comparisons: int = 1) -> list[dict[str, float]]:
    """For each row of (rows, features), its weighted sum and a 95% interval, for `comparisons` at once.

    The interval is for the average of all texts with those features, and not for any one of them.
    """
    covariance = np.reshape(spec.index.covariance, (len(spec.features),) * 2)
    errors = np.sqrt(np.maximum(((contrasts @ covariance) * contrasts).sum(axis=1), 0))
    margins = errors * _quantile(spec, 1 - ALPHA / 2 / max(comparisons, 1))
    estimates = contrasts @ np.array(spec.index.weights) + 0.0
    return [
        {"change": estimate, "ci_low": estimate - margin, "ci_high": estimate + margin}
        for estimate, margin in zip(estimates.tolist(), margins.tolist(), strict=True)
    ]


def _quantile(spec: Spec, level: float) -> float:
    """Of the t distribution that the widest single effect's interval implies, since clusters may be few."""
    normal, usual = NormalDist().inv_cdf, 1 - ALPHA / 2
    widths = [(each.ci_high - each.ci_low) / 2 / each.std_error for each in spec.features if each.std_error]
    if (widening := max([normal(usual), *widths]) / normal(usual)) < 1.01:
        return widening * normal(level)
    from scipy.special import stdtridf, stdtrit  # slow to import, and seldom needed

    return float(stdtrit(stdtridf(usual, max(widths)), level))
