"""A plain description for a theme, and the check that a reader who has only that can pick out its texts."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import combinations

import numpy as np
from sklearn.metrics import roc_auc_score

from causaltext.base.arrays import Codes, Mask, Matrix
from causaltext.base.encoder import Encoder
from causaltext.features.labellers.labelling import Labeller, label_texts

SHORTLIST, PAIRED = 2, 5  # descriptions of each kind that the labeller tries, and subjects that are paired
CHOOSING, CHECKING = 20, 50  # texts of each kind
FEWEST_CHECKING = 15
PICKED = 0.85  # of pairs of a text with the theme and one without; the margin over 80% is for luck
AFFIRMED = (
    1 / 3
)  # how much oftener it must be held true of the theme's texts: a wrong one may still rank them


@cache
def _catalogue() -> dict[str, list[str]]:
    return tomllib.loads(files("causaltext.features").joinpath("themes.toml").read_text("utf-8"))


def describe_theme(
    texts: Sequence[str],
    vectors: Matrix,
    has: Mask,
    encoder: Encoder,
    labeller: Labeller,
    nouns: Sequence[str] = (),
) -> tuple[str | None, float | None]:
    """What such a text does, or None if that fails the check, and the share of pairs that it settled rightly.

    The description is chosen on some of the texts, and checked on others, half of which have the theme.
    `nouns` are the theme's own most telling ones.
    """
    rng = np.random.default_rng(0)
    sides = [rng.permutation(np.flatnonzero(side)) for side in (has, ~has)]
    count = min(CHECKING, min(map(len, sides)) // 2)
    if count < FEWEST_CHECKING:
        return None, None
    checking = np.concatenate([side[:count] for side in sides])
    choosing = np.concatenate([side[count : count + CHOOSING] for side in sides])
    others = np.setdiff1d(np.arange(len(has)), checking)

    def merits(description: str, rows: Codes) -> tuple[float, float]:
        statement = f"This text {description}."
        found = np.nan_to_num(label_texts(labeller, statement, [texts[row] for row in rows], keep=True))
        affirmed = np.mean(found[has[rows]] > 0) - np.mean(found[~has[rows]] > 0)
        return roc_auc_score(has[rows], found), float(affirmed)

    listed = _shortlist(vectors[others], has[others], encoder)
    best = max(listed, key=lambda description: np.dot(merits(description, choosing), (2, 1)))
    picked, affirmed = merits(best, checking)
    if (picked < PICKED or affirmed < AFFIRMED) and nouns:  # a subject that the list lacks
        picked, affirmed = merits(best := f"is about {' or '.join(nouns[:2])}", checking)
    return best if picked >= PICKED and affirmed >= AFFIRMED else None, picked


def _shortlist(vectors: Matrix, has: Mask, encoder: Encoder) -> list[str]:
    """The descriptions whose own vectors best tell the theme's texts from the others."""

    def ranked(descriptions: Sequence[str]) -> list[str]:
        closeness = vectors @ encoder.encode(descriptions).T
        leads = closeness[has].mean(axis=0) - closeness[~has].mean(axis=0)
        return [descriptions[place] for place in np.argsort(-leads, kind="stable")]

    subjects = ranked(_catalogue()["subjects"])[:PAIRED]
    pairs = ranked([f"{one} or {other}" for one, other in combinations(subjects, 2)])
    about = [f"is about {subject}" for subject in (*subjects[:SHORTLIST], *pairs[:SHORTLIST])]
    return [*about, *ranked(_catalogue()["moves"])[:SHORTLIST]]
