"""What randomized tests say of a habit, beside what the history says."""

from typing import Literal

from causaltext.base.records import Record


class Tested(Record):
    """Lifts are shares of the outcome without the habit, and allow for luck."""

    feature: str
    label: str
    tests: int  # or pairs of posts
    lift: float
    lift_low: float
    lift_high: float
    probability_helps: float
    is_settled: bool
    history: Literal["confirmed", "overturned", "untouched"]


class Tests(Record):
    count: int
    by_post: bool
    outcome: str
    applies: bool  # whether they count what the run does
    habits: tuple[Tested, ...]
