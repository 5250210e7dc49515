"""Which texts are compared, those near in time that went to like readers, and how much each counts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from causaltext.analysis.options import AnalysisOptions
from causaltext.base.arrays import Codes, Vector
from causaltext.corpus.audiences import like_sized
from causaltext.corpus.build import Corpus
from causaltext.corpus.grouping import fold_units
from causaltext.effects.groups import count_distinct, recode
from causaltext.effects.periods import assign_periods, of_the_time, with_streaks
from causaltext.effects.precision import precision_weights
from causaltext.run.design import Design
from causaltext.run.run import Remedy

RESEND, NEIGHBOURS = "resend (kind of send)", "other texts of the time (neighbours)"
FINER = 1.2  # periods for each group of rivals, below which the groups are left whole
SPAN_ROWS, SPANS = 30, (10, 100)
LIKE_PRECISION = 4  # peers share a weight, so theirs are within this factor


def among_peers(design: Design, corpus: Corpus, options: AnalysisOptions) -> Design:
    if _uses_size(corpus, options) and corpus.resends.any():
        design = design.extended({}, [(RESEND, corpus.resends[:, None].astype(float))], design.related)
    totals = None
    if options.weights == "precision" and corpus.columns.per:
        totals = corpus.rows.column(corpus.columns.per).numbers().to_numpy()
    if (moments := corpus.moments) is not None and not corpus.is_small:
        strata = _strata(design, corpus, moments, totals, uses_size=_uses_size(corpus, options))
        design = _in_periods(design, corpus, moments, strata, seed=options.chosen_seed)
        if design.groups is not None and design.peers is not None and _span_time(design.peers, moments):
            treatments = list(design.treatments.values())
            block = of_the_time(moments, design.peers, design.outcome, treatments, seed=options.chosen_seed)
            design = design.extended({}, [(NEIGHBOURS, block)], design.related)
    if totals is None:
        return design
    return replace(design, precision=precision_weights(design.outcome, totals, design.fixed_effects))


def _in_periods(design: Design, corpus: Corpus, moments: Vector, strata: Codes, *, seed: int) -> Design:
    known = [
        block
        for name, block in design.blocks.items()
        if name in design.treatments or name.endswith(("(category)", "(pattern)"))
    ]
    periods, originals = (
        assign_periods(moments, strata, design.outcome, known, seed=seed),
        corpus.grouping.originals,
    )
    dated = ~np.isnan(moments)
    if design.rivals is not None and count_distinct(periods[dated]) <= FINER * count_distinct(
        design.rivals[dated]
    ):
        return design
    units = fold_units(periods, with_streaks(design.clusters, periods), originals)
    # A text that goes to several lists chains their periods together. Spans of time keep it in one fold.
    ranks = stats.rankdata(np.nan_to_num(moments, nan=np.inf), "min") - 1
    spans = recode(ranks * int(np.clip(len(ranks) / SPAN_ROWS, *SPANS)) // len(ranks))
    if (
        count_distinct(spans) >= SPANS[0]
        and np.sum(spans != spans[originals]) < np.sum(units != units[originals]) / 2
    ):
        periods, units = (
            assign_periods(moments, recode(strata * len(spans) + spans), design.outcome, known, seed=seed),
            spans,
        )
    return replace(design, periods=periods, clusters=with_streaks(design.clusters, periods), units=units)


def _span_time(peers: Codes, moments: Vector) -> bool:
    """Whether many other texts typically came out between a row's first peer and its last."""
    ranks = pd.Series(moments).rank().groupby(peers)
    return bool((ranks.transform("max") - ranks.transform("min") > 3 * ranks.transform("size")).mean() > 0.2)


def peer_remedies(corpus: Corpus, options: AnalysisOptions) -> Iterator[Remedy]:
    undated = (
        0 if corpus.days is None or corpus.is_small or options.preset else int(np.isnan(corpus.days).sum())
    )
    if undated and corpus.grouping.groups is None:
        texts = "1 text has" if undated == 1 else f"{undated:,} texts have"
        yield Remedy(said=f"{texts} no date, and so nothing to be compared with.", undo=())
    if corpus.list_size and _uses_size(corpus, options) and (count := int(corpus.resends.sum())):
        sends = "1 send looks like a resend" if count == 1 else f"{count:,} sends look like resends"
        said = f"{sends} to those who had not opened, so we allowed for that."
        yield Remedy(said=said, undo=("--result", corpus.list_size.name))


def _uses_size(corpus: Corpus, options: AnalysisOptions) -> bool:
    return bool(corpus.list_size and not options.is_result(corpus.list_size.name) and not options.preset)


def _strata(
    design: Design, corpus: Corpus, moments: Vector, totals: Vector | None, *, uses_size: bool
) -> Codes:
    """What a period's texts have in common, besides their time."""
    shared: list[np.ndarray] = [np.zeros(len(moments)) if design.groups is None else design.groups]
    shared += [levels.codes for levels in corpus.by]
    if design.rivals is None and corpus.list_size and uses_size:
        shared += [corpus.resends, like_sized(moments, corpus.list_size.guess_numbers[0].to_numpy())]
    if design.rivals is None and totals is not None:
        weights = precision_weights(design.outcome, totals, None)
        shared.append(np.log(weights.max() / weights) // np.log(LIKE_PRECISION))
    return pd.MultiIndex.from_arrays(shared).factorize()[0]
