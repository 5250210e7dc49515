"""An analysis in hand, and its folder on disk."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causaltext.analysis.revisions import renamed, with_calibration, with_refutations, without
from causaltext.analysis.storage import save_run
from causaltext.base.arguments import as_names
from causaltext.base.errors import InputError, check_among, check_seed
from causaltext.base.parallel import working_on
from causaltext.checks.calibration import estimate_worlds
from causaltext.checks.planted_outcomes import plant
from causaltext.checks.refutations import SIMULATIONS, combined_estimate, refute_features
from causaltext.report.doubts import all_warnings
from causaltext.report.page import render_report
from causaltext.report.plot import effects_figure
from causaltext.report.tables import (
    bets_table,
    curves_table,
    differences_table,
    effects_table,
    refutations_table,
    rows_table,
    subgroups_table,
    topics_table,
)
from causaltext.run.opening import open_run
from causaltext.run.run import Run
from causaltext.spec import Spec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Analysis:
    """What `analyze` found. Get one from `analyze` or `Analysis.load`."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @property
    def effects(self) -> pd.DataFrame:
        """One row per feature and estimator, as in `effects.csv`."""
        return effects_table(self.run)

    @property
    def bets(self) -> pd.DataFrame:
        """One row per estimable feature, with its shrunk effect and chance of helping, as in `bets.csv`."""
        return bets_table(self.run)

    @property
    def curves(self) -> pd.DataFrame:
        """One row per count or share and point of its curve, as in `curves.csv`."""
        return curves_table(self.run)

    @property
    def subgroups(self) -> pd.DataFrame:
        """One row per feature and subgroup, as in `subgroups.csv`. Empty without `by`."""
        return subgroups_table(self.run)

    @property
    def differences(self) -> pd.DataFrame:
        """Two rows for each effect that was confirmed to differ between two kinds of text."""
        return differences_table(self.run)

    @property
    def topics(self) -> pd.DataFrame:
        """One row per topic with its mean outcome, as in `topics.csv`. Empty without `meaning`."""
        return topics_table(self.run)

    def rows(self) -> pd.DataFrame:
        """One row per text, with its features and scores, as in `rows.csv`. It needs `export_rows`."""
        return rows_table(self.run)

    @property
    def spec(self) -> Spec:
        return self.run.spec

    @property
    def warnings(self) -> tuple[str, ...]:
        """The open questions, and then what leaves the answers right."""
        return all_warnings(self.run)

    def __repr__(self) -> str:
        found = ", ".join(feature.name for feature in self.spec.features) or "none"
        return f"<Analysis of {self.spec.provenance.rows:,} texts; features in the spec: {found}>"

    def _repr_html_(self) -> str:
        return render_report(self.run, "notebook.html")

    def plot(self) -> "Figure":
        """The effects with their intervals, as in `effects_plot.png`."""
        return effects_figure(self.run)

    def refute(
        self,
        features: str | Sequence[str] = (),
        *,
        simulations: int = SIMULATIONS,
        seed: int = 0,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """Test `features`, by default the spec's. One that fails loses its verdict and leaves the spec."""
        self._check_default_procedure()
        findings = {finding.definition.name: finding for finding in self.run.findings}
        of_history = (feature.name for feature in self.spec.features if not findings[feature.name].settled)
        names = as_names(features) or tuple(of_history)
        check_among(names, list(findings), "This run did not estimate")
        for name in names:
            if findings[name].reason:
                raise InputError(f"{name!r} has no estimate to refute: {findings[name].reason}.")
        if simulations < 2:
            raise InputError(f"--simulations must be 2 or more, not {simulations}.")
        check_seed(seed)
        estimator = partial(
            combined_estimate, population=self.spec.population, seed=self.spec.provenance.seed
        )
        with working_on(scheduler):
            results = refute_features(
                self.run.design, names, estimator, simulations=simulations, seed=seed, progress=progress
            )
        self.run = with_refutations(self.run, results)
        table = refutations_table(self.run)
        return table[table.feature.isin(names)].reset_index(drop=True)

    def drop(self, features: str | Sequence[str]) -> None:
        """Take `features` out of the spec, and so out of the brief and of all that reads drafts."""
        self.run = without(self.run, as_names(features))

    def spec_without(self, features: str | Sequence[str]) -> Spec:
        """The spec that `drop` would leave."""
        return without(self.run, as_names(features)).spec

    def rename(self, concept: str, name: str) -> None:
        """Give a concept a name of your own, in the findings and the spec. No number changes."""
        self.run = renamed(self.run, concept, name)

    def calibrate(
        self, *, effect: float | None = None, runs: int = 20, seed: int = 0, progress: bool = False
    ) -> pd.DataFrame:
        """Plant effects of size `effect` on these texts, and estimate them: one row per run and feature.

        If intervals prove too short, findings that longer ones would lose are withheld.
        """
        self._check_default_procedure()
        design = replace(self.run.design, outcome=self.run.design.outcome / self.run.design.elasticity())
        size = 0.2 * design.spread if effect is None else effect
        if not 0 < size < np.inf or runs < 1:
            raise InputError(f"--effect and --runs must be above zero, not {size:g} and {runs}.")
        check_seed(seed)
        # A found feature or a concept is not held fixed for the others, so its effect would blur theirs.
        estimated = (each.definition for each in self.run.findings if each.effect)
        features = [each.name for each in estimated if not (each.discovered or each.concept)]
        if not features:
            raise InputError(
                "No feature is estimable in this run, so there is nothing to calibrate. Add texts."
            )
        rng = np.random.default_rng(seed)
        worlds = [plant(design, features, effect=size, confounding="linear", rng=rng) for _ in range(runs)]
        results = estimate_worlds(
            design,
            features,
            worlds,
            population=self.spec.population,
            seed=self.spec.provenance.seed,
            progress=progress,
        )
        self.run = with_calibration(self.run, results)
        return results

    def _check_default_procedure(self) -> None:
        if self.run.preset:
            raise InputError(
                "The checks refit the default estimators, which a --preset paper run does not use, so they "
                "would say nothing about it. Analyze again without the preset."
            )

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the run, replacing an earlier one. If writing fails, the earlier one stays."""
        save_run(Path(folder), self.run)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "Analysis":
        run = open_run(folder)
        return cls(run.holding(run.design, run.ranker))  # now, since the folder may change
