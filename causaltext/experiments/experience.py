"""What a run and a test log say of the next test. Either may be missing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causaltext.base.arrays import Codes, Mask, Vector
from causaltext.drafts.reading import Reader
from causaltext.experiments.habits import Habit, pooled_habits, settled_leads
from causaltext.experiments.log_forecast import LogForecast, are_drafts, learn_forecast
from causaltext.experiments.numerics.fit_prior import fit_prior
from causaltext.experiments.numerics.pooling import FEWEST_TESTS
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.numerics.slices import LEAST_UNFORESEEN, SendSpread, unforeseen
from causaltext.experiments.reading.counts import Experiment, folded, stacked
from causaltext.run.run import Run

RECENT = 20  # tests, for the usual rate
AMONG_STORIES = 0.5  # of a forecast learned on different stories, the part that is trusted among one's rivals


@dataclass(frozen=True)
class Experience:
    run: Run | None = None
    tests: Sequence[Experiment] = ()  # sound ones, the earliest first
    outcome: str | None = None  # that the next test counts, if that is known
    is_amount: bool = False  # then each test's noise is known from its readers

    @cached_property
    def prior(self) -> VariantPrior:
        if self.is_amount:
            return VariantPrior(dispersion=1)
        assumed = VariantPrior.of(self.run)
        return fit_prior(*self._counts, assumed) if len(self.tests) >= FEWEST_TESTS else assumed

    @cached_property
    def habits(self) -> list[Habit]:
        return pooled_habits(self.tests, self.run, self.prior)

    @property
    def rate(self) -> float | None:
        hits, shown, _ = stacked(self.tests[-RECENT:])
        if 0 < hits.sum() < shown.sum():
            return float(hits.sum() / shown.sum())
        return self.run.history.rate if self.run and self.run.history else None

    @property
    def audience(self) -> int | None:
        known = [test.audience for test in self.tests if test.audience]
        if known:
            return known[-1]
        return round(self.run.history.audience) if self.run and self.run.history else None

    @property
    def knows_spread(self) -> bool:
        """Whether `spread` rests on the user's own tests."""
        run = self.run
        return len(self.tests) >= FEWEST_TESTS or bool(
            run and run.has_rivals and run.history and run.history.send_spread
        )

    def spread(self, rate: float) -> SendSpread:
        history = self.run.history if self.run and self._is_about_run else None
        found = SendSpread.usual(rate)
        if history and history.send_spread:
            found = SendSpread.about(*history.send_spread)
        return found.given(*self._counts) if self.tests else found

    def forecast(self, texts: Sequence[str], rate: float) -> Vector | None:
        """In log odds: the mean of the run's and the log's, of those that have shown skill.

        Until the log has a forecast of its own, the habits that it has settled serve as one. An
        implausible draft gets the least of the others'.
        """
        found = self._run_forecast(texts, rate) if are_drafts(texts) else []
        if are_drafts(texts) and self._learned:
            found.append(self._learned(texts))
        elif (leads := settled_leads(self.habits, texts, self.run)) is not None:
            found.append(leads)
        if not found:
            return None
        leads, plausible = np.mean(found, axis=0), self._plausible(texts)
        if not plausible.any():
            return None
        leads = np.where(plausible, leads, leads[plausible].min())
        return leads - leads.mean()

    def prior_beside(self, forecast: Vector | None, rate: float) -> VariantPrior:
        """As wide as the counts are noisy, so that a call weighs the two as the plan did."""
        if forecast is None:
            return self.prior
        spread = self.spread(rate).mean
        variance = unforeseen(spread, forecast)
        if self._learned and (share := self._learned.explained / spread**2) > 1 - LEAST_UNFORESEEN:
            variance = spread**2 * max(1 - share, 1 - LEAST_UNFORESEEN)
        return replace(self.prior, spread=(self.prior.dispersion * variance) ** 0.5)

    @cached_property
    def _counts(self) -> tuple[Vector, Vector, Codes]:
        return stacked(self.tests)

    @cached_property
    def _learned(self) -> LogForecast | None:
        return learn_forecast(self.tests)

    @property
    def _is_about_run(self) -> bool:
        return self.run is not None and folded(self.outcome or "") in (
            "",
            folded(self.run.spec.columns.outcome),
        )

    def _plausible(self, texts: Sequence[str]) -> Mask:
        faults = Reader(self.run).faults(texts) if self.run else [None] * len(texts)
        return np.array([fault is None for fault in faults])

    def _run_forecast(self, texts: Sequence[str], rate: float) -> list[Vector]:
        run, fit = self.run, self.run and self.run.forecasting
        if not (run and fit and fit.has_skill and fit.is_log and self._is_about_run and run.ranker):
            return []
        logs = run.spec.outcome.sign * Reader(run).merits(texts)
        assert fit.all_pairs
        shown = (fit.all_pairs.ci_low - 0.5) / (fit.all_pairs.share - 0.5)  # the skill that is beyond doubt
        return [logs * shown * (1 if run.has_rivals else AMONG_STORIES) / max(1 - rate, 0.2)]
