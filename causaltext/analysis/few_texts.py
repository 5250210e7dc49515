"""An export that is too small to be analysed, such as one month of a newsletter, read for its texts alone."""

from dataclasses import dataclass

import pandas as pd

from causaltext.analysis.ledger import build_ledger
from causaltext.analysis.options import AnalysisOptions
from causaltext.base.errors import InputError
from causaltext.corpus.clean import Cleaner
from causaltext.corpus.columns import find_column
from causaltext.corpus.conditions import Condition
from causaltext.corpus.read import Tables
from causaltext.corpus.roles import Columns
from causaltext.corpus.rows import Rows, shared_names
from causaltext.exports.product import recognize
from causaltext.spec import Spec


@dataclass(frozen=True)
class FewTexts:
    cells: list[str]  # as the table has them
    ledger: pd.DataFrame


def read_few(tables: Tables, options: AnalysisOptions, earlier: Spec) -> FewTexts:
    """The rows that an analysis would count. So few cannot show what to hold fixed, so `earlier` says it."""
    source, table = tables[0]

    def spelled(name: str) -> str:
        return find_column(table, name, source)

    shared = shared_names(tables)
    held = [name for name in shared if name.casefold() in map(str.casefold, earlier.columns.adjust)]
    columns = Columns(
        text=options.text,
        outcome=options.outcome,
        per=options.per,
        within=tuple(options.within),
        adjust=tuple(held),
    ).renamed(spelled)
    where = [Condition.parse(written) for written in options.where]
    where = [Condition(spelled(rule.column), rule.operator, rule.value) for rule in where]
    names = dict.fromkeys([*columns.names(), *(rule.column for rule in where), *shared])
    rows, amounts = (
        Rows(tables, list(names), options.decimal),
        [columns.outcome, *filter(None, [columns.per])],
    )
    _check_any(rows)
    rows.drop_descriptions(amounts)
    rows.drop_summaries(columns.text, columns.outcome)
    if not options.keep_repeats:
        rows.drop_repeats(columns.text, columns.outcome, columns.per, [])
    if known := recognize(rows.names):
        where += [rule for rule in known.unmet(rows) if all(rule.column != own.column for own in where)]
    for rule in where:
        _check_any(rows)
        rows.where(rule)
    _check_any(rows)
    if not options.keep_tests:
        rows.drop_tests(columns.text, columns.outcome, columns.per)
    texts = rows.column(columns.text).texts().map(lambda cell: Cleaner()(cell).text)
    rows.require(columns.text, texts != "")
    for name in amounts:
        _check_any(rows)
        values = rows.column(name).numbers()
        rows.require(name, values > 0 if name == columns.per else values.notna())
    _check_any(rows)
    by = list(map(spelled, options.by))
    ledger = build_ledger(rows, columns, texts[rows.table.index].tolist(), by)
    return FewTexts(rows.column(columns.text).texts().tolist(), ledger)


def _check_any(rows: Rows) -> None:
    if rows.table.empty:
        lost = "".join(f" {rule.describe()}" for rule in rows.filters if rule.left_out)
        raise InputError(f"{rows.source} has no usable row.{lost} Export the texts with their results.")
