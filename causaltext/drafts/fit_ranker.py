"""Fitting a ranker by ridge regression, and measuring it on pairs of texts that it has not seen."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special, stats
from scipy.sparse.linalg import LinearOperator
from sklearn.feature_extraction.text import TfidfVectorizer

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.base.encoder import EncoderId
from causaltext.corpus.build import Corpus
from causaltext.effects.groups import demean, group_means, group_sizes, recode
from causaltext.effects.learners.folds import assign_folds, thin
from causaltext.effects.learners.linear import ridge
from causaltext.effects.learners.sparse_ridge import sparse_ridge
from causaltext.run.design import Design
from causaltext.run.ranker import TERMS, Ranker, dense_columns
from causaltext.run.run import Accuracy, Forecasting

PENALTIES = (3.0, 10.0, 30.0)
MOST_ROWS, MOST_TERMS = 50_000, 100_000
TRUE_VARIANCE = 0.04  # of rivals' log rates, at least, so that no huge count outweighs the rest
OUTLIER, LEAST_SCALE = 4.0, 0.1
PARTNERS, FEWEST_PAIRS = 12, 30
FOLD_ALLOWANCE = 1.5  # times the variance


@dataclass(frozen=True)
class _Target:
    values: Vector
    is_log: bool
    noise: Vector | None  # the variance of each from counting alone, where the outcome is a rate of counts


def fit_ranker(
    corpus: Corpus, design: Design, vectors: Matrix, encoder: EncoderId, *, seed: int
) -> tuple[Ranker, Forecasting]:
    usable = np.ones(len(vectors), dtype=bool) if design.peers is None else group_sizes(design.peers) > 1
    rows = np.flatnonzero(usable & thin(design.fixed_effects, usable, MOST_ROWS, seed=seed))
    groups, units = None if design.peers is None else recode(design.peers[rows]), design.units[rows]
    folds, target = assign_folds(units, seed=seed), _target(corpus)
    named = _confounders(corpus, design, rows)
    values, precision = _left_by(named, target.values[rows], groups, folds), np.ones(len(rows))
    if target.noise is not None:
        noise = target.noise[rows] if groups is None else group_means(target.noise[rows], groups)
        precision = 1 / (max(values.var() - noise.mean(), TRUE_VARIANCE) + noise)

    texts = [corpus.prose[row].text for row in rows]
    table, terms = term_columns(texts)
    dense = dense_columns(texts, vectors[rows])

    def fit(some: Mask, penalty: float) -> Vector:
        labels, weights = None if groups is None else groups[some], precision[some] / precision.mean()
        columns = _joined(terms[some], dense[some])
        return sparse_ridge(columns, values[some], labels, penalty, precision=weights, tolerance=1e-3)

    def held_out(penalty: float) -> Vector:
        found = np.zeros(len(rows))
        for own in (folds == fold for fold in np.unique(folds) if (folds != fold).any()):
            found[own] = _joined(terms[own], dense[own]) @ fit(~own, penalty)
        return found

    first, second = _pairs(folds if groups is None else groups * (folds.max() + 1) + folds, texts, seed)
    observed = values[first] - values[second]
    leads = {penalty: (each := held_out(penalty))[first] - each[second] for penalty in PENALTIES}
    penalty = max(PENALTIES, key=lambda each: leads[each] @ observed / (np.linalg.norm(leads[each]) or 1))
    # A forecast lead is then as large as the lead that such texts really had.
    scale = float(np.clip(leads[penalty] @ observed / (leads[penalty] @ leads[penalty] or 1), LEAST_SCALE, 3))
    weights = scale * fit(np.ones(len(rows), dtype=bool), penalty)
    weights[-1] = 0
    weights[-1] = -np.mean(_joined(terms, dense) @ weights)
    table = pd.concat(
        [table, pd.DataFrame({"block": "dense", "term": list(map(str, range(dense.shape[1])))})]
    )

    longer = np.sign(dense[first, -2] - dense[second, -2])
    others = [(longer * np.sign(observed))[folds[first] != fold].sum() for fold in range(folds.max() + 1)]
    judged = _Pairs(
        scale * leads[penalty], observed, longer * np.sign(others)[folds[first]], units[first], units[second]
    )
    clear = None
    if target.noise is not None:
        errors = np.sqrt(target.noise[rows][first] + target.noise[rows][second])
        clear = judged.accuracy(np.abs(observed) > stats.norm.isf(0.025) * errors)
    return Ranker(table.assign(weight=weights).reset_index(drop=True)), Forecasting(
        encoder=encoder,
        is_log=target.is_log,
        rows=len(rows),
        among_rivals=design.groups is not None,
        all_pairs=judged.accuracy(np.abs(observed) > 1e-9 * values.std()),
        clear_pairs=clear,
    )


def accuracy_among(
    corpus: Corpus, design: Design, rows: Codes, forecasts: Vector, seed: int
) -> Accuracy | None:
    """Of an earlier ranker's forecasts for `rows`, on pairs of peers."""
    groups = np.zeros(len(rows), dtype=np.int64) if design.peers is None else recode(design.peers[rows])
    # Texts of one period are tied only by the pairs that they share.
    units = corpus.grouping.originals[rows] if design.rivals is None else design.units[rows]
    values = _left_by(
        _confounders(corpus, design, np.arange(len(design.outcome))),
        _target(corpus).values,
        design.peers,
        assign_folds(design.units, seed=seed),
    )[rows]
    first, second = _pairs(groups, [corpus.prose[row].text for row in rows], seed)
    observed = values[first] - values[second]
    pairs = _Pairs(forecasts[first] - forecasts[second], observed, 0 * observed, units[first], units[second])
    return pairs.accuracy(np.abs(observed) > 1e-9 * values.std())


def _confounders(corpus: Corpus, design: Design, rows: Codes) -> list[Matrix]:
    return [
        block[rows]
        for name, block in design.blocks.items()
        if name in corpus.covariates or name.endswith("(text)")
    ]


def _target(corpus: Corpus) -> _Target:
    """Texts differ by factors, so an amount is forecast on the log scale, whatever the analysis used."""
    columns = corpus.columns
    amounts = corpus.rows.column(columns.outcome).numbers().to_numpy()
    per = corpus.rows.column(columns.per).numbers().to_numpy() if columns.per else 1
    are_counts = amounts.min() >= 0 and (amounts % 1 == 0).all() and np.median(amounts) >= 3
    if are_counts:
        noise = np.clip(1 - amounts / per, 0.05, 1) / (amounts + 0.5) if columns.per else None
        return _Target(np.log((amounts + 0.5) / per), True, noise)
    if amounts.min() > 0:
        return _Target(np.log(amounts / per), True, None)
    return _Target(amounts / per, False, None)


def _left_by(confounders: Sequence[Matrix], values: Vector, groups: Codes | None, folds: Codes) -> Vector:
    values = demean(values, groups)
    values = demean(np.clip(values, -OUTLIER * values.std(), OUTLIER * values.std()), groups)
    if not confounders:
        return values
    ones, centred = np.ones((len(values), 1)), demean(np.hstack(confounders).astype(float), groups)
    return values - np.hstack([ones, centred]) @ ridge(ones, centred, values, folds).coefficients


def term_columns(texts: Sequence[str]) -> tuple[pd.DataFrame, sparse.csr_array]:
    """Those that two or more distinct texts have."""
    tables, blocks = (
        [pd.DataFrame({"block": [], "term": []}, dtype=object)],
        [sparse.csr_array((len(texts), 0))],
    )
    for block in TERMS:
        with suppress(ValueError):  # there is none
            counter = TfidfVectorizer(
                analyzer=TERMS[block], use_idf=False, sublinear_tf=True, min_df=2, max_features=MOST_TERMS
            ).fit(dict.fromkeys(texts))
            tables.append(pd.DataFrame({"block": block, "term": counter.get_feature_names_out()}))
            blocks.append(counter.transform(texts))
    return pd.concat(tables), sparse.csr_array(sparse.hstack(blocks))


def _joined(terms: sparse.csr_array, dense: Matrix) -> LinearOperator:
    count, transposed = terms.shape[1], terms.T
    return LinearOperator(
        (len(dense), count + dense.shape[1]),
        matvec=lambda weights: terms @ weights[:count] + dense @ weights[count:],
        rmatvec=lambda errors: np.r_[transposed @ errors, dense.T @ errors],
        dtype=float,
    )


def _pairs(labels: Codes, texts: Sequence[str], seed: int) -> tuple[Codes, Codes]:
    """Different texts that share a label: all of a small set's pairs, and some of a large one's."""
    order, same = (
        np.lexsort((np.random.default_rng(seed).random(len(labels)), labels)),
        pd.factorize(np.array(texts, dtype=object))[0],
    )
    first = np.concatenate([order[:-step] for step in range(1, PARTNERS + 1)])
    second = np.concatenate([order[step:] for step in range(1, PARTNERS + 1)])
    kept = (labels[first] == labels[second]) & (same[first] != same[second])
    return first[kept], second[kept]


@dataclass(frozen=True)
class _Pairs:
    """Each holds the first text's lead over the second."""

    forecast: Vector
    observed: Vector
    baseline: Vector
    first_units: Codes
    second_units: Codes

    def accuracy(self, some: Mask) -> Accuracy | None:
        if some.sum() < FEWEST_PAIRS:
            return None
        winners = np.sign(self.observed[some])
        leads, first, second = self.forecast[some] * winners, self.first_units[some], self.second_units[some]
        right = (1 + np.sign(leads)) / 2
        # Pairs that share a unit are not independent. Nor are folds, which learn from each other's rows.
        errors, across = right - right.mean(), first != second
        sums = np.bincount(np.r_[first, second[across]], np.r_[errors, errors[across]])
        margin = stats.norm.isf(0.025) * np.sqrt(FOLD_ALLOWANCE * max(float(sums @ sums), 1)) / len(right)
        spread = np.abs(leads).mean() or 1

        def loss(slope: float) -> float:
            return -special.log_expit(slope * leads / spread).sum() + slope**2

        return Accuracy(
            pairs=len(right),
            share=right.mean(),
            ci_low=max(right.mean() - margin, 0),
            ci_high=min(right.mean() + margin, 1),
            baseline=np.mean(1 + np.sign(self.baseline[some]) * winners) / 2,
            slope=optimize.minimize_scalar(loss, bounds=(0, 10)).x / spread,
        )
