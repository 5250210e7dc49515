"""The effects as a matplotlib figure, for slides and papers. It has the numbers and axis of the page's."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from causaltext.base.escapes import without_controls
from causaltext.report import figures, meaning, sentences
from causaltext.report.units import Units
from causaltext.run.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = {"helps": "#0b6e4f", "hurts": "#b3411b", "unclear": "#4b5866"}
WIDTH, LEFT, RIGHT, TOP, BOTTOM, ROW = 8.5, 3.3, 0.8, 0.6, 1.05, 0.28  # inches
LABEL, TITLE = 46, 80  # characters


def effects_figure(run: Run) -> "Figure":
    from matplotlib.figure import Figure

    units, findings = Units(run), meaning.foremost(sentences.ranked(run))
    height = TOP + BOTTOM + ROW * max(len(findings), 2)
    figure = Figure((WIDTH, height), dpi=150)
    figure.text(
        0.02,
        1 - 0.35 / height,
        fitted(f"Effects on {units.outcome}", TITLE),
        size=13,
        weight="bold",
        parse_math=False,
    )
    if not (axis := figures.forest_axis(findings, units, ("combined",))):
        figure.text(0.02, 0.5, "No feature's effect could be estimated.")
        return figure
    panel = figure.add_axes(
        (LEFT / WIDTH, BOTTOM / height, 1 - (LEFT + RIGHT) / WIDTH, 1 - (TOP + BOTTOM) / height)
    )
    margin, beside = 0.04 * (axis.high - axis.low), panel.get_yaxis_transform()
    for row, finding in enumerate(findings):
        effect, colour = finding.effects["combined"], COLOURS[run.tone(finding)]
        runs_off = effect.ci_low < axis.low or effect.ci_high > axis.high
        panel.plot([effect.ci_low, effect.ci_high], [row, row], ":" if runs_off else "-", color=colour)
        panel.plot(
            effect.estimate, row, "o", color=colour, mfc="white" if finding.verdict == "unclear" else colour
        )
        label = finding.definition.label.replace(" (automatic name)", "*")
        if finding.is_withheld:
            label += " †"
        for place, text in ((-0.02, fitted(label, LABEL)), (1.15, units.brief(effect.estimate, finding))):
            panel.text(place, row, text, transform=beside, ha="right", va="center", size=9, parse_math=False)
    panel.axvline(0, color="#5a6570", linewidth=0.8, zorder=1)
    panel.set_xticks(*zip(*axis.ticks, strict=True))
    panel.set(xlim=(axis.low - margin, axis.high + margin), ylim=(len(findings) - 0.4, -0.6), yticks=[])
    panel.set_xlabel(fitted(f"Change in {units.name}", 60), parse_math=False)
    panel.grid(axis="x", color="#dde2e6")
    panel.spines[["left", "right", "top"]].set_visible(False)
    notes = (
        f"{run.spec.provenance.rows:,} texts; 95% intervals. A filled mark is significant, allowing for the "
        "number of features."
    )
    notes += f"\n{run.spec.outcome.better.capitalize()} is better. "
    if any(finding.definition.has_automatic_name for finding in findings):
        notes += "* An automatic name. "
    if any(finding.is_withheld for finding in findings):
        notes += "† The verdict is withheld; the report says why."
    figure.text(0.02, 0.08 / height, without_controls(notes), size=8, color="#5a6570", parse_math=False)
    return with_fonts(figure)


def with_fonts(figure: "Figure") -> "Figure":
    """Gives its texts any of the system's fonts that they need for scripts which matplotlib's own lacks."""
    from matplotlib import font_manager
    from matplotlib.text import Text

    def lacking(font: str, characters: set[str]) -> set[str]:
        face = font_manager.get_font(font)
        return {each for each in characters if not face.get_char_index(ord(each))}

    texts, families = figure.findobj(Text), ["DejaVu Sans"]
    missing = lacking(
        font_manager.findfont(families[0]), {*"".join(each.get_text() for each in texts)} - {"\n"}
    )
    for font in sorted(
        font_manager.fontManager.ttflist, key=lambda each: ("Sans" not in each.name, each.name)
    ):
        if missing and font.weight == 400 and "Last" not in font.name and Path(font.fname).is_file():
            rest = lacking(font.fname, missing)
            families, missing = families + ([font.name] if rest != missing else []), rest
    for text in texts if families[1:] else ():
        text.set_fontfamily(families)
    return figure


def as_files(figure: "Figure", stem: str) -> dict[str, bytes]:
    files = {}
    for suffix, metadata in (
        ("png", {}),
        ("pdf", {"CreationDate": None}),
    ):  # the same run gives the same bytes
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure.savefig(stored := io.BytesIO(), format=suffix, metadata=metadata)
        files[f"{stem}.{suffix}"] = stored.getvalue()
    return files


def fitted(text: str, width: int) -> str:
    line = " ".join(without_controls(text).split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
