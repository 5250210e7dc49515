"""The findings on one page of Markdown, to paste into an email."""

import re
from collections.abc import Iterator, Sequence

from causaltext.base.escapes import without_controls
from causaltext.base.output import listing
from causaltext.report import meaning, sentences
from causaltext.report.units import Units
from causaltext.run.findings import Run

MOST_FINDINGS, MOST_NUANCES, MOST_WARNINGS = 8, 3, 4  # what fits a page


def as_markdown(text: str) -> str:
    """Text that is neither markup nor a link. An underscore inside a word is harmless."""
    text = " ".join("".join(each if each.isprintable() else " " for each in without_controls(text)).split())
    return re.sub(
        r"[\\`*\[\]<>|~$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=\bwww)\.|^[-+=]", r"\\\g<0>", text
    )


def render_memo(runs: Sequence[Run]) -> str:
    first = runs[0]
    outcomes = listing([Units(run).outcome for run in runs])
    blocks = [f"# {as_markdown(f'What in the {first.spec.columns.text} moves {outcomes}?')}"]
    for run in runs:
        blocks += _findings(run, len(runs))
    cautions = _first(sentences.warnings_of(runs), MOST_WARNINGS, "warnings")
    blocks += ["## How far to trust this", _bullets([sentences.design_sentence(first), *cautions])]
    return "\n\n".join(blocks) + "\n"


def _findings(run: Run, outcomes: int) -> Iterator[str]:
    units, ranked = Units(run), sentences.ranked(run)
    if outcomes > 1:
        yield f"## {as_markdown(f'Effects on {units.outcome}')}"
    yield as_markdown(f"{sentences.rows_sentence(run)} {sentences.units_sentence(run, units)}")
    clear = [each for each in ranked if each.effect and each.verdict != "unclear"]
    clear.sort(key=lambda each: -abs(each.effects["combined"].estimate))
    lines = [
        sentences.finding_sentence(each, units)
        + (" It failed a refutation test." if each.definition.name in sentences.failed_features(run) else "")
        for each in clear
    ]
    lines = _first(lines, max(MOST_FINDINGS // outcomes, 3), "smaller effects")
    lines += _first(sentences.clear_ones(run, units), MOST_NUANCES, "details")
    if lines:
        yield _bullets(lines)
    if not run.spec.features:
        yield as_markdown(sentences.empty_spec_sentence(run, units).replace(", so the spec is empty", ""))
    elif tally := sentences.tally_sentence(run):
        yield tally
    if run.topics:
        yield as_markdown(meaning.topics_sentence(run, units))
    if run.forecasting:
        yield as_markdown(
            f"A forecast for new drafts, which is a prediction and no effect, is ready. "
            f"{meaning.accuracy_sentence(run.forecasting)}"
        )


def _first(lines: list[str], count: int, others: str) -> list[str]:
    return (
        lines
        if len(lines) <= count + 1
        else [*lines[:count], f"The full report has {len(lines) - count} more {others}."]
    )


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {as_markdown(line)}" for line in lines)
