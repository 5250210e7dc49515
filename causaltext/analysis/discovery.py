"""Features that nobody named: proposed on one part of the clusters, and estimated only on the rest."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Codes, Mask, Vector
from causaltext.base.markup import Prose
from causaltext.base.scripts import as_written
from causaltext.effects.groups import by_label, count_distinct, group_sizes, link, recode
from causaltext.effects.inference.overlap import MIN_ROWS
from causaltext.effects.learners.folds import FOLDS, assign_folds
from causaltext.effects.learners.screening import best_mix, left_over, z_scores
from causaltext.features.definition import Ramp
from causaltext.features.document import Document
from causaltext.features.feature import Feature, choose_cut
from causaltext.features.measure import Measured, from_measures
from causaltext.features.measure_texts import measure_texts
from causaltext.features.word_lists import WordList
from causaltext.run.design import Design

Words: TypeAlias = Sequence[Sequence[str]]

PROPOSING_SHARE = 2 / 3
MIN_CLUSTERS_PER_TERM, MAX_TERMS = 3, 5000
MAX_PHRASES, PHRASE_Z, LIST_Z = 5, 3.0, 2.0  # every proposal costs the other features a little power
SAME_TEXTS = 0.5  # share of its texts at which a phrase repeats an earlier one
MARKED_WORDS = 3


@dataclass(frozen=True)
class Proposals:
    phrases: dict[str, Measured]
    lists: dict[str, Measured]
    estimating: Mask  # the rows whose outcomes had no part in proposing


def propose(
    design: Design,
    prose: Sequence[Prose],
    words: Words,
    originals: Codes,
    taken: Collection[str],
    *,
    seed: int,
) -> Proposals:
    """`words` holds each text's tokens, `originals` its first copy, and `taken` the other features' names."""
    proposing, groups = split(design, seed), design.fixed_effects
    usable = np.ones(len(proposing), dtype=bool) if groups is None else group_sizes(groups) > 1
    estimating = ~np.isin(originals, originals[proposing])  # a copy of a proposing text would flatter it
    rows, found = np.flatnonzero(design.thinned(proposing & usable, seed)), Proposals({}, {}, estimating)
    terms = _common_terms([words[row] for row in rows.tolist()], design.units[rows])
    if not terms or count_distinct(design.units[rows]) < FOLDS or not (usable & estimating).any():
        return found
    counter = CountVectorizer(analyzer=_terms, vocabulary=terms, binary=True, dtype=float)
    has = sparse.csr_array(counter.transform(words))
    clusters, labels = design.clusters[rows], None if groups is None else recode(groups[rows])
    folds = assign_folds(design.units[rows], seed=seed)
    with threadpool_limits(1):
        residuals = left_over(design.outcome[rows], design.covariates([])[rows].astype(float), labels, folds)
        mix = best_mix(has[rows], residuals, labels, folds, clusters)

    testable = _compared_rows(has[estimating], None if groups is None else groups[estimating]) >= MIN_ROWS
    features: dict[str, Feature] = {}
    for column in _distinct(has, np.abs(z_scores(has[rows], residuals, clusters)) * testable):
        name = _new_name(as_written(terms[column]), [*taken, *features])
        phrase = WordList({terms[column]: 1}).feature(name)
        features[name] = replace(phrase, kind="presence", label=f"“{as_written(terms[column])}”")
    list_name = _new_name("words", [*taken, *features])
    if mix.z >= LIST_Z:
        reach = np.abs(mix.weights) * np.sqrt(has[rows].sum(axis=0))
        weights = (mix.weights / np.abs(mix.weights).max()).round(3)
        order = (each for each in np.argsort(-reach, kind="stable") if weights[each])
        listed = WordList({terms[each]: float(weights[each]) for each in order})
        features[list_name] = _list_feature(list_name, listed, frozenset(features))
    if not features:
        return found
    scanned = measure_texts(list(features.values()), prose)
    for name, feature in features.items():
        if name != list_name:
            found.phrases[name] = _found(from_measures(feature, scanned))
        elif (graded := _graded(from_measures(feature, scanned), estimating)).varies:
            found.lists[name] = graded
    return found


def split(design: Design, seed: int) -> Mask:
    """The proposing rows. Clusters and groups stay whole, and repeated texts too if that leaves a choice."""
    needed = [design.clusters, *([] if design.fixed_effects is None else [design.fixed_effects])]
    units = link(*needed, design.units)
    if np.bincount(units).max() > (1 - PROPOSING_SHARE) * len(units):
        units = link(*needed)
    order = np.random.default_rng([seed, 1]).permutation(units.max() + 1)
    sizes = np.bincount(units)[order]
    return np.isin(units, order[np.cumsum(sizes) - sizes / 2 < PROPOSING_SHARE * len(units)])


def held_out(feature: Measured, estimating: Mask) -> Measured:
    """Unknown in the proposing rows, which keeps them out of every estimate."""
    return replace(feature, values=np.where(estimating, feature.values, np.nan))


def _terms(words: Sequence[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


def _common_terms(words: Words, units: Codes) -> list[str]:
    by_unit: dict[int, set[str]] = {}
    for text, unit in zip(words, units.tolist(), strict=True):
        by_unit.setdefault(unit, set()).update(_terms(text))
    counts = Counter(term for terms in by_unit.values() for term in terms)
    common = (term for term, count in counts.items() if count >= MIN_CLUSTERS_PER_TERM)
    return sorted(common, key=lambda term: (-counts[term], term))[:MAX_TERMS]


def _compared_rows(has: sparse.csr_array, groups: Codes | None) -> np.ndarray:
    """For each column, the rows that have it and can be compared with one that lacks it."""
    if groups is None:
        return np.minimum(has.sum(axis=0), has.shape[0] - has.sum(axis=0))
    counts = (by_label(recode(groups), np.ones(len(groups))) @ has).tocoo()
    mixed = counts.data < np.bincount(recode(groups))[counts.row]
    return np.bincount(counts.col, counts.data * mixed, minlength=has.shape[1])


def _distinct(has: sparse.csr_array, strength: Vector) -> Iterator[int]:
    """The strongest columns, less any that mostly marks the same texts as a stronger one."""
    chosen: list[Vector] = []
    for column in np.argsort(-strength, kind="stable"):
        if strength[column] < PHRASE_Z or len(chosen) == MAX_PHRASES:
            return
        own = has[:, [column]].toarray()[:, 0]
        if all(own @ other <= SAME_TEXTS * min(own.sum(), other.sum()) for other in chosen):
            chosen.append(own)
            yield int(column)


def _new_name(words: str, taken: Collection[str]) -> str:
    name = f"found_{words.replace(' ', '_')}"
    while name in taken:
        name += "_"
    return name


def _found(feature: Measured, **definition: object) -> Measured:
    return replace(
        feature, definition=feature.definition.model_copy(update={"discovered": True, **definition})
    )


def _list_feature(name: str, words: WordList, parts: frozenset[str]) -> Feature:
    def marked(document: Document) -> list[tuple[int, int]]:
        return sorted(words.strongest(document, 1, MARKED_WORDS).values())

    return replace(words.feature(name), find=marked, topical=True, parts=parts)


def _graded(measured: Measured, estimating: Mask) -> Measured:
    values = measured.values[estimating]
    low, high = np.quantile(values, [0.01, 0.99])
    ramp = Ramp(low=low, high=high, mean=np.clip(values, low, high).mean()) if low < high else None
    label = "a high score on the found word list"
    return held_out(_found(measured, cut=choose_cut(values, "coarse"), label=label, ramp=ramp), estimating)
