"""What a check returns, and the user's answers to earlier doubts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from causaltext.base.errors import InputError, check_choice
from causaltext.corpus.options import CorpusOptions
from causaltext.run.design import Design
from causaltext.run.findings import Cause
from causaltext.run.run import Remedy


@dataclass(frozen=True)
class Doubt:
    """A reason why some features' answers may be wrong. The gate decides what follows."""

    cause: Cause
    features: Sequence[str]
    columns: tuple[str, ...] = ()
    other_way: Design | None = None  # to estimate them under too; without one, no verdict is given
    if_yes: tuple[str, ...] = ()  # the flags that answer the cause's question
    if_no: tuple[str, ...] = ()


@dataclass(frozen=True)
class Flaw:
    """A doubt whose remedy is surely safe, and comes before any estimate."""

    remedy: Remedy
    strip: tuple[str, ...] = ()  # what it adds to these options
    where: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    adjust_patterns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Answers(CorpusOptions):
    """What the data cannot say, and the user can."""

    settled: Sequence[str] = ()  # columns that were fixed before publishing
    results: Sequence[str] = ()  # columns that were not
    per_is_result: bool = False
    complete: bool = False  # the rows were not picked for their results
    aim: Literal["total", "typical"] | None = None
    keep_edits: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per_is_result and not self.per:
            raise InputError("--per-is-result says something of the --per column. Name one, or leave it out.")
        if self.per and self.per_is_result:
            object.__setattr__(self, "results", (*self.results, self.per))
        held = {name.casefold() for name in (*self.adjust, *self.within, *self.by)}
        added = (name for name in self.settled if name.casefold() not in held)
        object.__setattr__(self, "adjust", (*self.adjust, *added))
        for name in filter(self.is_result, (*self.adjust, *self.within, *self.by)):
            raise InputError(
                f"{name!r} cannot be both a result and held fixed. Leave out one of its options."
            )
        if self.aim is not None:
            check_choice("aim", self.aim, ("total", "typical"))
            object.__setattr__(self, "scale", "log" if self.aim == "typical" else "raw")

    def is_settled(self, column: str) -> bool:
        return column.casefold() in map(str.casefold, self.settled)

    def is_result(self, column: str) -> bool:
        return column.casefold() in map(str.casefold, self.results)
