"""A test by post, for readers who cannot be split: chance gives one post of each pair the habit."""

import math
from typing import Any

import numpy as np
import pandas as pd

from causaltext.corpus.roles import Better
from causaltext.experiments.reading.own_files import SCHEDULE, VERSION
from causaltext.experiments.reading.pairs import WITH, WITHOUT
from causaltext.run.run import Run

POSTS, MOST_POSTS = 40, 10_000
USUAL_NOISE = 1.0  # the standard deviation of the log of a post's result, where no run gives it


def draw_schedule(posts: int, *, seed: int) -> list[dict[str, Any]]:
    """Neighbours make a pair, so that a growing audience or a season favours neither version."""
    firsts = np.random.default_rng(seed).random(math.ceil(posts / 2)) < 0.5
    return [
        {
            "post": 2 * pair + place + 1,
            "pair": pair + 1,
            "version": WITH if is_first == (place == 0) else WITHOUT,
        }
        for pair, is_first in enumerate(firsts.tolist())
        for place in (0, 1)
    ]


def schedule_table(
    schedule: list[dict[str, Any]], habit: dict[str, Any] | None, better: Better
) -> pd.DataFrame:
    table = pd.DataFrame(schedule)
    table.insert(0, SCHEDULE, VERSION)
    label, feature = (habit["label"], habit["feature"]) if habit else ("your idea", "")
    return table.assign(habit=label, text="", result="", feature=feature, better=better)


def post_noise(run: Run | None) -> float:
    """Among posts that are near in time."""
    if run is None:
        return USUAL_NOISE
    outcome, spread = run.spec.outcome, run.design.spread
    if outcome.scale == "log":
        return max(spread / (outcome.elasticity or 1), 0.01)
    return max(math.sqrt(math.log1p((spread / outcome.mean) ** 2)), 0.01) if outcome.mean > 0 else USUAL_NOISE
