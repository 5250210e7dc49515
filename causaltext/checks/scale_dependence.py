"""Whether a verdict would differ on the other scale, without fitting everything twice.

The propensities do not depend on the outcome, so they are kept, beside a ridge regression of the new one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from causaltext.base.arrays import Vector
from causaltext.base.errors import InputError
from causaltext.checks.doubt import Doubt
from causaltext.corpus.build import Corpus
from causaltext.corpus.outcome import Scale, define_outcome
from causaltext.effects.estimators import Fitted
from causaltext.effects.groups import demean
from causaltext.effects.inference.bootstrap import adjusted_by_name
from causaltext.effects.inference.scores import score
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import Estimate, infer
from causaltext.effects.learners.folds import MOST_LEARNED, assign_folds, in_batches, thin
from causaltext.effects.learners.linear import ridge
from causaltext.effects.observations import HeldOutFits
from causaltext.run.findings import Finding, primary_names

NO_SIGN = 0.1  # a p-value above which the other scale does not even lean the same way
FAR_WEAKER = 2 / 3  # of the z on the other scale


def rescaled_outcome(corpus: Corpus, scale: Scale) -> Vector | None:
    """The outcome on the other scale than `scale`, if that could make a difference."""
    column, columns = corpus.rows.column, corpus.columns
    try:
        per = column(columns.per) if columns.per else None
        outcome = define_outcome(column(columns.outcome), per, "log" if scale == "raw" else "raw")
    except InputError:  # the outcome has no logarithm
        return None
    return None if len(np.unique(outcome)) == 2 else outcome


def scale_doubt(
    findings: Sequence[Finding],
    estimates: Mapping[str, Estimate],
    scale: Scale,
    *,
    leaning: Collection[str],
    seed: int,
) -> Doubt:
    """`estimates` are those on the other scale. A verdict that only just fails there has not changed."""
    adjusted = adjusted_by_name(estimates, primary_names(findings), seed=seed)
    changed = []
    for finding in findings:
        if (here := finding.effect) and (there := estimates.get(name := finding.definition.name)):
            opposed = here.estimate * there.estimate < 0
            is_reversed = name in leaning and opposed and there.p_value < ALPHA
            # A skewed outcome leaves the raw scale little power, so its silence does not count.
            is_only_here = (
                here.verdict != "unclear" and scale == "raw" and (opposed or there.p_value > NO_SIGN)
            )
            is_far_weaker = stats.norm.isf(here.p_value / 2) < FAR_WEAKER * stats.norm.isf(there.p_value / 2)
            is_only_there = (
                adjusted[name] < ALPHA and here.verdict == "unclear" and (opposed or is_far_weaker)
            )
            if is_reversed or is_only_here or is_only_there:
                changed.append(name)
    return Doubt("scale", changed, if_yes=("--aim", "total"), if_no=("--aim", "typical"))


def rescaled_estimate(fitted: Fitted, outcome: Vector, seed: int) -> Estimate:
    sample = replace(fitted.sample, outcome=outcome)
    some = sample.take(thin(sample.groups, sample.treated, MOST_LEARNED, seed=seed, spare_rare=True))
    free = np.column_stack([np.ones(len(some.treated)), demean(some.treated * 1.0, some.groups)])
    folds = assign_folds(some.units, seed=seed, treated=some.treated)
    centred = demean(some.in_double_precision().covariates, some.groups)
    _, effect, *slopes = ridge(free, centred, some.response, folds).coefficients
    explained = effect * sample.treated
    for rows in in_batches(np.arange(len(outcome)), None):
        explained[rows] += sample.covariates[rows] @ slopes
    untreated = sample.response.mean() + demean(explained, sample.groups) - effect * sample.treated
    fits = HeldOutFits(fitted.propensity, untreated + effect, untreated)
    return infer(score(sample.response, sample.treated, fits, fitted.scores["combined"].weights), sample)
