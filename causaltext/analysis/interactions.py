"""`--interact A:B`: how much more one feature does beside another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.effects.modification import Residuals, effect_among, interaction
from causaltext.run.design import Design


@dataclass(frozen=True)
class Pair:
    name: str  # as the user wrote it
    feature: str  # whose fits serve
    beside: str
    obstacle: str | None = None


@dataclass(frozen=True)
class Interacted:
    estimate: Estimate
    rows: int
    together: Estimate  # the feature's effect beside the other
    alone: Estimate


def pairs_of(names: Sequence[str], design: Design) -> list[Pair]:
    """An interaction is symmetric, so the fits are those that hold the other feature fixed."""
    pairs = []
    for name in names:
        one, other = name.split(":")
        if other in design.moving([one]) and one not in design.moving([other]):
            one, other = other, one
        obstacle = None
        if other in design.moving([one]):
            obstacle = "they share words or meaning, so one cannot stay as it is while the other changes"
        elif {one, other} & design.gold.keys():
            obstacle = "checked labels correct only single effects"
        pairs.append(Pair(name, one, other, obstacle))
    return pairs


def estimate_pair(design: Design, pair: Pair, residuals: Residuals, *, seed: int) -> Interacted | str:
    """Or the reason that it is not estimable. `residuals` are those of the feature's compared rows."""
    compared, has_other = design.compared(pair.feature), design.treatments[pair.beside] == 1
    rows = compared & design.known(pair.beside)
    residuals = residuals.take(rows[compared])
    covariates = replace(design.covariates([pair.feature, pair.beside]), rows=np.flatnonzero(rows))
    scale = design.relative_elasticities(pair.feature, has_other)[rows]
    try:
        found, share = interaction(residuals, has_other[rows], covariates, scale, seed=seed)
        average = effect_among(residuals, np.ones(rows.sum(), dtype=bool), scale)
    except NotEstimableError as reason:
        return str(reason)

    def shifted(by: float) -> Estimate:
        """The two estimates are all but uncorrelated."""
        return replace(
            found,
            estimate=average.estimate + by * found.estimate,
            std_error=math.hypot(average.std_error, by * found.std_error),
        )

    return Interacted(found, int(rows.sum()), shifted(1 - share), shifted(-share))
