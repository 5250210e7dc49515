"""Checked labels: reading them, making sure that they are a random sample, and scoring a feature by them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score, roc_auc_score

from causaltext.analysis.concepts import as_judgement
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Vector
from causaltext.base.errors import InputError
from causaltext.base.markup import strip_markup
from causaltext.checks.label_sample import picked_by
from causaltext.corpus.columns import find_column
from causaltext.corpus.label_sheets import FIRST_LABELS, read_labels, read_sheet
from causaltext.corpus.read import Tables
from causaltext.effects.label_correction import FEWEST_CHECKED, Corrected
from causaltext.features.named_concepts import read_concepts
from causaltext.run.design import Design
from causaltext.run.findings import LabelCheck

RANDOM = f"Label about {FIRST_LABELS} texts drawn at random, such as those that a run with a concept lists."


def gold_columns(tables: Tables, options: AnalysisOptions) -> dict[str, str]:
    """By feature. The other features' labels are in files."""
    (source, table), columns = tables[0], {}
    for feature, place in (options.gold or {}).items():
        if str(place) in table.columns or not Path(place).expanduser().is_file():
            if Path(place).suffix.lower() in (".csv", ".xlsx") and str(place) not in table.columns:
                raise InputError(f"There is no file {place}. Check the path.")
            columns[feature] = find_column(table, str(place), source)
    return columns


def read_gold(prepared: Prepared) -> dict[str, Vector]:
    """By feature: 1, 0, or NaN where a row was not checked."""
    corpus, options, rivals = prepared.corpus, prepared.options, prepared.design.rivals
    columns, found = gold_columns(corpus.rows.tables, options), {}
    for feature, place in (options.gold or {}).items():
        if (column := columns.get(feature)) in corpus.columns.names():
            raise InputError(f"Column {column!r} holds checked labels, so it can have no other role.")
        found[feature] = labels = (
            read_labels(corpus.rows.column(column))
            if column
            else read_sheet(Path(place).expanduser(), corpus.unstripped_texts(), rivals)
        )
        yes, no = np.sum(labels == 1), np.sum(labels == 0)
        if min(yes, no) < FEWEST_CHECKED:
            raise InputError(
                f"{place} has {yes} yes and {no} no for {feature!r}, and needs at least {FEWEST_CHECKED} of "
                f"each. An empty cell is not a no. {RANDOM}"
            )
    return found


def with_gold(prepared: Prepared, gold: Mapping[str, Vector]) -> Prepared:
    """Those features' effects are then corrected."""
    signals = {name: np.arcsinh(prepared.measured[name].values) for name in gold}
    design = replace(prepared.design, gold=gold, signals=signals)
    for name in gold:
        for problem in _signs_of_picking(prepared, design, name):
            raise InputError(f"The checked labels for {name!r} are no random sample: {problem}. {RANDOM}")
        if prepared.measured[name].definition.source in ("column", "function") and design.known(name).any():
            design = as_judgement(prepared, design, name)
    return replace(
        prepared,
        design=design,
        wanted=list(dict.fromkeys([*prepared.wanted, *gold])),
        asked=list(dict.fromkeys([*prepared.asked, *gold])),
    )


def _signs_of_picking(prepared: Prepared, design: Design, name: str) -> Iterator[str]:
    corpus, options = prepared.corpus, prepared.options
    is_checked, rows = ~np.isnan(design.gold[name]), design.checkable(name)
    if described := read_concepts(options.concepts).get(name):
        examples = {strip_markup(text).text for text in (*described.yes, *described.no)}
        checked = list(compress(corpus.unstripped_texts(), is_checked))
        if sum(text in examples for text in checked) > len(checked) / 4:
            yield "many are the concept's own examples"
    traits = {"how they were measured": design.signals[name], "their results": design.outcome}
    if corpus.moments is not None:
        traits["when they were published"] = corpus.moments
    if name not in gold_columns(corpus.rows.tables, options):
        traits["their place in the table, which may have grown since"] = np.arange(len(rows), dtype=float)
    sets = design.units if design.rivals is None else design.rivals
    if rows.any() and (
        trait := picked_by(
            is_checked[rows], {key: values[rows] for key, values in traits.items()}, sets[rows]
        )
    ):
        yield f"those texts differ from the others in {trait}"


def label_check(design: Design, name: str, corrected: Corrected | None) -> LabelCheck | None:
    """How the feature as measured agrees with the checked labels."""
    rows = ~np.isnan(design.gold[name]) & design.known(name)
    truth, measured = design.gold[name][rows], design.treatments[name][rows]
    if len(np.unique(truth)) < 2:
        return None
    return LabelCheck(
        checked=len(truth),
        yes=truth.sum(),
        precision=precision_score(truth, measured, zero_division=0),
        recall=recall_score(truth, measured),
        kappa=cohen_kappa_score(truth, measured),
        auc=roc_auc_score(truth, design.signals[name][rows]),
        labels_to_halve=corrected.labels_to_halve if corrected else None,
        least_error=np.sqrt(1 - corrected.from_labels) if corrected else None,
    )
