"""From a prepared corpus to a run: the findings, their warnings and the spec."""

from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext import __version__
from causaltext.breakdowns import mixed_rivals_warning
from causaltext.checks.oversights import oversight_warnings
from causaltext.checks.scale import rescaled_outcome, scale_warning
from causaltext.checks.unused import unused_column_warnings
from causaltext.corpus.outcome import Scale
from causaltext.design import TOPIC, Design
from causaltext.effects.estimators import fit_effect
from causaltext.effects.groups import count_distinct, group_sizes
from causaltext.effects.overlap import Population
from causaltext.effects.paper import PAPER_MIN_EFFECT, PAPER_WARNING, fit_as_in_paper
from causaltext.effects.significance import ALPHA
from causaltext.estimation import as_findings, examine_features, finding_warnings
from causaltext.examination import Examiner
from causaltext.findings import Comparison, Finding, Histogram, Run
from causaltext.preparation import Prepared
from causaltext.selection import describe_outcome, fit_index, meets, spec_feature
from causaltext.spec import Provenance, Selection, Spec

HISTOGRAM_BINS = 40


def assemble_run(
    prepared: Prepared, scale: Scale, population: Population, preset: Literal["paper"] | None,
    min_effect: float | None, own_patterns: list[str], *, seed: int, progress: bool,
) -> Run:  # fmt: skip
    corpus, design = prepared.corpus, prepared.design
    examiner = Examiner(
        design=design, fit=fit_as_in_paper if preset else fit_effect, population=population, seed=seed,
        other_scale=None if preset else rescaled_outcome(corpus, scale), levels=corpus.by,
    )  # fmt: skip
    results = examine_features(prepared, examiner, curves=not preset, progress=progress)
    examined = {name: each for name, each in results.items() if not isinstance(each, str)}
    rescaled = {name: each.rescaled for name, each in examined.items() if each.rescaled}
    with threadpool_limits(1):  # the same numbers on any number of cores
        findings = as_findings(prepared, results, seed=seed)
        warnings = [  # the gravest first, since a memo has room for few
            PAPER_WARNING if preset else None,
            *unused_column_warnings(corpus, design, list(examined)),
            scale_warning(findings, rescaled, scale, seed=seed),
            *oversight_warnings(corpus, patterns=own_patterns),
            *prepared.notes,
            *finding_warnings(findings, population),
            mixed_rivals_warning(design, corpus.by) if corpus.by else None,
        ]
    del results, examined, rescaled  # their influences are as long as the corpus

    selection = Selection(
        rule="effect_size" if preset else "significance",
        threshold=ALPHA if not preset else PAPER_MIN_EFFECT if min_effect is None else min_effect,
        smallest_detectable_effect=min(
            (each.diagnostics.smallest_detectable for each in findings if each.diagnostics), default=None
        ),
    )
    spec = _build_spec(prepared, findings, selection, scale, population, seed)
    return Run(
        format_version=3,
        source=corpus.source,
        rows_read=corpus.rows.read,
        preset=preset,
        comparison=_describe_comparison(prepared),
        histogram=_histogram(design, spec.outcome.class_cuts),
        findings=tuple(findings),
        constant_features=tuple(prepared.constant),
        warnings=tuple(filter(None, warnings)),
        spec=spec,
        by=corpus.by.column if corpus.by else None,
        discovery_rows=prepared.discovery_rows,
    )


def _build_spec(
    prepared: Prepared,
    findings: list[Finding],
    selection: Selection,
    scale: Scale,
    population: Population,
    seed: int,
) -> Spec:
    corpus, outcome = prepared.corpus, describe_outcome(prepared.design, scale)
    features = tuple(spec_feature(finding) for finding in findings if meets(finding, selection, outcome))
    return Spec(
        format_version=3,
        columns=corpus.columns,
        row_filters=tuple(corpus.rows.filters),
        strip=corpus.strip,
        outcome=outcome,
        population=population,
        selection=selection,
        features=features,
        index=fit_index(prepared.design, [feature.name for feature in features], seed=seed),
        profile=prepared.profile,
        provenance=Provenance(
            data_hash=corpus.data_hash, rows=len(corpus.outcome), seed=seed, package_version=__version__
        ),
    )


def _describe_comparison(prepared: Prepared) -> Comparison:
    design = prepared.design
    rivals = None if design.groups is None else design.groups[group_sizes(design.groups) > 1]
    return Comparison(
        groups=None if rivals is None else count_distinct(rivals),
        rows_with_rival=None if rivals is None else len(rivals),
        few_groups=design.few_groups,
        clusters=count_distinct(design.clusters),
        clustered_by=prepared.corpus.grouping.clustered_by,
        covariates=tuple(prepared.corpus.covariates),
        topic_dimensions=design.blocks[TOPIC].shape[1] if TOPIC in design.blocks else 0,
        topic_model=prepared.topic_model,
        related={name: tuple(others) for name, others in design.related.items()},
    )


def _histogram(design: Design, cuts: tuple[float, float]) -> Histogram:
    values = design.against_rivals(design.outcome)
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    low, high = min(low, values[values <= cuts[0]].max()), max(high, values[values > cuts[1]].min())
    bins = HISTOGRAM_BINS
    if np.array_equal(values, values.round()):  # whole numbers get bins of a whole width
        width = np.ceil((high - low + 1) / bins)
        bins = int(np.ceil((high - low + 1) / width))
        low, high = low - 0.5, low - 0.5 + bins * width
    return Histogram(
        low=low,
        high=high,
        counts=np.histogram(np.clip(values, low, high), bins, (low, high))[0].tolist(),
        class_rows=np.bincount(np.searchsorted(cuts, values), minlength=3).tolist(),
        negative_share=float(np.mean(design.outcome < 0)),
    )
