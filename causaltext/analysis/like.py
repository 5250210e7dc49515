"""`--like`: an earlier run's options, under those that are given now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from causaltext.analysis.request import request_of
from causaltext.base.arguments import as_names
from causaltext.base.errors import InputError
from causaltext.base.folders import finish_interrupted, stored
from causaltext.base.output import listing
from causaltext.corpus.build import ROW_ORDER
from causaltext.corpus.columns import find_column
from causaltext.corpus.read import Tables
from causaltext.features.named_concepts import read_concepts
from causaltext.report.repeat import flag_of
from causaltext.run.opening import INDEX, RunSource, open_run
from causaltext.run.run import Run

Like: TypeAlias = RunSource | Mapping[str, RunSource]

SAID_OF = {"aim": "scale", "per_is_result": "per", "better": "outcome"}  # void once the other is changed
OPPOSED = {"results": ("settled", "adjust"), "settled": ("results",), "adjust": ("results",)}
COLUMNS = (
    "text", "outcome", "per", "within", "cluster", "adjust", "settled", "context_text", "by",
    "feature_columns",
)  # fmt: skip
UNSTORED = (
    "The earlier run did not store its options, so they were read from its spec and findings. Those do not "
    "show answers to questions, reading options, --adjust-pattern, checked labels, or a concept's examples "
    "and labeller. If it had any, give them again."
)


@dataclass(frozen=True)
class Precedent:
    """The runs that an analysis is to be like."""

    runs: list[Run]
    inherited: dict[str, Any]  # the keywords of `analyze` that come from them
    notes: list[str]

    def run_for(self, outcome: str) -> Run:
        own = (run for run in self.runs if run.spec.columns.outcome.casefold() == outcome.casefold())
        return next(own, self.runs[0])

    def check_columns(self, tables: Tables) -> dict[str, Any]:
        """Refuses an export that lacks an inherited column, and gives the keywords that must change."""
        for option in COLUMNS:
            for name in as_names(self.inherited.get(option)):
                if problem := _absence(tables, name):
                    flag = flag_of(option, self.inherited[option])
                    none = "" if option in ("text", "outcome") else f', or {flag} "" to do without'
                    raise InputError(
                        f"{problem} The earlier run used it as {flag}. Give {flag} with today's name{none}."
                    )
        if "results" not in self.inherited:
            return {}
        # A result was only ever left out, so one that is gone is no loss.
        results = [name for name in self.inherited["results"] if not _absence(tables, name)]
        return {"results": results}


def _absence(tables: Tables, name: str) -> str | None:
    try:
        for source, table in tables:
            if name != ROW_ORDER:
                find_column(table, name, source)
    except InputError as error:
        return str(error)
    return None


def open_precedent(like: Like, given: Mapping[str, Any]) -> Precedent:
    runs = _open_all(like)
    request = request_of(runs[0])
    if request.had_endpoint and not (given.get("endpoint") or "labeller" in given):
        raise InputError(
            "The earlier run sent its texts to a server, which is never done unasked. Give --endpoint again, "
            "or name a model on this machine with --labeller."
        )
    earlier: dict[str, Any] = dict(request.options)
    notes = [*_replacements(earlier, given), *([] if runs[0].request else [UNSTORED])]
    outcomes = [run.spec.columns.outcome for run in runs]
    if "outcome" not in given and len(outcomes) < len(earlier["outcome"]):  # one run of several
        others = [name for name in earlier["outcome"] if name.casefold() != outcomes[0].casefold()]
        earlier |= {"outcome": outcomes, "results": [*earlier.get("results", ()), *others]}
    for option, subject in SAID_OF.items():
        if subject in given and as_names(given[subject]) != as_names(earlier.get(subject)):
            earlier.pop(option, None)
    for option in OPPOSED.keys() & earlier.keys():  # a question may get another answer
        opposed = {name.casefold() for other in OPPOSED[option] for name in as_names(given.get(other))}
        earlier[option] = [name for name in earlier[option] if name.casefold() not in opposed]
    if lost := [name for name in _functions(runs[0]) if name not in (given.get("functions") or ())]:
        earlier["features"] = [name for name in earlier.get("features", ()) if name not in lost]
        notes.append(
            f"A run cannot store a Python function, so this one lacks {listing(list(map(repr, lost)))}. To "
            "have it, pass `functions` to `causaltext.analyze` again."
        )
    return Precedent(runs, {name: value for name, value in earlier.items() if name not in given}, notes)


def _open_all(like: Like) -> list[Run]:
    """Whole, since their folder may be about to be replaced."""
    sources: list[RunSource] = list(like.values()) if isinstance(like, Mapping) else [like]
    if isinstance(like, str | PathLike):
        finish_interrupted(folder := Path(like).expanduser())
        inner = stored(folder / INDEX).get("folders", {}).values()
        sources = [folder / Path(name).name for name in inner] or [folder]
    if not sources:
        raise InputError("`like` holds no analysis. Pass one, or its folder.")
    return [run.holding(run.design, run.ranker) for run in map(open_run, sources)]


def _functions(run: Run) -> list[str]:
    return [finding.definition.name for finding in run.findings if finding.definition.source == "function"]


def _replacements(earlier: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[str]:
    """Whoever adds one --adjust may think that the earlier ones stay."""
    for option, value in earlier.items():
        now = given.get(option)
        if not (now and isinstance(value, list | dict)) or option == "outcome":
            continue
        names = read_concepts(now) if option == "concepts" else as_names(now)
        if lost := [name for name in value if name not in names]:
            yield (
                f"{flag_of(option, value)} was given, so it replaces the earlier run's, and "
                f"{listing(list(map(repr, lost)))} no longer applies. To keep that, give it too."
            )
