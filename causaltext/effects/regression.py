"""The plain adjusted regression that an analyst would run, as a check on the two estimators."""

import warnings
from functools import partial

import numpy as np

from causaltext.effects.groups import count_distinct, demean, is_nested, recode
from causaltext.effects.inference.standard_errors import (
    Estimate,
    effective_degrees,
    sandwich,
    two_way_variances,
)
from causaltext.effects.learners.folds import MOST_LEARNED, thin
from causaltext.effects.observations import Observations

MIN_FREEDOM = 10


def regression_effect(sample: Observations, *, seed: int) -> tuple[Estimate, int] | None:
    """Least squares with fixed effects for any groups and clustered errors, and the rows that it used.

    None if the covariates leave too few degrees of freedom.
    """
    from statsmodels.regression.linear_model import WLS

    some = sample.take(thin(sample.groups, sample.treated, MOST_LEARNED, seed=seed, spare_rare=True))
    rows, groups = len(some.outcome), None if some.groups is None else recode(some.groups)
    columns = demean(np.column_stack([some.outcome, some.treated, some.covariates]), groups)
    if rows - columns.shape[1] - (0 if groups is None else count_distinct(groups)) < MIN_FREEDOM:
        return None
    weights = 1 if some.precision is None else some.precision
    model = WLS(columns[:, 0], np.column_stack([columns[:, 1:], np.ones(rows)]), weights, hasconst=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*rank-deficient")  # covariates that repeat do not bias the effect
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": recode(some.clusters)})
    contrast = model.pinv_wexog[0]
    influence = np.bincount(some.clusters, contrast * fit.wresid).astype(float)
    variances = [fit.cov_params()[0, 0]]
    if groups is not None and not is_nested(groups, some.clusters):
        parts = two_way_variances(partial(sandwich, contrast), fit.wresid, groups, some.clusters)
        variances += [part * rows / fit.df_resid for part in parts]
    error = float(np.sqrt(max(variances)))
    return Estimate(fit.params[0], error, effective_degrees(contrast**2, some.clusters), influence), rows
