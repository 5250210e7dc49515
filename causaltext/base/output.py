"""Terminals and spreadsheets, where users' text must stay text and never act as markup or a formula."""

import codecs
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from causaltext.base.escapes import without_controls, without_reordering
from causaltext.base.scripts import closed

if TYPE_CHECKING:
    import pandas as pd


NARROW = "causaltext"  # names the handler of characters that an encoding lacks
STAND_INS = {
    "−": "-",
    "→": "->",
    "…": "...",
    "×": "x",
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("‘’", "'"),
}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(STAND_INS.get(each, "?") for each in error.object[error.start : error.end]), error.end


codecs.register_error(NARROW, _stand_in)


def printable(text: str) -> str:
    """As standard output can show it. A narrow code page must not turn a minus sign into a question mark."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, NARROW).decode(encoding)


def command_line(words: Iterable[str]) -> str:
    """Quoted for this system's shell."""
    if os.name != "nt":
        return shlex.join(words)
    # A space makes list2cmdline quote a word, which cmd also needs around its own symbols.
    quoted = (subprocess.list2cmdline([f" {each}"]).replace('" ', '"', 1) for each in words)
    return " ".join(each[1:-1] if re.fullmatch(r'"[\w./:\\-]+"', each) else each for each in quoted)


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def plain(text: str, style: str = "") -> Text:
    shown = without_reordering(without_controls(text))
    return Text(closed(re.sub(r"[\t\r]", " ", shown)), style=style)


def say(console: Console, text: str, style: str = "") -> None:
    """One paragraph, left for the terminal to wrap, so that paths and commands can be copied."""
    console.print(plain(text, style), soft_wrap=True)


def warn(console: Console, warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(console, f"Warning: {warning}", "yellow")


def json_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    return (f"{json.dumps(record)}\n" for record in records)


def print_json(records: Iterable[Mapping[str, Any]], warnings: Iterable[str] = ()) -> None:
    """Standard output then holds nothing but JSON Lines."""
    warn(Console(stderr=True), warnings)
    sys.stdout.writelines(json_lines(records))


def new_table(*, left: tuple[str, ...], right: tuple[str, ...] = (), last: str | None = None) -> Table:
    """Columns of words, then of numbers, then perhaps a verdict."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
    for heading in left:
        table.add_column(plain(heading), overflow="fold")
    for heading in right:
        table.add_column(plain(heading), justify="right", no_wrap=True)
    if last:
        table.add_column(last, no_wrap=True)
    return table


def to_csv(table: "pd.DataFrame", *, for_excel: bool = False) -> bytes:
    """UTF-8 with no control character, and no cell that a spreadsheet would run as a formula.

    Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    """

    def as_text(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        text = without_controls(cell)
        return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text

    return (
        table.map(as_text)
        .to_csv(index=False, lineterminator="\n")
        .encode("utf-8-sig" if for_excel else "utf-8")
    )
