"""A run set against the earlier one that it is like."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causaltext.analysis.developments import advised, developments, of_advice
from causaltext.analysis.few_texts import FewTexts
from causaltext.analysis.gate import ruled_again
from causaltext.analysis.hits import find_hits
from causaltext.analysis.ledger import count_older, new_rows
from causaltext.analysis.new_texts import NewTexts
from causaltext.analysis.prepare import Prepared
from causaltext.analysis.request import request_of
from causaltext.analysis.revisions import dropped_as_in
from causaltext.analysis.track_record import payoffs, picks
from causaltext.base.arrays import Mask
from causaltext.checks.doubt import Doubt
from causaltext.report.brief_lines import bets_of
from causaltext.run.news import CHANGES, News
from causaltext.run.request import Request
from causaltext.run.run import Run
from causaltext.spec import read_texts

# With any of these changed, two estimates may differ though the readers do not.
COMPARISON = (
    "within", "adjust", "settled", "results", "per_is_result", "adjust_patterns", "context_text", "where",
    "strip", "by", "population", "weights", "topic_model", "language", "keep_tests", "keep_edits",
)  # fmt: skip
READING = ("text", "outcome", "results", "encoding", "sheet", "decimal", "tests")


def with_news(run: Run, earlier: Run, prepared: Prepared) -> Run:
    """What the user took out of the earlier spec stays out, and what has changed is no longer advised."""
    news = News(
        earlier_rows=earlier.spec.provenance.rows,
        new_rows=None,
        is_same_data=run.data_hash == earlier.data_hash,
    )
    if _outcome(run) != _outcome(earlier):
        return run.model_copy(update={"news": news.model_copy(update={"obstacle": "other_outcome"})})
    run = dropped_as_in(earlier, run)
    if not earlier.design.ledger:
        return run.model_copy(update={"news": news.model_copy(update={"obstacle": "texts_unknown"})})

    ledger, before = pd.DataFrame(run.design.ledger), pd.DataFrame(earlier.design.ledger)
    is_new = new_rows(ledger, before, by_group=run.spec.columns.within == earlier.spec.columns.within)
    news = _counted(earlier, ledger, is_new).model_copy(update={"is_same_data": news.is_same_data})
    if is_new.any():
        with threadpool_limits(1):  # the same numbers on any number of cores
            news = _judged(news, run, earlier, NewTexts(prepared, is_new))
    if not is_new.all() and (outdated := _outdated(run, earlier, news)):
        run = ruled_again(run, Doubt("changed", outdated))
        kept = [own for own in news.developments if own.status != "now_clear" or own.feature not in outdated]
        news = news.model_copy(update={"developments": tuple(kept)})
    return run.model_copy(update={"news": news})


def _judged(news: News, run: Run, earlier: Run, texts: NewTexts) -> News:
    assert run.request is not None
    is_alike = not run.preset and not set(COMPARISON) & _differences(run.request, request_of(earlier))
    ledger, corpus = pd.DataFrame(run.design.ledger), texts.prepared.corpus
    if corpus.days is None and corpus.moments is not None:  # a running id orders the rows of one export
        ledger["day"] = corpus.moments
    found = {
        "obstacle": None if is_alike else "other_comparison",
        "developments": tuple(developments(earlier, run, texts, is_like_for_like=is_alike)),
        "payoffs": tuple(payoffs(earlier, texts)),
        "picks": picks(earlier, texts),
        "hits": find_hits(
            ledger,
            texts.is_new,
            [prose.text for prose in corpus.prose],
            sign=run.spec.outcome.sign,
            among_rivals=run.design.rivals is not None,
        ),
    }
    return news.model_copy(update=found)


def can_carry(earlier: Run, request: Request, outcome: str) -> bool:
    """Whether the earlier findings answer what is asked now."""
    is_asked = earlier.spec.columns.outcome.casefold() == outcome.casefold()
    return is_asked and _differences(request, request_of(earlier)) <= set(READING)


def carried(earlier: Run, few: FewTexts) -> Run:
    """The earlier run itself, with what too few texts for an analysis can add."""
    news = News(earlier_rows=earlier.spec.provenance.rows, new_rows=None, obstacle="texts_unknown")
    if earlier.design.ledger:
        is_new = new_rows(few.ledger, pd.DataFrame(earlier.design.ledger), by_group=True)
        news = _counted(earlier, few.ledger, is_new)
        if is_new.any():
            cells = [cell for cell, new in zip(few.cells, is_new, strict=True) if new]
            news = _described(news, earlier, FewTexts(cells, few.ledger[is_new]))
    return earlier.model_copy(update={"news": news.model_copy(update={"is_carried": True})}).with_sheets({})


def _described(news: News, earlier: Run, new: FewTexts) -> News:
    documents, found = read_texts(earlier.spec, new.cells), []
    for finding in advised(earlier):
        feature = finding.definition.feature()
        values = np.array([feature.measure(text) if feature else np.nan for text in documents], dtype=float)
        found.append(of_advice(earlier, finding, "untold", values))
    before = pd.DataFrame(earlier.design.ledger)
    ledger = pd.concat([before, new.ledger], join="inner", ignore_index=True)
    with threadpool_limits(1):
        hits = find_hits(
            ledger,
            np.arange(len(ledger)) >= len(before),
            [""] * len(before) + [document.text for document in documents],
            sign=earlier.spec.outcome.sign,
            among_rivals=earlier.design.rivals is not None,
        )
    return news.model_copy(update={"developments": tuple(found), "hits": hits})


def _counted(earlier: Run, ledger: pd.DataFrame, is_new: Mask) -> News:
    return News(
        earlier_rows=earlier.spec.provenance.rows,
        new_rows=is_new.sum(),
        older_rows=count_older(ledger[is_new], pd.DataFrame(earlier.design.ledger)),
        had_effects=any(finding.effect for finding in earlier.findings),
        had_advice=bool(advised(earlier) or bets_of(earlier)),
        had_forecast=earlier.forecasting is not None,
    )


def _outcome(run: Run) -> object:
    columns, outcome = run.spec.columns, run.spec.outcome
    return columns.outcome.casefold(), (columns.per or "").casefold(), outcome.scale, outcome.better


def _differences(one: Request, other: Request) -> set[str]:
    """The options that differ. Another outcome of the same analysis counts as a result."""

    def compared(request: Request, name: str) -> object:
        value = request.options.get(name)
        if name == "results":
            return {*_listed(value), *_listed(request.options["outcome"])}
        return value

    names = {"results", *one.options, *other.options}
    return {name for name in names if compared(one, name) != compared(other, name)}


def _listed(value: object) -> Collection[str]:
    return [str(name).casefold() for name in value] if isinstance(value, list) else ()


def _outdated(run: Run, earlier: Run, news: News) -> list[str]:
    """The features whose average over old and new texts would advise what no longer holds."""
    stale = {
        finding.definition.name: finding.effects["combined"].estimate
        for finding in earlier.findings
        if finding.has_changed
    }
    for change in news.developments:
        if change.status in CHANGES and change.before is not None and change.after:
            stale[change.feature] = -change.after.estimate if change.status == "appeared" else change.before
    return [
        finding.definition.name
        for finding in run.findings
        if finding.effect and finding.effect.estimate * stale.get(finding.definition.name, 0) > 0
    ]
