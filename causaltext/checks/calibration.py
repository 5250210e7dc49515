"""How often the estimator is right on these texts, when the truth is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from causaltext.base.errors import InputError
from causaltext.base.parallel import in_parallel, tracked
from causaltext.checks.doubt import Doubt
from causaltext.checks.planted_outcomes import World
from causaltext.effects.estimators import Refitter
from causaltext.effects.inference.bootstrap import adjusted_p_values, family_size
from causaltext.effects.inference.overlap import NotEstimableError, Population
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.design import Design
from causaltext.run.findings import BET, Finding, primary_names

LEAST_COVERAGE, MOST_FALSE = 0.93, 0.07


def estimate_worlds(
    design: Design,
    features: Sequence[str],
    worlds: Sequence[World],
    *,
    population: Population,
    seed: int,
    progress: bool = False,
) -> pd.DataFrame:
    """One row per world and estimable feature: planted, truth, estimate, ci_low, ci_high, p_adjusted."""
    design = replace(design, elasticities=None)  # the worlds are additive on the scale of their outcomes
    tasks = ((design, feature, worlds, population, seed) for feature in features)
    steps = tracked(
        in_parallel(_estimate_feature, tasks), "Planting effects", total=len(features), show=progress
    )
    found = {feature: results for feature, results in zip(features, steps, strict=True) if results}
    if not found:
        raise InputError("No feature is estimable on these texts, so there is nothing to calibrate.")
    rows = []
    for index, world in enumerate(worlds):
        adjusted = adjusted_p_values([results[index][0] for results in found.values()], seed=seed)
        for (feature, results), p_adjusted in zip(found.items(), adjusted, strict=True):
            estimate, truth = results[index]
            numbers = estimate.estimate, estimate.ci_low, estimate.ci_high, p_adjusted
            rows.append((index, feature, world.planted.get(feature, 0.0), truth, *numbers))
    return pd.DataFrame(
        rows, columns=["run", "feature", "planted", "truth", "estimate", "ci_low", "ci_high", "p_adjusted"]
    )


def _estimate_feature(
    design: Design, feature: str, worlds: Sequence[World], population: Population, seed: int
) -> list[tuple[Estimate, float]]:
    """Each world's estimate and truth, or nothing if the feature is not estimable."""
    rows = design.compared(feature)
    try:
        refitter = Refitter(design.sample(feature), population=population, seed=seed)
        # A part or whole is not held fixed, so the feature rightly gets its effect times how far it moves it.
        carried = {
            name: refitter.estimate(design.treatments[name][rows] == 1).estimate
            for name in design.related[feature]
            if any(name in world.planted for world in worlds)
        } | {feature: 1.0}
        return [
            (
                refitter.estimate(world.outcome[rows]),
                sum(size * carried.get(name, 0) for name, size in world.planted.items()),
            )
            for world in worlds
        ]
    except NotEstimableError:
        return []


def rates(results: pd.DataFrame) -> dict[str, tuple[int, int]]:
    """(successes, trials) for coverage, for runs with a false finding, and for detection."""
    significant = results.p_adjusted < ALPHA
    trials = {
        "coverage": (results.ci_low <= results.truth) & (results.truth <= results.ci_high),
        "false_finding": significant[results.truth == 0].groupby(results.run).any(),
        "detection": (significant & (np.sign(results.estimate) == np.sign(results.truth)))[
            results.planted != 0
        ],
    }
    return {name: (int(outcomes.sum()), len(outcomes)) for name, outcomes in trials.items()}


def rate_range(hits: int, trials: int) -> tuple[float, float]:
    low, high = stats.binomtest(hits, max(trials, 1)).proportion_ci(method="wilson")
    return low, high


def calibration_doubt(results: pd.DataFrame, findings: Sequence[Finding]) -> Doubt:
    """If intervals are clearly too short here, the findings and bets that long enough ones would lose."""
    found = rates(results)
    if (
        rate_range(*found["coverage"])[1] >= LEAST_COVERAGE
        and rate_range(*found["false_finding"])[0] <= MOST_FALSE
    ):
        return Doubt("calibration", [])
    misses = (results.estimate - results.truth).abs() / (results.ci_high - results.estimate)
    effects = {finding.definition.name: finding.effect for finding in findings if finding.effect}
    widening, primary = max(misses.quantile(1 - ALPHA), 1), primary_names(findings)
    needed = {
        name: widening * stats.norm.isf(ALPHA / 2 / family_size(name, effects, primary)) for name in effects
    }
    advised = (
        finding.definition.name
        for finding in findings
        if finding.effect
        and (finding.effect.verdict != "unclear" or (finding.shrunk and finding.shrunk.chance >= BET))
    )
    return Doubt(
        "calibration", [name for name in advised if stats.norm.isf(effects[name].p_value / 2) < needed[name]]
    )
