"""A judge of Upworthy headlines that has no part in the product: a larger encoder, and a ridge regression."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from causaltext.base.arrays import Vector
from causaltext.base.encoder import Encoder


@cache
def _encoder() -> Encoder:
    return Encoder("sentence-transformers/all-mpnet-base-v2", "")


def fit(table: pd.DataFrame) -> pd.DataFrame:
    """The weights for log click rates, both sides less their mean within test and image."""
    table = table[table.groupby(["test", "image"]).headline.transform("nunique") > 1]
    both = pd.DataFrame(_encoder().encode(list(table.headline)), index=table.index)
    both["rate"] = np.log((table.clicks + 0.5) / table.impressions)
    both -= both.groupby([table.test, table.image]).transform("mean")
    ridge = RidgeCV(np.logspace(-1, 2, 10), fit_intercept=False)
    return pd.DataFrame(
        {"weight": ridge.fit(both.iloc[:, :-1].to_numpy(), both.rate, table.clicks + 0.5).coef_}
    )


def score(judge: pd.DataFrame, texts: Sequence[str]) -> Vector:
    return _encoder().encode(list(texts)) @ judge.weight.to_numpy()
