"""From each feature's estimates to findings: tested together, with examples from the user's own texts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from causaltext.analysis.estimate import (
    Estimated,
)
from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Codes, Mask
from causaltext.base.markup import Prose
from causaltext.effects.bootstrap import adjusted_p_values, smallest_detectable
from causaltext.effects.dose_response import Dose
from causaltext.effects.estimators import overlap_warning
from causaltext.effects.groups import count_distinct
from causaltext.effects.inference import Estimate
from causaltext.effects.overlap import Population
from causaltext.effects.significance import holm, verdict_of
from causaltext.features.lexicon import Span
from causaltext.features.measure import Measured
from causaltext.run.findings import Breakdown, Curve, Effect, Example, Finding, Point

PAIRS = 2
EXCERPT = 220  # characters


def build_findings(prepared: Prepared, results: Mapping[str, Estimated | str]) -> list[Finding]:
    """Here every test comes to allow for the number of features."""
    design, seed = prepared.design, prepared.options.chosen_seed
    estimated = {name: each for name, each in results.items() if not isinstance(each, str)}
    effects = {
        estimator: _test_together({name: each.estimates[estimator] for name, each in estimated.items()}, seed)
        for estimator in next((each.estimates for each in estimated.values()), ())
    }
    curves = as_curves({name: each.dose for name, each in estimated.items() if each.dose})
    breakdowns = tested_together({name: each.breakdown for name, each in estimated.items() if each.breakdown})
    diagnostics = {
        name: each.diagnostics.model_copy(
            update={
                "smallest_detectable": smallest_detectable(
                    each.estimates["combined"][0], tests=len(estimated)
                )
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
                examples=example_pairs(feature, prepared.corpus.prose, compared, design.groups, seed=seed),
                effects={estimator: family[name] for estimator, family in effects.items() if name in family},
                diagnostics=diagnostics.get(name),
                reason=result if isinstance(result, str) else None,
                curve=curves.get(name),
                breakdown=breakdowns.get(name),
                concept_check=prepared.concept_checks.get(name),
            )
        )
    return findings


def _test_together(family: Mapping[str, tuple[Estimate, int]], seed: int) -> dict[str, Effect]:
    adjusted = adjusted_p_values([estimate for estimate, _ in family.values()], seed=seed)
    return {
        name: Effect(
            estimate=estimate.estimate,
            std_error=estimate.std_error,
            ci_low=estimate.ci_low,
            ci_high=estimate.ci_high,
            p_value=estimate.p_value,
            p_adjusted=p_adjusted,
            n=rows,
            verdict=verdict_of(estimate.estimate, p_adjusted),
        )
        for (name, (estimate, rows)), p_adjusted in zip(family.items(), adjusted, strict=True)
    }


def finding_warnings(findings: Sequence[Finding], population: Population) -> Iterator[str]:
    extreme = {
        repr(each.definition.name): (each.diagnostics.overlap.extreme_rows, each.rows)
        for each in findings
        if each.diagnostics
    }
    if warning := overlap_warning(extreme, population):
        yield warning
    for finding in findings:
        if finding.contradicts_curve:
            yield (
                f"The curve of {finding.definition.name!r} runs against its verdict, so the effect is not "
                f"one of "
                "simply more or less. Look at the curve in the report before you act on it."
            )
        if not finding.estimators_agree:
            yield (
                f"The neural and EconML estimators disagree about {finding.definition.name!r}, so its result "
                "depends on the model. Treat it as unsettled, whatever its verdict."
            )


def example_pairs(
    feature: Measured, prose: Sequence[Prose], compared: Mask, groups: Codes | None, *, seed: int
) -> tuple[Example, ...]:
    """Texts with the feature, each beside one without (a rival, given groups). Drawn blind to the outcome."""
    rng = np.random.default_rng(seed)
    has, lacks = compared & (feature.treatment == 1), compared & (feature.treatment == 0)
    examples = []
    for row in rng.permutation(np.flatnonzero(has))[: PAIRS if lacks.any() else 0]:
        rival = rng.choice(np.flatnonzero(lacks if groups is None else lacks & (groups == groups[row])))
        for each in (row, rival):
            pieces = _excerpt(prose[each].text, feature.spans(prose[each]))
            examples.append(Example(has_feature=each == row, pieces=pieces))
    return tuple(examples)


def _excerpt(text: str, spans: Sequence[Span]) -> tuple[tuple[str, bool], ...]:
    """A stretch around the first trigger, split into plain and triggering pieces."""
    late = len(text) > EXCERPT and spans and spans[0][0] > EXCERPT // 2
    first = text.find(" ", spans[0][0] - EXCERPT // 2, spans[0][0]) + 1 or spans[0][0] if late else 0
    last, position = min(first + EXCERPT, len(text)), first
    pieces = [("… " if first else "", False)]
    for start, end in spans:
        if position <= start < last:
            pieces += [(text[position:start], False), (text[start : min(end, last)], True)]
            position = min(end, last)
    pieces.append((text[position:last] + ("…" if last < len(text) else ""), False))
    return tuple(piece for piece in pieces if piece[0])


def tested_together(breakdowns: Mapping[str, Breakdown]) -> dict[str, Breakdown]:
    p_values = {name: each.p_value for name, each in breakdowns.items() if each.p_value is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())).tolist(), strict=True))
    return {
        name: each.model_copy(update={"p_adjusted": adjusted.get(name)}) for name, each in breakdowns.items()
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
