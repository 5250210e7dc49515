"""What `decide` found of tests that split their readers: in hand, in words and as a plot."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from causaltext.base.output import listing
from causaltext.corpus.roles import Better
from causaltext.drafts.scored import excerpt
from causaltext.experiments.faults import quoted
from causaltext.experiments.habits import Habit
from causaltext.experiments.judge import Judged
from causaltext.experiments.numerics.calls import SAME
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.plots import intervals_figure
from causaltext.experiments.reading.counts import Counts
from causaltext.experiments.wording import POOLED, Card, Shown, chance, habit_card, span, tone
from causaltext.report.units import percent, readable, rounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TESTS = 60  # that get a sentence each
MOST_WITHHELD = 3  # that do among more


class Decision(Shown):
    """`records` holds what `--json` prints, in the order given. `pooled` has a row for each feature."""

    def __init__(
        self, counts: Counts, judged: Sequence[Judged], habits: Sequence[Habit], notes: list[str],
        prior: VariantPrior, better: Better, kept: str | None,
    ) -> None:  # fmt: skip
        self._counts, self._judged, self._notes, self._prior, self._kept = counts, judged, notes, prior, kept
        self._pooled, self.better = [habit.record for habit in habits], better
        by_place = {
            place: record
            for own in judged
            for place, record in zip(own.test.places, own.records, strict=True)
        }
        self.records = [by_place[place] for place in sorted(by_place)]

    @property
    def warnings(self) -> list[str]:
        """Why calls are withheld or in doubt, and then what was done to the input."""
        doubted = [own for own in self._judged if own.fault or own.losses]
        return [
            *(
                (f"Test {excerpt(str(own.test.name))}: " if self._judged[1:] else "") + self._sentence(own)
                for own in doubted[:MOST_TESTS]
            ),
            *self._notes,
        ]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records)

    @property
    def pooled(self) -> pd.DataFrame:
        return pd.DataFrame(self._pooled, columns=POOLED)

    @property
    def call(self) -> str:
        """In words."""
        if len(self._judged) == 1:
            return self._sentence(self._judged[0])
        tally = Counter(own.call for own in self._judged)
        parts = [
            f"{tally['winner']:,} with a winner",
            f"{tally['tie']:,} where it makes no difference",
            *([f"{tally['withheld']:,} with no call for a reason of their own"] if tally["withheld"] else []),
            f"{tally['open']:,} still open",
        ]
        return f"{len(self._judged):,} tests: {listing(parts)}."

    def plot(self) -> "Figure":
        """Each variant's rate, or with several tests each feature's pooled lift."""
        if self._pooled and self._judged[1:]:
            keys, title = (
                ("label", "lift_low", "lift", "lift_high"),
                f"Lift in {self._counts.outcome} over the tests",
            )
            rows = [(*map(habit.get, keys), tone(habit["verdict"], self.better)) for habit in self._pooled]
            return intervals_figure(title, rows)
        keys, measure = (
            ("text", "rate_low", "rate", "rate_high"),
            "Average" if self._counts.is_amount else "Rate of",
        )
        rows = [
            (*map(record.get, keys), "helps" if record["call"] == "winner" else "unclear")
            for record in self.records[:MOST_TESTS]
            if record["call"] != "left_out"
        ]
        return intervals_figure(
            f"{measure} {self._counts.outcome}", rows, are_shares=not self._counts.is_amount
        )

    def _view(self) -> dict[str, Any]:
        heading = "\n\n".join([self.call, *(f"Warning: {note}" for note in self._notes)])
        if len(self._judged) == 1:
            cards = [self._variant(record) for record in self.records]
            cards += [
                habit_card(habit, self.better) for habit in self._pooled if habit["verdict"] != "unclear"
            ]
        else:
            cards = [habit_card(habit, self.better) for habit in self._pooled]
            withheld = [own for own in self._judged if own.call == "withheld"][:MOST_WITHHELD]
            cards += [
                (f"Test {excerpt(str(own.test.name))}", self._sentence(own, brief=True), [])
                for own in (self._judged if len(self._judged) <= MOST_TESTS else withheld)
            ]
        return {"heading": heading, "drafts": cards, "closing": list(self._closing())}

    def _closing(self) -> Iterator[str]:
        counts, first = self._counts, self._judged[0]
        yield (
            f"A {self.better} {'average' if counts.is_amount else 'rate'} of {counts.outcome} counts as "
            "better."
        )
        if self._kept:
            yield self._kept
        if len(self._judged) == 1 and first.fault:
            return
        yield "Look as often as you like: the call allows for it. Brackets hold 95% intervals."
        if len(self._judged) > 1:
            yield (
                "Among tests of variants that are alike, up to 1 in 20 gets a false winner. Settling a "
                "feature allows for all that were looked at, so it takes more than an interval that misses "
                "zero. --json gives every variant's figures."
            )
        else:
            yield "A lift is shrunk toward zero, since a lead is partly luck."
        if first.has_forecast:
            yield (
                "Chances and lifts also draw on how texts like these did before. Only the counts make a "
                "winner."
            )
        if self._prior.dispersion > 1.05:
            yield (
                f"These figures allow for counts that vary {self._prior.dispersion:.1f} times as much as by "
                "pure chance."
            )

    def _variant(self, record: dict[str, Any]) -> Card:
        judged, is_amount = self._judged[0], self._counts.is_amount
        title = f"{excerpt(record['text'])} ({record['call'].replace('_', ' ')})"
        counted = (
            f"{readable(record['clicks'])} from {record['shown']:,}"
            if is_amount
            else f"{record['clicks']:,} of {record['shown']:,}"
        )
        if record["lift"] is None:
            return title, counted, []
        factor, unit = (1, "") if is_amount else (100, "%")
        rate, low, high = (
            readable(factor * record[key], like=factor * (record["rate_high"] - record["rate_low"]) / 2)
            + unit
            for key in ("rate", "rate_low", "rate_high")
        )
        base = judged.test.playing.texts[0]
        lines = [] if record["text"] == base else [("Lift", f"{span(record)} over {quoted(base)}")]
        loss = f"{percent(record['expected_loss'], signed=False)} of {self._counts.outcome}"
        lines.append(
            ("Best", f"{chance(record['probability_best'])}; choosing it now risks {loss} on average")
        )
        if judged.call == "open" and len(judged.test.batches) > 1:
            lines.append(("Next", f"show it to {record['next_share']:.0%} of the next batch"))
        level = f"{rate}{' each' if is_amount else ''} ({low} to {high})"
        like = " on like days" if len(judged.test.batches) > 1 else ""
        return title, f"{counted}, or {level}{like}", lines

    def _sentence(self, judged: Judged, *, brief: bool = False) -> str:
        called, counts, test = judged.called, self._counts, judged.test.playing
        texts = [quoted(text) for text in test.texts]
        leader, best = texts[called.leader], called.records[called.leader]["probability_best"]
        if len(texts) == 1:
            return f"{leader} has no rival."
        if judged.fault:
            return f"No call. {judged.fault}"
        if judged.losses:
            stands = {"winner": "wins", "tie": "is level", "open": "leads, without proof,"}[called.call]
            return (
                f"No pick. {leader} {stands} on {counts.outcome}, but it {'; and it '.join(judged.losses)}. "
                "Choose by what matters more to you."
            )
        if called.call == "winner":
            low, middle, high = map(percent, called.lead)
            return (
                f"Pick {leader}: expect {middle} in {counts.outcome} ({low} to {high}) over "
                f"{texts[called.runner_up]}{', the next best' if len(texts) > 2 else ''}."
            )
        if called.call == "tie":
            tied = [
                text for text, record in zip(texts, called.records, strict=True) if record["call"] == "tie"
            ]
            return f"It makes no difference: {listing(tied)} are very likely within {SAME:.0%} of each other."
        if not test.hits.any():
            return f"Keep going: there are no {counts.outcome} yet."
        now = f"If you are sending now, take {leader}, which has {chance(best)} of being best."
        if brief or called.growth is None:
            return f"{now} Nothing is proven."
        more = (called.growth - 1) * test.shown.sum()
        return (
            f"{now} Keep going if you want proof: about {rounded(more)} more {counts.per} "
            f"({readable(called.growth - 1)} times what you have) give even odds of a call."
        )
