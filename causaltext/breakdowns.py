"""Beyond one effect per feature: its effect by subgroup, and the curve of a count or share."""

from collections.abc import Mapping

import numpy as np

from causaltext.corpus.levels import Levels
from causaltext.design import Design
from causaltext.effects.dose import Dose, dose_response
from causaltext.effects.estimators import Fitted
from causaltext.effects.groups import group_sizes, is_nested
from causaltext.effects.inference import Estimate
from causaltext.effects.overlap import Population
from causaltext.effects.significance import holm
from causaltext.effects.subgroups import difference_p_value, subgroup_effects
from causaltext.findings import Breakdown, Curve, Interval, Point, Subgroup
from causaltext.vectors import Mask, Vector


def by_subgroup(fitted: Fitted, levels: Levels, compared: Mask, population: Population) -> Breakdown:
    codes = levels.codes[compared]
    found = subgroup_effects(fitted, codes, len(levels.names), population)
    subgroups = tuple(
        Subgroup(
            level=level,
            rows=np.sum(codes == code),
            effect=None if isinstance(each, str) else _interval(each),
            reason=each if isinstance(each, str) else None,
        )
        for code, (level, each) in enumerate(zip(levels.names, found, strict=True))
    )
    estimates = [each for each in found if not isinstance(each, str)]
    p_value = difference_p_value(estimates) if len(estimates) > 1 else None
    return Breakdown(subgroups=subgroups, p_value=p_value, p_adjusted=p_value)


def tested_together(breakdowns: Mapping[str, Breakdown]) -> dict[str, Breakdown]:
    p_values = {name: each.p_value for name, each in breakdowns.items() if each.p_value is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())).tolist(), strict=True))
    return {
        name: each.model_copy(update={"p_adjusted": adjusted.get(name)}) for name, each in breakdowns.items()
    }


def mixed_rivals_warning(design: Design, levels: Levels) -> str | None:
    if design.fixed_effects is None or is_nested(design.fixed_effects, levels.codes):
        return None
    return (
        f"Rivals in a --within group differ in {levels.column!r}, so each subgroup's effect is pulled toward "
        "those of the others, and differences are understated. For clean ones, add it to --within."
    )


def _interval(estimate: Estimate) -> Interval:
    return Interval(**{name: getattr(estimate, name) for name in Interval.model_fields})


def dose_of(design: Design, feature: str, values: Vector, seed: int) -> Dose | None:
    rows = design.thinned(design.known(feature), seed)
    if design.groups is not None:
        rows[rows.copy()] = group_sizes(design.groups[rows]) > 1
    return dose_response(values[rows], design.sample(feature, rows).in_double_precision())


def as_curves(doses: Mapping[str, Dose]) -> dict[str, Curve]:
    return {
        name: Curve(
            reference=dose.knots[dose.reference],
            shape=dose.shape(curves=len(doses)),
            points=tuple(
                Point(value=value, estimate=effect, ci_low=effect - margin, ci_high=effect + margin)
                for value, effect, margin in zip(dose.knots, dose.effects, dose.margins, strict=True)
            ),
        )
        for name, dose in doses.items()
    }
