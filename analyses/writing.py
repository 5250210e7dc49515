"""`write` on Upworthy stories that its run never saw, graded by a judge that had no part in choosing.

Tests that share a headline or a story stay together, in one of four parts: the run's, the judge's, stories
for development, and stories for the figures. It writes sheets for blind labelling, and reads the labels
that analyses/writing_labels.csv holds."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

import causaltext
from analyses.study import CACHE, UPWORTHY_KEYWORDS, cached, load
from causaltext.base.arrays import Vector
from causaltext.base.encoder import Encoder
from causaltext.effects.groups import link
from causaltext_generators import write
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.writing.candidates import open_author
from causaltext_generators.writing.stories import Story

PARTS = {"run": 0.5, "judge": 0.35, "development": 0.05, "test": 0.1}

JUDGE = "sentence-transformers/all-mpnet-base-v2"

STORIES = 100


@cache
def parts() -> dict[str, pd.DataFrame]:
    table = (
        load("upworthy.csv")
        .merge(load("upworthy_stories.parquet"), on="test", how="left")
        .astype({"clicks": int, "impressions": int})
    )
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


@cache
def _judge_encoder() -> Encoder:
    return Encoder(JUDGE, "")


def _fit_judge() -> pd.DataFrame:
    """Ridge regression of log click rates, both sides less their mean within test and image."""
    table = parts()["judge"]
    table = table[table.groupby(["test", "image"]).headline.transform("nunique") > 1]
    both = pd.DataFrame(_judge_encoder().encode(list(table.headline)), index=table.index)
    both["rate"] = np.log((table.clicks + 0.5) / table.impressions)
    both -= both.groupby([table.test, table.image]).transform("mean")
    ridge = RidgeCV(np.logspace(-1, 2, 10), fit_intercept=False)
    return pd.DataFrame(
        {"weight": ridge.fit(both.iloc[:, :-1].to_numpy(), both.rate, table.clicks + 0.5).coef_}
    )


def judge(texts: Sequence[str]) -> Vector:
    return _judge_encoder().encode(list(texts)) @ cached("writing judge", _fit_judge).weight.to_numpy()


def suggested(story: str) -> pd.DataFrame:
    """One row. The plain text is the same model's first, with no examples, findings, checks or choice."""
    author = open_author(None, None, Instructions(kind="headline", words=16, helps=(), hurts=(), examples={}))
    try:
        texts = list(write(run(), story).table.text)
    except causaltext.InputError:  # a story that is refused counts as a failure
        texts = []
    with seeded(0):
        (plain,) = author.draw_plainly(Story(story, "", ()), 1)
    return pd.DataFrame([{"texts": texts, "plain": plain.text}])


def written() -> pd.DataFrame:
    chosen = stories("test")[:STORIES]
    rows = pd.concat(
        cached(f"writing {each.test}", partial(suggested, each.story)) for each in chosen.itertuples()
    )
    return rows.assign(test=chosen.test.to_numpy(), story=chosen.story.to_numpy()).reset_index(drop=True)
