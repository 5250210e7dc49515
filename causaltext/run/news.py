"""What has happened since an earlier run. Sizes are on the analysed scale unless a field says otherwise."""

from typing import Literal, TypeAlias

from causaltext.base.records import Record
from causaltext.run.findings import Interval

# Of earlier advice: the new texts alone bear it out, cannot tell, or differ from it beyond chance.
# Of any other feature: they differ beyond chance, or it has become clear with no such difference.
Status: TypeAlias = Literal["held", "untold", "faded", "reversed", "appeared", "now_clear"]
Obstacle: TypeAlias = Literal["texts_unknown", "other_outcome", "other_comparison"]
CHANGES = ("faded", "reversed", "appeared")


class Development(Record):
    feature: str
    status: Status
    thing: str  # in an editor's words, since the later run may lack the feature
    advice: str  # the earlier one, or for a new finding the one that follows from it
    before: float | None = None
    after: Interval | None = None  # on the new texts alone
    followed: int | None = None  # the new texts that did as advised


class Payoff(Record):
    """The lead in outcome of new texts that followed more of some advice over peers that followed less."""

    of: Literal["findings", "bets"]
    expected: float
    found: Interval


class Picks(Record):
    """The share of pairs of new texts whose better one the earlier forecast picked."""

    pairs: int
    share: float
    ci_low: float
    ci_high: float


class Hit(Record):
    """A new text that beat expectation. Both figures are plain outcomes or rates, never logarithms."""

    text: str
    outcome: float
    expected: float


class News(Record):
    earlier_rows: int
    new_rows: int | None  # that the earlier run did not have; None if it did not record its texts
    older_rows: int = 0  # those of them that are dated before its last
    is_same_data: bool = False
    is_carried: bool = False  # the export was too small, so the findings are still the earlier run's
    obstacle: Obstacle | None = None
    developments: tuple[Development, ...] = ()
    had_effects: bool = False
    had_advice: bool = False  # findings or bets
    payoffs: tuple[Payoff, ...] = ()
    had_forecast: bool = False
    picks: Picks | None = None
    hits: tuple[Hit, ...] | None = None  # the best first; None if none were looked for
