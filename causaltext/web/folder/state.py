"""`publication.json`: what was typed or chosen, and has no file that a command reads."""

from typing import Literal

from pydantic import Field

from causaltext.base.errors import InputError
from causaltext.base.escapes import without_controls
from causaltext.base.records import Record
from causaltext.corpus.options import ReadOptions

VERSION = 1


class Choices(Record):
    """For the next analysis. What is empty is proposed from the exports."""

    exports: tuple[str, ...] = ()  # by name, the oldest first
    encoding: str = ""
    sheet: str = ""
    decimal: str = ""
    text: str = ""
    outcome: str = ""
    per: str | None = None  # "" for no denominator
    better: str = ""
    unticked: tuple[str, ...] = ()  # proposed options, each as "flag=value"
    meaning: bool = True

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            encoding=self.encoding or None, sheet=self.sheet or None, decimal=self.decimal or None
        )


class State(Record):
    format_version: Literal[1] = 1
    title: str = ""
    choices: Choices | None = None
    own_line: str = ""  # for the story
    counted: str = ""  # by tests, until the log says
    tests: dict[str, dict[str, str]] = Field(default_factory=dict)  # by name: fields, as they were typed
    offered: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by question: texts to mark
    passed_over: tuple[str, ...] = ()  # earlier runs that came after one that was brought back
    upload: str = ""  # the id of the export that it began as, in a folder of format 1


def check_unchanged(stored: str, seen: str, typed: str) -> None:
    """Refuses to write over what the typist has not seen."""
    if without_controls(stored).split() not in (without_controls(own).split() for own in (seen, typed)):
        raise InputError("This was changed in another tab. Copy what you typed, and reload the page.")


def lines_of(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, without_controls(typed).splitlines()))))


def unseen_lines(stored: list[str], seen: str, typed: str) -> list[str]:
    """Those that another tab has added."""
    known = {*lines_of(seen), *lines_of(typed)}
    return [line for line in stored if line not in known]
