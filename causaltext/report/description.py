"""What the brief says of too few texts for an effect: those that stood out, and a first test."""

from dataclasses import replace

from causaltext.base.output import listing
from causaltext.report.advice import advice_for
from causaltext.report.brief_lines import Line, Section
from causaltext.report.units import Units, readable
from causaltext.run.run import Run, Standout

CAUTION = (
    "So few texts cannot show which habit of wording matters. A text that stood out may owe that to its "
    "subject, or to the news of the day. An A/B test can tell, even on a small list."
)


def first_test(run: Run) -> str:
    name = run.overview and run.overview.first_test
    things = (advice_for(finding).thing for finding in run.findings if finding.definition.name == name)
    return (
        "These are too few texts to show what works, so keep writing as you do, and learn from A/B tests. "
        f"The one to test first is {next(things, 'a question mark')}."
    )


def standout_sections(run: Run) -> list[Section]:
    if not run.overview or (standouts := run.overview.standouts) is None:
        return []
    if not standouts:
        return [Section("Texts that stood out", "None did: chance could explain how they differ.")]
    sign, units = run.spec.outcome.sign, Units(run)
    held = run.comparison.covariates
    allowed = ["when it was published"] if any(name.endswith(("(date)", "(order)")) for name in held) else []
    if len(held) > len(allowed) or run.comparison.groups:
        allowed.append("who got it")
    opening = f"What we expect of a text allows for {listing(allowed)}." if allowed else ""

    def line(standout: Standout) -> Line:
        got, expected = (units.level(value) for value in (standout.outcome, standout.expected))
        like = min(abs(got - expected), abs(expected) / 10 or 1)
        said, usual = readable(got, like=like), readable(expected, like=like)
        return Line(f"“{standout.text}”", f"{units.at(said)}, where we expected {usual}.")

    best_first = standouts[::sign]
    better = [line(text) for text in best_first if (text.outcome - text.expected) * sign > 0]
    worse = [line(text) for text in best_first[::-1] if (text.outcome - text.expected) * sign < 0]
    sections = [
        Section(f"Did {way} than expected", lines=lines)
        for way, lines in (("better", better), ("worse", worse))
        if lines
    ]
    return [replace(sections[0], opening=opening), *sections[1:]]
