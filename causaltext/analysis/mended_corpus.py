"""The rows that an analysis works on, once the safe remedies are applied, and a preview of them."""

from dataclasses import dataclass

import numpy as np

from causaltext.analysis.gate import mended
from causaltext.analysis.gold import gold_columns
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.overview import average_of
from causaltext.analysis.peers import peer_remedies
from causaltext.checks.flaws import find_flaws
from causaltext.corpus.build import ROW_ORDER, Corpus, build_corpus
from causaltext.corpus.columns import find_column
from causaltext.corpus.read import Tables
from causaltext.corpus.roles import Columns
from causaltext.exports.direction import better_of
from causaltext.report.units import OutcomeUnits, readable
from causaltext.run.run import Remedy
from causaltext.spec import Outcome

SHOWN = 5  # rows


def mended_corpus(tables: Tables, options: AnalysisOptions) -> tuple[Corpus, AnalysisOptions, list[Remedy]]:
    for name in options.results:
        if name != ROW_ORDER:
            find_column(tables[0][1], name, tables[0][0])
    labels = gold_columns(tables, options)
    corpus = build_corpus(tables, options, carry=labels)
    patterns = [*(options.patterns or {}).values(), *(options.adjust_patterns or {}).values()]
    if flaws := list(find_flaws(corpus, options, patterns=patterns)):
        corpus = build_corpus(tables, options := mended(options, flaws), carry=labels)
    return corpus, options, [*(flaw.remedy for flaw in flaws), *peer_remedies(corpus, options)]


@dataclass(frozen=True)
class Preview:
    """What an analysis would start from, in the words that its brief would use."""

    columns: Columns
    outcome: Outcome
    rows: int
    average: float  # on the analysed scale
    first: list[tuple[str, float]]  # texts, each with its outcome
    mended: list[str]  # sentences

    @property
    def usual(self) -> str:
        return OutcomeUnits(self).usual(self.average)

    def result(self, outcome: float) -> str:
        level = (units := OutcomeUnits(self)).level(outcome)
        is_whole = np.isclose(level, round(level))
        return units.at(f"{level:,.0f}" if is_whole else readable(level, like=level / 10))


def preview(tables: Tables, options: AnalysisOptions) -> Preview:
    corpus, options, remedies = mended_corpus(tables, options)
    values = corpus.outcome
    outcome = Outcome(
        scale=options.scale, mean=values.mean(), std=values.std(), binary=set(values) == {0, 1},
        demeaned=False, class_cuts=(0, 0), percent=corpus.is_percent,
        better=options.better or better_of(corpus.columns.outcome, corpus.rows.names),
    )  # fmt: skip
    first = [(prose.text, float(value)) for prose, value in zip(corpus.prose[:SHOWN], values, strict=False)]
    said = [rule.describe() for rule in corpus.rows.filters if rule.left_out]
    said += [remedy.said for remedy in remedies]
    return Preview(corpus.columns, outcome, len(values), average_of(corpus, options.scale), first, said)
