"""`analyze`: from a table of texts to effects, a report and a spec."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, overload

import pyarrow
from threadpoolctl import threadpool_limits

from causaltext.analysis.build_run import build_run
from causaltext.analysis.concepts import with_concepts
from causaltext.analysis.few_texts import FewTexts, read_few
from causaltext.analysis.gold import read_gold, with_gold
from causaltext.analysis.ledger import build_ledger
from causaltext.analysis.like import Like, Precedent, open_precedent
from causaltext.analysis.meaning import Reading, describe_topics
from causaltext.analysis.mended_corpus import mended_corpus
from causaltext.analysis.news import can_carry, carried, with_news
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import Prepared, prepare, with_discovered
from causaltext.analysis.request import as_request
from causaltext.analysis.result import Analysis
from causaltext.analysis.storage import check_destination, check_shared_destination, save_outcomes, save_run
from causaltext.analysis.tested import as_export, read_tests, with_tests
from causaltext.analysis.themes import with_themes
from causaltext.base.arguments import as_names, keywords_of
from causaltext.base.errors import InputError, check_among
from causaltext.base.parallel import working_on
from causaltext.corpus.build import (
    ESTIMABLE_ROWS,
    ESTIMABLE_ROWS_WITHIN,
    MIN_ROWS,
    Corpus,
)
from causaltext.corpus.label_sheets import label_sheet, sheet_name
from causaltext.corpus.read import Source, Tables, read_source
from causaltext.drafts.fit_ranker import fit_ranker
from causaltext.experiments.reading.counts import Counts
from causaltext.experiments.reading.pairs import Pairs
from causaltext.features.named_concepts import read_concepts
from causaltext.run.request import Request
from causaltext.run.run import Remedy, Run

MOST_SIFTED = 5000  # rows; a longer export is not read twice to see whether few of them count


@overload
def analyze(data: Source, *, outcome: str, **options: Any) -> Analysis: ...
@overload
def analyze(data: Source, *, outcome: list[str] | tuple[str, ...], **options: Any) -> dict[str, Analysis]: ...
@overload
def analyze(data: Source | None = None, **options: Any) -> Any: ...
@keywords_of(AnalysisOptions)
def analyze(
    data: Source | None = None, *, text: str | None = None, outcome: str | Sequence[str] | None = None,
    like: Like | None = None, out: str | PathLike[str] | None = None, **keywords: Any,
) -> Analysis | dict[str, Analysis]:  # fmt: skip
    """Estimate each feature's average effect on the outcome, assuming that no confounder is unmeasured.

    `data` is a DataFrame, a path or several paths. The options are those of `causaltext analyze`, and
    `functions` adds features that map a cleaned text to a number. A list of outcomes gives a dictionary of
    analyses. `like` is an earlier analysis or its folder: its options hold unless they are given, and the
    brief says what has changed. `tests` is a test log, which outranks `data`, or stands in for it. Raises
    InputError on bad input.
    """
    roles: dict[str, Any] = {"text": text, "outcome": outcome}
    given = {name: value for name, value in roles.items() if value is not None} | keywords
    precedent = None if like is None else open_precedent(like, given)
    keywords = (precedent.inherited if precedent else {}) | given
    tests = read_tests(keywords["tests"]) if keywords.get("tests") else None
    is_of_tests = data is None
    if data is None:
        if tests is None:
            raise InputError("Name an export to analyse, or a test log with --tests.")
        data, roles = as_export(tests)
        keywords |= roles
    if "text" not in keywords or not (outcomes := as_names(keywords.get("outcome"))):
        raise InputError(
            "Name the writing with --text and at least one outcome with --outcome, or an earlier run with "
            "--like. `causaltext inspect` suggests the columns."
        )
    options = _first_options(keywords)
    # They have been read, and a word list may be an iterator.
    keywords |= {"word_lists": options.word_lists, "concepts": options.concepts}
    if out is not None and outcomes[1:]:
        check_shared_destination(Path(out), outcomes, meaning=options.meaning, rows=options.export_rows)
    elif out is not None:
        check_destination(Path(out), meaning=options.meaning, rows=options.export_rows)

    tables = read_source(data, options)
    if precedent:
        keywords |= precedent.check_columns(tables)
        options = _first_options(keywords)
    request = as_request(data, keywords)
    asked = {name: replace(options, outcome=name) for name in outcomes}
    request = request.model_copy(update={"is_of_tests": is_of_tests})
    runs = _runs(tables, asked, request, precedent, tests)
    if out is not None and outcomes[1:]:
        save_outcomes(Path(out), runs)
    elif out is not None:
        save_run(Path(out), runs[outcomes[0]])
    analyses = {name: Analysis(run) for name, run in runs.items()}
    is_one = isinstance(outcome, str) or (outcome is None and len(outcomes) == 1)
    return analyses[outcomes[0]] if is_one else analyses


def _first_options(keywords: Mapping[str, Any]) -> AnalysisOptions:
    return AnalysisOptions(**{**keywords, "outcome": as_names(keywords["outcome"])[0]})


def _runs(
    tables: Tables,
    asked: Mapping[str, AnalysisOptions],
    request: Request,
    precedent: Precedent | None,
    tests: Counts | Pairs | None,
) -> dict[str, Run]:
    """`asked` holds each outcome's options."""
    earlier = {name: precedent.run_for(name) for name in asked} if precedent else {}
    runs, checked = {}, {}

    def tested(run: Run) -> Run:
        return with_tests(run, tests, is_history=request.is_of_tests) if tests else run

    for name, options in asked.items():  # all of them first, so that a bad outcome is refused before any fit
        if name in earlier and (few := _too_few(tables, options, request, earlier[name])):
            runs[name] = carried(tested(_with_log_of(request, earlier[name])), few)
        else:
            checked[name] = mended_corpus(tables, options)
    spelled = {corpus.columns.outcome for corpus, *_ in checked.values()}
    if len(spelled) < len(checked):
        raise InputError("Two --outcome options name the same column. Give each once.")
    notes = precedent.notes if precedent else []
    with working_on(next(iter(asked.values())).scheduler):
        for name, (corpus, own, remedies) in checked.items():
            unused = [column for column in corpus.unused if column not in spelled]
            corpus = replace(corpus, unused=unused, notes=[*notes, *corpus.notes])
            run, prepared = _analyze(corpus, own, remedies)
            run = tested(run.model_copy(update={"request": request}))
            runs[name] = with_news(run, earlier[name], prepared) if name in earlier else run
    return {name: runs[name] for name in asked}


def _with_log_of(request: Request, earlier: Run) -> Run:
    """So that a run that is carried over passes on the log that it was last given."""
    if "tests" not in request.options or not (own := earlier.request):
        return earlier
    options = own.options | {"tests": request.options["tests"]}
    paths = tuple(dict.fromkeys([*own.paths, "tests"]))
    return earlier.model_copy(update={"request": own.model_copy(update={"options": options, "paths": paths})})


def _too_few(tables: Tables, options: AnalysisOptions, request: Request, earlier: Run) -> FewTexts | None:
    """The texts, if an analysis of them alone would say less than the earlier one does."""
    enough = ESTIMABLE_ROWS_WITHIN if options.within else ESTIMABLE_ROWS
    enough = MIN_ROWS if earlier.is_description else enough
    if (
        not can_carry(earlier, request, options.outcome)
        or sum(len(table) for _, table in tables) > MOST_SIFTED
    ):
        return None
    few = read_few(tables, options, earlier.spec)
    compared = few.ledger.group.duplicated(keep=False).sum() if options.within else len(few.cells)
    return few if compared < enough else None


def _analyze(corpus: Corpus, options: AnalysisOptions, remedies: Sequence[Remedy]) -> tuple[Run, Prepared]:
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
    ledger = build_ledger(corpus.rows, corpus.columns, corpus.unstripped_texts(), run.by)
    design = replace(run.design, ledger={str(name): own.to_numpy() for name, own in ledger.items()})
    return run.holding(design, ranker).with_sheets(sheets), prepared
