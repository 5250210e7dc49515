"""How a table is read, and what each part of it is for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Literal, TypeAlias

from causaltext.base.arguments import as_names
from causaltext.base.errors import check_choice

Scale: TypeAlias = Literal["raw", "log"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a file leaves open."""

    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal or ".", (".", ","))


@dataclass(frozen=True, kw_only=True)
class CorpusOptions(ReadOptions):
    text: str
    outcome: str
    per: str | None = None
    scale: Scale = "raw"
    within: Sequence[str] = ()
    cluster: str | None = None
    adjust: Sequence[str] = ()
    adjust_patterns: Mapping[str, str] | None = None
    context_text: str | None = None
    where: Sequence[str] = ()
    strip: Sequence[str] = ()
    keep_repeats: bool = False
    keep_tests: bool = False
    by: Sequence[str] = ()
    feature_columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("scale", self.scale, ("raw", "log"))
        for each in fields(self):
            if each.default == ():  # it may repeat, and may have been given one name or None
                object.__setattr__(self, each.name, as_names(getattr(self, each.name)))
