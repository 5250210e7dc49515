"""From a design to findings: fit every feature, test them together, and note what a reader should know."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from causaltext.breakdowns import as_curves, tested_together
from causaltext.effects.bootstrap import adjusted_p_values, smallest_detectable
from causaltext.effects.estimators import overlap_warning
from causaltext.effects.groups import count_distinct
from causaltext.effects.inference import Estimate
from causaltext.effects.overlap import Population
from causaltext.effects.significance import verdict_of
from causaltext.examination import Examined, Examiner
from causaltext.findings import Effect, Finding
from causaltext.preparation import Prepared
from causaltext.report.examples import example_pairs
from causaltext.work import in_parallel, tracked


def examine_features(
    prepared: Prepared, examiner: Examiner, *, curves: bool, progress: bool
) -> dict[str, Examined | str]:
    wanted = [prepared.measured[name] for name in prepared.wanted]
    tasks = (
        (each.definition.name, each.values if curves and each.kind != "presence" else None) for each in wanted
    )
    steps = tracked(in_parallel(examiner, tasks), "Estimating effects", total=len(wanted), show=progress)
    return {
        name: result if prepared.measured[name].varies else _constant(prepared.design.treatments[name])
        for name, result in zip(prepared.wanted, steps, strict=True)
    }


def as_findings(prepared: Prepared, results: Mapping[str, Examined | str], *, seed: int) -> list[Finding]:
    """Here every test comes to allow for the number of features."""
    design, examined = (
        prepared.design,
        {name: each for name, each in results.items() if not isinstance(each, str)},
    )
    effects = {
        estimator: _test_together({name: each.estimates[estimator] for name, each in examined.items()}, seed)
        for estimator in next((each.estimates for each in examined.values()), ())
    }
    curves = as_curves({name: each.dose for name, each in examined.items() if each.dose})
    breakdowns = tested_together({name: each.breakdown for name, each in examined.items() if each.breakdown})
    diagnostics = {
        name: each.diagnostics.model_copy(
            update={
                "smallest_detectable": smallest_detectable(each.estimates["combined"][0], tests=len(examined))
            }
        )
        for name, each in examined.items()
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
            )
        )
    return findings


def _constant(treatment: np.ndarray) -> str:
    return (
        "every text has it"
        if (treatment == 1).any()
        else "no text has it (markup and web addresses aside), or all have the same amount"
    )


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
        if not finding.estimators_agree:
            yield (
                f"The neural and EconML estimators disagree about {finding.definition.name!r}, so its result "
                "depends on the model. Treat it as unsettled, whatever its verdict."
            )
