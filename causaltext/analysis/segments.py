"""The ways to divide the analysed texts in two, along which an effect may differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Mask
from causaltext.base.output import listing
from causaltext.base.scripts import as_written
from causaltext.corpus.build import Corpus
from causaltext.corpus.column_kinds import kind_of
from causaltext.corpus.columns import Column
from causaltext.features.definition import Definition
from causaltext.features.measure import Measured
from causaltext.features.segment import Segment
from causaltext.features.topic_words import topic_lists
from causaltext.features.word_lists import WordList
from causaltext.run.design import TOPIC

MIN_ROWS = 60  # on each side
MOST_VALUES, MOST_STORED = 12, 200  # of one column: those that are tried, and those that a draft may have
MOST_GAPS = 0.02  # in a column of numbers, where they would pass for low values
NAMING_WORDS = 3
LENGTH = "word_count"


@dataclass(frozen=True)
class Division:
    segment: Segment
    inside: Mask
    rests_on: frozenset[str] = frozenset()  # covariates that must stay fixed while the feature changes


def divisions(
    corpus: Corpus,
    measured: Mapping[str, Measured],
    words: Sequence[tuple[str, ...]],
    content: Sequence[tuple[str, ...]],
    *,
    seed: int,
) -> list[Division]:
    """By length, topic and the columns that are held fixed. No outcome has a part in them."""
    columns = corpus.columns
    held = [*columns.adjust, *(levels.column for levels in corpus.by)]
    held += columns.within if corpus.grouping.few_groups else ()
    found = [division for name in dict.fromkeys(held) for division in _by_column(corpus.rows.column(name))]
    if length := measured.get(LENGTH):
        segment = Segment(
            inside=f"in texts with {length.definition.label}",
            outside=f"in texts with no {length.definition.label}",
            definition=length.definition,
        )
        found.append(Division(segment, length.treatment == 1, frozenset([LENGTH])))
    with threadpool_limits(1):  # the same topics on any number of cores
        found += _by_topic(words, list(topic_lists(content, seed=seed)))
    return [own for own in found if MIN_ROWS <= own.inside.sum() <= len(own.inside) - MIN_ROWS]


def _by_column(column: Column) -> Iterator[Division]:
    """A date or a running id divides nothing that a draft could choose between."""
    name, labels = column.name.replace("_", " "), column.categories()
    if (kind := kind_of(column)) == "number" and labels.nunique() > MOST_VALUES:
        if (values := column.guess_numbers[0]).isna().mean() > MOST_GAPS:
            return
        middle = float(values.quantile(0.5, interpolation="lower"))
        over, up_to = (f"where {name} is {side} {middle:,.10g}" for side in ("over", "at most"))
        segment = Segment(inside=over, outside=up_to, column=column.name, above=middle)
        yield Division(segment, (values > middle).to_numpy())
    elif kind in ("number", "category"):
        seen = list(labels[labels != ""].value_counts().index[:MOST_STORED])
        is_pair = len(seen) == 2 and labels.nunique() == 2
        for value in seen[: 1 if is_pair else MOST_VALUES]:
            segment = Segment(
                inside=f"where {name} is “{value}”",
                outside=f"where {name} is “{seen[1]}”" if is_pair else f"where {name} is not “{value}”",
                column=column.name,
                values={other: other == value for other in seen},
            )
            yield Division(segment, (labels == value).to_numpy())


def _by_topic(words: Sequence[tuple[str, ...]], lists: Sequence[tuple[list[str], int]]) -> Iterator[Division]:
    if not lists:
        return
    vocabulary = pd.Index(sorted({word for own, _ in lists for word in own}))
    has = CountVectorizer(analyzer=list, binary=True, vocabulary=vocabulary, dtype=np.int16).transform(words)
    for own, cut in lists:
        label = f"words such as {listing([f'“{as_written(word)}”' for word in own[:NAMING_WORDS]])}"
        weights = dict.fromkeys(own, 1.0)
        version = WordList(weights).feature("topic").version
        definition = Definition(
            name=TOPIC, label=label, source="words", version=version, cut=cut, words=weights
        )
        segment = Segment(
            inside=f"in texts with {'many ' if cut else ''}{label}",
            outside=f"in texts with {'few' if cut else 'no'} {label}",
            definition=definition,
        )
        inside = has @ vocabulary.isin(own).astype(np.int16) > cut
        yield Division(segment, inside, frozenset([TOPIC, LENGTH]))  # a longer text has more of any words
