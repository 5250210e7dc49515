"""Terminals and spreadsheets, where users' text must stay text and never act as markup or a formula."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def plain(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "�", text), style=style)


def say(console: Console, text: str, style: str = "") -> None:
    """One paragraph, left for the terminal to wrap, so that paths and commands can be copied."""
    console.print(plain(text, style), soft_wrap=True)


def warn(console: Console, warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(console, f"Warning: {warning}", "yellow")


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


def to_csv(table: "pd.DataFrame") -> bytes:
    """UTF-8 with no cell that a spreadsheet would run as a formula."""

    def as_text(cell: object) -> object:
        runs = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if runs else cell

    return table.map(as_text).to_csv(index=False, lineterminator="\n").encode()
