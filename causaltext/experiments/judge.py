"""One test's call once its checks have had their say, and a record for each variant."""

from dataclasses import dataclass, replace
from typing import Any

from causaltext.base.arrays import Vector
from causaltext.experiments.faults import RUNNING, find_fault, guard_losses
from causaltext.experiments.numerics.amounts import RARE, as_counts
from causaltext.experiments.numerics.calls import Called, call_test
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.reading.batches import from_running_totals
from causaltext.experiments.reading.counts import Counts, Experiment

LIFTS = ("lift_low", "lift", "lift_high")
RATES = ("rate", "rate_low", "rate_high")


@dataclass(frozen=True)
class Judged:
    test: Experiment
    called: Called  # on the variants in play, by the counts alone
    fault: str | None  # why they cannot be compared
    losses: list[str]  # of the leader, on further outcomes
    has_forecast: bool

    @property
    def call(self) -> str:
        is_withheld = self.fault or (self.losses and self.called.call in ("winner", "tie"))
        return "withheld" if is_withheld else self.called.call

    @property
    def records(self) -> list[dict[str, Any]]:
        test, playing = self.test, iter(self.called.records)
        blank = dict.fromkeys(self.called.records[0]) | {"next_share": 0.0, "call": "left_out"}
        found = []
        for variant, text in enumerate(test.texts):
            hits, shown = float(test.hits[:, variant].sum()), int(test.shown[:, variant].sum())
            counted = {"clicks": int(hits) if test.squares is None else hits, "shown": shown}
            figures = self._figures(next(playing)) if test.in_play[variant] else blank
            found.append({"text": text, "test": test.name, **counted, **figures})
        return found

    def _figures(self, record: dict[str, Any]) -> dict[str, Any]:
        test, record = self.test.playing, dict(record)
        if test.squares is not None and test.hits.any():
            record |= {key: record[key] / RARE * test.hits.sum() / test.shown.sum() for key in RATES}
        if self.fault:
            record |= dict.fromkeys(LIFTS)
        return record | {"call": "withheld"} if self.call == "withheld" else record


def with_amounts_counted(test: Experiment) -> Experiment:
    if test.squares is None:
        return test
    hits, shown = as_counts(test.hits, test.squares, test.shown)
    return replace(test, hits=hits, shown=shown, squares=None)


def judge(
    test: Experiment,
    counts: Counts,
    prior: VariantPrior,
    *,
    sign: int,
    forecast: Vector | None,
    looks_ahead: bool,
) -> Judged:
    fault, counted = find_fault(test, counts), with_amounts_counted(test.playing)
    called = call_test(
        counted.hits,
        counted.shown,
        prior,
        sign=sign,
        forecast=forecast,
        looks_ahead=looks_ahead and not fault,
    )
    if (
        not fault
        and test.may_be_running
        and _differs(called, from_running_totals(test.playing), prior, sign, forecast)
    ):
        fault = RUNNING
    rivals = [variant for variant in range(len(counted.texts)) if variant != called.leader]
    losses = list(guard_losses(test.playing, called.leader, rivals, prior)) if rivals and not fault else []
    return Judged(test, called, fault, losses, forecast is not None)


def _differs(
    called: Called, other_way: Experiment, prior: VariantPrior, sign: int, forecast: Vector | None
) -> bool:
    other = call_test(other_way.hits, other_way.shown, prior, sign=sign, forecast=forecast, looks_ahead=False)
    return (called.call, called.leader) != (other.call, other.leader)
