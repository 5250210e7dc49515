"""`inspect`: the columns, their suggested roles, and the command that follows from them."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltext.base.arguments import keywords_of
from causaltext.base.errors import InputError
from causaltext.base.markup import strip_markup
from causaltext.base.output import command_line
from causaltext.corpus.build import ESTIMABLE_ROWS, MIN_ROWS
from causaltext.corpus.clean import MAX_TEXT_CHARACTERS, TOO_LONG
from causaltext.corpus.column_kinds import kind_of
from causaltext.corpus.conditions import Condition
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.outcome import holds_rates, is_rate, tail_advice
from causaltext.corpus.read import FILE_COLUMNS, Source, Tables, read_source
from causaltext.corpus.rows import Rows, shared_names
from causaltext.effects.precision import precision_weights
from causaltext.exports.column_profile import ColumnProfile
from causaltext.exports.pitfalls import LATER_LINES, later_lines, stock_labels, top_list_warning
from causaltext.exports.product import KnownExport, recognize
from causaltext.exports.suggest_roles import Picks, Roles
from causaltext.features.language import detect_language

OPTIONS = ("text", "outcome", "per", "within", "cluster", "adjust", "context-text")
READ_TEXTS = 3000

WORTH_WEIGHTING = 1.1  # the variance of a plain mean over that of a weighted one
EARNED = 0.3  # rank correlation of a rate with its denominator


@dataclass(frozen=True)
class Inspection:
    source: str
    rows: int  # that count
    columns: pd.DataFrame  # column, kind, filled, distinct, values, role, why
    command: str | None  # None if no column can be the text, or none the outcome
    notes: tuple[str, ...]
    options: tuple[tuple[str, str], ...] = ()  # the command's, each a flag and its value
    product: str | None = None  # that made the export, if it is a known one
    rows_read: int = 0


@keywords_of(ReadOptions)
def inspect(data: Source, **keywords: Any) -> Inspection:
    """Describe a table's columns, and suggest how to analyze it. Raises InputError on bad input."""
    return inspect_with(Picks(), data, ReadOptions(**keywords))


def inspect_with(picks: Picks, data: Source, reading: ReadOptions) -> Inspection:
    tables = read_source(data, reading)
    names, notes = shared_names(tables), []
    if skipped := dict.fromkeys(
        name
        for _, table in tables
        for name in table
        if name and name.casefold() not in map(str.casefold, names)
    ):
        notes.append(
            f"Not shown, since a file lacks them or has them twice: {', '.join(map(repr, skipped))}."
        )
    rows = Rows(tables, names, reading.decimal)
    if not (rows.read and names):
        raise InputError(f"{rows.source} has no rows below its header. Export it again.")
    known = recognize(names)
    notes += _source_notes(tables, known)
    conditions = _keep_published(rows, known)
    found = _roles(rows, known, picks)
    if found.text and found.outcome:  # rows that are no texts would distort every column
        text, outcome, per = found.text.name, found.outcome.name, found.per.name if found.per else None
        counted = len(rows.table)
        rows.drop_descriptions(list(filter(None, (outcome, per))))
        rows.drop_summaries(text, outcome)
        rows.drop_repeats(text, outcome, per, notes)
        rows.drop_tests(text, outcome, per)
        rows.require(text, rows.column(text).labels() != "")
        found = _roles(rows, known, picks) if 0 < len(rows.table) < counted else found
    profiles, roles = {profile.name: profile for profile in found.profiles}, found.chosen
    notes += [rule.describe() for rule in rows.filters if rule.left_out and rule.rule != "where"]
    if count := sum(rule.left_out for rule in rows.filters if rule.rule == "where"):
        notes.append(
            f"--where leaves out {count:,} of the rows, which are no published text of yours: such as "
            "drafts, replies or sums."
        )
    notes += found.notes
    notes += [profile.problem for profile in found.profiles if profile.problem and _is_needed(profile, found)]
    if len(rows.table) < MIN_ROWS:
        notes.append(f"These are too few texts: an analysis needs {MIN_ROWS}. Export a longer period.")
    elif len(rows.table) < ESTIMABLE_ROWS:
        notes.append(
            "From so few texts you get the usual result, the texts that stood out and a first test to "
            f"run. Effects take at least {ESTIMABLE_ROWS}, and small ones thousands."
        )

    options = [(f"--{option}", name) for option in OPTIONS for name in roles if roles[name][0] == option]
    chosen, command = {option: profiles[name] for option, name in options}, None
    if "--text" not in chosen:
        notes.append(
            "No column holds writing, such as a title or a subject, so there is no command to suggest."
        )
    elif "--outcome" not in chosen:
        notes.append(
            "This export has no metric: no column says how a text did, so there is no command to suggest. "
            + ("" if known and known.product.advice else "Export a report with opens, clicks or views.")
        )
    else:
        options += [("--where", str(condition)) for condition in conditions]
        options += _outcome_options(chosen, rows, notes)
        options += _text_options(chosen["--text"], chosen.get("--context-text"), notes)
        options += _precision_options(chosen, notes)
        options += [(f"--{name}", value) for name, value in asdict(reading).items() if value]
        command = _command(data, options)
        if len(rows.table) >= ESTIMABLE_ROWS:
            notes.append(
                "Add --meaning to find concepts and topics, and to rank new drafts. It downloads a language "
                "model the first time, and takes several times as long."
            )
    described = [
        (
            name,
            "text" if each is found.text else each.kind,
            each.filled,
            each.distinct,
            each.describe(),
            *roles[name],
        )
        for name, each in profiles.items()
    ]
    table = pd.DataFrame(described, columns=["column", "kind", "filled", "distinct", "values", "role", "why"])
    product = known.product.name if known else None
    return Inspection(
        rows.source, len(rows.table), table, command, tuple(notes), tuple(options), product, rows.read
    )


def _source_notes(tables: Tables, known: KnownExport | None) -> Iterator[str]:
    for source, table in tables:
        if sheet := table.attrs.get("sheet"):
            yield f"{source} holds several tables, and {sheet!r} has the writing. Name another with --sheet."
        if footer := table.attrs.get("footer"):
            yield f"Below the table in {source}, and not read: {' '.join(footer)[:200]!r}."
    if known and known.product.advice:
        yield known.product.advice


def _keep_published(rows: Rows, known: KnownExport | None) -> list[Condition]:
    """Applies the product's conditions, and returns those that left a row out."""
    conditions = known.unmet(rows) if known else []
    for condition in conditions:
        rows.where(condition)
    return conditions


def _roles(rows: Rows, known: KnownExport | None, picks: Picks) -> Roles:
    profiles = [ColumnProfile(column, kind_of(column)) for column in map(rows.column, rows.names)]
    shown = [
        profile for profile in profiles if profile.name not in FILE_COLUMNS or profile.kind != "constant"
    ]
    return Roles(shown, known, picks)


def _is_needed(profile: ColumnProfile, found: Roles) -> bool:
    """Whether the user should hear that it cannot be read."""
    return bool(found.chosen[profile.name][0]) or (profile.kind == "date" and not found.clock)


def _outcome_options(
    chosen: Mapping[str, ColumnProfile], rows: Rows, notes: list[str]
) -> list[tuple[str, str]]:
    text, outcome, per = chosen["--text"], chosen["--outcome"], chosen.get("--per")
    known = outcome.values.notna()
    values, files = outcome.values[known].to_numpy(), pd.Series(rows.files(), known.index)[known].tolist()
    if not rows.list_size(text.name, outcome.name, per.name if per else None):
        notes.extend(filter(None, [top_list_warning(outcome.name, values, files)]))
    options = [
        ("--where", condition)
        for each in filter(None, (outcome, per))
        if (stray := each.column.guess_numbers[1]).any()
        for condition in each.column.conditions_against(stray)
    ]
    if per:
        return options + ([("--where", f"{per.name} > 0")] if (per.values <= 0).any() else [])
    if (
        values.min() >= 0
        and not (holds_rates(outcome.column) or is_rate(outcome.column))
        and tail_advice(values, outcome.name, is_rate=False)
    ):
        notes.append(
            f"A few rows hold much of {outcome.name!r}, so the log scale describes a typical text better."
        )
        options.append(("--scale", "log"))
    return options


def _precision_options(chosen: Mapping[str, ColumnProfile], notes: list[str]) -> list[tuple[str, str]]:
    options, outcome = [], chosen["--outcome"].values
    if per := chosen.get("--per"):
        known = outcome.notna() & (per.values > 0)
        totals, rates = per.values[known], (outcome / per.values)[known]
        # Where better texts get more reach, weighting by reach would select on the outcome.
        if min(rates.nunique(), totals.nunique()) > 2 and rates.corr(totals, method="spearman") < EARNED:
            weights = precision_weights(rates.to_numpy(float), totals.to_numpy(float), None)
            if np.mean(1 / weights) > WORTH_WEIGHTING:
                notes.append(
                    f"Rates from few {per.name!r} are much noisier than the others, so they count for less."
                )
                options.append(("--weights", "precision"))
    return options


def _some_texts(text: ColumnProfile) -> list[str]:
    if (long := text.labels.map(len) > MAX_TEXT_CHARACTERS).any():
        raise InputError(f"{text.column.place(long)}, which {TOO_LONG}. Shorten it, or remove its row.")
    some = text.labels[text.labels != ""]
    return [strip_markup(each).text for each in some.sample(min(len(some), READ_TEXTS), random_state=0)]


def _text_options(
    text: ColumnProfile, second: ColumnProfile | None, notes: list[str]
) -> list[tuple[str, str]]:
    texts = _some_texts(text)
    notes.extend(filter(None, [detect_language(texts).warning()]))
    options = []
    if later_lines(texts) or later_lines(_some_texts(second) if second else []):
        notes.append(
            'Some texts have an "Edit:" or "Update:" line. Writers often add one after a post has done well, '
            "which makes length and its words look like causes. Hence --strip."
        )
        options.append(("--strip", LATER_LINES))
    for label in stock_labels(texts):
        notes.append(
            f"{label.texts:,} of {len(texts):,} texts open with {label.words!r}. Such posts may get another "
            "audience, and then their habits look like causes. Hence --adjust-pattern."
        )
        options.append(("--adjust-pattern", f"{label.name}={label.pattern}"))
    return options


def _command(data: Source, options: list[tuple[str, str]]) -> str:
    given = (
        ["FILE"] if isinstance(data, pd.DataFrame) else [data] if isinstance(data, str | PathLike) else data
    )
    files = [f"./{each}" if str(each).startswith("-") else str(each) for each in given]
    folders = (f"run-{number}" if number > 1 else "run" for number in itertools.count(1))
    out = next(folder for folder in folders if not Path(folder).exists())
    return command_line(
        ["causaltext", "analyze", *files, *(word for pair in options for word in pair), "--out", out]
    )
