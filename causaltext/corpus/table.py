"""From files or a DataFrame to a checked corpus."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from causaltext.corpus.columns import Column, find_column
from causaltext.corpus.covariates import encode, group_indicators
from causaltext.corpus.grouping import Grouping, group_rows
from causaltext.corpus.markup import Prose, strip_markup
from causaltext.corpus.outcome import Scale, define_outcome, tail_advice
from causaltext.corpus.reading import number_rows, read_table
from causaltext.corpus.roles import Columns, RowFilter
from causaltext.errors import InputError
from causaltext.vectors import Matrix, Vector

Source: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]

MIN_ROWS = 100


@dataclass(frozen=True)
class Corpus:
    source: str
    columns: Columns  # as the table spells them
    raw_texts: list[str]
    prose: list[Prose]
    outcome: Vector
    grouping: Grouping
    covariates: dict[str, Matrix]  # by description, such as "created (date)"
    feature_columns: dict[str, Vector]  # NaN where missing
    rows_read: int
    row_filters: tuple[RowFilter, ...]
    data_hash: str
    notes: list[str]
    carried: dict[str, list[str]]  # the labels of further columns, by the caller's names for them


def read_source(source: Source, *, encoding: str | None, sheet: str | None) -> list[tuple[str, pd.DataFrame]]:
    """Each table with its name for messages."""
    if isinstance(source, pd.DataFrame):
        return [("the table", number_rows(source))]
    paths = [Path(source)] if isinstance(source, str | PathLike) else [Path(each) for each in source]
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Name at least one file, and each file once.")
    return [(path.name, read_table(path, encoding=encoding, sheet=sheet)) for path in paths]


def build_corpus(
    tables: Sequence[tuple[str, pd.DataFrame]],
    columns: Columns,
    *,
    scale: Scale,
    decimal: str | None = None,
    carry: Mapping[str, str] | None = None,
) -> Corpus:
    source = tables[0][0] if len(tables) == 1 else f"{tables[0][0]} and {len(tables) - 1} more"
    columns = columns.renamed(lambda name: find_column(tables[0][1], name, tables[0][0]))
    _check_roles(columns)
    carry = {key: find_column(tables[0][1], name, tables[0][0]) for key, name in (carry or {}).items()}
    table = _stack(tables, list(dict.fromkeys([*columns.names(), *carry.values()])))
    rows_read, european = len(table), any(each.attrs.get("delimiter") == ";" for _, each in tables)
    _check_size(rows_read, source, [])

    def column(name: str) -> Column:
        return Column(name, source, table[name], decimal, european)

    prose = column(columns.text).labels().map(strip_markup)
    present = {columns.text: prose.map(lambda each: bool(each.text))}
    present |= {name: column(name).numbers().notna() for name in (columns.outcome, columns.per) if name}
    present |= {name: column(name).categories() != "" for name in (*columns.within, columns.cluster) if name}
    keep, filters = ~_is_total(tables, column(columns.outcome)), []
    if not keep.all():
        filters.append(RowFilter(column=columns.outcome, rule="not_total", left_out=int((~keep).sum())))
    for name, has_value in present.items():
        filters.append(RowFilter(column=name, rule="present", left_out=int((keep & ~has_value).sum())))
        keep &= has_value
    table, prose = table[keep], prose[keep].tolist()
    _check_size(len(table), source, filters)
    _check_texts(prose, columns.text)

    notes: list[str] = []
    outcome = define_outcome(column(columns.outcome), column(columns.per) if columns.per else None, scale)
    if scale == "raw" and (advice := tail_advice(outcome, columns.outcome, is_rate=bool(columns.per))):
        notes.append(advice)
    within = pd.DataFrame({name: column(name).labels() for name in columns.within})
    cluster = column(columns.cluster).labels() if columns.cluster else None
    covariates, categories = {}, []
    for name in columns.adjust:
        matrix, kind = encode(column(name), notes)
        covariates[f"{name} ({kind})"] = matrix
        if kind == "category":
            categories.append(column(name).categories())
    grouping = group_rows([each.text for each in prose], outcome, within, cluster, categories, notes)
    if grouping.groups is not None and grouping.few_groups:
        name = " and ".join(columns.within)
        covariates[f"{name} (group)"] = group_indicators(grouping.groups)
    features = {name: column(name).numbers().to_numpy() for name in columns.features}

    digest = hashlib.sha256("\0".join(each.text for each in prose).encode())
    for values in (outcome, grouping.groups, grouping.clusters, *covariates.values(), *features.values()):
        digest.update(b"" if values is None else np.asarray(values, dtype="<f8").tobytes())
    raw_texts = column(columns.text).labels().tolist()
    carried = {key: column(name).categories().tolist() for key, name in carry.items()}
    return Corpus(
        source, columns, raw_texts, prose, outcome, grouping, covariates, features,
        rows_read, tuple(filters), digest.hexdigest(), notes, carried,
    )  # fmt: skip


def _stack(tables: Sequence[tuple[str, pd.DataFrame]], names: list[str]) -> pd.DataFrame:
    parts = []
    for position, (source, table) in enumerate(tables, start=1):
        part = table[[find_column(table, name, source) for name in names]].set_axis(names, axis=1)
        labels = part.index if len(tables) == 1 else [f"{row} (file {position})" for row in part.index]
        parts.append(part.astype(object).set_axis(labels))
    return pd.concat(parts)


def _is_total(tables: Sequence[tuple[str, pd.DataFrame]], outcome: Column) -> "pd.Series[bool]":
    """Marks a file's last row if its outcome is the sum of the many above it."""
    values = outcome.numbers()
    is_total = pd.Series(False, index=values.index)
    ends = np.cumsum([len(table) for _, table in tables])
    for start, end in zip([0, *ends], ends, strict=False):
        above = values.iloc[start : end - 1].fillna(0)
        if np.count_nonzero(above) > 10 and abs(above.sum()) > 2 * above.abs().max():
            is_total.iloc[end - 1] = bool(np.isclose(values.iloc[end - 1], above.sum(), rtol=1e-4))
    return is_total


def _check_roles(columns: Columns) -> None:
    roles: dict[str, Sequence[str | None]] = {
        "--text": [columns.text],
        "--per": [columns.per],
        "--within": columns.within,
        "--cluster": [columns.cluster],
        "--adjust": columns.adjust,
        "--feature-column": columns.features,
    }
    for option, names in roles.items():
        if columns.outcome in names:
            raise InputError(f"Column {columns.outcome!r} is the outcome, so it cannot be {option} too.")
    for name in set(columns.features) & {*columns.adjust, *columns.within}:
        raise InputError(f"Column {name!r} is a feature, so it cannot be held fixed too. Give it one role.")


def _check_size(rows: int, source: str, filters: Sequence[RowFilter]) -> None:
    if rows < MIN_ROWS:
        lost = "".join(f" {each.describe()}" for each in filters if each.left_out)
        raise InputError(
            f"Too few rows: {source} has {rows} usable, and at least {MIN_ROWS} are needed.{lost} "
            "Add more texts; small effects take thousands."
        )


def _check_texts(prose: list[Prose], name: str) -> None:
    if sum(any(map(str.isalpha, each.text)) for each in prose) < len(prose) / 2:
        raise InputError(
            f"Column {name!r} holds mostly no words. Pass the column with the writing to --text."
        )
    if len({each.text for each in prose}) == 1:
        raise InputError(f"Column {name!r} holds the same text in every row. Pass another column to --text.")
