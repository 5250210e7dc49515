"""From each feature's estimates to findings: tested together, and shrunk together."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from causaltext.analysis.differences import confirmed
from causaltext.analysis.estimate import Estimated
from causaltext.analysis.gold import label_check
from causaltext.analysis.interactions import Interacted, pairs_of
from causaltext.analysis.prepare import Prepared
from causaltext.effects.dose_response import Dose
from causaltext.effects.groups import count_distinct
from causaltext.effects.inference.bootstrap import adjusted_by_name, family_size, smallest_detectable
from causaltext.effects.inference.shrinkage import negligible_effect, shrink
from causaltext.effects.inference.significance import holm, verdict_of
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.findings import (
    WITHIN_REACH,
    Breakdown,
    Curve,
    Effect,
    Finding,
    Interaction,
    Point,
    ShrunkEffect,
    as_interval,
)


def build_findings(
    prepared: Prepared, results: Mapping[str, Estimated | str]
) -> tuple[list[Finding], list[Interaction]]:
    """Here every test comes to allow for the number of features."""
    design, seed, primary = prepared.design, prepared.options.chosen_seed, prepared.options.primary
    estimated = {name: each for name, each in results.items() if not isinstance(each, str)}
    families: dict[str, dict[str, tuple[Estimate, int]]] = {"combined": {}}
    for name, found in estimated.items():
        for estimator, estimate in found.estimates.items():
            families.setdefault(estimator, {})[name] = estimate
    families["combined"] |= {name: (own.estimate, own.rows) for name, own in interacted(results).items()}
    effects = {estimator: _test_together(family, primary, seed) for estimator, family in families.items()}
    differences = confirmed({name: found.choices for name, found in estimated.items()})
    curves = as_curves({name: each.dose for name, each in estimated.items() if each.dose})
    breakdowns = tested_together({name: found.breakdowns for name, found in estimated.items()})
    diagnostics = {
        name: each.diagnostics.model_copy(
            update={
                "smallest_detectable": smallest_detectable(
                    each.estimates["combined"][0], tests=family_size(name, families["combined"], primary)
                ),
                "degrees_of_freedom": each.estimates["combined"][0].degrees_of_freedom,
            }
        )
        for name, each in estimated.items()
    }

    findings = []
    for name, result in results.items():
        feature, compared = prepared.measured[name], design.compared(name)
        findings.append(
            Finding(
                definition=feature.definition,
                prevalence=np.sum(feature.treatment == 1) / max(design.known(name).sum(), 1),
                rows=compared.sum(),
                groups=None if design.groups is None else count_distinct(design.groups[compared]),
                triggers=() if feature.definition.ramp else feature.triggers,
                examples=(),
                effects={}
                if isinstance(result, str)
                else {own: effects[own][name] for own in result.estimates},
                diagnostics=diagnostics.get(name),
                reason=result if isinstance(result, str) else None,
                curve=curves.get(name),
                breakdowns=breakdowns.get(name, ()),
                difference=differences.get(name),
                concept_check=prepared.concept_checks.get(name),
                asked=name in prepared.asked,
                is_primary=name in primary,
                label_check=(
                    label_check(design, name, None if isinstance(result, str) else result.corrected)
                    if name in design.gold
                    else None
                ),
            )
        )
    return findings, _interactions(prepared, results, effects["combined"])


def interacted(results: Mapping[str, Estimated | str]) -> dict[str, Interacted]:
    """The interactions that have an estimate."""
    found = (
        pair
        for result in results.values()
        if not isinstance(result, str)
        for pair in result.interactions.items()
    )
    return {name: own for name, own in found if not isinstance(own, str)}


def _interactions(
    prepared: Prepared, results: Mapping[str, Estimated | str], effects: Mapping[str, Effect]
) -> list[Interaction]:
    interactions = []
    for pair in pairs_of(prepared.options.interact, prepared.design):
        result = results[pair.feature]
        found = pair.obstacle or (result if isinstance(result, str) else result.interactions[pair.name])
        interactions.append(
            Interaction(
                name=pair.name,
                feature=pair.feature,
                beside=pair.beside,
                effect=effects.get(pair.name),
                together=None if isinstance(found, str) else as_interval(found.together),
                alone=None if isinstance(found, str) else as_interval(found.alone),
                reason=found if isinstance(found, str) else None,
                is_primary=pair.name in prepared.options.primary,
            )
        )
    return interactions


def with_shrunk_effects(
    prepared: Prepared, findings: list[Finding], estimates: Mapping[str, Estimate]
) -> list[Finding]:
    design, sign = prepared.design, 1 if prepared.better == "higher" else -1
    spread = design.spread / design.elasticity()
    negligible = negligible_effect(1 if prepared.options.scale == "log" else design.outcome.mean(), spread)
    shrunk, own = {}, {finding.definition.name: finding for finding in findings}
    for (name, estimate), posterior in zip(
        estimates.items(), shrink(list(estimates.values()), spread), strict=True
    ):
        helps, hurts = (1 - posterior.below(negligible), posterior.below(-negligible))[::sign]
        tests = family_size(name, estimates, prepared.options.primary)
        ratio = smallest_detectable(estimate, tests=tests) / max(abs(posterior.mean), 1e-6 * spread)
        more, (low, high) = max(ratio**2 - 1, 0), posterior.interval
        if own[name].rulings:  # the other way may be the right one
            effect = own[name].effects["combined"]
            low, high = (
                (low, max(high, effect.ci_high)) if posterior.mean > 0 else (min(low, effect.ci_low), high)
            )
        shrunk[name] = ShrunkEffect(
            estimate=posterior.mean,
            std_error=posterior.std,
            ci_low=low,
            ci_high=high,
            probability_helps=helps,
            probability_hurts=hurts,
            more_texts=round(more * len(design.outcome)) if more <= WITHIN_REACH else None,
        )
    return [
        finding.model_copy(update={"shrunk": shrunk.get(finding.definition.name)}) for finding in findings
    ]


def _test_together(
    family: Mapping[str, tuple[Estimate, int]], primary: Collection[str], seed: int
) -> dict[str, Effect]:
    adjusted = adjusted_by_name(
        {name: estimate for name, (estimate, _) in family.items()}, primary, seed=seed
    )
    return {
        name: Effect(
            estimate=estimate.estimate,
            std_error=estimate.std_error,
            ci_low=estimate.ci_low,
            ci_high=estimate.ci_high,
            p_value=estimate.p_value,
            p_adjusted=adjusted[name],
            n=rows,
            verdict=verdict_of(estimate.estimate, adjusted[name]),
        )
        for name, (estimate, rows) in family.items()
    }


def tested_together(breakdowns: Mapping[str, Sequence[Breakdown]]) -> dict[str, tuple[Breakdown, ...]]:
    """Over all features and columns."""
    p_values = {
        (name, own.column): own.p_value
        for name, some in breakdowns.items()
        for own in some
        if own.p_value is not None
    }
    adjusted = dict(zip(p_values, holm(list(p_values.values())).tolist(), strict=True))
    return {
        name: tuple(own.model_copy(update={"p_adjusted": adjusted.get((name, own.column))}) for own in some)
        for name, some in breakdowns.items()
    }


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
