"""Options that several commands share."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import regex
import typer

from causaltext.base.arguments import keywords_of
from causaltext.base.errors import InputError


def option(metavar: str, help: str, *names: str) -> typer.models.OptionInfo:
    info: typer.models.OptionInfo = typer.Option(*names, metavar=metavar, help=help, show_default=False)
    return info


FILES = typer.Argument(
    metavar="FILE...", help="CSV, TSV, JSON, JSON Lines, Parquet, xlsx or xls; may be gzipped or in a ZIP."
)
Files = Annotated[list[Path], FILES]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="The --out folder of an analysis.")]
Text = Annotated[str | None, option("COL", "The writing: plain text, HTML or Markdown.")]
Outcomes = Annotated[
    list[str] | None, option("COL", "The metric: binary, a count or continuous. May repeat.")
]
Per = Annotated[str | None, option("COL", "Make the outcome a rate, such as clicks per impression.")]
Better = Annotated[str | None, option("higher|lower", "Which way is good. Default: by the outcome's name.")]
Scale = Annotated[str | None, option("raw|log", "log analyses log(1 + y), for heavy tails. Default: raw.")]
Within = Annotated[
    list[str] | None, option("COL", "Compare only texts that share this, such as an A/B test. May repeat.")
]
Cluster = Annotated[str | None, option("COL", "Rows that are not independent. Default: the first --within.")]
Adjust = Annotated[list[str] | None, option("COL", "A numeric, categorical or date confounder. May repeat.")]
AdjustPatterns = Annotated[
    list[str] | None,
    option(
        "NAME=REGEX", "A kind of text that confounds, such as 'ask=^Ask HN'. May repeat.", "--adjust-pattern"
    ),
]
ContextText = Annotated[
    str | None, option("COL", "A second text to adjust for, such as the body under a title.")
]
Where = Annotated[
    list[str] | None,
    option("CONDITION", "Keep only such rows: 'kind == story', 'title !~ ^Ask'. May repeat."),
]
Strip = Annotated[list[str] | None, option("REGEX", "Remove this from every text. May repeat.")]
By = Annotated[
    list[str] | None, option("COL", "Also give effects per section, author or period. May repeat.")
]
Features = Annotated[list[str] | None, option("NAME", "Only this feature. May repeat.", "--feature")]
Patterns = Annotated[
    list[str] | None, option("NAME=REGEX", "A feature of your own; ignores case. May repeat.", "--pattern")
]
FeatureColumns = Annotated[
    list[str] | None, option("COL", "A ready-made numeric feature. May repeat.", "--feature-column")
]
WordLists = Annotated[
    list[str] | None,
    option("[NAME=]FILE", "A feature from a file of words, one to a line. May repeat.", "--word-list"),
]
Population = Annotated[str | None, option("all|overlap", "Whom effects describe. Default: overlap.")]
Seed = Annotated[int | None, option("N", "The same seed gives the same numbers. Default: 0.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Of a Dask cluster to work on. Default: this machine.")]
DraftTexts = Annotated[
    list[str] | None, typer.Argument(metavar="TEXT...", help="One draft, or rivals, each in quotes.")
]
DraftFile = Annotated[Path | None, option("FILE", "A table of drafts.", "--file")]
DraftColumn = Annotated[str | None, option("COL", "Its column of drafts. Default: the analysed one's name.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines, one for each text.")]
Encoding = Annotated[str | None, option("NAME", "Of a text file, such as cp1252. Default: utf-8.")]
Sheet = Annotated[
    str | None, option("NAME", "Of a workbook or a ZIP. Default: the one that holds the writing.")
]
Decimal = Annotated[str | None, option(".|,", "The decimal mark, where a file leaves it open.")]


def _reading(encoding: Encoding = None, sheet: Sheet = None, decimal: Decimal = None) -> None:
    """The flags of ReadOptions."""


reads_tables = keywords_of(_reading)  # a command gets them as its **keywords


def parse_word_lists(definitions: list[str] | None) -> dict[str, Path]:
    lists: dict[str, Path] = {}
    for definition in definitions or []:
        name, _, file = definition.partition("=")
        if not file or Path(definition).is_file():
            name, file = regex.sub(r"\W+", "_", Path(definition).stem), definition
        if name in lists:
            raise InputError(f"Two word lists are called {name!r}. Name each: --word-list NAME=FILE.")
        lists[name] = Path(file).expanduser()
    return lists


def _named_values(
    definitions: Iterable[str],
    split: Callable[[str], tuple[str, str] | None],
    *,
    malformed: str,
    repeated: str,
    taken: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """NAME=VALUE options, after those that are `taken`. Each complaint has a {} for what was typed."""
    values = dict(taken or {})
    for definition in definitions:
        if not (parts := split(definition)):
            raise InputError(malformed.format(repr(definition)))
        name, value = parts
        if name in values:
            raise InputError(repeated.format(repr(name)))
        values[name] = value
    return values


def parse_patterns(definitions: list[str] | None, *, named: bool = True) -> dict[str, str]:
    """Unless they must be `named`, a bare pattern is its own name."""

    def split(definition: str) -> tuple[str, str] | None:
        name, _, pattern = definition.partition("=")
        if not named and not (pattern and regex.fullmatch(r"\w[\w -]*", name)):
            name = pattern = definition
        return (name.strip(), pattern) if pattern else None

    return _named_values(
        definitions or [],
        split,
        malformed="--pattern {} must be NAME=REGEX, such as 'how_to=^how to'.",
        repeated="Two patterns are called {}. Give each its own name.",
    )


def parse_concepts(definitions: list[str] | None, file: Path | None) -> dict[str, Any]:
    from causaltext.features.named_concepts import read_concepts

    return _named_values(
        definitions or [],
        _sides,
        malformed="--concept {} must be NAME=DESCRIPTION, such as 'fear=makes the reader afraid'.",
        repeated="Two concepts are called {}. Give each its own name.",
        taken=read_concepts(file),
    )


def parse_gold(definitions: list[str] | None) -> dict[str, str]:
    return _named_values(
        definitions or [],
        _both_sides,
        malformed="--gold {} must be FEATURE=COL or FEATURE=FILE, such as 'fear=checked'.",
        repeated="Two --gold options name {}. Put its labels in one place.",
    )


def parse_given(definitions: list[str] | None) -> dict[str, str]:
    malformed = "--given {} must be COL=VALUE, such as 'section=news'."
    return _named_values(
        definitions or [], _both_sides, malformed=malformed, repeated="Give --given {} once."
    )


def _both_sides(definition: str) -> tuple[str, str] | None:
    return sides if (sides := _sides(definition)) and all(sides) else None


def _sides(definition: str) -> tuple[str, str] | None:
    name, equals, value = definition.partition("=")
    return (name.strip(), value.strip()) if equals else None
