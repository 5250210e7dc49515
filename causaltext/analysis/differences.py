"""For which texts a feature works. Each half of the data chooses a division, and the other half tests it.

That is the cross-screening of "Cross-Screening in Observational Studies That Test Many Hypotheses" (Zhao,
Small and Rosenbaum).
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from causaltext.analysis.segments import Division
from causaltext.base.arrays import Mask, Vector
from causaltext.effects.inference.overlap import NotEstimableError
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.learners.folds import assign_folds
from causaltext.effects.modification import (
    Residuals,
    cell_obstacle,
    difference,
    effect_among,
    likeliest_split,
)
from causaltext.run.design import Design
from causaltext.run.findings import Difference, as_interval

DECISIVE = 4.0  # a z beyond which a choice gets no larger share of the test's level
MOST_NEGATIVE = 0.1  # of the outcomes; with more, a percentage of their mean says little


@dataclass(frozen=True)
class Choice:
    """What one half chose for one feature."""

    evidence: float  # its z in that half
    difference: Difference  # its p-value is the other half's, one-sided, and allows for nothing yet


def choices(
    design: Design, feature: str, residuals: Residuals, divisions: Sequence[Division], *, seed: int
) -> tuple[Choice | None, ...]:
    """One for each half. `residuals` are those of the feature's compared rows."""
    compared, moving = design.compared(feature), design.moving([feature])
    usable = [own for own in divisions if not own.rests_on & moving]
    if not usable:
        return None, None
    kinds = np.column_stack([own.inside[compared] for own in usable])
    halves, found = assign_folds(design.units, seed=seed, count=2)[compared], list[Choice | None]()
    for choosing in (halves == 0, halves == 1):
        place = (
            likeliest_split(residuals.take(choosing), kinds[choosing], seed=seed) if choosing.any() else None
        )
        found.append(None)
        if place is not None and not cell_obstacle(residuals.sample.take(~choosing), kinds[~choosing, place]):
            with suppress(NotEstimableError):
                found[-1] = _tested(design, feature, residuals, usable[place], choosing)
    return tuple(found)


def _tested(design: Design, feature: str, residuals: Residuals, division: Division, choosing: Mask) -> Choice:
    """A difference must hold on each scale, and not come from a part or whole of the feature."""
    compared = design.compared(feature)
    inside, scales = division.inside[compared], _scales(design, feature, division.inside)
    related = [
        design.treatments[name][compared] == 1
        for name in design.related[feature]
        if name in design.treatments
    ]

    def z_values(rows: Mask) -> Vector:
        half, held = residuals.take(rows), [own[rows] for own in related]
        gaps = (difference(half, inside[rows], scale[rows], held) for scale in scales)
        return np.array(
            [np.sign(gap.estimate) * stats.norm.isf(max(gap.p_value, 1e-300) / 2) for gap in gaps]
        )

    first, second = z_values(choosing), z_values(~choosing)
    sign = np.sign(first[0])
    within, without = (as_interval(effect_among(residuals, side, scales[0])) for side in (inside, ~inside))
    p_value = stats.norm.sf(min(sign * second)) if sign * (within.estimate - without.estimate) > 0 else 1
    found = Difference(segment=division.segment, inside=within, outside=without, p_adjusted=p_value)
    return Choice(max(min(sign * first), 0), found)


def _scales(design: Design, feature: str, inside: Mask) -> list[Vector]:
    """The analysed scale, and the other of amounts and percentages: a tenth more of more is no news."""
    compared, is_log = design.compared(feature), design.elasticities is not None
    analysed = design.relative_elasticities(feature, inside)[compared]
    untreated = compared & (design.treatments[feature] == 0)
    within, without = (design.outcome[untreated & side].mean() for side in (inside, ~inside))
    if not is_log and (min(within, without) <= 0 or np.mean(design.outcome < 0) > MOST_NEGATIVE):
        return [analysed]
    return [analysed, np.where(inside[compared], np.exp(without - within) if is_log else within / without, 1)]


def confirmed(by_feature: Mapping[str, Sequence[Choice | None]]) -> dict[str, Difference]:
    """Each half spends half the level on its choices, in proportion to their likelihood ratios there."""
    found: dict[str, Difference] = {}
    for half in range(2):
        chosen = {name: choice for name, own in by_feature.items() if own and (choice := own[half])}
        evidence = np.minimum([choice.evidence for choice in chosen.values()], DECISIVE)
        shares = special.softmax(evidence**2 / 2) / 2 if chosen else []
        for (name, choice), share in zip(chosen.items(), shares, strict=True):
            p_adjusted = float(choice.difference.p_adjusted / share)
            if p_adjusted < (found[name].p_adjusted if name in found else ALPHA):
                found[name] = choice.difference.model_copy(update={"p_adjusted": p_adjusted})
    return found
