"""What `decide` found of a test by post: in hand, in words and as a plot."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltext.corpus.roles import Better
from causaltext.experiments.faults import quoted
from causaltext.experiments.habits import Habit
from causaltext.experiments.numerics.paired import pool_pairs
from causaltext.experiments.plots import intervals_figure
from causaltext.experiments.reading.pairs import Pairs
from causaltext.experiments.wording import POOLED, Shown, chance, span, tone
from causaltext.report.units import readable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_PAIRS = 3


def habit_of(pairs: Pairs) -> Habit | None:
    """None while there are too few results."""
    if len(pairs.results) < FEWEST_PAIRS:
        return None
    label = pairs.label or f"{quoted(pairs.texts[1])} in place of {quoted(pairs.texts[0])}"
    return Habit(
        pairs.feature or pairs.texts[1], label, len(pairs.results), pool_pairs(pairs.differences), None
    )


class PostDecision(Shown):
    """As a `Decision`. A version's `rate` is its median result, and lifts are those of a typical post."""

    def __init__(self, pairs: Pairs, better: Better) -> None:
        self._pairs, self._habit, self.better, self.warnings = pairs, habit_of(pairs), better, pairs.notes
        lifts, best, calls = dict.fromkeys(("lift_low", "lift", "lift_high")), 0.5, ["open", "open"]
        if habit := self._habit:
            shrunk = habit.pooled.shrunk
            sizes = map(habit.lift, (shrunk.interval[0], shrunk.mean, shrunk.interval[1]))
            lifts = dict(zip(lifts, sizes, strict=True))
            best = 1 - shrunk.below(0) if better == "higher" else shrunk.below(0)
            if habit.pooled.is_clear:
                calls = ["behind", "winner"] if best > 0.5 else ["winner", "behind"]
        self.records: list[dict[str, Any]] = [
            {
                "text": text,
                "test": None,
                "clicks": float(results.sum()),
                "shown": len(results),
                "rate": float(np.median(results)) if len(results) else None,
                **(lifts if version else dict.fromkeys(lifts, 0.0)),
                "probability_best": best if version else 1 - best,
                "next_share": 0.5,
                "call": calls[version],
            }
            for version, (text, results) in enumerate(zip(pairs.texts, pairs.results.T, strict=True))
        ]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records)

    @property
    def pooled(self) -> pd.DataFrame:
        return pd.DataFrame([self._habit.record] if self._habit else [], columns=POOLED)

    @property
    def call(self) -> str:
        """In words."""
        if not self._habit:
            return (
                f"Keep going: a first reading takes {FEWEST_PAIRS} pairs with both results, and there are "
                f"{len(self._pairs.results)}."
            )
        second, label = self.records[1], self._pairs.label
        leader = max(self.records, key=lambda record: record["probability_best"])
        choice = f"the versions {leader['text']} {label}" if label else quoted(leader["text"])
        effect = f"expect {span(second)} in {self._pairs.outcome} of a typical post from {self._habit.label}"
        if leader["call"] == "winner":
            return f"Pick {choice}: {effect}."
        return (
            f"Keep going: nothing is proven after {self._habit.tests:,} pairs. If you stop now, take "
            f"{choice}, which has {chance(leader['probability_best'])} of being better. So far, {effect}."
        )

    def plot(self) -> "Figure":
        ends = [self.records[1][key] for key in ("lift_low", "lift", "lift_high")]
        rows = [
            (habit.label, *ends, tone(habit.record["verdict"], self.better))
            for habit in filter(None, [self._habit])
        ]
        return intervals_figure(f"Lift in {self._pairs.outcome} of a typical post", rows)

    def _view(self) -> dict[str, Any]:
        cards: list[Any] = [
            (
                f"{record['text']} ({record['call']})",
                f"{record['shown']:,} posts, with a median of {readable(record['rate'])}",
                [],
            )
            for record in self.records
            if record["shown"]
        ]
        waiting = [f"Pairs that still lack a result, and do not count yet: {self._pairs.waiting:,}."]
        closing = [
            *(waiting if self._pairs.waiting else []),
            f"A {self.better} result counts as better. The call holds only if chance chose each post's "
            "version.",
            "Look as often as you like: the call allows for it. Brackets hold 95% intervals, shrunk toward "
            "zero.",
        ]
        heading = "\n\n".join([self.call, *(f"Warning: {note}" for note in self.warnings)])
        return {"heading": heading, "drafts": cards, "closing": closing}
