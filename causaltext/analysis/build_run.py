"""From a prepared corpus to a run: the findings, put through the gate, and the spec."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import chain
from platform import python_version

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext import __version__
from causaltext.analysis.build_findings import build_findings, interacted, with_shrunk_effects
from causaltext.analysis.build_spec import build_spec, full_profile
from causaltext.analysis.concepts import reliability_of
from causaltext.analysis.estimate import Estimated, estimate_again, estimate_features
from causaltext.analysis.examples import best_texts, with_examples
from causaltext.analysis.gate import Gate
from causaltext.analysis.meaning import Reading
from causaltext.analysis.overview import build_overview
from causaltext.analysis.prepare import Prepared
from causaltext.analysis.row_export import exported_columns
from causaltext.analysis.themes import with_descriptions
from causaltext.checks.agreement import agreement_doubts
from causaltext.checks.doubt import Doubt
from causaltext.checks.held_results import held_result_doubts, selection_doubts
from causaltext.checks.left_out_columns import left_out_doubts
from causaltext.checks.scale_dependence import scale_doubt
from causaltext.checks.subjects import subject_doubt
from causaltext.checks.ties_between_rows import tie_doubts
from causaltext.corpus.build import ESTIMABLE_ROWS
from causaltext.effects.estimators import overlap_warning
from causaltext.effects.groups import count_distinct, group_sizes
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.effects.paper_procedure import PAPER_WARNING
from causaltext.experiments.run_history import history_of
from causaltext.run.design import TOPIC, WITHOUT, Design, subject_of
from causaltext.run.findings import Finding
from causaltext.run.run import FORMAT_VERSION, Comparison, Histogram, Remedy, Run
from causaltext.run.selection import with_modifiers

HISTOGRAM_BINS = 40
LIBRARIES = ("EconML", "scikit-learn", "NumPy", "SciPy")  # on which the estimates depend

TOO_FEW = f"an effect takes at least {ESTIMABLE_ROWS} texts"
PRESET_CAUTION = "This analysis copies a research paper's procedure, and is not meant for decisions."
LANGUAGE_CAUTION = (
    "Some of what we look for, such as negative words, can be measured only in English, so this page leaves "
    "it out."
)


def build_run(prepared: Prepared, remedies: Sequence[Remedy], reading: Reading | None) -> Run:
    options, corpus, design = prepared.options, prepared.corpus, prepared.design
    profile = full_profile(prepared)  # first, while the workers are still starting
    results = dict.fromkeys(prepared.wanted, TOO_FEW) if corpus.is_small else estimate_features(prepared)
    with threadpool_limits(1):  # the same numbers on any number of cores
        findings, interactions = build_findings(prepared, results)
    if not corpus.is_small:
        findings = _gated(findings, prepared, results, reading)
    if reading:
        findings = with_descriptions(findings, prepared, reading)
    findings = with_examples(findings, prepared)
    warnings, cautions = ([PAPER_WARNING], [PRESET_CAUTION]) if options.preset else ([], [])
    is_limited = prepared.language.shares or any(prepared.measured[name].obstacle for name in prepared.wanted)
    if is_limited and (warning := prepared.language.warning()):
        warnings.append(warning)
        cautions.append(LANGUAGE_CAUTION)
    extreme = {
        repr(finding.definition.name): (finding.diagnostics.overlap.extreme_rows, finding.rows)
        for finding in findings
        if finding.diagnostics
    }
    warnings += filter(None, [*prepared.notes, overlap_warning(extreme, options.chosen_population)])
    spec = build_spec(prepared, findings, profile)
    with threadpool_limits(1):
        overview = build_overview(prepared)
    totals = corpus.rows.column(corpus.columns.per).numbers().to_numpy() if corpus.columns.per else None
    if options.export_rows:
        design = replace(design, exported=exported_columns(prepared, results))
    run = Run(
        format_version=FORMAT_VERSION,
        source=corpus.source,
        rows_read=corpus.rows.read,
        data_hash=corpus.data_hash,
        preset=options.preset,
        comparison=_describe_comparison(prepared),
        histogram=_histogram(design, spec.outcome.class_cuts),
        findings=tuple(findings),
        constant_features=tuple(prepared.constant),
        warnings=tuple(warnings),
        cautions=tuple(cautions),
        remedies=tuple(remedies),
        spec=spec,
        by=tuple(levels.column for levels in corpus.by),
        interactions=tuple(interactions),
        divisions=len(prepared.divisions) or None,
        discovery_rows=prepared.discovery_rows,
        best_texts=best_texts(corpus.prose, design, totals, sign=spec.outcome.sign),
        history=history_of(corpus, design.rivals),
        overview=overview,
        versions={"causaltext": __version__, "Python": python_version()}
        | {name: version(name) for name in (("torch",) if options.preset else LIBRARIES)},
    )
    return with_modifiers(run.holding(design, None))


def _gated(
    findings: list[Finding],
    prepared: Prepared,
    results: Mapping[str, Estimated | str],
    reading: Reading | None,
) -> list[Finding]:
    options, corpus, design, seed = (
        prepared.options,
        prepared.corpus,
        prepared.design,
        prepared.options.chosen_seed,
    )
    estimated = {name: result for name, result in results.items() if not isinstance(result, str)}
    combined = {name: result.estimates["combined"][0] for name, result in estimated.items()}
    rescaled = {name: result.rescaled for name, result in estimated.items() if result.rescaled}
    with threadpool_limits(1):  # the same numbers on any number of cores
        names, pairs = list(combined), {name: own.estimate for name, own in interacted(results).items()}
        gate = Gate(findings, combined, seed=seed, primary=options.primary, interactions=pairs)
        for doubt in chain(
            [Doubt("theme", [name for name in names if name in prepared.mere_subjects])],
            selection_doubts(corpus, options, names),
            held_result_doubts(corpus, design, options, names),
            left_out_doubts(corpus, design, options, names, leaning=gate.leaning),
            tie_doubts(corpus, design, options, names, leaning=gate.leaning),
            [scale_doubt(findings, rescaled, options.scale, leaning=gate.leaning, seed=seed)],
            agreement_doubts(findings),
            [
                subject_doubt(
                    combined,
                    _without_subjects(prepared, gate.leaning),
                    partial(reliability_of, prepared, reading),
                )
            ],
        ):
            gate.rule(doubt, partial(estimate_again, options))
        return (
            gate.findings if options.preset else with_shrunk_effects(prepared, gate.findings, gate.cautious)
        )


def _without_subjects(prepared: Prepared, names: Sequence[str]) -> dict[str, Estimate]:
    """Of those that are named concepts."""
    design = prepared.design
    if not (concepts := [name for name in names if subject_of(name) in design.blocks]):
        return {}
    blocks = {name: block for name, block in design.blocks.items() if name not in map(subject_of, concepts)}
    return estimate_again(prepared.options, replace(design, blocks=blocks), concepts)


def _describe_comparison(prepared: Prepared) -> Comparison:
    design = prepared.design
    others = [
        name
        for name in design.blocks
        if name != TOPIC and not name.startswith(WITHOUT) and name not in design.treatments
    ]
    rivals = None if design.groups is None else design.groups[group_sizes(design.groups) > 1]
    return Comparison(
        groups=None if rivals is None else count_distinct(rivals),
        rows_with_rival=None if rivals is None else len(rivals),
        few_groups=design.few_groups,
        clusters=count_distinct(design.clusters),
        clustered_by=prepared.corpus.grouping.clustered_by,
        covariates=(
            *prepared.corpus.covariates,
            *(name for name in others if name not in prepared.corpus.covariates),
        ),
        topic_dimensions=design.blocks[TOPIC].shape[1] if TOPIC in design.blocks else 0,
        topic_model=prepared.options.topic_model,
        related={name: tuple(parts) for name, parts in design.related.items()},
        periods=None if design.periods is None else count_distinct(design.periods),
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
