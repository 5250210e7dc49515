"""The table of effects for a paper: one run in full, or several side by side."""

import html
import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from os import PathLike
from pathlib import Path

import pandas as pd

from causaltext.base.errors import InputError
from causaltext.base.escapes import without_controls
from causaltext.base.folders import write_file
from causaltext.base.output import listing
from causaltext.effects.inference.significance import ALPHA
from causaltext.report.sentences import interaction_label, verdict_words
from causaltext.report.units import OutcomeUnits, p_value, readable, spaced
from causaltext.run.findings import Effect
from causaltext.run.opening import RunSource, open_run
from causaltext.run.run import Run

CLEAR, WITHHELD, BOTH_WAYS, PRIMARY = "*", "†", "‡", "§"
HEADING_ONLY = "0620"  # in Word, of a table style's parts: no stripes, and no bold first column
WIDEST = 30  # letters in a column
LATEX = {
    **{symbol: rf"\{symbol}" for symbol in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "−": "$-$", "[": "{[}", "*": "{*}"},
}


@dataclass(frozen=True)
class PaperTable:
    frame: pd.DataFrame  # of text, with a row for each feature and then the `summary` rows
    summary: int
    notes: str

    def to_latex(self) -> str:
        """For `\\input` in a table environment. It needs the booktabs package."""
        shown = self.frame.map(_in_latex).rename(columns=_in_latex)
        layout = r"p{0.3\linewidth}" + "r" * (shown.shape[1] - 1)
        lines = shown.style.hide(axis="index").to_latex(hrules=True, column_format=layout).splitlines()
        if self.summary:
            lines.insert(-2 - self.summary, r"\midrule")
        lines = [rf"\raggedright {line}" if line.endswith(r"\\") else line for line in lines]
        return "\n".join(
            [
                r"{\footnotesize\setlength{\tabcolsep}{3pt}",
                *lines,
                r"\par\smallskip",
                _in_latex(self.notes),
                "\\par}\n",
            ]
        )

    def to_docx(self) -> bytes:
        import docx
        from docx.enum.text import WD_ALIGN_PARAGRAPH
        from docx.oxml.ns import qn
        from docx.shared import Inches, Pt

        document, (height, width) = docx.Document(), self.frame.shape
        document.core_properties.author = document.core_properties.comments = ""
        document.styles["Normal"].font.size = Pt(8)
        grid = document.add_table(height + 1, width, style="Light Shading")
        look = grid._tbl.tblPr.find(qn("w:tblLook"))
        look.attrib.clear()
        look.set(qn("w:val"), HEADING_ONLY)
        letters = [min(max(map(len, [name, *own])), WIDEST) + 3 for name, own in self.frame.items()]
        for column, count in zip(grid.columns, letters, strict=True):
            column.width = Inches(6 * count / sum(letters))
        for row, texts in zip(grid.rows, [self.frame.columns, *self.frame.to_numpy()], strict=True):
            for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                cell.text, cell.width = text, grid.columns[place].width
                cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT if place else None
        document.add_paragraph(self.notes).paragraph_format.space_before = Pt(6)
        document.save(saved := io.BytesIO())
        return _undated(saved)

    def save(self, path: str | PathLike[str]) -> None:
        suffix = Path(path).suffix.lower()
        if suffix not in (".tex", ".docx"):
            raise InputError(f"Cannot tell the format of {path}. End its name with .tex or .docx.")
        write_file(Path(path), self.to_latex().encode() if suffix == ".tex" else self.to_docx())

    def __repr__(self) -> str:
        return f"{self.frame.to_string(index=False)}\n{self.notes}"

    def _repr_html_(self) -> str:
        styled = self.frame.style.hide(axis="index").format(escape="html").format_index(escape="html", axis=1)
        return f"{styled.to_html()}<p>{html.escape(self.notes)}</p>"


def table(runs: RunSource | Sequence[RunSource] | Mapping[str, RunSource]) -> PaperTable:
    """The effects of one analysis or folder, or of a list or dictionary of them side by side."""
    if isinstance(runs, Mapping):
        named = {str(heading): open_run(source) for heading, source in runs.items()}
    elif isinstance(runs, Sequence) and not isinstance(runs, str):
        named = {f"({number})": open_run(source) for number, source in enumerate(runs, start=1)}
    else:
        return _in_full(open_run(runs))
    if not named:
        raise InputError("Name at least one analysis or run folder for the table.")
    return _side_by_side(named)


@dataclass(frozen=True)
class _Row:
    """A feature or an interaction."""

    name: str
    label: str
    share: str
    effect: Effect | None
    marks: str


def _rows(run: Run) -> list[_Row]:
    def marks(*apply: bool) -> str:
        return "".join(compress((CLEAR, WITHHELD, BOTH_WAYS, PRIMARY), apply))

    rows = [
        _Row(
            own.definition.name, own.definition.label, f"{own.prevalence:.0%}", own.effect,
            marks(own.is_clear, own.is_withheld, own.spans_both_ways, own.is_primary),
        )
        for own in run.findings
    ]  # fmt: skip
    for pair in run.interactions:
        own = marks(run.confirms(pair), run.withholds(pair), False, pair.is_primary)
        rows.append(_Row(pair.name, interaction_label(run, pair), "", pair.effect, own))
    return rows


def _in_full(run: Run) -> PaperTable:
    rows = []
    for row in sorted(_rows(run), key=lambda row: PRIMARY not in row.marks):
        cells = ["not estimable", "", "", "", ""]
        if effect := row.effect:
            size, error, low, high = (
                _number(value, effect, run)
                for value in (effect.estimate, effect.std_error, effect.ci_low, effect.ci_high)
            )
            cells = [size + row.marks, error, f"{low} to {high}", p_value(effect.p_adjusted), f"{effect.n:,}"]
        rows.append([row.label, row.share, *cells])
    headings = ["Having", "Texts", "Effect", "SE", "95% interval", "Adj. p", "n"]
    opening = (
        f"Average effects in {_unit(run)}. Texts: the share that have the feature. n: the rows compared."
    )
    if (fixed := _compared_within(run)) != "none":
        opening += f" Texts are compared within {fixed}."
    opening += f" Standard errors allow for {run.comparison.clusters:,} clusters."
    return _table(rows, headings, 0, opening, [run])


def _side_by_side(named: Mapping[str, Run]) -> PaperTable:
    """A feature that has another cut in another run is another treatment, and gets a row of its own."""
    runs, cells = list(named.values()), dict[tuple[str, str], list[str]]()
    for place, run in enumerate(runs):
        for row in _rows(run):
            cell = "not estimable"
            if effect := row.effect:
                size, error = (_number(value, effect, run) for value in (effect.estimate, effect.std_error))
                cell = f"{size}{row.marks} ({error})"
            cells.setdefault((row.name, row.label), [""] * len(runs))[place] = cell
    summary = [
        ["Rows", *(f"{run.spec.provenance.rows:,}" for run in runs)],
        ["Clusters", *(f"{run.comparison.clusters:,}" for run in runs)],
        ["Compared within", *map(_compared_within, runs)],
    ]
    units = " ".join(
        f"{heading}: in {_unit(run)}, adjusted for {held_fixed(run)}." for heading, run in named.items()
    )
    names = [name for name, _ in cells]
    rows = [[key[1], *cells[key]] for key in sorted(cells, key=lambda key: names.index(key[0]))]
    opening = f"Average effects, with clustered standard errors in parentheses. {units}"
    return _table([*rows, *summary], ["Having", *named], len(summary), opening, runs)


def _table(
    rows: list[list[str]], headings: list[str], summary: int, opening: str, runs: Sequence[Run]
) -> PaperTable:
    findings = [finding for run in runs for finding in run.findings if finding.effect]
    notes = [opening, f"{CLEAR} p < {ALPHA}, adjusted for the number of features in its analysis."]
    if any(run.interactions for run in runs):
        notes.append("A × B: the effect of A with B, less its effect without B.")
    if any(run.primary for run in runs):
        notes.append(
            f"{PRIMARY} Primary hypothesis, adjusted among the primary ones alone. The others in that "
            "analysis are exploratory."
        )
    if reasons := dict.fromkeys(verdict_words(finding) for finding in findings if finding.is_withheld):
        notes.append(f"{WITHHELD} No verdict ({'; '.join(reasons)}).")
    if any(finding.spans_both_ways for finding in findings):
        notes.append(
            f"{BOTH_WAYS} Estimated in two ways: the smaller estimate, and an interval that spans both."
        )
    if any(finding.is_as_read for finding in findings):
        notes.append("A concept that a model reads without checked labels may have a larger true effect.")
    if any(run.preset for run in runs):
        notes.append("The intervals of the CaM-Gen procedure are not validated.")
    frame = pd.DataFrame(rows, columns=list(map(_one_line, headings))).map(_one_line)
    return PaperTable(frame, summary, _one_line(" ".join(notes)))


def held_fixed(run: Run) -> str:
    topic = ["topic"] if run.comparison.topic_dimensions else []
    return listing(["the other features", *topic, *run.comparison.covariates])


def _number(value: float, effect: Effect, run: Run) -> str:
    """To two digits of the effect's standard error."""
    units = OutcomeUnits(run.spec)
    factor = 1 if units.log else units.factor
    return readable(factor * value, like=factor * effect.std_error)


def _unit(run: Run) -> str:
    units = OutcomeUnits(run.spec)
    return spaced(f"log points of {units.changing}" if units.log else units.name)


def _compared_within(run: Run) -> str:
    within = [*run.spec.columns.within, *(["period"] if run.comparison.periods else [])]
    return listing(within) or "none"


def _one_line(text: str) -> str:
    return " ".join(without_controls(text).split())


def _in_latex(text: str) -> str:
    return text.translate(str.maketrans(LATEX))


def _undated(archive: io.BytesIO) -> bytes:
    """So that one run always gives the same bytes."""
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(same := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return same.getvalue()
