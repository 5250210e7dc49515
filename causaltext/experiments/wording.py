"""What the results of `plan` and `decide` share: how they show themselves, and some phrases."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, TypeAlias

from causaltext.base.output import listing
from causaltext.corpus.roles import Better
from causaltext.drafts.scored import Wording
from causaltext.report.units import percent

Card: TypeAlias = tuple[
    str, str, list[tuple[str, str]]
]  # a title, a line, and further lines with their kinds
POOLED = ["feature", "label", "tests", "lift", "lift_low", "lift_high", "verdict", "changes_with"]


class Shown(ABC):
    def __repr__(self) -> str:
        return Wording.as_text(self._view())

    def _repr_html_(self) -> str:
        return Wording.as_html(self._view())

    @abstractmethod
    def _view(self) -> dict[str, Any]:
        """A heading, cards under "drafts", and closing sentences."""


def tone(verdict: str, better: Better) -> str:
    if verdict == "unclear":
        return verdict
    return "helps" if (verdict == "raises") == (better == "higher") else "hurts"


def habit_card(habit: Mapping[str, Any], better: Better) -> Card:
    verdict = "not settled" if habit["verdict"] == "unclear" else f"it {tone(habit['verdict'], better)}"
    tangled = f"These tests change {listing(habit['changes_with'])} too, so the lift may belong to either."
    lines = [("Warning", tangled)] if habit["changes_with"] else []
    return f"Over {habit['tests']:,} tests, {habit['label']}: {verdict}", span(habit), lines


def span(record: Mapping[str, Any]) -> str:
    return f"{percent(record['lift'])} ({percent(record['lift_low'])} to {percent(record['lift_high'])})"


def chance(value: float) -> str:
    share = "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"
    return f"a chance of {share}"


def change(lift: float) -> str:
    return f"a {'lift' if lift > 0 else 'fall'} of {percent(abs(lift), signed=False)}"
