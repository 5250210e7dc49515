"""From a design to findings: fit every feature, test them together, and note what a reader should know."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from causaltext.checks.diagnostics import diagnose
from causaltext.effects.bootstrap import adjusted_p_values
from causaltext.effects.estimators import Fitted, overlap_warning
from causaltext.effects.groups import count_distinct
from causaltext.effects.inference import Estimate, infer
from causaltext.effects.overlap import NotEstimableError, Population
from causaltext.effects.sample import Sample
from causaltext.effects.scores import raw_difference
from causaltext.effects.significance import verdict_of
from causaltext.findings import Effect, Finding
from causaltext.preparation import Prepared
from causaltext.report.examples import commonest_triggers, example_pairs
from causaltext.work import in_parallel, tracked


def estimate_features(
    prepared: Prepared, fit: Callable[[Sample], Fitted], *, seed: int, progress: bool
) -> tuple[list[Finding], dict[str, Fitted]]:
    """The findings, and the fits of those that are estimable."""
    design, texts = prepared.design, [prose.text for prose in prepared.corpus.prose]
    results = in_parallel(_try, ((fit, design.sample(name)) for name in prepared.wanted))
    estimates: dict[str, dict[str, tuple[Estimate, int]]] = {}  # by estimator, then feature
    fitted, reasons = {}, {}
    steps = tracked(results, "Estimating effects", total=len(prepared.wanted), show=progress)
    for name, result in zip(prepared.wanted, steps, strict=True):
        if isinstance(result, str):
            reasons[name] = result if prepared.measured[name].varies else _constant(design.treatments[name])
            continue
        fitted[name], pooled = result, design.pooled(name)
        naive = infer(raw_difference(pooled.outcome, pooled.treated), pooled)
        estimates.setdefault("naive", {})[name] = naive, len(pooled.outcome)
        for estimator, scores in result.scores.items():
            estimates.setdefault(estimator, {})[name] = (
                result.estimate(estimator),
                int(np.count_nonzero(scores.weights)),
            )
    effects = {estimator: _test_together(family, seed) for estimator, family in estimates.items()}

    findings = []
    for name in prepared.wanted:
        feature, compared = prepared.measured[name], design.compared(name)
        findings.append(
            Finding(
                definition=feature.definition,
                prevalence=np.sum(feature.treatment == 1) / max(design.known(name).sum(), 1),
                rows=compared.sum(),
                groups=None if design.groups is None else count_distinct(design.groups[compared]),
                triggers=() if feature.definition.ramp else commonest_triggers(feature, texts),
                examples=example_pairs(feature, texts, compared, design.groups, seed=seed),
                effects={estimator: family[name] for estimator, family in effects.items() if name in family},
                diagnostics=diagnose(design, name, fitted[name], tests=len(fitted))
                if name in fitted
                else None,
                reason=reasons.get(name),
            )
        )
    return findings, fitted


def _try(fit: Callable[[Sample], Fitted], sample: Sample) -> Fitted | str:
    try:
        fitted = fit(sample)
    except NotEstimableError as reason:
        return str(reason)
    # The design has the covariates already; a copy per feature would only fill memory.
    return replace(fitted, sample=replace(fitted.sample, covariates=np.empty((len(fitted.propensity), 0))))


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
