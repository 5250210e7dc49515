"""What is honest to say of any table: its average, and if it is small, what stood out and a first test."""

import numpy as np
import pandas as pd
from scipy import stats

from causaltext.analysis.peers import RESEND
from causaltext.analysis.prepare import FEWEST_EACH_WAY, Prepared
from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.corpus.build import ESTIMABLE_ROWS, Corpus
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.covariates import group_indicators
from causaltext.corpus.options import Scale
from causaltext.corpus.outcome import is_rate
from causaltext.corpus.roles import Columns
from causaltext.corpus.rows import Rows
from causaltext.effects.expected_levels import expected_levels
from causaltext.effects.groups import count_distinct
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.observations import standardize
from causaltext.run.run import Overview, Standout

MOST_ROWS = 400  # the latest
SHOWN, LONGEST = 3, 200  # texts on either side, and characters of each
STANDS_OUT = 1.0  # standard deviations of what time and audience leave


def build_overview(prepared: Prepared) -> Overview:
    corpus = prepared.corpus
    overview = Overview(
        average=average_of(corpus, prepared.options.scale),
        distinct_texts=len({prose.text.casefold() for prose in corpus.prose}),
    )
    if count_distinct(corpus.grouping.originals) >= ESTIMABLE_ROWS and not corpus.is_small:
        return overview
    moments = corpus.moments
    rows = np.arange(len(corpus.outcome)) if moments is None else np.argsort(moments, kind="stable")
    rows = rows[-MOST_ROWS:]
    expected = expected_levels(
        corpus.outcome[rows], None if moments is None else moments[rows], _audiences(prepared, rows)
    )
    return overview.model_copy(
        update={
            "standouts": _standouts(prepared, rows, expected),
            "first_test": _first_test(prepared, rows, corpus.outcome[rows] - expected[0]),
        }
    )


def average_of(corpus: Corpus, scale: Scale) -> float:
    readers = readers_of(corpus.rows, corpus.columns) if scale == "raw" else None
    return float(np.average(corpus.outcome, weights=readers))


def readers_of(rows: Rows, columns: Columns) -> Vector | None:
    """Of each text, if the outcome is a rate of them. A dashboard's rate is that of all readers together."""
    if columns.per:
        return rows.column(columns.per).numbers().to_numpy()
    if not is_rate(rows.column(columns.outcome)):
        return None
    shown = (
        column
        for column in map(rows.column, rows.names)
        if {"impression", "impr"} & set(name_words(column.name)) and not is_rate(column)
    )
    if not (column := rows.list_size(columns.text, columns.outcome, columns.per) or next(shown, None)):
        return None
    counts = column.guess_numbers[0]
    return counts.to_numpy() if (counts >= 0).all() and counts.any() else None


def _audiences(prepared: Prepared, rows: Codes) -> list[Matrix]:
    corpus = prepared.corpus
    blocks = [
        block
        for name, block in prepared.design.blocks.items()
        if name == RESEND or (name in corpus.covariates and not name.endswith(("(date)", "(order)")))
    ]
    blocks = [block[rows] for block in blocks]
    if prepared.design.rivals is not None:
        blocks.append(group_indicators(prepared.design.rivals[rows]))
    if corpus.list_size:
        sizes = np.log(corpus.list_size.guess_numbers[0].clip(lower=1))
        blocks.append(sizes.fillna(sizes.median()).to_numpy()[rows, None])
    scaled = (standardize(block.astype(float)) for block in blocks if block.shape[1])
    return [block for block in scaled if block.shape[1]]


def _standouts(prepared: Prepared, rows: Codes, expected: Matrix) -> tuple[Standout, ...]:
    """The highest first. Their gaps are large among the texts, and beyond the luck of who happened to click.

    A text that did as the earlier ones did, or as the later ones, only stands beside a change of level.
    """
    outcome = prepared.corpus.outcome[rows]
    texts = [shortened(prepared.corpus.prose[row].text) for row in rows]
    nearest = np.clip(outcome, expected.min(axis=0), expected.max(axis=0))
    table = pd.DataFrame({"text": texts, "outcome": outcome, "expected": nearest})
    gaps, errors = pd.Series(outcome - nearest), outcome - expected[0]
    usual = stats.median_abs_deviation(errors, scale="normal") or errors.std()
    luck = stats.norm.isf(ALPHA / 2 / len(rows)) * _counting_error(prepared, rows, nearest)
    # A text that went out many times stands out only if it did so on the whole.
    overall = gaps.groupby(table.text).transform("mean") * np.sign(gaps)
    table = table.loc[gaps[(gaps.abs() > luck) & (overall > STANDS_OUT * usual)].sort_values().index[::-1]]
    higher = table[table.outcome > table.expected].drop_duplicates("text").head(SHOWN)
    lower = table[table.outcome < table.expected].drop_duplicates("text", keep="last").tail(SHOWN)
    return tuple(map(Standout.model_validate, pd.concat([higher, lower]).to_dict("records")))


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"


def _counting_error(prepared: Prepared, rows: Codes, expected: Vector) -> Vector:
    """The standard error of each outcome if it counts independent events, and otherwise 0."""
    corpus = prepared.corpus
    column, readers = corpus.rows.column(corpus.columns.outcome), readers_of(corpus.rows, corpus.columns)
    values = column.numbers().to_numpy()[rows]
    per, unit = np.ones(len(rows)) if readers is None else np.maximum(readers[rows], 1), 1
    if readers is not None and not corpus.columns.per:  # a rate, perhaps in percent
        unit = 100 if values.max() > 1 else 1
    elif (values % 1 != 0).any() or (values < 0).any() or is_rate(column):
        return np.zeros(len(rows))
    if prepared.options.scale == "log":
        return 1 / np.sqrt(np.exp(expected) * per / unit)
    rates = np.maximum((expected + corpus.outcome[rows]) / 2 / unit, 1 / per)
    return unit * np.sqrt(rates * (1 - rates if (rates < 1).all() else 1) / per)


def _first_test(prepared: Prepared, rows: Codes, gaps: Vector) -> str | None:
    """Of the habits that one edit can put in or take out, the one whose texts differ most from the rest."""
    ranks, strengths = stats.rankdata(gaps), {}
    for name in prepared.wanted:
        if name.endswith("_share"):
            continue
        feature = prepared.measured[name]
        has = feature.treatment[rows] == 1
        if (
            feature.triggers
            and feature.definition.cut == 0
            and min(has.sum(), (~has).sum()) >= FEWEST_EACH_WAY
        ):
            strengths[name] = abs(ranks[has].mean() - ranks[~has].mean()) * has.std()
    return max(strengths, key=strengths.__getitem__, default=None)
