"""`write` on Upworthy stories that its run never saw, graded by a judge that had no part in choosing.

Tests that share a headline or a story stay together, in one of four parts: the run's, the judge's, stories
for development, and stories for the figures.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import causaltext
from analyses.study import CACHE, UPWORTHY_KEYWORDS, load
from causaltext.effects.groups import link

PARTS = {"run": 0.5, "judge": 0.35, "development": 0.05, "test": 0.1}


@cache
def parts() -> dict[str, pd.DataFrame]:
    table = load("upworthy.csv").merge(load("upworthy_stories.parquet"), on="test", how="left")
    labels = (
        pd.factorize(each)[0]
        for each in (table.test, table.headline.str.lower(), table.story.fillna(table.test))
    )
    units = link(*labels)
    places = np.random.default_rng(0).random(units.max() + 1)[units]
    chosen = np.searchsorted(np.cumsum(list(PARTS.values())), places)
    return {
        name: table[chosen == number].assign(unit=units[chosen == number])
        for number, name in enumerate(PARTS)
    }


def stories(part: str) -> pd.DataFrame:
    return parts()[part].dropna().drop_duplicates("unit").sample(frac=1, random_state=0)


def run() -> Path:
    if not (folder := CACHE / "writing" / "run").exists():
        causaltext.analyze(
            parts()["run"].drop(columns=["story", "unit"]), **UPWORTHY_KEYWORDS, meaning=True, out=folder
        )
    return folder
