"""The brief: one page that an editor can act on, with no flag, identifier or statistical term."""

from collections.abc import Iterator

from causaltext.base.output import listing
from causaltext.report import description, meaning, modifiers, tested
from causaltext.report.advice import advice_for
from causaltext.report.brief_lines import (
    CONFIDENT,
    Line,
    Lines,
    Section,
    bets_of,
    first_to_test,
    instruction,
    is_dropped,
    leaning,
    lower_first,
    reach,
)
from causaltext.report.doubts import questions
from causaltext.report.news import news_section
from causaltext.report.units import Units, spaced
from causaltext.run.findings import Finding
from causaltext.run.run import Run

MOST_CLEAR, MOST_BETS, MOST_LITTLE, MOST_DOUBTS = 4, 3, 2, 3  # lines in a section
NO_TEXTS = ("not_test", "not_placeholder")  # the row filters that an editor hears of


class Brief:
    after_news = "Where things stand"  # a heading

    def __init__(self, run: Run, *, can_answer: bool = False) -> None:
        """With `can_answer`, its reader is shown a way to answer the open question."""
        self._can_answer = can_answer
        self._run, self._units, self._say = run, Units(run), Lines(run)
        self._findings = [
            finding for finding in run.findings if finding.is_actionable and not finding.is_tested
        ]
        self._settled = tested.settled(run)
        advised = (finding for finding in self._findings if finding.is_clear and not is_dropped(run, finding))
        self._clear = sorted(advised, key=_expected_gain, reverse=True)
        self._bets = sorted(bets_of(run)[:MOST_BETS], key=_expected_gain, reverse=True)
        self._questions = questions(run, self._findings)
        self.question = next((question for question in self._questions[:1] if question.asked), None)
        self.news = news_section(run)

    @property
    def title(self) -> str:
        return f"What in the {spaced(self._run.spec.columns.text)} moves {spaced(self._units.outcome)}?"

    @property
    def opening(self) -> str:
        spec = self._run.spec
        rows, overview = spec.provenance.rows, self._run.overview
        counted = f"{rows:,} of your texts"
        if overview and overview.distinct_texts < rows:
            counted = f"{overview.distinct_texts:,} different texts, published {rows:,} times in all"
        way = "up" if spec.outcome.better == "higher" else "down"
        return (
            f"From {counted}. {self._units.usual(self._run.average)} We assume that you want it to go {way}."
        )

    @property
    def next_step(self) -> str:
        test = (
            "each time that you publish, write one version with it and one without, try both on a random "
            "slice of your readers, and send the leader to the rest. causaltext can plan such tests and "
            "add them up, or draw a schedule by post if your readers cannot be split."
        )
        if self._settled:
            return f"{tested.instruction(self._run, self._settled[0])}. Your own tests have shown it."
        if self._run.is_description:
            return f"{description.first_test(self._run)} To do so, {test}"
        if self._clear:
            first = self._clear[0]
            advice = modifiers.limited_instruction(self._run, first) or instruction(
                first, self._run.tone(first) == "helps"
            )
            if first.shrunk and first.shrunk.chance < CONFIDENT:
                return f"{advice}. It only just stands out, so to be sure, run A/B tests: {test}"
            return f"{advice}. Of all that we are confident of, that matters most."
        for finding in self._findings:
            if limited := modifiers.limited_instruction(self._run, finding):
                return f"{limited}. Over all texts that does not show, but there it does."
        if self.question:
            return f"Change nothing yet, and answer one question. {self.question.asked}"
        if self._bets and (shrunk := self._bets[0].shrunk):
            said = (
                f"Nothing is proven yet. Your best bet, {shrunk.chance:.0%} likely to help: "
                f"{lower_first(leaning(self._bets[0]))}."
            )
            if self._bets[0].definition.is_automatic_concept:  # the story itself, which no test can vary
                return said
            return f"{said} Follow it wherever it reads naturally. To be sure, run A/B tests: {test}"
        if untested := first_to_test(self._run):
            return (
                "No habit of wording stands out, so keep writing as you do, and learn from A/B tests. The "
                f"one to test first is {advice_for(untested).thing}. To do so, {test}"
            )
        return f"Collect more texts, or choose an idea of your own and run A/B tests: {test}"

    @property
    def sections(self) -> list[Section]:
        verdicts = [
            self._open_question(),
            self._verdicts("Do", "helps", "Nothing has clearly helped yet."),
            self._verdicts("Avoid", "hurts", "Nothing has clearly hurt yet."),
            modifiers.which_texts(self._run),
            modifiers.together(self._run),
            self.bets,
        ]
        found = [
            tested.tests_section(self._run),
            *(section for section in verdicts if section.lines or not self._run.is_description),
            *description.standout_sections(self._run),
            Section("Makes little difference", lines=[self._say.little(each) for each in self._slight()]),
            Section(
                "Your questions",
                lines=[
                    self._say.answer(each)
                    for each in self._run.findings
                    if _is_asked(each) and not each.is_tested
                ],
            ),
            self._topics(),
            Section("Choosing between drafts", self._forecast()),
            Section(
                "How far to trust this",
                " ".join(self._trust()),
                [Line("", caution) for caution in self._run.cautions],
            ),
        ]
        return [each for each in found if each.opening or each.lines]

    @property
    def bets(self) -> Section:
        if not self._bets:
            return Section("Worth testing", "No bet is likely enough to offer.")
        opening = "These are bets, not findings: likely, but not shown."
        if self._bets[1:]:
            opening += " The one that should gain most comes first."
        return Section("Worth testing", opening, [self._say.bet(finding) for finding in self._bets])

    def _open_question(self) -> Section:
        """Only the first is asked, since its answer may settle the others."""
        lines: list[Line] = []
        for question in self._questions[:MOST_DOUBTS]:
            head = question.naming([advice_for(finding).thing for finding in question.findings])
            if question is self.question and not self._can_answer:
                lines.append(
                    Line(head, f"{question.reason} {question.asked} Tell whoever ran this analysis.")
                )
            else:
                lines.append(Line(head, question.reason))
        return Section("Still open", lines=lines)

    def _verdicts(self, title: str, tone: str, if_none: str) -> Section:
        own = [each for each in self._clear if self._run.tone(each) == tone]
        lines = [
            tested.advice_line(self._run, habit)
            for habit in self._settled
            if tested.helps(habit) == (tone == "helps")
        ]
        lines += map(self._say.advice, own[:MOST_CLEAR])
        rest = [self._say.briefly(finding) for finding in own[MOST_CLEAR:]]
        return Section(
            title,
            "" if lines else if_none,
            lines,
            f"Also clear, but smaller: {'; '.join(rest)}." if rest else "",
        )

    def _slight(self) -> list[Finding]:
        """Those whose whole interval is small, the narrowest first."""
        little = [each for each in self._findings if self._say.is_little(each) and not _is_asked(each)]
        return sorted(little, key=reach)[:MOST_LITTLE]

    def _topics(self) -> Section:
        if not self._run.topics:
            return Section("Topics")
        lines = [
            Line(
                f"{side}: {meaning.topic_name(each)}.",
                f"{self._units.at(meaning.topic_levels(each, self._units)[0])}, as in “{each.examples[0]}”",
            )
            for side, some in zip(
                ("Did well", "Did poorly"),
                meaning.standing_out(self._run)[:: self._run.spec.outcome.sign],
                strict=True,
            )
            for each in some[:2]
        ]
        lines += [
            Line(
                f"Did {'well' if effect.estimate * self._run.spec.outcome.sign > 0 else 'poorly'}: "
                f"{advice_for(theme).thing}.",
                f"As in “{theme.concept_check.most[0]}”",
            )
            for theme in self._findings
            if theme.is_mere_subject
            and not theme.is_background
            and theme.concept_check
            and (effect := theme.effect)
        ][:MOST_CLEAR]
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
        left_out = [rule.describe() for rule in run.spec.row_filters if rule.rule in NO_TEXTS]
        if run.is_description:
            yield from (description.CAUTION, *left_out, *(remedy.said for remedy in run.remedies))
            return
        if run.comparison.groups is None:
            near = "from about the same time, " if run.comparison.periods else ""
            yield (
                f"We compared texts {near}on like subjects and with otherwise like wording. That is no "
                "experiment: something that we could not see, such as the news of the day, may be behind a "
                "result."
            )
        else:
            yield (
                f"We compared only texts with the same {spaced(listing(run.spec.columns.within))}, and "
                "allowed for their other wording. If readers saw those at random, this is nearly as good as "
                "an experiment."
            )
        yield from (*left_out, *(remedy.said for remedy in run.remedies))
        if self._clear:
            yield "Only about 1 analysis in 20 lists anything under Do or Avoid by mere luck."
        if chances := [finding.shrunk.chance for finding in self._bets if finding.shrunk]:
            wrong = 10 - round(10 * sum(chances) / len(chances)) or 1
            yield f"Expect about {wrong} in 10 such bets to be wrong, or too slight to matter."
        yield "Sizes are averages, and allow for luck. A habit that is not listed may still matter."


def _expected_gain(finding: Finding) -> float:
    return abs((finding.shrunk or finding.effects["combined"]).estimate)


def _is_asked(finding: Finding) -> bool:
    """A run before format 4 does not say which built-ins were named."""
    definition = finding.definition
    return finding.asked or not (
        definition.source == "builtin" or definition.discovered or definition.concept
    )
