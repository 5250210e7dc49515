"""What the brief says of one feature."""

from collections.abc import Sequence
from dataclasses import dataclass

from causaltext.corpus.label_sheets import FIRST_LABELS
from causaltext.effects.inference.overlap import MIN_ROWS
from causaltext.report import sentences
from causaltext.report.advice import Advice, advice_for
from causaltext.report.doubts import withholding
from causaltext.report.units import Units, percent, rounded, spaced
from causaltext.run.findings import WITHIN_REACH, Effect, Example, Finding
from causaltext.run.run import Run
from causaltext.run.selection import usable_difference
from causaltext.spec import Size

CONFIDENT = 0.9  # chance
LITTLE_SHARE, LITTLE_SPREAD = 0.03, 0.1  # of the outcome's level, and of its standard deviation
MISJUDGED = (
    "A model judged which texts have it, and makes mistakes, so this size is rough, and often too small."
)
CHECK_A_SAMPLE = (
    f"To find out, have someone mark {FIRST_LABELS} texts from the random sample that we have drawn."
)


@dataclass(frozen=True)
class Line:
    head: str
    detail: str
    pair: tuple[Example, ...] = ()


@dataclass(frozen=True)
class Section:
    title: str
    opening: str = ""
    lines: Sequence[Line] = ()
    closing: str = ""


class Lines:
    def __init__(self, run: Run) -> None:
        self._run, self._units = run, Units(run)
        self._unit = self._units.unit
        self._gains = "gains" if run.spec.outcome.better == "higher" else "saves"

    def amount(self, effect: float, finding: Finding) -> str:
        return self._units.amount(effect, finding).lstrip("+−")

    def _gain(self, effect: float, finding: Finding) -> str:
        """Of following the advice on a feature with this effect."""
        share = self._units.advised_share(effect, finding)
        amount = f"about {self.amount(effect, finding)} {self._unit}"
        return amount if share is None else f"{amount} ({percent(abs(share), signed=False)})"

    def advice(self, finding: Finding) -> Line:
        """Under Do or Avoid, with what following it is worth."""
        head, that = opening_of(advice_for(finding), self._run.tone(finding) == "helps")
        size = self._size(finding)
        low, high = sorted((size.ci_low, size.ci_high), key=abs)
        span = f"between {self.amount(low, finding)} and {self.amount(high, finding)}"
        if low * size.estimate <= 0:
            span = f"no more than {self.amount(high, finding)}"
        said = f"{that} {self._gains} {self._gain(size.estimate, finding)}, very likely {span}."
        if finding.is_as_read:
            said = f"{that} {self._gains} {self._gain(size.estimate, finding)}. {MISJUDGED}"
        if finding.shrunk and finding.shrunk.chance < CONFIDENT:
            said += f" It only just stands out: {finding.shrunk.chance:.0%} likely to help enough to matter."
        return Line(head, said + self.nuance(finding), finding.examples[:2])

    def briefly(self, finding: Finding) -> str:
        return f"{advice_for(finding).thing} ({self.amount(self._size(finding).estimate, finding)})"

    def _size(self, finding: Finding) -> Size | Effect:
        own = (
            feature.shrunk for feature in self._run.spec.features if feature.name == finding.definition.name
        )
        return next(own, None) or finding.effects["combined"]

    def nuance(self, finding: Finding) -> str:
        said, curve = "", finding.curve
        if curve and curve.shape in ("peak", "dip"):
            turn = (max if curve.shape == "peak" else min)(curve.points[1:-1], key=lambda each: each.estimate)
            is_best = (curve.shape == "peak") == (self._run.spec.outcome.better == "higher")
            said += (
                f" The amount matters: results are {'best' if is_best else 'worst'} near "
                f"{sentences.dose(turn.value, finding)}."
            )
        if difference := usable_difference(finding, self._run.spec):
            said += " That is an average: see “For which texts”."
        clear = (pair for pair in self._run.interactions if self._run.confirms(pair))
        if any(finding.definition.name in (pair.feature, pair.beside) for pair in clear):
            said += " It depends on another habit: see “Together”."
        for breakdown in finding.breakdowns:
            if not breakdown.differs or (difference and difference.segment.column == breakdown.column):
                continue
            least, *_, most = sorted(
                (each.effect.estimate, each.level) for each in breakdown.subgroups if each.effect
            )
            ends = (f"{self._units.amount(size, finding)} for {level}" for size, level in (least, most))
            said += f" It differs by {spaced(breakdown.column)}, from {' to '.join(ends)}."
        return said

    def bet(self, finding: Finding) -> Line:
        shrunk = finding.shrunk
        assert shrunk is not None
        detail = (
            f"That is {shrunk.chance:.0%} likely to help enough to matter, and we expect that it "
            f"{self._gains} {self._gain(shrunk.estimate, finding)}."
        )
        rows = self._run.spec.provenance.rows
        if finding.is_as_read:
            detail += f" {MISJUDGED}"
        elif (
            finding.label_check is None
            and shrunk.more_texts is not None
            and shrunk.more_texts <= WITHIN_REACH * rows
        ):
            detail += f" About {rounded(max(shrunk.more_texts, rows / 10))} more texts would settle it."
        return Line(f"{leaning(finding)}.", detail + self.nuance(finding), finding.examples[:2])

    def is_little(self, finding: Finding) -> bool:
        if finding.verdict != "unclear" or finding.is_withheld or finding.is_bet or finding.is_as_read:
            return False
        if (finding.curve and finding.curve.shape != "unclear") or finding.varies:
            return False
        share = self._units.relative(reach(finding), finding)
        return reach(finding) < LITTLE_SPREAD * self._run.spec.outcome.std and (share or 0) < LITTLE_SHARE

    def little(self, finding: Finding) -> Line:
        detail = f"Very likely no more than {self.amount(reach(finding), finding)} {self._unit} either way."
        return Line(f"{upper_first(advice_for(finding).thing)}.", detail, finding.examples[:2])

    def answer(self, finding: Finding) -> Line:
        head, effect = f"{upper_first(advice_for(finding).thing)}.", finding.effect
        if effect is None:
            return Line(head, f"We cannot tell. {self._obstacle(finding)}")
        if finding.is_withheld:
            return Line(head, f"No verdict yet. {withholding(finding).reason}", finding.examples[:2])
        if is_dropped(self._run, finding):
            return Line(head, "You took it out of the advice.")
        if finding.is_clear:
            helps = self._run.tone(finding) == "helps"
            advice = "It helps: using it" if helps else "It hurts: avoiding it"
            said = f"{advice} {self._gains} {self._gain(self._size(finding).estimate, finding)}."
            return Line(head, f"{said} {MISJUDGED}" if finding.is_as_read else said)
        if finding.is_bet:
            return Line(
                head,
                f"Not settled, but a good bet: {lower_first(leaning(finding))}. {self.bet(finding).detail}",
                finding.examples[:2],
            )
        if self.is_little(finding):
            return Line(
                head, f"It makes little difference. {self.little(finding).detail}", finding.examples[:2]
            )
        if finding.is_as_read:
            said = "Not settled. A model judged which texts have it, and its mistakes can hide a real effect."
            return Line(head, f"{said} {CHECK_A_SAMPLE}", finding.examples[:2])
        seen, low, high = (
            self._units.amount(each, finding) for each in (effect.estimate, effect.ci_low, effect.ci_high)
        )
        detail = (
            f"Not settled. Among otherwise similar texts it came with {seen} {self._unit}, but the truth "
            f"could "
            f"be anywhere from {low} to {high}."
        )
        if effect.ci_low * effect.ci_high > 0:
            detail += " With so many habits checked, one can look this strong by chance."
        return Line(head, detail + self.nuance(finding), finding.examples[:2])

    def _obstacle(self, finding: Finding) -> str:
        rows = self._run.spec.provenance.rows
        having = round(finding.prevalence * rows)
        if finding.label_check and "check more" in str(finding.reason):
            return "Too few texts have been marked. Mark more of the random sample."
        agreement = finding.concept_check and finding.concept_check.agreement
        if finding.is_as_read and agreement and agreement.is_near_chance:
            return f"Our model cannot tell your yes examples from your no examples. {CHECK_A_SAMPLE}"
        if (
            not (finding.rows or having)
            and finding.definition.source == "builtin"
            and "no text" not in str(finding.reason)
        ):
            return "We cannot measure it in these texts or their language."
        if min(having, rows - having) < MIN_ROWS:
            return (
                f"{having:,} of the {rows:,} texts have it, and we need at least {MIN_ROWS} with it and "
                f"{MIN_ROWS} without."
            )
        if self._run.is_description:
            return "There are too few different texts."
        return "Too few texts with it have a counterpart without it that is otherwise alike."


def opening_of(advice: Advice, helps: bool) -> tuple[str, str]:
    """A line's head under Do or Avoid, and the subject of its next sentence."""
    return (f"{advice.do}.", "That") if helps else (f"{upper_first(advice.thing)}.", "Avoiding that")


def instruction(finding: Finding, helps: bool) -> str:
    advice = advice_for(finding)
    return advice.do if helps else advice.avoid


def leaning(finding: Finding) -> str:
    assert finding.shrunk is not None
    return instruction(finding, finding.shrunk.helps)


def expected_lift(run: Run, finding: Finding) -> float:
    """The change from following its leaning, as a share of the outcome; 0 if that is unknown."""
    return (Units(run).advised_share(finding.shrunk.estimate, finding) or 0) if finding.shrunk else 0


def bets_of(run: Run) -> list[Finding]:
    """The likeliest first. Themes come last: they are the story itself, so no test can vary one."""
    bets = [finding for finding in run.findings if finding.is_bet and finding.is_actionable]
    return sorted(bets, key=lambda finding: (finding.definition.is_automatic_concept, -_chance(finding)))


def first_to_test(run: Run) -> Finding | None:
    """The open question that is likeliest to matter, of those that one edit can put in or take out."""
    unclear = (
        finding
        for finding in run.findings
        if finding.verdict == "unclear" and finding.shrunk and not (finding.is_withheld or finding.settled)
        if finding.triggers and finding.definition.cut == 0 and finding.is_actionable
    )
    return max(unclear, key=_chance, default=None)


def _chance(finding: Finding) -> float:
    return finding.shrunk.chance if finding.shrunk else 0


def is_dropped(run: Run, finding: Finding) -> bool:
    """A finding that was taken out of the spec."""
    is_absent = all(feature.name != finding.definition.name for feature in run.spec.features)
    return bool(finding.settled or (finding.is_clear and finding.can_be_scored)) and is_absent


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def reach(finding: Finding) -> float:
    effect = finding.effects["combined"]
    return max(-effect.ci_low, effect.ci_high)


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]
