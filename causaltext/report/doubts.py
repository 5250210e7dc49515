"""Withheld verdicts in words: why, and the question that would settle them."""

from collections.abc import Sequence
from dataclasses import dataclass

from causaltext.base.output import command_line, listing
from causaltext.run.findings import Cause, Finding, Ruling
from causaltext.run.run import Run

MOST_NAMED = 4  # features in one sentence


@dataclass(frozen=True)
class Words:
    """`{}` stands for the doubt's columns."""

    label: str  # in place of a verdict
    reason: str
    question: str = ""
    otherwise: str = ""  # what to do if the answer is no, and no flag says so
    hint: str = ""  # how to tell the answer


SETTLED = "Yes if it was known before any reader saw the text. No if it came from how readers responded."


CAUSES: dict[Cause, Words] = {
    "left_out": Words(
        "depends on {}",
        "The answer changes once we allow for {}.",
        "Was {} settled before publishing?",
        hint=SETTLED,
    ),
    "row_order": Words(
        "depends on row order",
        "Both the wording and the results change down the rows of your table.",
        "Are the rows in order of time, or of section?",
    ),
    "pooled": Words(
        "depends on {}",
        "The answer changes when only texts with the very same {} are compared.",
        "Are those the fair comparison?",
        "leave that column out",
    ),
    "exposure": Words(
        "depends on {}",
        "The answer changes among texts with like {}.",
        "Does a better text earn more {}, so that it is not set by something else?",
    ),
    "result": Words(
        "depends on {}",
        "We allowed for {}, which looks like a result of the text, and the answer changes without it.",
        "Was {} settled before publishing?",
        "leave that column out",
        SETTLED,
    ),
    "top_list": Words(
        "withheld: top list",
        "This looks like a list of top texts, since {} stops short well above zero. Among successes alone, a "
        "habit that helps can seem to hurt.",
        "Are these all the texts of a period?",
        "export them all",
    ),
    "selected": Words(
        "withheld: rows picked",
        "Texts were left out by their {}, which is a result. Among the rest, a habit that helps can seem "
        "to hurt.",
        "Were those rows faulty, and no real texts?",
        "keep them in",
    ),
    "catch_all": Words(
        "depends on {}",
        "A great many texts have one and the same {}, and the answer changes without them.",
        "Were those texts really rivals of each other?",
    ),
    "stock_texts": Words(
        "depends on stock texts",
        "A few stock texts come back throughout your table, and the answer changes without their repeats. "
        "Leave them out to get one.",
    ),
    "scale": Words(
        "depends on the scale",
        "The answer changes when the few biggest hits count for less.",
        "Do you care more about the total, hits included, than about how a typical text does?",
    ),
    "estimators": Words("withheld: methods differ", "Our two methods disagree, so only a test can tell."),
    "curve": Words("withheld: curve differs", "Having it and having more of it point opposite ways."),
    "regression": Words(
        "withheld: methods differ", "A simpler method points the other way, so only a test can tell."
    ),
    "refutation": Words(
        "withheld: refuted", "Our method failed a check of it on your texts, so only a test can tell."
    ),
    "subject": Words(
        "withheld: follows subject",
        "It goes with subjects that do well or poorly anyway, and too little is left once we allow for "
        "them. Only a test can tell.",
    ),
    "theme": Words(
        "describes the past", "It may be a mere subject, and writing more on it may not repeat its result."
    ),
    "changed": Words(
        "withheld: has changed",
        "The effect on your newer texts is not that on the older ones, so an average over both would "
        "mislead. An export of recent texts alone can settle it.",
    ),
    "tests": Words("overturned by tests", "Your own tests do not bear it out."),
    "calibration": Words(
        "withheld: too unsure", "On your texts our method proved too sure of itself for so slight a lead."
    ),
}


@dataclass(frozen=True)
class Question:
    """One doubt, with the features whose answer it holds back."""

    ruling: Ruling
    findings: list[Finding]  # the strongest first

    @property
    def reason(self) -> str:
        return self._filled(CAUSES[self.ruling.cause].reason)

    @property
    def asked(self) -> str:
        """Empty if no answer would settle it."""
        asked = self._filled(CAUSES[self.ruling.cause].question)
        return asked.replace("Was ", "Were ", 1) if self.ruling.columns[1:] else asked

    @property
    def hint(self) -> str:
        return CAUSES[self.ruling.cause].hint

    def naming(self, names: list[str]) -> str:
        """`names` are its findings'."""
        things = listing(names) if len(names) <= MOST_NAMED else f"{len(names)} habits of wording"
        return (
            f"No verdict on {things}." if self.ruling.withholds else f"The effect of {things} may be larger."
        )

    @property
    def warning(self) -> str:
        """For the analyst, with the flags."""
        ruling = self.ruling
        said = f"{self.naming([repr(finding.definition.name) for finding in self.findings])} {self.reason}"
        if not self.asked:
            return said
        if_no = f"add {command_line(ruling.if_no)}" if ruling.if_no else CAUSES[ruling.cause].otherwise
        return f"{said} {self.asked} If so, add {command_line(ruling.if_yes)}; if not, {if_no}"

    def _filled(self, words: str) -> str:
        return words.format(listing([f"“{name.replace('_', ' ')}”" for name in self.ruling.columns]))


def questions(run: Run, among: Sequence[Finding] | None = None) -> list[Question]:
    """The one that holds back the strongest effect comes first. Those of no consequence are left out."""
    found: dict[object, Question] = {}
    findings = run.findings if among is None else among
    doubted = (
        finding
        for finding in findings
        if finding.rulings and not (finding.is_mere_subject or finding.is_tested)
    )
    for finding in sorted(doubted, key=_weakness):
        for ruling in finding.rulings:
            if ruling.withholds or (finding.is_clear and ruling is finding.rulings[0]):
                key = ruling.cause, ruling.columns, ruling.withholds
                found.setdefault(key, Question(ruling, [])).findings.append(finding)
    return sorted(found.values(), key=lambda question: (not question.ruling.withholds, not question.asked))


def _weakness(finding: Finding) -> float:
    ways = [
        finding.effect,
        *(way for ruling in finding.rulings for way in (ruling.as_asked, ruling.other_way)),
    ]
    return -max(abs(way.estimate) / (way.std_error or 1) for way in ways if way)


def withholding(finding: Finding) -> Question:
    return Question(next(ruling for ruling in finding.rulings if ruling.withholds), [finding])


def label_of(ruling: Ruling) -> str:
    return CAUSES[ruling.cause].label.format(listing(ruling.columns))


def all_warnings(run: Run) -> tuple[str, ...]:
    return *(question.warning for question in questions(run)), *run.warnings


def remedy_sentences(run: Run) -> list[str]:
    return [
        f"{remedy.said} To undo that, add {command_line(remedy.undo)}" if remedy.undo else remedy.said
        for remedy in run.remedies
    ]
