"""Which features a single token gives a text."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from causaltext.base.arrays import Matrix


def token_marks(measure: Callable[[list[str]], ArrayLike], pieces: Sequence[str]) -> Matrix:
    """(features, pieces): what each piece of text adds to each feature's value, between two neutral words.

    `measure` gives (texts, features)."""
    probes = ["Of" + piece.replace("\n", "\n\n") + " of" for piece in ("", *pieces)]
    values = np.asarray(measure(probes), dtype=float).T
    return values[:, 1:] - values[:, :1]
