"""`analyze`: from a table of texts to effects, a report and a spec."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, overload

import pyarrow
from threadpoolctl import threadpool_limits

from causaltext.analysis.build_run import build_run
from causaltext.analysis.concepts import with_concepts
from causaltext.analysis.gate import mended
from causaltext.analysis.gold import gold_columns, read_gold, with_gold
from causaltext.analysis.meaning import Reading, describe_topics
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.peers import peer_remedies
from causaltext.analysis.prepare import prepare, with_discovered
from causaltext.analysis.result import Analysis
from causaltext.analysis.storage import check_destination, check_shared_destination, save_outcomes, save_run
from causaltext.analysis.themes import with_themes
from causaltext.base.arguments import as_names, keywords_of
from causaltext.base.errors import InputError, check_among
from causaltext.base.parallel import working_on
from causaltext.checks.flaws import find_flaws
from causaltext.corpus.build import ESTIMABLE_ROWS, ROW_ORDER, Corpus, build_corpus
from causaltext.corpus.columns import find_column
from causaltext.corpus.label_sheets import label_sheet, sheet_name
from causaltext.corpus.read import Source, Tables, read_source
from causaltext.drafts.fit_ranker import fit_ranker
from causaltext.features.named_concepts import read_concepts
from causaltext.run.run import Remedy, Run


@overload
def analyze(data: Source, *, text: str, outcome: str, **options: Any) -> Analysis: ...
@overload
def analyze(
    data: Source, *, text: str, outcome: list[str] | tuple[str, ...], **options: Any
) -> dict[str, Analysis]: ...
@keywords_of(AnalysisOptions)
def analyze(
    data: Source, *, text: str, outcome: str | Sequence[str], out: str | PathLike[str] | None = None,
    **keywords: Any,
) -> Analysis | dict[str, Analysis]:  # fmt: skip
    """Estimate each feature's average effect on the outcome, assuming that no confounder is unmeasured.

    `data` is a DataFrame, a path or several paths. The options are those of `causaltext analyze`, and
    `functions` adds features that map a cleaned text to a number. A list of outcomes gives a dictionary of
    analyses. Raises InputError on bad input.
    """
    if not (outcomes := as_names(outcome)):
        raise InputError("Name at least one outcome.")
    options = AnalysisOptions(text=text, outcome=outcomes[0], **keywords)
    if out is not None and outcomes[1:]:
        check_shared_destination(Path(out), outcomes, meaning=options.meaning)
    elif out is not None:
        check_destination(Path(out), meaning=options.meaning)

    tables = read_source(data, options)
    # All of them first, so that a bad outcome is refused before any fit.
    checked = {name: _mended_corpus(tables, replace(options, outcome=name)) for name in outcomes}
    spelled = {corpus.columns.outcome for corpus, *_ in checked.values()}
    if len(spelled) < len(outcomes):
        raise InputError("Two --outcome options name the same column. Give each once.")
    runs = {}
    with working_on(options.scheduler, preload=("econml.dr",)):
        for name, (corpus, own, remedies) in checked.items():
            unused = [column for column in corpus.unused if column not in spelled]
            runs[name] = _analyze(replace(corpus, unused=unused), own, remedies)
    if out is not None and outcomes[1:]:
        save_outcomes(Path(out), runs)
    elif out is not None:
        save_run(Path(out), runs[outcomes[0]])
    analyses = {name: Analysis(run) for name, run in runs.items()}
    return analyses[outcome] if isinstance(outcome, str) else analyses


def _mended_corpus(tables: Tables, options: AnalysisOptions) -> tuple[Corpus, AnalysisOptions, list[Remedy]]:
    for name in options.results:
        if name != ROW_ORDER:
            find_column(tables[0][1], name, tables[0][0])
    labels = gold_columns(tables, options)
    corpus = build_corpus(tables, options, carry=labels)
    patterns = [*(options.patterns or {}).values(), *(options.adjust_patterns or {}).values()]
    if flaws := list(find_flaws(corpus, options, patterns=patterns)):
        corpus = build_corpus(tables, options := mended(options, flaws), carry=labels)
    return corpus, options, [*(flaw.remedy for flaw in flaws), *peer_remedies(corpus, options)]


def _analyze(corpus: Corpus, options: AnalysisOptions, remedies: Sequence[Remedy]) -> Run:
    if corpus.is_small and (options.concepts or options.gold):
        raise InputError(
            f"A concept's effect, or a corrected one, takes at least {ESTIMABLE_ROWS} texts. Add more, or "
            "leave it out."
        )
    prepared = prepare(corpus, options)
    gold = read_gold(prepared)
    check_among(
        list(gold), [*prepared.measured, *read_concepts(options.concepts)], "--gold: there is no feature"
    )
    if options.discover and not corpus.is_small:
        prepared = with_discovered(prepared)
    reading = Reading.of(prepared) if (options.meaning or options.concepts) and not corpus.is_small else None
    ranker, described, sheets = None, {}, {}
    if reading and options.concepts:
        prepared = with_concepts(prepared, reading, gold)
        sheet = label_sheet(corpus.unstripped_texts(), prepared.design.rivals)
        sheets = dict.fromkeys(map(sheet_name, prepared.design.concepts), sheet)
    prepared = with_gold(prepared, gold)
    if reading and options.meaning:
        prepared = with_themes(prepared, reading)
        encoder, seed = reading.encoder.identity(), options.chosen_seed
        with threadpool_limits(1):  # the same numbers on any number of cores
            ranker, forecasting = fit_ranker(corpus, prepared.design, reading.vectors, encoder, seed=seed)
        described = {"topics": describe_topics(prepared, reading), "forecasting": forecasting}
    prepared = replace(prepared, words=[])  # frees them
    pyarrow.default_memory_pool().release_unused()  # and what reading the table left behind
    run = build_run(prepared, remedies, reading).model_copy(update=described)
    return run.holding(prepared.design, ranker).with_sheets(sheets)
