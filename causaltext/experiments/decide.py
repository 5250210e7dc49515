"""`decide`: from the results of A/B tests to a call on each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from causaltext.base.arguments import as_names, keywords_of
from causaltext.base.errors import InputError, check_choice
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import Source, read_source
from causaltext.corpus.roles import Better
from causaltext.experiments.decision import MOST_TESTS, Decision
from causaltext.experiments.experience import Experience
from causaltext.experiments.faults import RUNNING, quoted, sound_tests
from causaltext.experiments.judge import judge, with_amounts_counted
from causaltext.experiments.log import keep, log_path, read_log
from causaltext.experiments.numerics.pooling import FEWEST_TESTS
from causaltext.experiments.post_decision import PostDecision
from causaltext.experiments.reading.count_columns import check_counts_readers
from causaltext.experiments.reading.counts import Counts, Experiment, folded, typed_counts
from causaltext.experiments.reading.own_files import read_own
from causaltext.experiments.reading.pairs import Pairs
from causaltext.experiments.reading.table import Roles, read_results
from causaltext.experiments.reading.typed import read_count, read_split
from causaltext.exports.direction import usual_direction
from causaltext.run.opening import RunSource, open_run
from causaltext.run.run import Run


@keywords_of(ReadOptions)
def decide(
    data: Source | None = None,
    *,
    text: str | None = None,
    outcome: str | Sequence[str] | None = None,
    per: str | None = None,
    within: str | Sequence[str] = (),
    batch: str | None = None,
    rows: str | None = None,
    arms: Mapping[str, str | Sequence[int]] | None = None,
    split: str | Sequence[float] | None = None,
    run: RunSource | None = None,
    better: Better | None = None,
    log: str | PathLike[str] | None = None,
    name: str | None = None,
    audience: int | str | None = None,
    **reading: Any,
) -> Decision | PostDecision:
    """Call the test in `data`, or each that `within` names, or that of `arms`: {"A": (clicks, shown), ...}.

    The readers must have been divided at random. The call holds however often it is asked for. Further
    outcomes guard the first. Unless `better` says so, the run or the outcome's name decides whether more is
    better. `log` keeps the test under `name`, with the `audience` of its whole send.
    """
    history, outcomes = None if run is None else open_run(run), as_names(outcome)
    if (data is None) == (arms is None) or (
        data is None and (text or per or within or batch or outcomes[1:])
    ):
        raise InputError("Give either a file with --text, --outcome and --per, or --arm for each variant.")
    if log is None and (name is not None or audience is not None):
        raise InputError("--name and --audience are for the test log. Name its file with --log.")
    check_choice("rows", rows or "daily", ("daily", "running"))
    path = None if log is None else log_path(log)
    if data is None:
        found: Counts | Pairs = _typed(arms or {}, outcomes, history, read_log(path) if path else Counts([]))
    else:
        found = _read(
            data, Roles(text or "", outcomes, per, as_names(within), batch, rows), ReadOptions(**reading)
        )
    better = better or found.better or _direction(found.outcome, history)
    check_choice("better", better, ("higher", "lower"))
    if isinstance(found, Pairs):
        if path or split:
            raise InputError("A test by post takes no --log or --split. Its own file is its record.")
        return PostDecision(found, better)
    counts = _with_settings(found, split, name, audience)
    past = counts
    if path:
        if any(not test.name for test in counts.tests):
            raise InputError("Give the test a --name, under which the log keeps and updates it.")
        if any(test.may_be_running for test in counts.tests):
            raise InputError(RUNNING)
        counts, past = keep(path, counts, better)
    return _decision(counts, past, history, better, path.name if path else None)


def call_logged(log: Counts, test: Experiment, run: Run | None) -> Decision:
    """One of a log's tests, as it would be called if it were entered again."""
    alone = replace(test, places=range(len(test.texts)))
    return _decision(replace(log, tests=[alone], notes=[]), log, run, log.better or "higher", None)


def _decision(counts: Counts, past: Counts, run: Run | None, better: Better, log: str | None) -> Decision:
    """`past` holds the tests of `counts`, and any others in the log."""
    tests = [with_amounts_counted(test) for test in sound_tests(past)]
    everything = Experience(None if counts.is_amount else run, tests, counts.outcome, counts.is_amount)
    first, sign = counts.tests[0], 1 if better == "higher" else -1
    forecast, prior = None, everything.prior
    if len(counts.tests) == 1 and not counts.is_amount:
        earlier = [test for test in tests if folded(str(test.name)) != folded(str(first.name))]
        before = replace(everything, tests=earlier)
        rate = (first.hits.sum() + 0.5) / (first.shown.sum() + 1)
        forecast = before.forecast(first.playing.texts, rate)
        prior = prior if forecast is None else before.prior_beside(forecast, rate)
    looks_ahead = len(counts.tests) <= MOST_TESTS
    judged = [
        judge(test, counts, prior, sign=sign, forecast=forecast, looks_ahead=looks_ahead)
        for test in counts.tests
    ]
    notes = list(_notes(counts))
    if len(counts.tests) > 1 and not everything.habits:
        notes.append(
            f"Nothing is pooled: that takes {FEWEST_TESTS} sound tests that differ in the same feature, or "
            "in which the same two names meet."
        )
    kept = log and f"{log} now holds {len(past.tests):,} test{'' if len(past.tests) == 1 else 's'}."
    return Decision(counts, judged, everything.habits, notes, everything.prior, better, kept)


def _typed(
    arms: Mapping[str, str | Sequence[int]], outcomes: Sequence[str], run: Run | None, log: Counts
) -> Counts:
    """Unless it is named, the outcome is the log's, or the run's if that is a share of readers or a loss."""
    counts = typed_counts(arms)
    if outcomes:
        check_counts_readers(outcomes[0])
        counts = replace(counts, outcome=outcomes[0])
    elif log.tests:
        counts = replace(counts, outcome=log.outcome)
    elif run and run.history and (columns := run.spec.columns).per:
        counts = replace(counts, outcome=columns.outcome, per=columns.per)
    elif run and run.spec.outcome.better == "lower":
        counts = replace(counts, outcome=run.spec.columns.outcome)
    return replace(counts, better=log.better) if folded(counts.outcome) == folded(log.outcome) else counts


def _read(data: Source, roles: Roles, options: ReadOptions) -> Counts | Pairs:
    tables = read_source(data, options)
    own = read_own(tables, options.decimal)
    if isinstance(own, Pairs) or (own and _asks_the_same(roles, own)):
        return own
    if not (roles.text and roles.outcomes):
        raise InputError(
            "Name the file's columns: --text for the variant, --outcome and --per for its counts."
        )
    return read_results(tables, roles, options.decimal)


def _asks_the_same(roles: Roles, log: Counts) -> bool:
    """Whether the options only name a log's columns as the log itself does."""
    given = [roles.text, *roles.outcomes, roles.per, *roles.within, roles.batch]
    return {folded(name) for name in given if name} <= {"text", folded(log.outcome), "shown", "test", "batch"}


def _direction(outcome: str, run: Run | None) -> Better:
    """The run's, unless the test counts something else than it did."""
    if run and folded(outcome) == folded(run.spec.columns.outcome):
        return run.spec.outcome.better
    return usual_direction(outcome)


def _with_settings(
    counts: Counts, split: str | Sequence[float] | None, name: str | None, audience: int | str | None
) -> Counts:
    tests = counts.tests
    if all(len(test.texts) < 2 for test in tests):
        raise InputError("A test needs two variants or more, and there is none with a rival. Add the others.")
    if split is not None:
        tests = [test.planned(read_split(split)) if len(test.texts) > 1 else test for test in tests]
    if name is not None:
        if len(tests) > 1:
            raise InputError(f"--name names one test, and there are {len(tests):,}. Leave it out.")
        tests = [replace(tests[0], name=str(name).strip())]
    if audience is not None:
        readers = read_count(audience, "--audience", least=max(int(test.shown.sum()) for test in tests))
        tests = [replace(test, audience=readers) for test in tests]
    return replace(counts, tests=tests)


def _notes(counts: Counts) -> Iterator[str]:
    yield from counts.notes
    strays = [(test, variant) for test in counts.tests for variant in (~test.in_play).nonzero()[0]]
    if strays:
        test, variant = strays[0]
        more = f" So are {len(strays) - 1:,} more like it." if strays[1:] else ""
        yield (
            f"{quoted(test.texts[variant])} reached only {test.shown[:, variant].sum():,.0f} {counts.per}, "
            f"so it is left out.{more}"
        )
    if alone := sum(len(test.texts) == 1 for test in counts.tests):
        yield f"Tests with only one variant, which stay open and say nothing: {alone:,}."
