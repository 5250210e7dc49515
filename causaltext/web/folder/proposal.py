"""What follows from the user's choices: the options of an analysis, and what it would start from."""

from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from causaltext.analysis.mended_corpus import Preview, preview
from causaltext.analysis.options import AnalysisOptions
from causaltext.base.errors import InputError
from causaltext.corpus.column_kinds import name_words
from causaltext.corpus.options import ReadOptions
from causaltext.corpus.outcome import RATE_WORDS
from causaltext.corpus.read import read_sheets, read_source
from causaltext.exports.inspect import Inspection, inspect_with
from causaltext.exports.suggest_roles import Picks
from causaltext.web.folder.state import Choices

TICKS = {
    "--within": "Compare only texts with the same “{}”",
    "--cluster": "Treat texts with the same “{}” as related",
    "--adjust": "Allow for “{}”",
    "--context-text": "Allow for the subject of “{}”",
    "--strip": "Ignore any “Edit:” or “Update:” that was added later",
    "--scale": "Keep the few biggest hits from deciding everything",
    "--weights": "Let texts that few people saw count for less",
}
ENCODINGS = {
    "utf-8": "Unicode",
    "cp1252": "Western European, from Windows",
    "mac_roman": "Western European, from an older Mac",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "utf-16-le": "Unicode text, from Windows",
}
# A choice is about another, and goes back to being proposed when that one changes.
FOLLOWS = {
    "encoding": ("sheet", "text", "outcome", "per", "better", "unticked"),
    "sheet": ("text", "outcome", "per", "better", "unticked"),
    "decimal": (),
    "text": (),
    "outcome": ("per", "better"),
    "per": (),
    "better": (),
}


def changed(choices: Choices, name: str, value: str) -> Choices:
    """After one field of the form has changed. A box that is not ticked has an empty value."""
    found = choices.model_dump()
    if name.startswith("--"):
        found["unticked"] = [key for key in choices.unticked if key != name] + ([] if value else [name])
    elif name == "meaning":
        found[name] = bool(value)
    elif name in FOLLOWS:
        found = {key: own for key, own in found.items() if key not in FOLLOWS[name]} | {name: value}
    else:
        raise InputError("That choice is no longer offered. Reload the page.")
    return Choices.model_validate(found)


@dataclass(frozen=True)
class Tick:
    key: str
    label: str
    why: str
    is_on: bool


@dataclass(frozen=True)
class Proposal:
    inspection: Inspection
    ticks: list[Tick]
    options: dict[str, Any]  # keywords of `analyze`
    preview: Preview | None = None
    problem: str = ""  # why there is none

    def fitting(self, role: str) -> list[str]:
        """The columns that could be the text, the outcome or its denominator."""
        columns = self.inspection.columns
        kinds = ("text", "category", "id") if role == "text" else ("number",)
        fits = columns.kind.isin(kinds) & ((columns.role != "text") | (role == "text"))
        if role == "per":
            fits &= (columns.role != "outcome") & columns.column.map(name_words).map(RATE_WORDS.isdisjoint)
        return columns.column[fits | (columns.column == self.options.get(role))].tolist()


def propose(paths: list[Path], choices: Choices) -> Proposal:
    """Raises InputError if the exports cannot be read."""
    return _proposal(tuple((path, path.stat().st_mtime_ns) for path in paths), choices)


@lru_cache(maxsize=16)
def _proposal(files: tuple[tuple[Path, int], ...], choices: Choices) -> Proposal:
    paths = [path for path, _ in files]
    found = inspect_with(Picks(choices.text, choices.outcome, choices.per), paths, choices.reading)
    if choices.outcome not in ("", dict(found.options).get("--outcome")):  # these exports lack it
        return _proposal(files, changed(choices, "outcome", ""))
    if choices.per is not None and not choices.outcome:  # it is said of the proposed outcome
        picks = Picks(choices.text, dict(found.options).get("--outcome"), choices.per)
        found = inspect_with(picks, paths, choices.reading)
    why = dict(zip(found.columns.column, found.columns.why, strict=True))
    ticks = [
        Tick(
            key := f"{flag}={value}",
            TICKS[flag].format(value),
            why.get(value, ""),
            key not in choices.unticked,
        )
        for flag, value in found.options
        if flag in TICKS
    ]
    options = _options(found, choices)
    if "text" not in options:
        return Proposal(found, ticks, options, problem="Choose the column that holds your writing.")
    if "outcome" not in options:
        problem = "No column says how a text did. Choose one, or add an export with opens, clicks or views."
        return Proposal(found, ticks, options, problem=problem)
    try:
        return Proposal(
            found, ticks, options, preview(read_source(paths, choices.reading), AnalysisOptions(**options))
        )
    except InputError as error:
        return Proposal(found, ticks, options, problem=str(error))


def _options(found: Inspection, choices: Choices) -> dict[str, Any]:
    """What is unticked is also kept from being applied as a remedy."""
    options = {**asdict(choices.reading), "better": choices.better or None, "meaning": choices.meaning}
    lists = {field.name: list[str]() for field in fields(AnalysisOptions) if field.default == ()}
    patterns = {}
    for flag, value in found.options:
        name = flag.removeprefix("--").replace("-", "_")
        if f"{flag}={value}" in choices.unticked:
            lists["results"] += [value] if name == "adjust" else []
            options |= {"keep_edits": True} if name == "strip" else {}
        elif name in lists:
            lists[name].append(value)
        elif name == "adjust_pattern":
            label, _, patterns[label] = value.partition("=")
        else:
            options[name] = value
    return {name: value for name, value in {**options, **lists, "adjust_patterns": patterns}.items() if value}


@lru_cache(maxsize=8)
def sheets_of(path: Path, changed: int, encoding: str) -> dict[str, pd.DataFrame]:
    """The first rows of each. Empty if the file cannot be read."""
    with suppress(InputError):
        return {
            name: table.head()
            for name, table in read_sheets(path, ReadOptions(encoding=encoding or None)).items()
        }
    return {}


@lru_cache(maxsize=8)
def encodings_of(path: Path, changed: int) -> dict[str, list[str]]:
    """Those in which the file is a table, each with some cells in which they may differ."""
    found = {}
    for encoding in ENCODINGS:
        with suppress(InputError):
            tables = read_sheets(path, ReadOptions(encoding=encoding)).values()
            cells = (str(cell) for table in tables for cell in (*table.columns, *table.to_numpy().flat))
            found[encoding] = list(islice((cell for cell in cells if not cell.isascii()), 2))
    return found
