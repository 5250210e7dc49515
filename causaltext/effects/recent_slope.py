"""A regression slope among the newest rows, which may be too few to learn what their covariates do.

The covariates' slopes are learned on all rows, and may differ among the new ones as far as those show it.
The older rows have a slope of their own for the regressor, so they lend it nothing.
"""

from functools import partial

import numpy as np
from scipy import linalg

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.effects.groups import count_distinct, demean, group_sizes, recode
from causaltext.effects.inference.standard_errors import (
    Estimate,
    effective_degrees,
    sandwich,
    two_way_variances,
)

DRIFT_PENALTY = 50.0  # the new rows that it takes for a covariate's slope to become half their own
SLIGHT_PENALTY = 1e-3  # covariates may repeat each other
FEWEST_COMPARED = 10  # new rows that carry the comparison, and degrees of freedom that they leave


def recent_slope(
    outcome: Vector,
    regressor: Vector,
    covariates: Matrix,
    *,
    is_new: Mask,
    peers: Codes | None,
    clusters: Codes,
    precision: Vector | None = None,
) -> Estimate | None:
    """Among peers that are new too. None if too few differ in the regressor. Covariates are standardized."""
    cells = recode(is_new + (0 if peers is None else 2 * peers))
    rows = group_sizes(cells) > 1
    cells, new, clusters = recode(cells[rows]), is_new[rows], clusters[rows]
    if new.sum() < 2 * FEWEST_COMPARED:
        return None
    table = demean(np.column_stack([outcome[rows], regressor[rows], covariates[rows]]).astype(float), cells)
    if precision is not None:
        table *= np.sqrt(precision[rows])[:, None]
    y, x, held = table[:, 0], table[:, 1] / (table[:, 1].std() or 1), table[:, 2:]
    own = table[:, 1] * new
    drifting = held * new[:, None] if not new.all() else held[:, :0]
    others = np.column_stack([x * ~new, held, drifting])
    penalties = np.repeat([SLIGHT_PENALTY, DRIFT_PENALTY], [1 + held.shape[1], drifting.shape[1]])
    inverse = linalg.inv(others.T @ others + np.diag(penalties))
    contrast = own - others @ (inverse @ (others.T @ own))
    if (total := contrast @ own) <= 1e-6 * (own @ own) or _carriers(own) < FEWEST_COMPARED:
        return None
    contrast /= total
    slope = float(contrast @ y)
    errors = y - slope * own
    errors -= others @ (inverse @ (others.T @ errors))

    spent = 1 + np.sum((others[new] @ inverse) * others[new])
    compared = new.sum() - count_distinct(cells[new])
    if (freedom := compared - spent) < FEWEST_COMPARED:
        return None
    influence = np.bincount(clusters, contrast * errors) * np.sqrt(compared / freedom)
    variances = [influence @ influence, errors[new] @ errors[new] / freedom * (contrast @ contrast)]
    if peers is not None:
        parts = two_way_variances(partial(sandwich, contrast), errors, cells, clusters)
        variances += [part * compared / freedom for part in parts]
    degrees = min(freedom, max(effective_degrees(contrast**2, clusters), FEWEST_COMPARED / 2))
    return Estimate(slope, float(np.sqrt(max(variances))), degrees, influence)


def _carriers(values: Vector) -> float:
    """How many rows of equal weight would be as evenly spread."""
    return float(np.sum(values**2) ** 2 / np.sum(values**4))
