"""Options as a run stores them, and as far as a run that stored none reveals them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from causaltext.analysis.options import AnalysisOptions
from causaltext.base.arguments import as_names
from causaltext.corpus.conditions import Condition
from causaltext.corpus.read import Source, as_paths
from causaltext.features.builtin import DEFAULTS
from causaltext.features.named_concepts import read_concepts
from causaltext.features.subtitle import SUBTITLE_KINDS
from causaltext.features.word_lists import read_word_list
from causaltext.run.request import Request, shown_path
from causaltext.run.run import Run

# Code cannot be stored, and texts go to another machine only when the user says so each time.
NEVER_STORED = ("functions", "endpoint", "scheduler", "progress")
PATHS = (
    "word_classes",
    "encoder",
    "labeller",
    "topic_model",
    "gold",
    "tests",
)  # each may name a file or a folder


def as_request(data: Source, keywords: Mapping[str, Any]) -> Request:
    """`keywords` are valid ones of `analyze`. Word lists and concepts are stored whole, not as files."""
    options, paths = {}, []
    for field in fields(AnalysisOptions):
        name, value = field.name, keywords.get(field.name)
        if field.default == () or name == "outcome":
            value = list(as_names(value))
        if name in NEVER_STORED or value in (None, "", [], {}, field.default):
            continue
        if name == "word_lists":
            value = {key: read_word_list(key, source).written for key, source in value.items()}
        elif name == "concepts":
            concepts = read_concepts(value).items()
            value = {key: concept if concept.yes else concept.description for key, concept in concepts}
        elif name in PATHS:
            value, is_path = _located(value)
            if is_path:
                paths.append(name)
        options[name] = to_jsonable_python(value, fallback=lambda number: number.item())
    files = () if isinstance(data, pd.DataFrame) else tuple(map(shown_path, as_paths(data)))
    return Request(
        files=files, options=options, paths=tuple(paths), had_endpoint=bool(keywords.get("endpoint"))
    )


def _located(value: str | PathLike[str] | Mapping[str, Any]) -> tuple[Any, bool]:
    """With any path made absolute, so that it holds from another folder, and whether there was one."""
    if isinstance(value, Mapping):  # of files or columns
        paths = {key: Path(place).expanduser() for key, place in value.items()}
        files = {key: str(path.resolve()) for key, path in paths.items() if path.is_file()}
        return {key: files.get(key, str(place)) for key, place in value.items()}, bool(files)
    path = Path(value).expanduser()
    return (str(path.resolve()), True) if path.exists() or path.is_absolute() else (str(value), False)


def request_of(run: Run) -> Request:
    """The stored one, or else what the spec and the findings show of it."""
    if run.request:
        return run.request
    spec, covariates = run.spec, run.comparison.covariates
    own = [finding.definition for finding in run.findings if not finding.definition.discovered]
    where = (
        Condition(rule.column, rule.operator, rule.value or "") for rule in spec.row_filters if rule.operator
    )
    keywords = {
        **spec.columns.model_dump(exclude={"features"}),
        "feature_columns": spec.columns.features,
        "scale": spec.outcome.scale,
        "better": spec.outcome.better if spec.format_version >= 5 else None,
        "where": list(map(str, where)),
        "strip": spec.strip,
        "by": run.by,
        "context_text": next(iter(_described(covariates, " (text)")), None),
        "features": _chosen_features(run),
        "patterns": {feature.name: feature.pattern for feature in own if feature.pattern},
        "word_lists": {feature.name: feature.words for feature in own if feature.source == "words"},
        "concepts": {
            feature.name: feature.concept.description
            for feature in own
            if feature.concept and not feature.concept.is_automatic
        },
        "discover": run.discovery_rows is not None,
        "meaning": run.forecasting is not None,
        "population": spec.population,
        "weights": spec.weights,
        "topic_model": run.comparison.topic_model,
        "preset": run.preset,
        "min_effect": spec.selection.threshold if run.preset else None,
        "seed": spec.provenance.seed,
    }
    return as_request(pd.DataFrame(), keywords)


def _described(covariates: Sequence[str], suffix: str) -> list[str]:
    return [name.removesuffix(suffix) for name in covariates if name.endswith(suffix)]


def _chosen_features(run: Run) -> list[str]:
    """The estimated built-ins, if others were measured only to be held fixed."""
    estimated = [finding.definition for finding in run.findings]
    passed_over = run.comparison.related.keys() - {feature.name for feature in estimated}
    if passed_over.isdisjoint(feature.name for feature in DEFAULTS):
        return []
    named = [feature for feature in estimated if not (feature.discovered or feature.is_automatic_concept)]
    return [feature.name for feature in named if feature.label not in SUBTITLE_KINDS]
