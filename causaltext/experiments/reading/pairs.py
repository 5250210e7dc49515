"""The results of a test by post: pairs of posts, one of each version."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causaltext.base.arrays import Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.corpus.columns import Column
from causaltext.corpus.roles import Better

WITHOUT, WITH = "without", "with"  # the versions of a schedule


@dataclass(frozen=True)
class Pairs:
    texts: list[str]  # the two versions' names
    results: Matrix  # (pairs, 2), of those that have both
    waiting: int  # pairs that do not yet
    outcome: str
    notes: list[str]
    better: Better | None = None  # if the file says so
    feature: str | None = None  # that the second version has, if the file says so
    label: str | None = None  # that feature, in plain words

    @property
    def differences(self) -> Vector:
        """The second version's lead, in logs. Zeros are lifted by half of the smallest result."""
        positive = self.results[self.results > 0]
        offset = 0 if self.results.all() else positive.min() / 2 if len(positive) else 1
        return np.diff(np.log(self.results + offset), axis=1)[:, 0]


def read_pairs(cells: pd.DataFrame, outcome: Column, notes: list[str]) -> Pairs | None:
    """`cells` has each row's test, text and batch. None unless each batch is one pair."""
    texts = list(cells.text.unique())
    if len(texts) != 2 or cells.test.nunique() > 1 or cells.batch.nunique() < 2 or cells.duplicated().any():
        return None
    if ((results := outcome.numbers()) < 0).any():
        raise InputError(f"{outcome.place(results < 0)}. Give a result of 0 or more, such as views.")
    texts = [WITHOUT, WITH] if set(texts) == {WITHOUT, WITH} else texts
    table = cells.assign(result=results).pivot(index="batch", columns="text", values="result")[texts]
    done = table.dropna()
    return Pairs(texts, done.to_numpy(), len(table) - len(done), outcome.name, notes)
