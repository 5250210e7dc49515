"""The report: one HTML file that needs no network and runs no script."""

from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from causaltext.base.escapes import without_controls
from causaltext.base.output import listing
from causaltext.report import doubts, figures, meaning, sentences
from causaltext.report.brief import Brief
from causaltext.report.repeat import SOME_RUN, how_to_repeat
from causaltext.report.units import Units, p_value, percent, readable
from causaltext.run.run import Run


def templates(*packages: str) -> Environment:
    """The report's templates, and those of `packages`. All that they print is escaped."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in ("causaltext.report", *packages)]),
        autoescape=True,
        finalize=lambda value: without_controls(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def report_templates() -> Environment:
    environment = templates()
    environment.filters |= {
        "count": lambda value: f"{value:,.0f}",
        "percent": lambda share: percent(share, signed=False),
        "p_value": p_value,
        "readable": readable,
        "listing": listing,
    }
    environment.globals |= {"say": sentences, "doubts": doubts, "meaning": meaning, "figures": figures}
    return environment


def render_report(run: Run, template: str = "report.html", *, folder: Path = SOME_RUN) -> str:
    environment = report_templates()
    environment.globals |= {"run": run, "units": Units(run), "repeat": how_to_repeat([run], folder)}
    return environment.get_template(template).render(findings=sentences.ranked(run), brief=Brief(run))
