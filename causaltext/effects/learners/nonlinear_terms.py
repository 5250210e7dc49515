"""Curves, thresholds and interactions that a linear fit has plainly missed.

Among dozens of irrelevant covariates, trees and networks need far more rows to find a square or a product
than a direct test does, and what they miss stays in the effect as bias. So each such term is tested against
the fit's residuals, and the clear ones join the fit.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.groups import by_label, demean, group_sizes, recode

LIMIT = 4.0  # factors are capped, so that one outlying row cannot make a product extrapolate
SHORTLIST = 8  # of each shape
FALSE_TERMS = 0.2  # expected number admitted in one search when there is nothing to find
ROUNDING = 1e-5  # of a sum of squares in single precision


@dataclass(frozen=True)
class Shape:
    """A function of a standardized covariate."""

    kind: str
    knot: float = 0.0

    def of(self, values: np.ndarray) -> np.ndarray:
        if self.kind == "line":
            return np.clip(values, -LIMIT, LIMIT)
        if self.kind == "bend":
            return np.abs(values - self.knot)
        return np.clip(4 * (values - self.knot), -1, 1)


PAIRED = (Shape("line"), Shape("step"))
SINGLE = tuple(Shape(kind, knot) for kind in ("bend", "step") for knot in (-1.0, -0.4, 0.0, 0.4, 1.0))


@dataclass(frozen=True)
class Term:
    """The shape of one column, or the product of the shapes of two."""

    shape: Shape
    columns: tuple[int, ...]


def expand(values: Matrix, terms: list[Term]) -> Matrix:
    """(rows, terms)."""
    columns = (math.prod(term.shape.of(values[:, column]) for column in term.columns) for term in terms)
    return np.column_stack([values[:, :0], *columns])


class Search(NamedTuple):
    terms: list[Term]
    leads: list[int]  # the columns of the terms that came nearest to passing, the nearest first


def search_terms(
    values: Matrix, residuals: Vector, known: list[Term], units: Codes, groups: Codes | None
) -> Search:
    """New terms in `values` that predict `residuals` beyond chance, with errors clustered by unit."""
    count = values.shape[1]
    if count == 0:
        return Search([], [])
    values = values.astype(np.float32, copy=False)  # enough for a test, and twice as fast
    residuals = demean(residuals / (residuals.std() or 1), groups).astype(np.float32)
    lines = demean(values, groups)
    shortlist = [
        *_promising_pairs(values, residuals, groups),
        *_promising_singles(values, lines, residuals, groups),
    ]
    # What the fit already spans would only add noise to a term's test.
    columns = demean(expand(values, shortlist), groups)
    spanned = np.hstack([lines, demean(expand(values, known), groups)]) if known else lines
    gram = _gram(spanned) + ROUNDING * len(values) * np.eye(spanned.shape[1])
    columns -= spanned @ np.linalg.solve(gram, spanned.T @ columns).astype(np.float32)
    by_unit = by_label(recode(units), residuals) @ columns
    strength = _z(by_unit.sum(axis=0), np.square(by_unit).sum(axis=0))
    threshold = -ndtri(FALSE_TERMS / (count * (len(PAIRED) * (count + 1) / 2 + len(SINGLE))) / 2)
    return Search(
        [term for term, z in zip(shortlist, strength, strict=True) if z > threshold and term not in known],
        list(dict.fromkeys(column for place in np.argsort(-strength) for column in shortlist[place].columns)),
    )


def _promising_pairs(values: np.ndarray, residuals: np.ndarray, groups: Codes | None) -> Iterator[Term]:
    """A matrix times itself takes half the work of another product, hence the roots and the two signs."""
    roots, above = np.sqrt(np.abs(residuals))[:, None], residuals > 0
    for shape in PAIRED:
        factors = demean(shape.of(values), None)
        weighted = factors * roots
        if groups is None:
            spread = _gram(np.square(weighted))
        else:
            spread = np.square(demean(factors, groups) * residuals[:, None]).T @ np.square(factors)
        strength = np.triu(_z(_gram(weighted[above]) - _gram(weighted[~above]), spread + spread.T))
        for index in np.argsort(-strength, axis=None)[:SHORTLIST]:
            if strength.flat[index] > 0:
                yield Term(shape, divmod(int(index), len(strength)))


def _gram(columns: np.ndarray) -> np.ndarray:
    return columns.T @ columns


def _promising_singles(
    values: np.ndarray, lines: np.ndarray, residuals: np.ndarray, groups: Codes | None
) -> Iterator[Term]:
    """The best shape of each of the most promising columns. `lines` and `residuals` are centred."""
    graded = np.flatnonzero(((values > values.min(axis=0)) & (values < values.max(axis=0))).any(axis=0))
    values, lines = values.take(graded, axis=1), lines.take(graded, axis=1)  # two values have no shape
    lines /= np.sqrt(_dots(lines, lines)) + 1e-9
    labels = np.zeros(len(values), dtype=np.int64) if groups is None else groups
    between = by_label(labels, (group_sizes(labels) ** -0.5).astype(np.float32))
    along_lines, strength = residuals @ lines, []
    for shape in SINGLE:
        shaped = shape.of(values)
        slopes, squares, means = _dots(shaped, lines), _dots(shaped, shaped), between @ shaped
        beyond_line = (squares * (1 + 10 * ROUNDING) - _dots(means, means)) * 1.001 - slopes**2
        strength.append(_z(residuals @ shaped - slopes * along_lines, np.abs(beyond_line)))
    for column in np.argsort(-np.max(strength, axis=0))[:SHORTLIST]:
        yield Term(SINGLE[np.argmax(strength, axis=0)[column]], (int(graded[column]),))


def _dots(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", one, other)


def _z(sums: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """|z|, and about 0 for a term that is constant up to rounding."""
    return np.abs(sums) / np.sqrt(variances + 1e-3)
