"""Arithmetic on rows that share a label."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from causaltext.base.arrays import Codes, Matrix, Vector


def recode(labels: np.ndarray) -> Codes:
    """The same partition, labelled 0, 1, 2, ... with no gaps."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def count_distinct(labels: np.ndarray) -> int:
    return len(np.unique(labels))


def group_sizes(groups: Codes) -> Codes:
    """For each row, the number of rows in its group."""
    return np.bincount(groups)[groups]


def group_means(values: np.ndarray, groups: Codes) -> Vector | Matrix:
    """For each row, its group's mean. Same shape as `values`."""
    if values.ndim == 1:
        return np.bincount(groups, weights=values)[groups] / group_sizes(groups)
    shares = (1 / group_sizes(groups)).astype(np.result_type(values, np.float32))
    return (by_label(groups, shares) @ values)[groups]


def by_label(labels: Codes, weights: Vector) -> sparse.csc_array:
    """(labels, rows): multiplying by it gives each label's weighted sum."""
    return sparse.csc_array((weights, labels, np.arange(len(labels) + 1)))


def demean(values: np.ndarray, groups: Codes | None) -> Vector | Matrix:
    """Deviations from the group's mean, or from the overall mean when there are no groups."""
    if groups is None:
        return values - values.mean(axis=0)
    means = group_means(values, groups)
    return np.subtract(values, means, out=means)


def link(*partitions: Codes) -> Codes:
    """The finest partition that keeps together any two rows that share a label in any of `partitions`."""
    rows = np.arange(len(partitions[0]))
    firsts = [np.unique(labels, return_index=True)[1][recode(labels)] for labels in partitions]
    edges = (np.tile(rows, len(partitions)), np.concatenate(firsts))
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def is_nested(inner: Codes, outer: Codes) -> bool:
    """Whether every `inner` label lies within one `outer` label."""
    return count_distinct(inner * (outer.max() + 1) + outer) == count_distinct(inner)
