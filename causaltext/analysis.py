"""`analyze`: from a table of texts to effects, a report and a spec."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from causaltext import __version__
from causaltext.corpus.outcome import Scale
from causaltext.corpus.roles import Columns, as_names
from causaltext.corpus.table import Source, build_corpus, read_source
from causaltext.design import TOPIC, Design
from causaltext.effects.estimators import fit_effect
from causaltext.effects.groups import count_distinct, group_sizes
from causaltext.effects.inference import ALPHA
from causaltext.effects.overlap import Population
from causaltext.effects.paper import PAPER_MIN_EFFECT, PAPER_SEED, PAPER_WARNING, fit_as_in_paper
from causaltext.errors import InputError, check_choice, check_seed
from causaltext.estimation import estimate_features, finding_warnings
from causaltext.findings import Comparison, Finding, Histogram, Run
from causaltext.preparation import Prepared, prepare
from causaltext.result import Analysis, check_destination
from causaltext.selection import describe_outcome, fit_index, meets, spec_feature
from causaltext.spec import Provenance, Selection, Spec

HISTOGRAM_BINS = 40


def analyze(
    data: Source,
    *,
    text: str,
    outcome: str,
    per: str | None = None,
    scale: Scale = "raw",
    within: str | Sequence[str] = (),
    cluster: str | None = None,
    adjust: str | Sequence[str] = (),
    features: str | Sequence[str] = (),
    patterns: Mapping[str, str] | None = None,
    feature_columns: str | Sequence[str] = (),
    functions: Mapping[str, Callable[[str], float]] | None = None,
    population: Population | None = None,
    topic_model: str | None = None,
    preset: Literal["paper"] | None = None,
    min_effect: float | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> Analysis:
    """Estimate each feature's average effect on the outcome, assuming that no confounder is unmeasured.

    `data` is a DataFrame, a path or several paths. The options are those of `causaltext analyze`, and
    `functions` adds features that map a cleaned text to a number. Raises InputError on bad input.
    """
    columns = Columns(
        text=text,
        outcome=outcome,
        per=per,
        within=as_names(within),
        cluster=cluster,
        adjust=as_names(adjust),
        features=as_names(feature_columns),
    )
    population = population or ("overlap" if columns.within else "all")
    seed = seed if seed is not None else PAPER_SEED if preset else 0
    check_seed(seed)
    check_choice("scale", scale, ("raw", "log"))
    check_choice("population", population, ("all", "overlap"))
    check_choice("decimal", decimal or ".", (".", ","))
    _check_preset(preset, min_effect, columns)
    if out is not None:
        check_destination(Path(out))

    corpus = build_corpus(
        read_source(data, encoding=encoding, sheet=sheet), columns, scale=scale, decimal=decimal
    )
    prepared = prepare(
        corpus,
        features=as_names(features),
        patterns=patterns,
        functions=functions,
        raw_counts=preset is not None,
        topic_model=topic_model,
        seed=seed,
        progress=progress,
    )
    fit = partial(fit_as_in_paper if preset else fit_effect, population=population, seed=seed)
    findings = estimate_features(prepared, fit, seed=seed, progress=progress)

    selection = Selection(
        rule="effect_size" if preset else "significance",
        threshold=ALPHA if not preset else PAPER_MIN_EFFECT if min_effect is None else min_effect,
        smallest_detectable_effect=min(
            (each.diagnostics.smallest_detectable for each in findings if each.diagnostics), default=None
        ),
    )
    spec = _build_spec(prepared, findings, selection, scale, population, seed)
    warnings = [
        *([PAPER_WARNING] if preset else []),
        *prepared.notes,
        *finding_warnings(findings, population),
    ]
    run = Run(
        format_version=1,
        source=corpus.source,
        rows_read=corpus.rows_read,
        preset=preset,
        comparison=_describe_comparison(prepared),
        histogram=_histogram(prepared.design, spec.outcome.class_cuts),
        findings=tuple(findings),
        constant_features=tuple(prepared.constant),
        warnings=tuple(warnings),
        spec=spec,
    )
    analysis = Analysis(run, prepared.design)
    if out is not None:
        analysis.save(out)
    return analysis


def _check_preset(preset: str | None, min_effect: float | None, columns: Columns) -> None:
    if preset is None:
        if min_effect is not None:
            raise InputError("--min-effect belongs to --preset paper. Add the preset, or leave it out.")
        return
    check_choice("preset", preset, ("paper",))
    if columns.within:
        raise InputError("The paper's procedure has no groups. Leave out --within or --preset paper.")
    if min_effect is not None and not 0 <= min_effect < np.inf:
        raise InputError(f"--min-effect is a size in standard deviations, such as 0.1, not {min_effect}.")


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
        format_version=1,
        columns=corpus.columns,
        row_filters=corpus.row_filters,
        outcome=outcome,
        population=population,
        selection=selection,
        features=features,
        index=fit_index(prepared.design, [feature.name for feature in features], seed=seed),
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
