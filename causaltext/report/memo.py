"""The brief in Markdown, to paste into an email."""

import re
from collections.abc import Iterator, Sequence

from causaltext.base.escapes import without_controls
from causaltext.report.brief import Brief
from causaltext.report.brief_lines import Line, Section
from causaltext.report.repeat import Repeat
from causaltext.run.run import Run


def as_markdown(text: str) -> str:
    """Text that is neither markup nor a link. An underscore inside a word is harmless."""
    text = " ".join("".join(each if each.isprintable() else " " for each in without_controls(text)).split())
    return re.sub(
        r"[\\`*\[\]<>|~$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=\bwww)\.|^[-+=]", r"\\\g<0>", text
    )


def render_memo(runs: Sequence[Run], repeat: Repeat | None = None) -> str:
    blocks = [block for run in runs for block in _blocks(Brief(run)) if block]
    if repeat:  # the command is one printable line, so nothing in it can end the indented code
        blocks += ["---", f"For the analyst. {repeat.opening}", f"    {repeat.command}", repeat.closing]
    return "\n\n".join(blocks) + "\n"


def _blocks(brief: Brief) -> Iterator[str]:
    yield f"# {as_markdown(brief.title)}"
    if brief.news:
        yield from (*_section(brief.news), f"## {brief.after_news}")
    yield as_markdown(brief.opening)
    yield f"**Next step.** {as_markdown(brief.next_step)}"
    for section in brief.sections:
        yield from _section(section)


def _section(section: Section) -> Iterator[str]:
    yield from (f"## {section.title}", as_markdown(section.opening))
    yield from ("\n".join(map(_item, section.lines)), as_markdown(section.closing))


def _item(line: Line) -> str:
    head = f"**{as_markdown(line.head)}** " if line.head else ""
    rows = [f"- {head}{as_markdown(line.detail)}"]
    rows += [f"  - {each.side}: {as_markdown(each.text)}" for each in line.pair]
    return "\n".join(rows)
