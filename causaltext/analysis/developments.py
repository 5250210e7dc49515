"""What held, what faded and what is new.

The two runs share texts, so their verdicts are never compared. The earlier estimate is set against one from
the new texts alone. Half the allowance for false news goes to the earlier advice, and half to the rest.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

from causaltext.analysis.estimate import as_interval
from causaltext.analysis.new_texts import NewTexts
from causaltext.base.arrays import Vector
from causaltext.effects.inference.significance import ALPHA
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.report.advice import advice_for
from causaltext.report.brief_lines import instruction, is_dropped
from causaltext.run.findings import Finding
from causaltext.run.news import Development, Status
from causaltext.run.run import Run

FADED = 0.5  # of the earlier size; an effect that keeps more is still good advice


def advised(run: Run) -> list[Finding]:
    """What its brief said to do or to avoid."""
    clear = (finding for finding in run.findings if finding.is_clear and finding.is_actionable)
    return [finding for finding in clear if not is_dropped(run, finding)]


def developments(earlier: Run, run: Run, texts: NewTexts, *, is_like_for_like: bool) -> list[Development]:
    """A change is claimed only if the comparison `is_like_for_like`."""
    today = {finding.definition.name: finding for finding in run.findings}
    advice = advised(earlier)
    others = [
        finding
        for finding in earlier.findings
        if finding.verdict == "unclear" and finding.is_actionable and not finding.is_withheld
    ]
    growth = _growth(earlier, texts)

    def can_change(finding: Finding) -> bool:
        now = today.get(finding.definition.name)
        is_doubted = finding.rulings or finding.label_check or (now and now.rulings)
        return is_like_for_like and not is_doubted and texts.is_measured_alike(finding.definition)

    found = []
    for finding in advice:
        name, values = finding.definition.name, texts.values(finding.definition)
        after = texts.slope(_treatment(finding, values), [name])
        level = ALPHA / 2 / len(advice) if can_change(finding) else 0
        is_withheld = name in today and today[name].is_withheld
        status = "untold" if after is None or is_withheld else _fate(finding, after, growth, level)
        found.append(of_advice(earlier, finding, status, values[texts.is_new], after))
    for finding in filter(can_change, others):
        name, effect = finding.definition.name, finding.effects["combined"]
        after = texts.slope(_treatment(finding, texts.values(finding.definition)), [name])
        level = ALPHA / 2 / len(others)
        if after is None or after.p_value >= level:
            continue
        if _chance_of_gap(after, effect.estimate, effect.std_error, growth) < level / 2:
            helps = after.estimate * run.spec.outcome.sign > 0
            found.append(
                _development(finding, "appeared", helps, before=effect.estimate, after=as_interval(after))
            )
    return [*found, *_now_clear(earlier, run, {development.feature for development in found})]


def of_advice(
    earlier: Run, finding: Finding, status: Status, values: Vector, after: Estimate | None = None
) -> Development:
    """`values` are the feature's in the new texts."""
    helps, treatment = earlier.tone(finding) == "helps", _treatment(finding, values)
    return _development(
        finding,
        status,
        helps,
        before=(finding.shrunk or finding.effects["combined"]).estimate,
        after=after and as_interval(after),
        followed=None if np.isnan(treatment).any() else int(np.sum(treatment == helps)),
    )


def _now_clear(earlier: Run, run: Run, told: set[str]) -> Iterator[Development]:
    """Themes and discovered words are found anew in each run, so their novelty says nothing."""
    known = told | {finding.definition.name for finding in earlier.findings if finding.is_clear}
    for finding in advised(run):
        definition = finding.definition
        if not (definition.name in known or definition.discovered or definition.is_automatic_concept):
            yield _development(finding, "now_clear", run.tone(finding) == "helps")


def _development(finding: Finding, status: Status, helps: bool, **figures: Any) -> Development:
    thing, advice = advice_for(finding).thing, instruction(finding, helps)
    return Development(feature=finding.definition.name, status=status, thing=thing, advice=advice, **figures)


def _treatment(finding: Finding, values: Vector) -> Vector:
    return np.where(np.isnan(values), np.nan, values > finding.definition.cut)


def _fate(finding: Finding, after: Estimate, growth: float, level: float) -> Status:
    """The earlier size is the shrunk one, since a finding was picked partly for its luck."""
    effect = finding.effects["combined"]
    before, side = (finding.shrunk or effect).estimate, np.sign(effect.estimate)
    is_clear = after.p_value < ALPHA
    is_small = side * after.estimate < FADED * abs(before) * min(growth, 1)
    if is_small and _chance_of_gap(after, before, effect.std_error, growth) < level:
        return "reversed" if after.p_value < level and side * after.estimate < 0 else "faded"
    return "held" if is_clear and side * after.estimate > 0 else "untold"


def _chance_of_gap(after: Estimate, before: float, error: float, growth: float) -> float:
    """One-sided, if the effect has stayed the same: as an amount, as a share of the outcome, or between."""
    factors = np.linspace(1, growth, 9)
    gaps = np.abs(after.estimate - factors * before) / np.hypot(after.std_error, factors * error)
    return float(stats.t.sf(gaps.min(), after.degrees_of_freedom))


def _growth(earlier: Run, texts: NewTexts) -> float:
    """Of the outcome's level. New texts have had less time to be read, and their effects are smaller too."""
    outcome, level = earlier.spec.outcome, texts.prepared.design.outcome[texts.is_new].mean()
    return float(level / outcome.mean) if outcome.scale == "raw" and min(level, outcome.mean) > 0 else 1.0
