"""The brief: one page that an editor can act on, with no flag, identifier or statistical term."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from causaltext.base.output import listing
from causaltext.report import meaning
from causaltext.report.advice import advice_for
from causaltext.report.brief_lines import (
    Line,
    Lines,
    chance,
    instruction,
    leaning,
    open_questions,
    reach,
    spaced,
)
from causaltext.report.units import Units, readable
from causaltext.run.findings import Finding, Run

MOST_CLEAR, MOST_BETS, MOST_LITTLE = 4, 3, 2  # lines in a section


@dataclass(frozen=True)
class Section:
    title: str
    opening: str = ""
    lines: Sequence[Line] = ()
    closing: str = ""


class Brief:
    def __init__(self, run: Run) -> None:
        self._run, self._units, self._say = run, Units(run), Lines(run)
        self._unit, self._outcome = spaced(self._units.name), spaced(self._units.outcome)
        clear = sorted(
            (each for each in run.findings if each.verdict in ("raises", "lowers")),
            key=lambda each: -abs(each.effects["combined"].estimate),
        )
        self._doubted = [each for each in clear if self._say.is_doubted(each)]
        self._clear = [each for each in clear if not self._say.is_doubted(each)]
        self._open = open_questions(run)
        self._bets = [each for each in self._open if each.is_bet][:MOST_BETS]

    @property
    def title(self) -> str:
        return f"What in the {spaced(self._run.spec.columns.text)} moves {self._outcome}?"

    @property
    def opening(self) -> str:
        spec = self._run.spec
        level = self._units.level(spec.outcome.mean)
        usual = (
            f"{level:.0f}%"
            if spec.outcome.binary and not spec.columns.per
            else f"{readable(level, like=level / 10)} {self._unit}"
        )
        return (
            f"From {spec.provenance.rows:,} of your texts. "
            f"{'A typical one gets' if self._units.log else 'The average is'} {usual}, and this page takes "
            "more to be better."
        )

    @property
    def next_step(self) -> str:
        test = (
            "each time that you publish, write one version with it and one without, show each to a random "
            "half of your readers, and note the counts. causaltext can plan such tests, and add them up."
        )
        if self._clear:
            first = self._clear[0]
            return (
                f"{instruction(first, first.verdict == 'raises')}. Of all that we are confident of, that "
                "matters most."
            )
        if any(each.is_withheld for each in self._run.findings):
            return "Settle the open question under “How far to trust this”, since the answers depend on it."
        if self._bets:
            return (
                f"Nothing is proven yet. Your best bet, {chance(self._bets[0]):.0%} likely to help: "
                f"{_lower(leaning(self._bets[0]))}. Follow it wherever it reads naturally. To be sure, run "
                f"A/B tests: {test}"
            )
        if self._open:
            return (
                "No habit of wording stands out, so keep writing as you do. If you want one idea to try: "
                f"{_lower(leaning(self._open[0]))}. It leads the others, but it is only "
                f"{chance(self._open[0]):.0%} likely to help, where a coin toss is 50%. To find out, run A/B "
                f"tests: {test}"
            )
        return f"Collect more texts, or choose an idea of your own and run A/B tests: {test}"

    @property
    def sections(self) -> list[Section]:
        found = [
            self._findings("Do", "raises", "Nothing has clearly helped yet."),
            self._findings("Avoid", "lowers", "Nothing has clearly hurt yet."),
            self.bets,
            Section("Makes little difference", lines=[self._say.little(each) for each in self._slight()]),
            Section(
                "Your questions",
                lines=[self._say.answer(each) for each in self._run.findings if _is_asked(each)],
            ),
            self._topics(),
            Section("Choosing between drafts", self._forecast()),
            Section(
                "How far to trust this",
                " ".join(self._trust()),
                [Line("", each) for each in self._cautions()],
            ),
        ]
        return [each for each in found if each.opening or each.lines]

    @property
    def bets(self) -> Section:
        lines = [self._say.bet(each) for each in self._bets]
        lines += [
            Line(
                f"{instruction(each, each.verdict == 'raises')}.",
                f"{self._say.size(each)} But it failed one of our checks, so test it before you rely on it.",
                each.examples[:2],
            )
            for each in self._doubted
        ]
        opening = (
            "These are bets, not findings: likely, but not shown."
            if lines
            else "No bet is likely enough to offer."
        )
        return Section("Worth testing", opening, lines)

    def _findings(self, title: str, verdict: str, if_none: str) -> Section:
        own = [each for each in self._clear if each.verdict == verdict]
        lines = [
            Line(
                f"{instruction(each, verdict == 'raises')}.",
                self._say.size(each) + self._say.nuance(each),
                each.examples[:2],
            )
            for each in own[:MOST_CLEAR]
        ]
        rest = [
            f"{advice_for(each).thing} ({self._say.amount(each.effects['combined'].estimate, each)})"
            for each in own[MOST_CLEAR:]
        ]
        return Section(
            title,
            "" if own else if_none,
            lines,
            f"Also clear, but smaller: {'; '.join(rest)}." if rest else "",
        )

    def _slight(self) -> list[Finding]:
        """Those whose whole interval is small, the narrowest first."""
        little = [
            each
            for each in self._run.findings
            if self._say.is_little(each) and not (_is_asked(each) or each.definition.is_automatic_concept)
        ]
        return sorted(little, key=reach)[:MOST_LITTLE]

    def _topics(self) -> Section:
        if not self._run.topics:
            return Section("Topics")
        lines = [
            Line(
                f"{side}: {meaning.topic_name(each)}.",
                f"{meaning.topic_levels(each, self._units)[0]} {self._unit}, as in “{each.examples[0]}”",
            )
            for side, some in zip(("Did well", "Did poorly"), meaning.standing_out(self._run), strict=True)
            for each in some[:2]
        ]
        opening = "This describes the past. Writing more on a subject may not repeat its result."
        return Section(
            "Topics", opening if lines else "No subject did clearly better or worse than the rest.", lines
        )

    def _forecast(self) -> str:
        if not (found := self._run.forecasting):
            return ""
        if not found.has_skill or found.all_pairs is None:
            return (
                "Our forecast of which draft will win is no better than a coin toss on these texts, so do "
                "not rely on it."
            )
        clear = (
            f", and {found.clear_pairs.share:.0%} of the time when their results were far apart"
            if found.clear_pairs
            else ""
        )
        return (
            "Give causaltext a few drafts, and it forecasts which will do best. Given two of your texts that "
            "it had "
            f"not seen, the forecast picked the better one {found.all_pairs.share:.0%} of the time{clear}. A "
            "coin toss gets 50%. It predicts, and does not say why."
        )

    def _trust(self) -> Iterator[str]:
        run = self._run
        if run.comparison.groups is None:
            yield (
                "We compared texts on like subjects and with otherwise like wording. That is no experiment: "
                "something that we could not see, such as the news of the day, may be behind a result."
            )
        else:
            yield (
                f"We compared only texts with the same {spaced(listing(run.spec.columns.within))}, and "
                "allowed for their other wording. If readers saw those at random, this is nearly as good as "
                "an experiment."
            )
        if self._clear:
            yield "There is about 1 chance in 20 that anything under Do or Avoid is mere luck."
        if self._bets:
            yield (
                f"Expect about {10 - round(10 * sum(map(chance, self._bets)) / len(self._bets)) or 1} in 10 "
                "such bets to be wrong."
            )
        yield "Sizes are averages over many texts, and a habit that is not listed may still matter."

    def _cautions(self) -> Iterator[str]:
        run = self._run
        if withheld := [advice_for(each).thing for each in run.findings if each.is_withheld]:
            per = spaced(run.spec.columns.per or "")
            yield (
                f"An open question: does a better text earn more {per}, or is that set by something else? "
                f"The answer for {listing(withheld)} depends on it, so tell whoever ran this analysis."
            )
        yield from run.cautions
        if len(run.warnings) > len(run.cautions) + bool(withheld):
            yield "The full report has further cautions, which whoever ran this analysis should read."


def _is_asked(finding: Finding) -> bool:
    """A run before format 4 does not say which built-ins were named."""
    definition = finding.definition
    return finding.asked or not (
        definition.source == "builtin" or definition.discovered or definition.concept
    )


def _lower(text: str) -> str:
    return text[:1].lower() + text[1:]
