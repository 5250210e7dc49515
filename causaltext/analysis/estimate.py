"""Estimating each feature in a worker: its effect, diagnostics, subgroups and curve. No fit comes back."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from causaltext.analysis.differences import Choice, choices
from causaltext.analysis.interactions import Interacted, Pair, estimate_pair, pairs_of
from causaltext.analysis.options import AnalysisOptions
from causaltext.analysis.prepare import Prepared
from causaltext.analysis.segments import Division
from causaltext.base.arrays import Mask, Vector
from causaltext.base.parallel import in_parallel, tracked
from causaltext.checks.diagnostics import diagnose
from causaltext.checks.scale_dependence import rescaled_estimate, rescaled_outcome
from causaltext.corpus.subgroups import Levels
from causaltext.effects.dose_response import Dose, dose_response
from causaltext.effects.estimators import Fitted, fit_effect
from causaltext.effects.groups import group_sizes, is_nested, recode
from causaltext.effects.inference.overlap import NotEstimableError, Population
from causaltext.effects.inference.scores import raw_difference
from causaltext.effects.inference.standard_errors import Estimate, infer
from causaltext.effects.label_correction import Corrected, corrected_effect
from causaltext.effects.modification import Residuals
from causaltext.effects.observations import Observations
from causaltext.effects.paper_procedure import fit_as_in_paper
from causaltext.effects.regression import regression_effect
from causaltext.effects.subgroups import difference_p_value, subgroup_effects
from causaltext.features.measure import Measured
from causaltext.run.design import Design
from causaltext.run.findings import Breakdown, Diagnostics, Subgroup, as_interval

MOST_INFLUENCES = 100_000


def _breakdown(found: Sequence[Estimate | str], levels: Levels, compared: Mask) -> Breakdown:
    codes = levels.codes[compared]

    subgroups = tuple(
        Subgroup(
            level=level,
            rows=np.sum(codes == code),
            effect=None if isinstance(each, str) else as_interval(each),
            reason=each if isinstance(each, str) else None,
        )
        for code, (level, each) in enumerate(zip(levels.names, found, strict=True))
    )
    estimates = [each for each in found if not isinstance(each, str)]
    p_value = difference_p_value(estimates) if len(estimates) > 1 else None
    return Breakdown(column=levels.column, subgroups=subgroups, p_value=p_value, p_adjusted=p_value)


def dose_of(design: Design, feature: str, values: Vector, seed: int) -> Dose | None:
    rows = design.thinned(design.known(feature), seed)
    if design.peers is not None:
        rows[rows.copy()] = group_sizes(design.peers[rows]) > 1
    return dose_response(values[rows], design.sample(feature, rows).in_double_precision())


@dataclass(frozen=True)
class Estimated:
    """None of it allows yet for the number of features."""

    estimates: dict[str, tuple[Estimate, int]]  # by estimator, with the rows that count
    diagnostics: Diagnostics
    rescaled: Estimate | None
    breakdowns: list[Breakdown]
    dose: Dose | None = None
    corrected: Corrected | None = None
    choices: tuple[Choice | None, ...] = ()
    interactions: dict[str, Interacted | str] = field(default_factory=dict)
    by_row: dict[str, Vector] = field(default_factory=dict)  # of the compared rows, for an export


@dataclass(frozen=True, kw_only=True)
class FeatureEstimator:
    design: Design
    fit: Callable[..., Fitted]
    population: Population
    seed: int
    other_scale: Vector | None  # the outcome on it
    by: Sequence[Levels]
    divisions: Sequence[Division]
    searched: Collection[str]  # the features for which differences are looked for
    pairs: Sequence[Pair]
    exports_rows: bool = False

    def __call__(self, feature: str, doses: Vector | None) -> Estimated | str:
        """Or the reason that it is not estimable. `doses` are its values, if it is to get a curve."""
        with threadpool_limits(1):  # the same numbers on any number of cores
            try:
                found = self._without_curve(feature)  # its fits are freed before the curve needs memory
                if feature in self.design.gold:
                    return self._corrected(feature, found)
            except NotEstimableError as reason:
                return str(reason)
            if doses is None:
                return found
            return replace(found, dose=dose_of(self.design, feature, doses, self.seed))

    def _without_curve(self, feature: str) -> Estimated:
        design, compared = self.design, self.design.compared(feature)
        fitted = self.fit(design.lean_sample(feature), population=self.population, seed=self.seed)
        rescaled = None
        if self.other_scale is not None:
            rescaled = _compact(rescaled_estimate(fitted, self.other_scale[compared], self.seed))
        estimates = {"naive": _naive(design.pooled(feature))} | {
            name: (_compact(fitted.estimate(name)), int(np.count_nonzero(scores.weights)))
            for name, scores in fitted.scores.items()
        }
        if self.fit is fit_effect and (plain := regression_effect(fitted.sample, seed=self.seed)):
            estimates["regression"] = _compact(plain[0]), plain[1]
        combined = fitted.scores["combined"]
        by_row = {"propensity": fitted.propensity, "score": combined.values, "weight": combined.weights}
        residuals = Residuals.of(fitted)
        return Estimated(
            estimates,
            diagnose(design, feature, fitted, estimates["combined"][0], seed=self.seed),
            rescaled,
            [self._by_subgroup(feature, fitted, levels) for levels in self.by],
            choices=choices(design, feature, residuals, self.divisions, seed=self.seed)
            if feature in self.searched
            else (),
            interactions={
                pair.name: estimate_pair(design, pair, residuals, seed=self.seed)
                for pair in self.pairs
                if pair.feature == feature and not pair.obstacle
            },
            by_row=by_row if self.exports_rows else {},
        )

    def _corrected(self, feature: str, measured: Estimated) -> Estimated:
        """The diagnostics of overlap and balance stay those of the feature as measured."""
        design, found = self.design, correct(self.design, feature, self.seed)
        bare = replace(design, blocks={}, groups=None, periods=None)
        estimates = {
            "combined": (_compact(found.estimate), found.rows),
            "uncorrected": measured.estimates["combined"],
        }
        raw = correct(bare, feature, self.seed)
        rescaled, breakdowns = None, []
        if self.other_scale is not None:
            other = replace(design, outcome=self.other_scale, elasticities=None)
            rescaled = _compact(correct(other, feature, self.seed).estimate)
        for levels in self.by:
            subgroups = [
                self._corrected_among(feature, levels.codes == code) for code in range(len(levels.names))
            ]
            breakdowns.append(_breakdown(subgroups, levels, design.checkable(feature)))
        estimates = {"naive": (_compact(raw.estimate), raw.rows), **estimates}
        return Estimated(estimates, measured.diagnostics, rescaled, breakdowns, corrected=found)

    def _corrected_among(self, feature: str, rows: Mask) -> Estimate | str:
        try:
            return correct(self.design.take(rows), feature, self.seed).estimate
        except NotEstimableError as reason:
            return str(reason)

    def _by_subgroup(self, feature: str, fitted: Fitted, levels: Levels) -> Breakdown:
        """Rivals in different subgroups would pull those subgroups' effects together, so they are parted."""
        design, count = self.design, len(levels.names)
        try:
            if design.fixed_effects is not None and not is_nested(design.fixed_effects, levels.codes):
                design = design.regrouped(recode(design.fixed_effects * count + levels.codes))
                fitted = self.fit(design.lean_sample(feature), population=self.population, seed=self.seed)
            compared, scale = design.compared(feature), design.relative_elasticities(feature, levels.codes)
            found = subgroup_effects(fitted, levels.codes[compared], count, self.population, scale[compared])
        except NotEstimableError as reason:
            found = [f"among rivals with the same {levels.column}, {reason}"] * count
        return _breakdown(found, levels, design.compared(feature))


def correct(design: Design, feature: str, seed: int) -> Corrected:
    rows = design.checkable(feature)
    truth, signal = design.gold[feature][rows], design.signals[feature][rows]
    return corrected_effect(design.sample(feature, rows), truth, signal, seed=seed)


def _naive(pooled: Observations) -> tuple[Estimate, int]:
    return _compact(infer(raw_difference(pooled.outcome, pooled.treated), pooled)), len(pooled.outcome)


def _compact(estimate: Estimate) -> Estimate:
    """Influences serve only for the estimates' correlations, and sums of independent clusters keep those."""
    merged = np.arange(len(estimate.influence)) % MOST_INFLUENCES
    return replace(estimate, influence=np.bincount(merged, weights=estimate.influence).astype(float))


def estimate_features(prepared: Prepared) -> dict[str, Estimated | str]:
    """For each feature what was estimated, or the reason that nothing was."""
    options, corpus, preset = prepared.options, prepared.corpus, prepared.options.preset
    estimate = FeatureEstimator(
        design=prepared.design,
        fit=fit_as_in_paper if preset else fit_effect,
        population=options.chosen_population,
        seed=options.chosen_seed,
        other_scale=None if preset or options.aim else rescaled_outcome(corpus, options.scale),
        by=corpus.by,
        divisions=prepared.divisions,
        searched=[name for name in prepared.wanted if is_searched(prepared, name)],
        pairs=pairs_of(options.interact, prepared.design),
        exports_rows=options.export_rows,
    )
    obstacles = {name: why for name in prepared.wanted if (why := _obstacle(prepared.measured[name]))}
    wanted = {name: prepared.measured[name] for name in prepared.wanted if name not in obstacles}
    tasks = (
        (name, None if preset or each.kind == "presence" else each.values) for name, each in wanted.items()
    )
    steps = tracked(
        in_parallel(estimate, tasks), "Estimating effects", total=len(wanted), show=options.progress
    )
    found = {**obstacles, **dict(zip(wanted, steps, strict=True))}
    return {name: found[name] for name in prepared.wanted}


def is_searched(prepared: Prepared, name: str) -> bool:
    """A model misreads some subjects more than others, and a share is coarser in a short text."""
    definition = prepared.measured[name].definition
    is_share = definition.source == "builtin" and name.endswith("_share")
    return not (definition.concept or definition.ramp or is_share or name in prepared.design.gold)


def _obstacle(feature: Measured) -> str | None:
    if feature.obstacle or feature.varies:
        return feature.obstacle
    if (feature.treatment == 1).any():
        return "every text has it"
    return "no text has it (markup and web addresses aside), or all have the same amount"


def estimate_again(options: AnalysisOptions, design: Design, features: Sequence[str]) -> dict[str, Estimate]:
    """The combined estimates under another design, for the features that are estimable there."""
    fit = partial(
        _combined,
        design,
        fit_as_in_paper if options.preset else fit_effect,
        options.chosen_population,
        options.chosen_seed,
    )
    steps = tracked(
        in_parallel(fit, zip(features)),
        "Estimating the other way",
        total=len(features),
        show=options.progress,
    )
    return {name: each for name, each in zip(features, steps, strict=True) if each}


def _combined(
    design: Design, fit: Callable[..., Fitted], population: Population, seed: int, feature: str
) -> Estimate | None:
    with threadpool_limits(1), suppress(NotEstimableError):
        if feature in design.gold:
            return _compact(correct(design, feature, seed).estimate)
        return _compact(
            fit(design.lean_sample(feature), population=population, seed=seed).estimate("combined")
        )
    return None
