"""Whether a concept's effect may be that of the subjects on which it is used."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import stats

from causaltext.base.arrays import Codes, Matrix
from causaltext.base.encoder import Encoder
from causaltext.checks.doubt import Doubt
from causaltext.effects.groups import demean, group_sizes
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.design import Design

MATERIAL = 0.25  # standard errors
FEWEST_HALVED, MOST_HALVED = 50, 2000  # texts
SAME_STORY = 0.2  # share of the variation in meaning that lies between groups of rivals


def subject_doubt(
    held: Mapping[str, Estimate], unheld: Mapping[str, Estimate], reliability: Callable[[str], float]
) -> Doubt:
    """From each named concept's estimates with its subject held fixed, and without.

    A confounder that is measured with reliability r leaves (1 - r) / r times the confounding that it removes.
    The effect must outlast that, up to as much again ("Unobservable Selection and Coefficient Stability",
    Oster).
    """
    names = []
    for name, other in unheld.items():
        own = held[name]
        removed = np.sign(own.estimate) * (other.estimate - own.estimate) / own.std_error
        to_spare = max(abs(own.estimate) / own.std_error - stats.norm.isf(ALPHA / 2), MATERIAL)
        if removed > to_spare:  # only then is it worth reading the texts again
            seen = max(reliability(name), 0.5)
            if removed * (1 - seen) / seen > to_spare:
                names.append(name)
    return Doubt("subject", names)


def subject_reliability(words: Sequence[Sequence[str]], encoder: Encoder, design: Design, name: str) -> float:
    """How far two halves of each text's `words` agree on the side of its subject that goes with the outcome.

    It is the halves' own correlation, not stepped up to the whole text, since both may mislead alike.
    """
    rows = np.flatnonzero(design.known(name) & (np.array(list(map(len, words))) > 1))
    rows = rows[:: len(rows) // MOST_HALVED + 1]
    if len(rows) < FEWEST_HALVED:
        return 0.0
    halves = [encoder.encode([" ".join(words[row][start::2]) for row in rows.tolist()]) for start in (0, 1)]
    first, second = (demean(half, None) for half in halves)
    outcome = demean(stats.rankdata(design.outcome[rows]), design.treatments[name][rows].astype(int))
    readings, is_odd = np.empty((2, len(rows))), np.arange(len(rows)) % 2 == 1
    for some in (is_odd, ~is_odd):
        direction = outcome[~some] @ (first + second)[~some]
        readings[:, some] = first[some] @ direction, second[some] @ direction
    return float(np.nan_to_num(np.corrcoef(readings[0], readings[1])[0, 1]))


def share_stories(vectors: Matrix, rivals: Codes | None) -> bool:
    """Whether rivals are versions of one story, as in a test, and not just by one author."""
    if rivals is None or not (rows := group_sizes(rivals) > 1).any():
        return False
    vectors, rivals = vectors[rows], rivals[rows]
    within = np.square(demean(vectors, rivals)).sum() / (len(rivals) - len(np.unique(rivals)))
    return bool(1 - within / vectors.var(axis=0).sum() >= SAME_STORY)
