"""Which texts are compared with which, and which are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes, Vector
from causaltext.base.errors import InputError
from causaltext.effects.groups import count_distinct, demean, group_sizes, is_nested, link
from causaltext.effects.inference.overlap import MIN_GROUPS

FEW_GROUPS, SMALL_GROUP = 40, 6
MIN_CLUSTERS = 5
MAX_UNIT_SHARE = 0.3  # of all rows; beyond it the folds are too uneven to learn from


@dataclass(frozen=True)
class Grouping:
    groups: Codes | None  # rows that share every --within value
    few_groups: bool  # then the group is a covariate, and the outcome is not demeaned
    clusters: Codes
    clustered_by: str | None  # None: only repeats of a text share a cluster
    units: Codes  # rows that stay in one fold
    originals: Codes  # for each row, the first with its text or a repeat of it


def group_rows(
    same_text: Codes,
    outcome: Vector,
    within: pd.DataFrame,
    cluster: pd.Series | None,
    categories: Sequence[pd.Series],
    *,
    before_format_4: bool = False,
) -> Grouping:
    """`categories` are the categorical confounders."""
    groups = _codes(within) if len(within.columns) else None
    few_groups = groups is not None and count_distinct(groups[group_sizes(groups) > 1]) < FEW_GROUPS
    if groups is not None:
        few_groups = few_groups and (before_format_4 or not _are_small_tests(groups))
        _check_groups(groups, outcome, " and ".join(map(repr, within.columns)))

    clusters, clustered_by = same_text, None
    if cluster is not None:
        clusters, clustered_by = _codes(cluster.to_frame()), str(cluster.name)
        if count_distinct(clusters) < MIN_CLUSTERS:
            raise InputError(
                f"--cluster {clustered_by!r} has only {count_distinct(clusters)} values, and honest "
                f"intervals need {MIN_CLUSTERS} clusters or more. Pass it to --adjust instead."
            )
    elif groups is not None and not few_groups:
        clusters, clustered_by = _codes(within.iloc[:, :1]), str(within.columns[0])
        if count_distinct(clusters) < FEW_GROUPS:
            clusters, clustered_by = groups, " and ".join(within.columns)

    if groups is not None and not few_groups:
        units = fold_units(groups, clusters, same_text)
    else:
        # Folds of whole clusters would hide every held-out cluster's own category from the models.
        adjusted = [_codes(each.to_frame()) for each in categories] + ([] if groups is None else [groups])
        together = same_text if any(is_nested(codes, clusters) for codes in adjusted) else clusters
        units = fold_units(together, together, same_text)
    return Grouping(
        groups,
        few_groups,
        clusters,
        clustered_by,
        units,
        np.unique(same_text, return_index=True)[1][same_text],
    )


def fold_units(required: Codes, clusters: Codes, same_text: Codes) -> Codes:
    """Keep `required` whole, and clusters and repeated texts too unless that ties most rows together."""
    for units in (link(required, clusters, same_text), link(required, clusters), required):
        if np.bincount(units).max() <= max(MAX_UNIT_SHARE * len(units), np.bincount(required).max()):
            break
    return units


def _codes(labels: pd.DataFrame) -> Codes:
    return labels.groupby(list(labels.columns), sort=False).ngroup().to_numpy(dtype=np.int64)


def _are_small_tests(groups: Codes) -> bool:
    """Then a group has too few rows for a model to learn its level, and enough others to be demeaned."""
    sizes = np.bincount(groups)
    return bool((sizes > 1).sum() >= MIN_GROUPS and sizes.max() <= SMALL_GROUP)


def _check_groups(groups: Codes, outcome: Vector, names: str) -> None:
    with_rival = int((group_sizes(groups) > 1).sum())
    if with_rival < FEW_GROUPS:
        raise InputError(
            f"Only {with_rival} rows share their {names} with another row, which leaves too little to "
            "compare. Use a coarser column, or leave --within out."
        )
    if np.abs(demean(outcome, groups)).max() <= 1e-12 * np.abs(outcome).max():
        raise InputError(f"The outcome does not vary among rows with the same {names}. Leave --within out.")
