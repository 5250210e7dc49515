"""What the brief says of the time since an earlier run."""

import math
from collections.abc import Iterator

from causaltext.base.output import listing
from causaltext.corpus.build import ESTIMABLE_ROWS
from causaltext.report.brief_lines import Line, Section, lower_first
from causaltext.report.units import Units, percent, readable, spaced
from causaltext.run.findings import Interval
from causaltext.run.news import CHANGES, Development, Hit, News, Payoff
from causaltext.run.run import Run

TITLE = "Since last time"
OBSTACLES = {
    "texts_unknown": (
        "The last analysis did not record which texts it had, so we cannot tell which are new, or what has "
        "changed."
    ),
    "other_outcome": "The last analysis measured results in another way, so the two cannot be compared.",
    "other_comparison": (
        "The two analyses are set up in ways that do not let us say whether any habit has changed."
    ),
}


def news_section(run: Run) -> Section | None:
    return _NewsWriter(run, run.news).section() if run.news else None


class _NewsWriter:
    def __init__(self, run: Run, news: News) -> None:
        self._news, self._units, self._sign = news, Units(run), run.spec.outcome.sign
        self._unit = f"in {spaced(self._units.outcome)}" if self._units.log else self._units.unit
        self._listed = {finding.definition.name for finding in run.findings if finding.is_clear}
        self._peers = "rivals" if run.comparison.groups and not run.comparison.few_groups else "similar ones"

    def section(self) -> Section:
        news = self._news
        lines = [*self._habits(), *self._advice(), *self._forecast(), *self._hits()] if news.new_rows else []
        return Section(TITLE, " ".join(self._opening()), lines)

    def _opening(self) -> Iterator[str]:
        news, new = self._news, self._news.new_rows
        if news.is_same_data and news.obstacle != "other_outcome":
            yield "Nothing is new: these are the same texts and results as last time."
            return
        if new == 0:
            yield "Nothing is new: the last analysis had all of these texts."
        elif new:
            counted = "1 text is" if new == 1 else f"{new:,} texts are"
            yield f"{counted} new since the last analysis, which had {news.earlier_rows:,}."
            if news.older_rows > new / 10:
                yield f"Of those, {news.older_rows:,} came out earlier, but were not in it."
        if news.obstacle:
            yield OBSTACLES[news.obstacle]
        if news.is_carried:
            yield (
                "This export is too small for an analysis of its own, so the rest of this page is still last "
                "time's. To have new texts count, export them together with the older ones."
            )
        elif new and news.had_effects and not news.obstacle and not self._with(*CHANGES):
            if new < ESTIMABLE_ROWS:
                yield "There is no sign of a change in what works, though so few texts could hide one."
            else:
                yield "They show no change in what works, beyond what chance would give."

    def _with(self, *statuses: str) -> list[Development]:
        return [development for development in self._news.developments if development.status in statuses]

    def _habits(self) -> Iterator[Line]:
        if held := self._with("held"):
            yield Line("Held.", f"The new texts alone bear out this advice: {_advice_list(held)}.")
        yield from map(self._change, self._with(*CHANGES))
        if clear := self._with("now_clear"):
            yield Line(
                "Newly listed.",
                "With the new texts, the evidence has passed our bar for this advice: "
                f"{_advice_list(clear)}. That is no sign that your readers have changed.",
            )
        if untold := self._with("untold"):
            said = f"The new texts neither confirm nor overturn this advice: {self._counted(untold)}."
            if unlisted := [habit.thing for habit in untold if habit.feature not in self._listed]:
                said += (
                    f" We are now less sure of {listing(unlisted)}, but that is no sign that your readers "
                    "have changed."
                )
            yield Line("Too few new texts to tell.", said)

    def _counted(self, habits: list[Development]) -> str:
        return "; ".join(
            lower_first(habit.advice)
            + ("" if habit.followed is None else f" ({habit.followed:,} of {self._news.new_rows:,} did)")
            for habit in habits
        )

    def _change(self, change: Development) -> Line:
        assert change.before is not None and change.after is not None
        now = f"On the new texts it comes to {self._stated(change.after)}."
        helps = change.after.estimate * self._sign > 0
        if change.status == "appeared":
            return Line(
                f"New: {change.thing} now {'helps' if helps else 'hurts'}.",
                f"It had no clear effect before. {now} That is a real change. {change.advice}.",
            )
        before = f"Last time we put it at {self._amount(change.before, change.after)} {self._unit}."
        if change.status == "reversed":
            head = f"Reversed: {change.thing} now {'helps' if helps else 'hurts'}."
        else:
            head = f"Faded: {change.thing}."
        return Line(head, f"{before} {now} We take back the advice “{change.advice}”.")

    def _amount(self, size: float, like: Interval) -> str:
        if self._units.log:
            return percent(math.expm1(size))
        factor = self._units.factor
        return readable(size * factor, signed=True, like=(like.ci_high - like.estimate) * factor)

    def _stated(self, size: Interval) -> str:
        seen, low, high = (self._amount(value, size) for value in (size.estimate, size.ci_low, size.ci_high))
        return f"{seen} {self._unit}, very likely between {low} and {high}"

    def _advice(self) -> Iterator[Line]:
        yield from map(self._payoff, self._news.payoffs)
        if self._news.had_advice and not (self._news.payoffs or self._with("held", "untold", *CHANGES)):
            yield Line("Our last bets.", "There are too few new texts to tell how they did.")

    def _payoff(self, payoff: Payoff) -> Line:
        subject, them = ("advice", "it") if payoff.of == "findings" else ("bets", "them")
        worst, best = sorted(self._sign * end for end in (payoff.found.ci_low, payoff.found.ci_high))
        head = f"Too early to say how our last {subject} did."
        if worst > 0 or best < 0:
            head = f"Our last {subject} {'paid off' if worst > 0 else 'backfired'}."
        elif best < abs(payoff.expected):
            head = f"Our last {subject} did less than we expected."
        found = payoff.found
        seen, low, high, expected = (
            self._amount(size, found)
            for size in (found.estimate, found.ci_low, found.ci_high, payoff.expected)
        )
        way = "higher" if found.estimate > 0 else "lower"
        lead = f"{way} {self._unit}" if self._units.log else f"{self._unit} {way}"
        return Line(
            head,
            f"New texts that followed {them} more came out {seen.lstrip('+−')} {lead} than {self._peers} "
            f"that followed {them} less. The true gap is very likely between {low} and {high}, and we had "
            f"expected {expected}.",
        )

    def _forecast(self) -> Iterator[Line]:
        if picks := self._news.picks:
            head = "Our last forecast has not shown that it beats a coin toss."
            yield Line(
                "Our last forecast beat a coin toss." if picks.ci_low > 0.5 else head,
                f"Given two new texts, it picked the better one {picks.share:.0%} of the time, very likely "
                f"between {picks.ci_low:.0%} and {picks.ci_high:.0%}.",
            )
        elif self._news.had_forecast:
            yield Line("Our last forecast.", "There are too few new texts to tell how it did.")

    def _hits(self) -> Iterator[Line]:
        if self._news.hits == ():
            yield Line("No new text beat expectation", "by more than your texts usually differ.")
        yield from map(self._hit, self._news.hits or ())

    def _hit(self, hit: Hit) -> Line:
        got, expected = (value * self._units.factor for value in (hit.outcome, hit.expected))
        said, usual = (
            readable(value, like=min(abs(got - expected), abs(value) or 1)) for value in (got, expected)
        )
        basis = "its rivals" if self._peers == "rivals" else "its time and audience"
        return Line(
            f"Beat expectation: “{hit.text}”",
            f"{self._units.at(said)}, where {basis} led us to expect {usual}.",
        )


def _advice_list(habits: list[Development]) -> str:
    return "; ".join(lower_first(habit.advice) for habit in habits)
