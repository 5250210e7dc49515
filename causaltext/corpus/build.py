"""From files or a DataFrame to a checked corpus."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.base.markup import Prose
from causaltext.corpus.audiences import find_resends
from causaltext.corpus.clean import MAX_TEXT_CHARACTERS, TOO_LONG, Cleaner
from causaltext.corpus.column_kinds import publishing_order, running_numbers
from causaltext.corpus.columns import Column, find_column
from causaltext.corpus.conditions import Condition
from causaltext.corpus.covariates import encode, exposure, group_indicators, pattern_indicator
from causaltext.corpus.grouping import Grouping, group_rows
from causaltext.corpus.options import CorpusOptions
from causaltext.corpus.outcome import (
    define_outcome,
    elasticities,
    has_percent_signs,
    holds_rates,
    tail_advice,
)
from causaltext.corpus.read import Tables
from causaltext.corpus.repeats import repeated_texts
from causaltext.corpus.roles import Columns
from causaltext.corpus.rows import Rows, shared_names
from causaltext.corpus.subgroups import Levels, read_levels

MIN_ROWS = 30  # to be described
ESTIMABLE_ROWS, ESTIMABLE_ROWS_WITHIN = 100, 40  # rivals need no other rows to be compared with
MOSTLY_DATED = 0.5  # share of rows

ROW_ORDER = "row"  # as an --adjust column that the table lacks, each row's place in it


@dataclass(frozen=True)
class Corpus:
    source: str
    columns: Columns  # as the table spells them
    prose: list[Prose]
    outcome: Vector
    elasticities: Vector | None  # on the log scale
    grouping: Grouping
    covariates: dict[str, Matrix]  # by description, such as "created (date)"
    feature_columns: dict[str, Vector]  # NaN where missing
    context: tuple[str, list[Prose]] | None  # the --context-text column's name and texts
    by: list[Levels]
    rows: Rows  # those that are analysed
    strip: tuple[str, ...]
    data_hash: str
    notes: list[str]
    carried: dict[str, list[str]]  # the labels of further columns, by the caller's names for them
    unused: list[str]  # the columns of `rows` that have no role

    @property
    def is_small(self) -> bool:
        """Then it is described, and no effect is estimated."""
        return len(self.outcome) < (ESTIMABLE_ROWS_WITHIN if self.columns.within else ESTIMABLE_ROWS)

    @property
    def is_percent(self) -> bool:
        return has_percent_signs(self.rows.column(self.columns.outcome))

    @property
    def has_time(self) -> bool:
        """Whether a date or an order is held fixed."""
        return any(name.endswith(("(date)", "(order)")) for name in self.covariates)

    @cached_property
    def days(self) -> Vector | None:
        """Since the first text, by the date of publishing, if that is held fixed."""
        held = (self.rows.column(name) for name in self.columns.adjust if f"{name} (date)" in self.covariates)
        filled = [column for column in held if pd.Series(column.dates()).notna().mean() >= MOSTLY_DATED]
        if not filled:
            return None
        dates = pd.Series(min(filled, key=publishing_order).dates())
        return (dates - dates.min()).dt.total_seconds().to_numpy() / 86400

    @cached_property
    def moments(self) -> Vector | None:
        """The days, or else the ranks of a running id that is held fixed."""
        ids = (self.rows.column(name) for name in self.columns.adjust if f"{name} (order)" in self.covariates)
        orders = (np.asarray(running_numbers(column)) for column in ids)
        return next(orders, None) if self.days is None else self.days

    @cached_property
    def list_size(self) -> Column | None:
        """Of mails alone."""
        return self.rows.list_size(self.columns.text, self.columns.outcome, self.columns.per)

    @cached_property
    def resends(self) -> Mask:
        """The mails that went to those who had not opened an earlier one."""
        if not self.list_size:
            return np.zeros(len(self.outcome), dtype=bool)
        others = [self.rows.column(name) for name in self.rows.names if name != self.columns.text]
        return find_resends(others, self.list_size.guess_numbers[0].to_numpy(), self.days)

    def unstripped_texts(self) -> list[str]:
        return _unstripped(self.rows.column(self.columns.text), self.prose, self.strip)


def build_corpus(
    tables: Tables,
    options: CorpusOptions,
    *,
    conditions: Sequence[Condition] = (),
    carry: Mapping[str, str] | None = None,
    spec_format: int | None = None,
) -> Corpus:
    """`conditions` are a stored spec's, and `carry` names further columns to keep.

    An older `spec_format` gets the rows that it had. Before 4, escape codes stay text and only identical
    texts are repeats; before 5, a post in two files is one post whoever got it.
    """
    before_format_4, before_format_5 = (spec_format is not None and spec_format < own for own in (4, 5))
    if ROW_ORDER in options.adjust and ROW_ORDER not in map(str.casefold, tables[0][1].columns):
        starts = np.cumsum([0, *(len(table) for _, table in tables)])
        tables = [
            (source, table.assign(**{ROW_ORDER: start + np.arange(len(table))}))
            for (source, table), start in zip(tables, starts, strict=False)
        ]

    def spelled(name: str) -> str:
        return find_column(tables[0][1], name, tables[0][0])

    roles = {role: getattr(options, role) for role in Columns.model_fields if role != "features"}
    columns = Columns(**roles, features=tuple(options.feature_columns)).renamed(spelled)
    where = [*conditions, *map(Condition.parse, options.where)]
    where = [replace(each, column=spelled(each.column)) for each in where]
    context_text = options.context_text and spelled(options.context_text)
    by = list(dict.fromkeys(map(spelled, options.by)))
    scale, strip = options.scale, options.strip
    carry = {key: spelled(name) for key, name in (carry or {}).items()}
    _check_roles(columns, context_text, by)
    used = [*columns.names(), *filter(None, [context_text]), *by, *carry.values()]
    names = list(dict.fromkeys([*used, *(each.column for each in where), *shared_names(tables)]))
    rows, cleaner = Rows(tables, names, options.decimal), Cleaner(strip, unescapes=not before_format_4)
    column, notes = rows.column, list[str]()
    _check_size(rows)
    rows.drop_descriptions(list(filter(None, (columns.outcome, columns.per))))
    rows.drop_summaries(columns.text, columns.outcome)
    if not options.keep_repeats:
        rows.drop_repeats(columns.text, columns.outcome, columns.per, notes, by_audience=not before_format_5)
    for condition in where:
        rows.where(condition)
        _check_size(rows)
    if not options.keep_tests:
        rows.drop_tests(columns.text, columns.outcome, columns.per)
    prose = _whole_rows(rows, columns, cleaner)
    _check_texts(prose, columns.text)
    context = (context_text, _prose(column(context_text), cleaner).tolist()) if context_text else None
    notes += _unused_option_notes(rows, dict(zip(strip, cleaner.changed, strict=True)))

    outcome = define_outcome(column(columns.outcome), column(columns.per) if columns.per else None, scale)
    slopes = None
    if scale == "log":
        slopes = elasticities(column(columns.outcome).numbers().to_numpy(float), is_rate=bool(columns.per))
    is_rate = bool(columns.per) or holds_rates(column(columns.outcome))
    if scale == "raw" and (advice := tail_advice(outcome, columns.outcome, is_rate=is_rate)):
        notes.append(advice)
    within = pd.DataFrame({name: column(name).ids() for name in columns.within})
    cluster = column(columns.cluster).ids().rename(columns.cluster) if columns.cluster else None
    covariates, categories = {}, []
    for name in columns.adjust:
        matrix, kind = (
            (exposure(column(name).numbers()), "number")
            if name == columns.per
            else encode(column(name), notes)
        )
        covariates[f"{name} ({kind})"] = matrix
        if kind == "category":
            categories.append(column(name).categories())
    if options.adjust_patterns:  # a stripped label still confounds
        whole = _unstripped(column(columns.text), prose, strip)
        for name, pattern in options.adjust_patterns.items():
            covariates[f"{name} (pattern)"] = pattern_indicator(name, pattern, whole, notes)
    subgroups = [read_levels(column(name), notes) for name in by]
    for levels in subgroups:
        covariates[f"{levels.column} (subgroup)"] = group_indicators(levels.codes)
        categories.append(pd.Series(levels.codes))
    same_text = repeated_texts([each.text for each in prose], near=not before_format_4)
    grouping = group_rows(same_text, outcome, within, cluster, categories, before_format_4=before_format_4)
    if grouping.groups is not None and grouping.few_groups:
        covariates[f"{' and '.join(columns.within)} (group)"] = group_indicators(grouping.groups)
    features = {name: column(name).numbers().to_numpy() for name in columns.features}

    digest = hashlib.sha256(
        "\0".join(each.text for each in [*prose, *(context[1] if context else ())]).encode()
    )
    for values in (outcome, grouping.groups, grouping.clusters, *covariates.values(), *features.values()):
        digest.update(b"" if values is None else np.asarray(values, dtype="<f8").tobytes())
    return Corpus(
        rows.source, columns, prose, outcome, slopes, grouping, covariates, features, context, subgroups,
        rows, tuple(strip), digest.hexdigest(), notes,
        carried={key: column(name).categories().tolist() for key, name in carry.items()},
        unused=[name for name in names if name not in used],
    )  # fmt: skip


def _whole_rows(rows: Rows, columns: Columns, cleaner: Cleaner) -> list[Prose]:
    """Leaves out the rows with a gap, and returns the texts that remain."""
    _check_size(rows)
    prose = _prose(rows.column(columns.text), cleaner)
    present = {columns.text: prose.map(lambda each: bool(each.text))}
    present |= {name: rows.column(name).numbers().notna() for name in (columns.outcome, columns.per) if name}
    present |= {
        name: rows.column(name).categories() != "" for name in (*columns.within, columns.cluster) if name
    }
    for name, has_value in present.items():
        rows.require(name, has_value)
    _check_size(rows)
    return prose[rows.table.index].tolist()


def _prose(column: Column, cleaner: Cleaner) -> pd.Series:
    if (long := column.texts().map(len) > MAX_TEXT_CHARACTERS).any():
        raise InputError(f"{column.place(long)}, which {TOO_LONG}. Shorten it, or remove its row.")
    return column.texts().map(cleaner)


def _unstripped(column: Column, prose: Sequence[Prose], strip: Sequence[str]) -> list[str]:
    return [cleaned.text for cleaned in (_prose(column, Cleaner()) if strip else prose)]


def _unused_option_notes(rows: Rows, stripped: Mapping[str, int]) -> list[str]:
    idle = [each for each in rows.filters if each.rule == "where" and not each.left_out]
    return [
        *(
            f"--where {each.column} {each.operator} {each.value} left no row out. Check its value."
            for each in idle
        ),
        *(
            f"--strip {pattern!r} matches no text. Check it."
            for pattern, texts in stripped.items()
            if not texts
        ),
    ]


def _check_roles(columns: Columns, context_text: str | None, by: Sequence[str]) -> None:
    roles: dict[str, Sequence[str | None]] = {
        "--text": [columns.text],
        "--per": [columns.per],
        "--within": columns.within,
        "--cluster": [columns.cluster],
        "--adjust": columns.adjust,
        "--feature-column": columns.features,
        "--context-text": [context_text],
        "--by": by,
    }
    if context_text == columns.text:
        raise InputError(f"Column {context_text!r} is the text, so it cannot be --context-text too.")
    for option, names in roles.items():
        if columns.outcome in names:
            raise InputError(f"Column {columns.outcome!r} is the outcome, so it cannot be {option} too.")
    for name in set(columns.features) & {*columns.adjust, *columns.within, *by}:
        raise InputError(f"Column {name!r} is a feature, so it cannot be held fixed too. Give it one role.")


def _check_size(rows: Rows) -> None:
    if len(rows.table) < MIN_ROWS:
        lost = "".join(f" {each.describe()}" for each in rows.filters if each.left_out)
        raise InputError(
            f"Too few rows: {rows.source} has {len(rows.table)} usable, and at least {MIN_ROWS} are needed."
            f"{lost} Add more texts; small effects take thousands. If these are the results of A/B tests, "
            "`causaltext decide` reads any number."
        )


def _check_texts(prose: list[Prose], name: str) -> None:
    if sum(any(map(str.isalpha, each.text)) for each in prose) < len(prose) / 2:
        raise InputError(
            f"Column {name!r} holds mostly no words. Pass the column with the writing to --text."
        )
    if len({each.text for each in prose}) == 1:
        raise InputError(f"Column {name!r} holds the same text in every row. Pass another column to --text.")
