"""The files of a run's folder, all drawn from the run."""

from pathlib import Path

from causaltext.base.output import to_csv
from causaltext.report import paper_table, tables
from causaltext.report.memo import render_memo
from causaltext.report.methods import render_methods
from causaltext.report.page import render_report
from causaltext.report.plot import as_files, effects_figure
from causaltext.report.repeat import how_to_repeat
from causaltext.run.ranker import FILE as RANKER
from causaltext.run.run import Run

PLOT, ROWS = "effects_plot", "rows.csv"
FOR_A_PAPER = ("table.tex", "table.docx", "methods.md")


def run_files(run: Run, folder: Path) -> dict[str, bytes]:
    """`run.json` comes last, so that a folder that has it has them all."""
    optional = {
        "curves.csv": tables.curves_table(run),
        "subgroups.csv": tables.subgroups_table(run),
        "topics.csv": tables.topics_table(run),
    }
    files = {name: to_csv(table) for name, table in optional.items() if len(table)}
    if run.refutations is not None:
        files["refutations.csv"] = to_csv(tables.refutations_table(run))
    if run.ranker:
        files[RANKER] = run.ranker.to_parquet()
    if run.design.exported:
        files[ROWS] = to_csv(tables.rows_table(run))
    if run.versions and any(finding.effect for finding in run.findings):
        effects = paper_table.table(run)
        contents = effects.to_latex().encode(), effects.to_docx(), render_methods(run).encode()
        files |= zip(FOR_A_PAPER, contents, strict=True)
    return files | {
        **as_files(effects_figure(run), PLOT),
        "bets.csv": to_csv(tables.bets_table(run)),
        "effects.csv": to_csv(tables.effects_table(run)),
        "report.html": render_report(run, folder=folder).encode(),
        "memo.md": render_memo([run], how_to_repeat([run], folder)).encode(),
        "design.parquet": run.design.to_parquet(),
        "spec.json": run.spec.to_json(),
        "run.json": run.to_json(),
    }
