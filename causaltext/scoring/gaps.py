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
    count, normal = len(spec.features), NormalDist().inv_cdf
    covariance = np.reshape(spec.index.covariance, (count, count))
    errors = np.sqrt(np.maximum(((contrasts @ covariance) * contrasts).sum(axis=1), 0))
    # The single effects' intervals are wider than normal ones where the clusters were few.
    widths = [(each.ci_high - each.ci_low) / 2 / each.std_error for each in spec.features if each.std_error]
    usual = normal(1 - ALPHA / 2)
    margins = errors * max([usual, *widths]) * normal(1 - ALPHA / 2 / max(comparisons, 1)) / usual
    estimates = contrasts @ np.array(spec.index.weights) + 0.0
    return [
        {"change": estimate, "ci_low": estimate - margin, "ci_high": estimate + margin}
        for estimate, margin in zip(estimates.tolist(), margins.tolist(), strict=True)
    ]
