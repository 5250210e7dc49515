"""Whether a concept's effect may be that of the subjects on which it is used."""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from causaltext.base.arrays import Codes, Matrix
from causaltext.checks.doubt import Doubt
from causaltext.effects.groups import demean, group_sizes
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import Estimate

MATERIAL = 0.25  # standard errors
SAME_STORY = 0.2  # share of the variation in meaning that lies between groups of rivals


def subject_doubt(held: Mapping[str, Estimate], unheld: Mapping[str, Estimate]) -> Doubt:
    """From each named concept's estimates with its subject held fixed, and without.

    A vector never catches all of a subject, and what it misses may confound as much as what it catches
    ("Unobservable Selection and Coefficient Stability", Oster). The effect must outlast that.
    """
    names = []
    for name, other in unheld.items():
        own = held[name]
        left = np.sign(own.estimate) * (other.estimate - own.estimate) / own.std_error
        if left > MATERIAL and abs(own.estimate) / own.std_error - left < stats.norm.isf(ALPHA / 2):
            names.append(name)
    return Doubt("subject", names)


def share_stories(vectors: Matrix, rivals: Codes | None) -> bool:
    """Whether rivals are versions of one story, as in a test, and not just by one author."""
    if rivals is None or not (rows := group_sizes(rivals) > 1).any():
        return False
    vectors, rivals = vectors[rows], rivals[rows]
    within = np.square(demean(vectors, rivals)).sum() / (len(rivals) - len(np.unique(rivals)))
    return bool(1 - within / vectors.var(axis=0).sum() >= SAME_STORY)
