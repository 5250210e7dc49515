"""One treatment's effect in each of several subgroups, from the fits made on all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from causaltext.base.arrays import Codes, Vector
from causaltext.effects.estimators import Fitted, score_fits
from causaltext.effects.inference.overlap import NotEstimableError, Population, check_counts
from causaltext.effects.inference.standard_errors import Estimate, influence_directions


def subgroup_effects(
    fitted: Fitted, codes: Codes, count: int, population: Population, scale: Vector | None = None
) -> list[Estimate | str]:
    """For each subgroup its estimate, or the reason that it has none. `codes` is by row of the sample,
    and no group spans two subgroups. `scale` is how far one unit of effect moves each row's outcome."""
    found: list[Estimate | str] = []
    for rows in (codes == code for code in range(count)):
        sample = fitted.sample.take(rows)
        try:
            check_counts(sample)
            own = score_fits(sample, {"combined": fitted.combined.take(rows)}, population).estimate(
                "combined"
            )
            unit = 1 if scale is None else scale[rows].mean()
            found.append(replace(own, estimate=own.estimate / unit, std_error=own.std_error / unit))
        except NotEstimableError as reason:
            found.append(str(reason))
    return found


def difference_p_value(estimates: Sequence[Estimate]) -> float:
    """Of the hypothesis that all effects are equal. Clusters may span subgroups.

    It is Wald's test, with Welch's allowance for standard errors that are themselves noisy.
    """
    count = len(estimates)
    influence = influence_directions(estimates) * [each.std_error for each in estimates]
    contrasts = np.diff(np.eye(count), axis=0)
    gaps = contrasts @ [each.estimate for each in estimates]
    wald = gaps @ np.linalg.pinv(contrasts @ influence.T @ influence @ contrasts.T, hermitian=True) @ gaps
    precision = np.array([1 / max(each.std_error, 1e-150) ** 2 for each in estimates])
    noise = np.sum((1 - precision / precision.sum()) ** 2 / [each.degrees_of_freedom for each in estimates])
    statistic = wald / (count - 1) / (1 + 2 * (count - 2) / (count**2 - 1) * noise)
    return float(stats.f.sf(statistic, count - 1, (count**2 - 1) / (3 * noise)))
