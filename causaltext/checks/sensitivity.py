"""How strong a hidden confounder would have to be.

The robustness value is from "Making Sense of Sensitivity" (Cinelli, Hazlett), in the form that "Long Story
Short" (Chernozhukov, Cinelli, Newey, Sharma, Syrgkanis) gives it for doubly robust estimates.
"""

from collections.abc import Mapping

import numpy as np
from scipy import linalg

from causaltext.effects.groups import count_distinct, demean
from causaltext.effects.inference.scores import Scores
from causaltext.effects.observations import Observations


def robustness_value(bias: float, scores: Scores) -> float:
    """The share of both residual variations that a confounder must explain to cause `bias`."""
    scale = np.mean(scores.residuals**2) * np.mean(scores.contrast**2)
    return _equal_strength(max(bias, 0) ** 2 / scale) if scale > 0 else 1.0


def covariate_strengths(sample: Observations, widths: Mapping[str, int]) -> dict[str, float]:
    """The strength of each block of covariates, given its number of columns, on the robustness value's
    scale. It comes from linear partial R² beyond chance."""
    table = np.column_stack([sample.covariates, sample.treated, sample.outcome]).astype(float, copy=False)
    for column in table.T:  # in place, since the table may be large
        column[:] = demean(column, sample.groups)
    gram = table.T @ table
    spread = np.sqrt(gram.diagonal() / len(table))
    spread[spread <= 1e-9 * spread.max()] = np.inf
    gram /= np.outer(spread, spread)
    rows = len(table) - (1 if sample.groups is None else count_distinct(sample.groups))
    owner = np.repeat(np.arange(len(widths)), list(widths.values()))
    treatment, outcome = len(owner), len(owner) + 1

    def unexplained(columns: np.ndarray) -> np.ndarray:
        """Residual variance of the treatment, and of the outcome given the treatment too."""
        variances = []
        for target, inputs in ((treatment, columns), (outcome, np.append(columns, treatment))):
            slopes, _, rank, _ = linalg.lstsq(
                gram[np.ix_(inputs, inputs)], gram[inputs, target], cond=1e-10, lapack_driver="gelsy"
            )
            variances.append((gram[target, target] - gram[target, inputs] @ slopes) / max(rows - rank, 1))
        return np.maximum(variances, 1e-12)

    with_all, strengths = unexplained(np.arange(treatment)), {}
    for position, name in enumerate(widths):
        of_treatment, of_outcome = np.maximum(
            1 - with_all / unexplained(np.flatnonzero(owner != position)), 0
        )
        strengths[name] = _equal_strength(of_outcome * of_treatment / (1 - of_treatment))
    return strengths


def _equal_strength(squared_bias_factor: float) -> float:
    """The r that solves r² / (1 - r) = factor²: a confounder tied equally to treatment and outcome."""
    return float((np.sqrt(squared_bias_factor**2 + 4 * squared_bias_factor) - squared_bias_factor) / 2)
