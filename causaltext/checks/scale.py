"""Whether a verdict would differ on the other scale, without fitting everything twice.

The propensities do not depend on the outcome, so they are kept, beside a ridge regression of the new one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from causaltext.corpus.outcome import Scale, define_outcome
from causaltext.corpus.table import Corpus
from causaltext.design import Design
from causaltext.effects.bootstrap import adjusted_p_values
from causaltext.effects.estimators import Fitted
from causaltext.effects.folds import assign_folds
from causaltext.effects.groups import demean
from causaltext.effects.inference import Estimate, infer
from causaltext.effects.linear import ridge
from causaltext.effects.sample import HeldOutFits, Sample
from causaltext.effects.scores import score
from causaltext.effects.significance import verdict_of
from causaltext.errors import InputError
from causaltext.findings import Finding
from causaltext.report.sentences import listing

NO_SIGN = 0.1  # a p-value above which the other scale does not even lean the same way


def scale_warning(
    corpus: Corpus,
    design: Design,
    findings: Sequence[Finding],
    fitted: Mapping[str, Fitted],
    scale: Scale,
    *,
    seed: int,
) -> str | None:
    other: Scale = "log" if scale == "raw" else "raw"
    column, columns = corpus.rows.column, corpus.columns
    try:
        outcome = define_outcome(column(columns.outcome), column(columns.per) if columns.per else None, other)
    except InputError:  # the outcome has no logarithm
        return None
    if len(np.unique(outcome)) == 2:
        return None
    rescaled = replace(design, outcome=outcome)
    estimates = {name: _estimate(rescaled.sample(name), each, seed) for name, each in fitted.items()}
    adjusted = dict(zip(estimates, adjusted_p_values(list(estimates.values()), seed=seed), strict=True))
    changed = []
    for finding in findings:
        if own := finding.effect:
            name = finding.definition.name
            there, opposed = estimates[name], own.estimate * estimates[name].estimate < 0
            verdict = verdict_of(there.estimate, adjusted[name])
            # A verdict that only just passes on one scale and only just fails on the other has not changed.
            if (own.verdict != "unclear" and (opposed or there.p_value > NO_SIGN)) or (
                verdict != "unclear" and (opposed or own.p_value > NO_SIGN)
            ):
                changed.append(f"{name!r} ({own.verdict} here, {verdict} there)")
    if not changed:
        return None
    return (
        f"The verdict depends on the scale: a quick fit on the {other} scale differs for {listing(changed)}. "
        "The raw scale describes the total, which a few hits can sway, and the log scale a typical text. "
        f"Run --scale {other} too, and report the one that fits your question."
    )


def _estimate(sample: Sample, fitted: Fitted, seed: int) -> Estimate:
    treated, response = sample.treated * 1.0, sample.response
    free = np.column_stack([np.ones(len(treated)), demean(treated, sample.groups)])
    covariates = demean(sample.covariates, sample.groups)
    folds = assign_folds(sample.units, seed=seed, treated=sample.treated)
    coefficients = ridge(free, covariates, response, folds).coefficients
    untreated = np.hstack([free, covariates]) @ coefficients - coefficients[1] * treated
    fits = HeldOutFits(fitted.propensity, untreated + coefficients[1], untreated)
    return infer(score(response, sample.treated, fits, fitted.scores["combined"].weights), sample)
