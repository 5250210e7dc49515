"""Beyond one effect per feature: its effect by subgroup, and the curve of a count or share."""

from collections.abc import Mapping

import numpy as np

from causaltext.corpus.levels import Levels
from causaltext.design import Design
from causaltext.effects.dose import dose_response
from causaltext.effects.estimators import Fitted
from causaltext.effects.groups import group_sizes, is_nested
from causaltext.effects.inference import Estimate
from causaltext.effects.overlap import Population
from causaltext.effects.significance import holm
from causaltext.effects.subgroups import difference_p_value, subgroup_effects
from causaltext.findings import Breakdown, Curve, Finding, Interval, Point, Subgroup
from causaltext.preparation import Prepared


def with_breakdowns(
    findings: list[Finding], prepared: Prepared, fitted: Mapping[str, Fitted], population: Population
) -> list[Finding]:
    levels, curves = prepared.corpus.by, _curves(prepared, fitted)
    subgroups = _by_subgroup(prepared.design, fitted, levels, population) if levels else {}
    return [
        each.model_copy(
            update={
                "curve": curves.get(each.definition.name),
                "breakdown": subgroups.get(each.definition.name),
            }
        )
        for each in findings
    ]


def _by_subgroup(
    design: Design, fitted: Mapping[str, Fitted], levels: Levels, population: Population
) -> dict[str, Breakdown]:
    subgroups, p_values = {}, {}
    for name, fit in fitted.items():
        codes = levels.codes[design.compared(name)]
        found = subgroup_effects(fit, codes, len(levels.names), population)
        subgroups[name] = tuple(
            Subgroup(
                level=level,
                rows=np.sum(codes == code),
                effect=None if isinstance(each, str) else _interval(each),
                reason=each if isinstance(each, str) else None,
            )
            for code, (level, each) in enumerate(zip(levels.names, found, strict=True))
        )
        if len(estimates := [each for each in found if not isinstance(each, str)]) > 1:
            p_values[name] = difference_p_value(estimates)
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {
        name: Breakdown(subgroups=each, p_value=p_values.get(name), p_adjusted=adjusted.get(name))
        for name, each in subgroups.items()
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


def _curves(prepared: Prepared, fitted: Mapping[str, Fitted]) -> dict[str, Curve]:
    """Of the counts and shares whose effect is estimable."""
    design, doses = prepared.design, {}
    for name in fitted:
        if (feature := prepared.measured[name]).kind == "presence":
            continue
        rows = design.known(name)
        if design.groups is not None:
            rows[rows.copy()] = group_sizes(design.groups[rows]) > 1
        if dose := dose_response(feature.values[rows], design.sample(name, rows)):
            doses[name] = dose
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
