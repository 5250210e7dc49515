"""Results of publishing that chose the rows, or are held fixed. Either can erase or invent an effect."""

from collections.abc import Iterator
from dataclasses import replace

from causaltext.checks.doubt import Answers, Doubt
from causaltext.corpus.build import Corpus
from causaltext.exports.pitfalls import top_list_warning
from causaltext.exports.timing import Timing
from causaltext.run.design import Design

HARMLESS = 0.05  # share of rows that a condition on a result may leave out


def selection_doubts(corpus: Corpus, answers: Answers, features: list[str]) -> Iterator[Doubt]:
    """The rows that were never exported, or were left out, cannot be estimated the other way."""
    rows, outcome = corpus.rows, corpus.columns.outcome
    if answers.complete:
        return
    left_out: dict[str, int] = {}
    for rule in rows.filters:  # skipping the cells that are words selects on nothing
        if rule.operator not in (None, "!~") and any(map(str.isdigit, rule.value or "")):
            left_out[rule.column] = left_out.get(rule.column, 0) + rule.left_out
    for name, count in left_out.items():
        if count > HARMLESS * len(rows.table) and (name == outcome or _is_result(name, corpus, answers)):
            yield Doubt("selected", features, (name,), if_yes=("--complete",))
            return
    # Lists of several sizes put a floor under a count of opens, and nobody picked them.
    if not corpus.list_size and top_list_warning(
        outcome, rows.column(outcome).numbers().to_numpy(), rows.files()
    ):
        yield Doubt("top_list", features, (outcome,), if_yes=("--complete",))


def held_result_doubts(
    corpus: Corpus, design: Design, answers: Answers, features: list[str]
) -> Iterator[Doubt]:
    held = dict.fromkeys(
        [*corpus.columns.adjust, *corpus.columns.within, *(levels.column for levels in corpus.by)]
    )
    if names := tuple(name for name in held if _is_result(name, corpus, answers)):
        own = {f"{name} ({kind})" for name in names for kind in ("number", "order", "category", "subgroup")}
        without = replace(
            design, blocks={name: block for name, block in design.blocks.items() if name not in own}
        )
        if set(names) & set(corpus.columns.within):
            blocks = {name: block for name, block in without.blocks.items() if not name.endswith("(group)")}
            without = replace(without, groups=None, few_groups=False, blocks=blocks)
        flags = tuple(word for name in names for word in ("--settled", name))
        yield Doubt("result", features, names, without, flags)


def _is_result(name: str, corpus: Corpus, answers: Answers) -> bool:
    rows, columns = corpus.rows, corpus.columns
    if name in (columns.outcome, columns.per) or answers.is_settled(name):
        return False
    outcome = rows.column(columns.outcome).numbers()
    metrics = [outcome, outcome / rows.column(columns.per).numbers()] if columns.per else [outcome]
    timing = Timing([rows.column(other) for other in rows.names if other != columns.outcome], outcome)
    column = rows.column(name)
    return answers.is_result(name) or any(
        timing.likeness(column, metric) or replace(timing, outcome=metric).is_cut_from_outcome(column)
        for metric in metrics
    )
