"""What `plan` found: in hand, in words and as a plot."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from causaltext.base.errors import InputError
from causaltext.base.output import command_line, listing
from causaltext.corpus.roles import Better
from causaltext.drafts.scored import excerpt
from causaltext.experiments.numerics.calls import SAME
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.planned_posts import schedule_closing, schedule_paragraphs
from causaltext.experiments.plots import reach_figure
from causaltext.experiments.wording import Card, Shown, change, habit_card
from causaltext.report.units import percent, readable, rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUT_OF_REACH, TOO_LONG, TOO_MANY = 150, 365, 1_000_000  # sends, days and readers
MOST_HABITS = 5
NOT_WORTH_IT = 0.005  # a gain


@dataclass(frozen=True)
class Setting:
    """What the sentences need beside the figures."""

    outcome: str
    per: str
    better: Better
    drafts: Sequence[str]
    lift_is_usual: bool
    audience_is_usual: bool
    knows_spread: bool
    log: str | None
    out: str | None


@dataclass(frozen=True, repr=False)
class Plan(Shown):
    """`record` holds what `--json` prints."""

    record: dict[str, Any]
    _prior: VariantPrior
    _setting: Setting
    warnings: list[str]

    def plot(self) -> "Figure":
        """The smallest lift that a test can show, by its size."""
        own = self.record
        if own["total"] is None:
            raise InputError("A schedule by post has no plot. Leave out --plot.")
        marks = {"Proof of your lift": (own["total"], abs(own["lift"]))}
        if own["smallest_lift"]:
            marks["One send"] = own["audience"], abs(own["smallest_lift"])
        sizes = [size for size, _ in marks.values()]
        lifts = {
            size: self._prior.smallest_lift(
                own["rate"], size / own["variants"], own["variants"], falling=own["lift"] < 0
            )
            for size in np.geomspace(min(sizes) / 4, max(sizes) * 10, 30)
        }
        return reach_figure(
            self._setting.per, {size: abs(lift) for size, lift in lifts.items() if lift}, marks
        )

    def _outlook(self) -> dict[str, Any]:
        """As `_view`, of what past tests have gained and shown, and what to test next."""
        heading = "\n\n".join([*self._gained(), *self._learning()])
        return {"heading": heading, "drafts": self._habit_cards(), "closing": []}

    def _habit_cards(self) -> list[Card]:
        habits = sorted(self.record["habits"], key=lambda habit: habit["verdict"] == "unclear")
        return [habit_card(habit, self._setting.better) for habit in habits[:MOST_HABITS]]

    def _view(self) -> dict[str, Any]:
        own = self.record
        if own["schedule"]:
            paragraphs, cards, closing = (
                list(schedule_paragraphs(own)),
                [],
                schedule_closing(self._setting.out),
            )
        else:
            paragraphs = [
                *self._today(),
                *self._contrast(),
                *self._learning(),
                *self._gained(),
                self._proof(),
            ]
            cards = [*self._draft_cards(), *self._question_cards()]
            closing = self._closing()
        cards += self._habit_cards()
        paragraphs += [f"Warning: {warning}" for warning in self.warnings]
        return {"heading": "\n\n".join(paragraphs), "drafts": cards, "closing": closing}

    def _today(self) -> Iterator[str]:
        own, setting = self.record, self._setting
        if own["test_each"] is None:
            if own["days"]:
                yield (
                    "Start with an even split of each day's readers. Then give `causaltext decide` a row "
                    "for each version and day, and move readers to the shares that it gives: you gain while "
                    "you learn."
                )
            else:
                yield (
                    "Try your versions on a random fifth of your readers, and send the leader to the rest: "
                    "that gains long before it proves anything. Give --audience for the best slice and its "
                    "gain."
                )
            return
        count, each = len(own["tested"]), own["test_each"]
        texts = f"each of {count} versions"
        if setting.drafts:
            texts = f"each of drafts {listing([str(draft + 1) for draft in own['tested']])}"
        yield (
            f"Today, send {texts} to {each:,} readers, picked at random from your "
            f"{'usual ' if setting.audience_is_usual else ''}{own['audience']:,}. When their "
            f"{setting.outcome} are in, send the leader to the other {own['audience'] - count * each:,}, "
            "however small its lead."
        )
        gain, low, high = (
            percent(own[key], signed=False) for key in ("expected_gain", "gain_low", "gain_high")
        )
        basis = "yours have so far" if setting.knows_spread else "rival headlines do elsewhere"
        said = (
            f"Expect about {gain} {self._more} {setting.outcome} over the whole send than from a version "
            f"picked blind, on average over many sends. That is if your versions differ as much as {basis}; "
            f"it could be {low} to {high}."
        )
        if own["expected_gain"] < NOT_WORTH_IT:
            said += " So little is hardly worth the work: try versions that differ more boldly."
        elif (four := own["gain_with_four"]) and four > 1.2 * own["expected_gain"]:
            said += f" With four versions it would be {percent(four, signed=False)}."
        yield said

    @property
    def _more(self) -> str:
        return "more" if self._setting.better == "higher" else "fewer"

    def _learning(self) -> Iterator[str]:
        habit = self.record["next_habit"]
        if habit and not self._setting.drafts and (self.record["audience"] or self._setting.log):
            so_far = f", which {habit['tests']:,} tests have not yet settled" if habit["tests"] else ""
            yield (
                f"The habit most worth testing is {habit['label']}{so_far}. Write one version with it and "
                "one without."
            )

    def _gained(self) -> Iterator[str]:
        if not (gained := self.record["gained"]):
            return
        tests, outcome = (
            f"{gained['tests']:,} test{' has' if gained['tests'] == 1 else 's have'}",
            self._setting.outcome,
        )
        share = percent(gained["share"], signed=False)
        if gained["extra"] is None:
            yield (
                f"So far, your {tests} earned about {share} {self._more} {outcome} from the readers who got "
                "the leader. Give --audience to have that as a count."
            )
            return
        extra, low, high = (
            ("−" if gained[key] <= -0.5 else "") + rounded(abs(gained[key]))
            for key in ("extra", "extra_low", "extra_high")
        )
        unsure = "" if gained["extra_low"] > 0 else ", and it is too early to be sure of any gain"
        yield (
            f"So far, your {tests} earned about {extra} {self._more} {outcome} ({low} to {high}), or "
            f"{share}, if each leader went to the rest. That allows for leads that were luck{unsure}."
        )

    def _proof(self) -> str:
        own, setting = self.record, self._setting
        before, after = (
            f"{readable(100 * own['rate'] * factor, like=100 * own['rate'] * min(abs(own['lift']), 0.5))}%"
            for factor in (1, 1 + own["lift"])
        )
        said = (
            f"To prove {change(own['lift'])} (from {before} to {after}) four times in five, you need "
            f"{own['total']:,} {setting.per}: {own['per_variant']:,} for each of {own['variants']} versions."
        )
        if own["days"]:
            said += f" That takes {own['days']:,} day{'' if own['days'] == 1 else 's'}."
        if setting.lift_is_usual:
            said += " That lift is a usual gap between two rival texts."
        if abs(own["lift"]) < SAME:
            said += f" With a lift below {SAME:.0%}, the call may come earlier that it makes no difference."
        if not own["audience"]:
            return said
        shows = f"{change(least)} or more" if (least := own["smallest_lift"]) else "no lift at all"
        if own["sends"] == 1:
            return f"{said} Your list is enough for one send, which can prove {shows}."
        return (
            f"You do not need proof for that gain. {said} Your whole list is too few for one send, which "
            f"can prove {shows}. A habit of writing would be proven by about "
            f"{rounded(own['sends_for_a_habit'])} sends that each split the whole list between two versions."
        )

    def _closing(self) -> list[str]:
        own, setting = self.record, self._setting
        lines = ["Give the counts to `causaltext decide`, as often as you like."]
        if own["test_each"] and setting.log:
            words = ["--log", setting.log, "--audience", str(own["audience"])]
            lines.append(f"To keep the test, add {command_line(words)} and a --name.")
        return [*lines, "If you cannot show different readers different texts, ask for a plan --by-post."]

    def _draft_cards(self) -> Iterator[Card]:
        own = self.record
        for place, lift in enumerate(own["forecast"] or ()):
            verdict = "Test it" if place in own["tested"] else "Not worth a place"
            line = f"{verdict}: its forecast is {percent(lift)} against the average draft."
            yield f"Draft {place + 1}: {excerpt(self._setting.drafts[place])}", line, []

    def _question_cards(self) -> Iterator[Card]:
        for place, question in enumerate(self.record["questions"], start=1):
            odds = f"{question['probability']:.0%} likely to help; we expect {percent(question['lift'])}."
            yield f"Open question {place}: {question['advice']}", f"{odds} {self._cost(question)}", []

    def _cost(self, question: Mapping[str, Any]) -> str:
        if (sends := question["sends_for_a_habit"] or 0) > OUT_OF_REACH:
            return f"Settling it would take over {OUT_OF_REACH} sends, so go by the odds."
        if sends:
            return f"Settling it takes about {rounded(sends)} sends."
        if question["days"] > TOO_LONG if question["days"] else question["total"] > TOO_MANY:
            return "Settling it would take more readers than it is worth, so go by the odds."
        time = f", or {question['days']:,} days" if question["days"] else ""
        return f"Settling it takes at least {rounded(question['total'])} {self._setting.per}{time}."

    def _contrast(self) -> Iterator[str]:
        if not self._setting.drafts:
            return
        ways = [
            f"{each['label']} (in draft {listing([str(row + 1) for row in each['drafts']])})"
            for each in self.record["differences"]
        ]
        if not ways:
            yield "The drafts differ in no feature that we count, so the test is of their words alone."
        elif len(ways) == 1:
            yield f"Of our features, the drafts differ only in {ways[0]}, so the test answers one question."
        else:
            yield (
                f"The drafts differ in {len(ways)} ways: {'; '.join(ways)}. The test can say which draft "
                f"wins, "
                "but not why. To learn a habit, change one thing."
            )
