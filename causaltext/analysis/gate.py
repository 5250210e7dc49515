"""The gate: the one place where doubts change answers.

A remedy that is surely safe is applied before anything is estimated. For any other doubt the effect is
estimated both ways, and a verdict that differs is withheld. With no other way, it is withheld outright.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from causaltext.analysis.options import AnalysisOptions
from causaltext.checks.doubt import Doubt, Flaw
from causaltext.effects.inference.bootstrap import adjusted_by_name
from causaltext.effects.inference.significance import ALPHA, verdict_of
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.run.design import Design
from causaltext.run.findings import Finding, Ruling, as_interval
from causaltext.run.run import Run
from causaltext.run.selection import revised

Estimator: TypeAlias = Callable[[Design, Sequence[str]], Mapping[str, Estimate]]  # of those that it can

LEANING = 0.2  # the p-value below which an effect could become a finding or a bet
MATERIAL = 0.75  # standard errors; a verdict that a smaller shift tips over was only just reached


def mended(options: AnalysisOptions, flaws: Iterable[Flaw]) -> AnalysisOptions:
    for flaw in flaws:
        options = replace(
            options,
            strip=(*options.strip, *flaw.strip),
            where=(*options.where, *flaw.where),
            adjust=(*options.adjust, *flaw.adjust),
            adjust_patterns={**flaw.adjust_patterns, **(options.adjust_patterns or {})},
        )
    return options


class Gate:
    """Holds the findings while doubts are put to them, one after another."""

    def __init__(
        self,
        findings: Sequence[Finding],
        estimates: Mapping[str, Estimate],
        *,
        seed: int,
        primary: Collection[str] = (),
        interactions: Mapping[str, Estimate] | None = None,
    ) -> None:
        """The `interactions` only count among the tests."""
        self._family, self._primary = {**estimates, **(interactions or {})}, primary
        self._findings = {finding.definition.name: finding for finding in findings}
        self._asked, self._seed = estimates, seed
        self.cautious = dict(estimates)  # of the ways that were tried, the one nearest zero

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    @property
    def leaning(self) -> list[str]:
        """Those that could become advice, for all texts or for some."""
        return [
            name
            for name, estimate in self._asked.items()
            if estimate.p_value < LEANING or self._findings[name].difference
        ]

    def rule(self, doubt: Doubt, estimate: Estimator) -> None:
        if not (names := [name for name in doubt.features if not self._findings[name].is_withheld]):
            return
        if doubt.other_way is None:
            self._findings |= {name: _ruled(self._findings[name], doubt, withholds=True) for name in names}
            return
        others = estimate(doubt.other_way, names)
        adjusted = adjusted_by_name({**self._family, **others}, self._primary, seed=self._seed)
        for name in names:
            if name in others:
                self._compare(name, doubt, others[name], adjusted[name])
            elif name in self.leaning:
                self._findings[name] = _ruled(self._findings[name], doubt, withholds=True)

    def _compare(self, name: str, doubt: Doubt, other: Estimate, p_adjusted: float) -> None:
        """Where the verdict stands, the answer becomes one that holds either way."""
        finding, asked = self._findings[name], self._asked[name]
        if abs(other.estimate - asked.estimate) <= MATERIAL * asked.std_error:
            return
        effect = finding.effects["combined"]
        is_reversed = asked.estimate * other.estimate < 0 and min(asked.p_value, other.p_value) < ALPHA
        withholds = is_reversed or verdict_of(other.estimate, p_adjusted) != effect.verdict
        self.cautious[name] = cautious = min(self.cautious[name], other, key=lambda way: abs(way.estimate))
        either_way: dict[str, float | str] = {
            "estimate": cautious.estimate,
            "std_error": cautious.std_error,
            "ci_low": min(effect.ci_low, other.ci_low),
            "ci_high": max(effect.ci_high, other.ci_high),
            "p_value": max(effect.p_value, other.p_value),
            "p_adjusted": max(effect.p_adjusted, p_adjusted),
        }
        if withholds:
            either_way["verdict"] = "unclear"
        finding = finding.model_copy(
            update={"effects": finding.effects | {"combined": effect.model_copy(update=either_way)}}
        )
        self._findings[name] = _ruled(finding, doubt, withholds=withholds, ways=(asked, other))


def ruled_again(run: Run, doubt: Doubt) -> Run:
    """After a check of a finished run. It replaces that check's earlier rulings, and the spec follows."""
    findings = []
    for finding in run.findings:
        others = tuple(ruling for ruling in finding.rulings if ruling.cause != doubt.cause)
        cleared = finding.model_copy(update={"rulings": others})
        is_doubted = finding.definition.name in doubt.features
        findings.append(_ruled(cleared, doubt, withholds=True) if is_doubted else cleared)
    return revised(run, findings=findings)


def _ruled(
    finding: Finding, doubt: Doubt, *, withholds: bool, ways: tuple[Estimate, Estimate] | None = None
) -> Finding:
    ruling = Ruling(
        cause=doubt.cause,
        columns=doubt.columns,
        withholds=withholds,
        as_asked=as_interval(ways[0]) if ways else None,
        other_way=as_interval(ways[1]) if ways else None,
        if_yes=doubt.if_yes,
        if_no=doubt.if_no,
    )
    return finding.model_copy(update={"rulings": (*finding.rulings, ruling)})
