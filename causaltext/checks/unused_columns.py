"""Columns left out of an analysis that predict both the outcome and a feature.

The screen is a linear regression with and without the column, so it is quick and only a prompt to adjust.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from causaltext.base.arrays import Codes, Matrix
from causaltext.corpus.build import Corpus
from causaltext.corpus.column_kinds import kind_of, metric_likeness, why_no_confounder
from causaltext.corpus.columns import Column
from causaltext.corpus.covariates import MAX_CATEGORIES, encode
from causaltext.effects.groups import count_distinct, demean
from causaltext.effects.sample import standardize
from causaltext.run.design import Design

CHANCE = 1e-3  # that the column predicts so well by luck
MIN_SHIFT = 1.0  # standard errors of the effect
MAX_ROWS = 30_000


@dataclass(frozen=True)
class _Fit:
    """The outcome on one feature and its confounders."""

    effect: float
    feature_left: float  # sums of squares that the fit leaves
    outcome_left: float
    freedom: int

    @property
    def variance(self) -> float:
        return self.outcome_left / self.freedom / self.feature_left


def unused_column_warnings(corpus: Corpus, design: Design, features: Sequence[str]) -> Iterator[str]:
    rows = np.flatnonzero(design.units % -(-len(design.units) // MAX_ROWS) == 0)
    features = [name for name in features if design.known(name).all()]
    before, lengths = None, pd.Series([len(each.text) for each in corpus.prose], corpus.rows.table.index)
    for name in corpus.unused:
        if not (held := _held_fixed(corpus.rows.column(name), design, lengths)):
            continue
        before = before or _fits(
            design, features, rows, np.empty((len(design.outcome), 0)), design.fixed_effects
        )
        option, block, groups = held
        after = _fits(design, features, rows, block, groups)
        shifts = {each: _shift(before[each], after[each]) for each in before.keys() & after.keys()}
        if moved := sorted((each for each in shifts if shifts[each]), key=lambda each: (-shifts[each], each)):
            outcome = pd.Series(design.outcome, corpus.rows.table.index)
            proviso = (
                "It may be a result of publishing, and then it must stay out. If it was settled before, add"
                if metric_likeness(corpus.rows.column(name), outcome)
                else "If it was settled before the text was written, add"
            )
            yield (
                f"The unused column {name!r} predicts both the outcome and the writing, so effects may be "
                f"confounded. In a rough check, holding it fixed moves that of {moved[0]!r} by "
                f"{shifts[moved[0]]:.1f} standard errors"
                + (f", and {len(moved) - 1} more by over one" if moved[1:] else "")
                + f". {proviso} {shlex.join([option, name])}"
            )


def _held_fixed(
    column: Column, design: Design, lengths: pd.Series
) -> tuple[str, Matrix, Codes | None] | None:
    """The option that would use the column, and the covariates and groups that it would bring."""
    try:
        kind = kind_of(column)
        if why_no_confounder(column, kind, lengths):
            return None
        if kind == "category" and design.groups is None and column.categories().nunique() > MAX_CATEGORIES:
            groups = pd.factorize(column.categories())[0].astype(np.int64)
            return "--within", np.empty((len(groups), 0)), groups
        return "--adjust", standardize(encode(column, [])[0].astype(float)), design.fixed_effects
    except (ValueError, OverflowError):  # a column that nobody asked for must not stop the analysis
        return None


def _fits(
    design: Design, features: Sequence[str], rows: Codes, more: Matrix, groups: Codes | None
) -> dict[str, _Fit]:
    blocks = [*design.blocks.values(), more, *(design.treatments[name][:, None] for name in features)]
    table = np.hstack([block[rows] for block in (*blocks, design.outcome[:, None])])
    table = demean(table, None if groups is None else groups[rows])
    gram, absorbed = table.T @ table, 1 if groups is None else count_distinct(groups[rows])
    owners = np.repeat([*design.blocks, None], [each.shape[1] for each in (*design.blocks.values(), more)])
    fits = {}
    for place, name in enumerate(features, start=len(owners)):
        moving = design.moving([name])
        held = np.flatnonzero(
            [owner not in moving for owner in owners] & (gram.diagonal()[: len(owners)] > 1e-6)
        )
        pair = np.array([place, len(gram) - 1])
        cross = gram[np.ix_(held, pair)]
        left = gram[np.ix_(pair, pair)] - cross.T @ np.linalg.solve(
            gram[np.ix_(held, held)] + 1e-6 * np.eye(len(held)), cross
        )
        if (freedom := len(rows) - absorbed - len(held) - 1) > 10 and left[0, 0] > 1:
            effect = left[0, 1] / left[0, 0]
            fits[name] = _Fit(effect, left[0, 0], max(left[1, 1] - effect * left[0, 1], 1e-300), freedom)
    return fits


def _shift(before: _Fit, after: _Fit) -> float:
    """How far the effect moves, in standard errors; 0 unless that is far, and beyond chance."""
    if (added := before.freedom - after.freedom) < 1:
        return 0
    for one, other in ((before.feature_left, after.feature_left), (before.outcome_left, after.outcome_left)):
        if stats.f.sf((one / other - 1) * after.freedom / added, added, after.freedom) > CHANCE:
            return 0
    gap = abs(after.effect - before.effect)
    lost = after.variance * (1 - after.feature_left / before.feature_left)  # noise from comparing fewer texts
    shift = gap / np.sqrt(before.variance)
    return float(shift) if shift > MIN_SHIFT and gap > 3 * np.sqrt(max(lost, 0)) else 0
