"""`score`: drafts in, one record for each out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from causaltext.base.arguments import keywords_of
from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.corpus.columns import Column, column_of
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.read import number_rows, read_table
from causaltext.drafts.dependent_effects import counting_terms
from causaltext.drafts.reasons import explain, gaps, scaled
from causaltext.drafts.scored import ScoredDrafts
from causaltext.features.document import Document
from causaltext.features.subtitle import presence_name
from causaltext.spec import (
    HasSpec,
    Spec,
    as_spec,
    degrees_of,
    differences,
    implausibilities,
    kinds_of,
    measure_documents,
    read_texts,
    terms_of,
)


@dataclass(frozen=True)
class Drafts:
    texts: list[str]
    documents: list[Document]
    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # the file that they are from, if any
    source: str = ""
    decimal: str | None = None  # the mark in its numbers, if the user has said

    def column(self, name: str) -> Column:
        return column_of(self.table, name, self.source, self.decimal)


@keywords_of(ReadOptions)
def score(
    spec: Spec | HasSpec | str | PathLike[str],
    texts: str | Iterable[str] | None = None,
    *,
    file: pd.DataFrame | str | PathLike[str] | None = None,
    text: str | None = None,
    given: Mapping[str, ArrayLike] | None = None,
    **keywords: Any,
) -> ScoredDrafts:
    """Score and rank `texts`, or the column `text` of `file`, which may also be a DataFrame.

    A feature that text alone cannot give comes from `given`, or else from the file's column of its name.
    So does a column on which an effect depends, for which one value may serve all drafts.
    """
    spec = as_spec(spec)
    drafts = read_drafts(spec, texts, file, text, ReadOptions(**keywords))
    given = known_of(spec, drafts, given or {})
    for feature in [each for each in spec.features if not each.from_text and each.name not in given]:
        if feature.name.casefold() not in map(str.casefold, drafts.table):
            raise InputError(
                f"The spec's feature {feature.name!r} comes from a {feature.source}, which text alone cannot "
                f"give. Score a --file that has a column {feature.name!r} with its values, or take it out of "
                "the spec with `causaltext drop`."
            )
        column = drafts.column(feature.name)
        given[feature.name] = values = column.numbers()
        if values.isna().any():
            raise InputError(f"{column.place(values.isna())}. Give every draft a number there.")
    return ScoredDrafts(spec, score_records(spec, drafts, given, implausibilities(spec, drafts.documents)))


def known_of(spec: Spec, drafts: Drafts, given: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
    """`given`, and what the drafts' table says of their second texts and of the modifiers' columns."""
    known, spelled = _second_texts(spec, drafts), {name.casefold(): name for name in given}
    for segment in (modifier.segment for modifier in spec.modifiers):
        if not (name := segment.column):
            continue
        if name.casefold() in spelled:
            known[name] = given[spelled[name.casefold()]]
        elif name.casefold() in map(str.casefold, drafts.table):
            column = drafts.column(name)
            known[name] = column.numbers() if segment.values is None else column.categories()
    return known | dict(given)


def _second_texts(spec: Spec, drafts: Drafts) -> dict[str, ArrayLike]:
    """For a feature such as has_subtitle, which drafts have one. Without that column, none has."""
    columns = {presence_name(name): name for name in drafts.table}
    return {
        feature.name: (drafts.column(columns[feature.name]).labels() != "") * 1.0
        if feature.name in columns
        else np.zeros(len(drafts.texts))
        for feature in spec.features
        if feature.source == "column" and feature.name.startswith("has_")
        if feature.name not in spec.columns.features
        if feature.name not in map(str.casefold, drafts.table)
    }


def read_drafts(
    spec: Spec,
    texts: str | Iterable[str] | None,
    file: pd.DataFrame | str | PathLike[str] | None,
    text: str | None,
    reading: ReadOptions,
) -> Drafts:
    if isinstance(texts, pd.DataFrame) and file is None:
        texts, file = None, texts
    if (texts is None) == (file is None):
        raise InputError("Give either one or more drafts, or --file with a table of them.")
    if file is None:
        drafts = [texts] if isinstance(texts, str) else list(() if texts is None else texts)
        places, source, table = [f"Draft {number + 1}" for number in range(len(drafts))], "", pd.DataFrame()
    else:
        source, table = read_text_table(file, text or spec.columns.text, reading)
        drafts = column_of(table, text or spec.columns.text, source).texts().tolist()
        places = [f"Row {row} of {source}" for row in table.index]
    documents = read_texts(spec, drafts)
    _check_drafts(documents, places, source)
    return Drafts(drafts, documents, table, source, reading.decimal)


def read_text_table(
    file: pd.DataFrame | str | PathLike[str], text: str, reading: ReadOptions
) -> tuple[str, pd.DataFrame]:
    if isinstance(file, pd.DataFrame):
        return "the table", number_rows(file)
    return Path(file).name, read_table(Path(file), reading, lone_column=text)


def _check_drafts(documents: list[Document], places: list[str], source: str) -> None:
    if not documents:
        raise InputError(f"There is no draft to score{f' in {source}' if source else ''}. Give at least one.")
    if empty := [place for place, each in zip(places, documents, strict=True) if not each.text]:
        others = f", as are {len(empty) - 1:,} more" if empty[1:] else ""
        raise InputError(
            f"{empty[0]} is empty once markup and web addresses are set aside{others}. Fill it in, or "
            "leave it out."
        )


def score_records(
    spec: Spec, drafts: Drafts, given: Mapping[str, ArrayLike], faults: Sequence[str | None]
) -> list[dict[str, Any]]:
    """A draft with a fault is implausible. It keeps its index, but nothing is expected of it."""
    documents, kinds = drafts.documents, kinds_of(spec, drafts.documents, given)
    values = measure_documents(spec, documents, given)
    degrees = degrees_of(spec, values)
    terms = terms_of(spec, degrees, kinds)
    usual = np.pad([feature.mean_degree for feature in spec.features], (0, 2 * len(spec.modifiers)))
    rows = zip(
        drafts.texts,
        documents,
        (terms @ spec.term_weights + 0.0).tolist(),
        gaps(spec, terms - usual),
        _standings(spec, terms, np.array([fault is None for fault in faults])),
        faults,
        counting_terms(spec, values.to_numpy(), degrees, kinds),
        kinds.sides,
        strict=True,
    )
    return [
        {
            "text": draft,
            "score": index,
            **(dict.fromkeys(change) if fault else change),
            **standing,
            **(
                {"helps": [], "hurts": [], "edits": []}
                if fault
                else explain(own, document, spec.outcome.sign)
            ),
            "unlike": differences(spec, document) if spec.profile else None,
            "implausible": fault,
            **({"segments": _segments(spec, own_sides)} if spec.modifiers else {}),
        }
        for draft, document, index, change, standing, fault, own, own_sides in rows
    ]


def _segments(spec: Spec, sides: Vector) -> dict[str, str | None]:
    """For each feature whose effect differs, which kind of text the draft is; None if that is not known."""
    return {
        modifier.feature.name: {1: modifier.segment.inside, 0: modifier.segment.outside}.get(side)
        for modifier, side in zip(spec.modifiers, sides.tolist(), strict=True)
    }


def _standings(spec: Spec, degrees: Matrix, plausible: Mask) -> list[dict[str, Any]]:
    """Implausible drafts share the last place."""
    rivals = iter(_among_rivals(spec, degrees[plausible]) if plausible.any() else ())
    last = {"rank": int(plausible.sum()) + 1, "behind_leader": None, "too_close_to_call": False}
    return [next(rivals) if is_plausible else last for is_plausible in plausible]


def _among_rivals(spec: Spec, degrees: Matrix) -> list[dict[str, Any]]:
    """The leader was picked by the same estimates, so the intervals allow for every rival that differs."""
    patterns, pattern_of = np.unique(np.c_[degrees, np.zeros(len(degrees))], axis=0, return_inverse=True)
    scores = spec.outcome.sign * (patterns[:, :-1] @ spec.term_weights)[pattern_of.ravel()]
    leader = int(scores.argmax())
    behind = gaps(spec, degrees - degrees[leader], comparisons=len(patterns) - 1)
    close = [scaled(gap, spec.outcome.sign)["ci_high"] >= 0 for gap in behind]
    close[leader] = sum(close) > 1
    ranks = pd.Series(scores).rank(method="min", ascending=False).astype(int).tolist()
    return [
        {"rank": rank, "behind_leader": gap, "too_close_to_call": is_close}
        for rank, gap, is_close in zip(ranks, behind, close, strict=True)
    ]
