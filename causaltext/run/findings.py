"""What an analysis found of each feature."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, TypeAlias

from causaltext.base.records import Record, added
from causaltext.effects.inference.significance import ALPHA
from causaltext.features.builtin import WORD_CLASSES
from causaltext.features.definition import Definition
from causaltext.features.named_concepts import NEAR_CHANCE, Agreement
from causaltext.features.segment import Segment

if TYPE_CHECKING:
    from causaltext.effects.inference.standard_errors import Estimate

BET = 0.75  # the chance of helping from which an unclear effect is offered
WITHIN_REACH = 1  # further texts, as a multiple of those that there are


Verdict: TypeAlias = Literal["raises", "lowers", "unclear", "not_estimable"]
Refuter: TypeAlias = Literal["placebo_treatment", "dummy_outcome", "random_common_cause", "data_subset"]
Cause: TypeAlias = Literal[
    "left_out", "row_order", "pooled", "exposure", "result", "top_list", "selected", "catch_all",
    "stock_texts", "scale", "estimators", "curve", "regression", "refutation", "calibration", "subject",
    "theme", "changed", "tests",
]  # fmt: skip


class Effect(Record):
    estimate: float
    std_error: float
    ci_low: float
    ci_high: float
    p_value: float
    p_adjusted: float
    n: int
    verdict: Verdict


class Balance(Record):
    """A covariate's largest standardized difference between texts with and without the feature."""

    covariate: str
    before: float
    after: float


class Sensitivity(Record):
    """Strengths are shares of the variation left in both the feature and the outcome."""

    robustness_value: float  # would bring the estimate to zero
    robustness_value_ci: float  # would bring its interval to zero
    strongest_covariate: str | None
    strongest_strength: float


class NuisanceError(Record):
    outcome_mae: float
    outcome_r2: float
    propensity_accuracy: float
    propensity_log_loss: float


class Overlap(Record):
    bounds: tuple[float, float]
    extreme_rows: int
    treated_counts: tuple[int, ...]  # of propensities, in equal bins from 0 to `upper`
    untreated_counts: tuple[int, ...]
    upper: float


class Diagnostics(Record):
    baseline: float  # the mean outcome had no compared text the feature
    smallest_detectable: float
    effective_treated: float
    effective_untreated: float
    overlap: Overlap
    balance: tuple[Balance, ...]
    sensitivity: Sensitivity
    nuisance_errors: dict[str, NuisanceError]
    folds: int | None = added(None)
    degrees_of_freedom: float | None = added(None)


class Example(Record):
    has_feature: bool
    pieces: tuple[tuple[str, bool], ...]  # stretches of the text, and whether each is a trigger

    @property
    def side(self) -> str:
        return "With" if self.has_feature else "Without"

    @property
    def text(self) -> str:
        return "".join(piece for piece, _ in self.pieces)


class Point(Record):
    value: float
    estimate: float  # against the reference
    ci_low: float  # of a band for the whole curve
    ci_high: float


class Curve(Record):
    reference: float
    shape: Literal["peak", "dip", "rises", "falls", "unclear"]
    points: tuple[Point, ...]


class Interval(Record):
    estimate: float
    std_error: float
    ci_low: float
    ci_high: float


def as_interval(estimate: "Estimate") -> Interval:
    return Interval(**{name: getattr(estimate, name) for name in Interval.model_fields})


class Difference(Record):
    """An effect that differs between two kinds of text. The sizes are from all rows."""

    segment: Segment
    inside: Interval
    outside: Interval
    p_adjusted: float  # in the half that did not choose it

    @property
    def sides(self) -> tuple[tuple[str, Interval], tuple[str, Interval]]:
        return (self.segment.inside, self.inside), (self.segment.outside, self.outside)


class Interaction(Record):
    """How much more one feature does beside another."""

    name: str  # "A:B", as it was asked
    feature: str
    beside: str
    effect: Effect | None
    together: Interval | None  # the feature's effect beside the other
    alone: Interval | None
    reason: str | None  # why it is not estimable
    is_primary: bool


class Subgroup(Record):
    level: str
    rows: int
    effect: Interval | None
    reason: str | None  # why it has none


class Breakdown(Record):
    column: str
    subgroups: tuple[Subgroup, ...]
    p_value: float | None  # of no difference; None with fewer than two effects
    p_adjusted: float | None

    @property
    def differs(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA


class Ruling(Record):
    """What a doubt did to one feature's answer."""

    cause: Cause
    columns: tuple[str, ...] = ()
    withholds: bool  # otherwise the verdict stands, and only the size is in doubt
    as_asked: Interval | None = None
    other_way: Interval | None = None  # None if there is no other way, or it is not estimable
    if_yes: tuple[str, ...] = ()  # the flags that answer the cause's question
    if_no: tuple[str, ...] = ()


class ConceptCheck(Record):
    """Texts from which the user can tell whether a concept is what they meant."""

    most: tuple[str, ...]
    just_above: tuple[str, ...]  # the cut
    just_below: tuple[str, ...]
    far_below: tuple[str, ...]
    agreement: Agreement | None
    labeller: str | None = added(None)
    imitation: float | None = added(None)  # the AUC with which the spec follows a language model's labels
    picked: float | None = added(None)  # how often a theme's best description told its texts from others


class LabelCheck(Record):
    """A feature as it was measured, against checked labels for a random sample."""

    checked: int
    yes: int
    precision: float
    recall: float
    kappa: float
    auc: float
    labels_to_halve: int | None  # further ones, for half the standard error; None if all rows would not do
    least_error: float | None  # with every row checked, as a share of today's


class ShrunkEffect(Record):
    """An effect shrunk together with the others: the one size that advice gives."""

    estimate: float
    std_error: float | None = None  # a run before format 5 has neither this nor the interval
    ci_low: float | None = None
    ci_high: float | None = None
    probability_helps: float  # that having the feature improves the outcome by enough to matter
    probability_hurts: float
    more_texts: int | None  # that would settle it, four times in five; None if out of reach

    @property
    def helps(self) -> bool:
        return self.probability_helps > self.probability_hurts

    @property
    def chance(self) -> float:
        """That following it helps. None is stated as certain."""
        return min(max(self.probability_helps, self.probability_hurts), 0.99)


class Settled(Record):
    """By randomized tests. Their size is also the finding's `shrunk`, if it has an effect of its own."""

    effect: Effect
    size: ShrunkEffect


class Finding(Record):
    definition: Definition
    prevalence: float
    rows: int  # that could be compared, before trimming
    groups: int | None
    triggers: tuple[tuple[str, int], ...]  # the commonest, with the number of texts
    examples: tuple[Example, ...]
    effects: dict[str, Effect]  # by estimator; empty when not estimable
    diagnostics: Diagnostics | None
    reason: str | None  # why it is not estimable
    curve: Curve | None = added(None)
    breakdowns: tuple[Breakdown, ...] = added(())
    difference: Difference | None = added(None)
    rulings: tuple[Ruling, ...] = added(())
    concept_check: ConceptCheck | None = added(None)
    shrunk: ShrunkEffect | None = added(None)
    asked: bool = added(False)  # whether the user named it
    is_primary: bool = added(False)  # a hypothesis that was fixed in advance
    label_check: LabelCheck | None = added(None)  # with it, the effect is corrected for wrong labels
    settled: Settled | None = added(None)
    history_size: ShrunkEffect | None = added(None)  # what `shrunk` was, if tests have moved it

    @property
    def is_as_read(self) -> bool:
        return self.definition.is_as_read

    @property
    def can_be_scored(self) -> bool:
        """Whether a spec could tell which drafts have it."""
        checks = (
            self.label_check.auc if self.label_check else None,
            self.concept_check.imitation if self.concept_check else None,
        )
        return self.definition.concept is None or all(auc is None or auc >= NEAR_CHANCE for auc in checks)

    @property
    def is_actionable(self) -> bool:
        """Whether an editor could write toward it. Nobody does toward a share of nouns."""
        definition = self.definition
        is_grammar = definition.source == "builtin" and definition.name.partition("_")[0] in WORD_CLASSES
        return self.asked or not (is_grammar or definition.has_automatic_name)

    @property
    def is_mere_subject(self) -> bool:
        """A theme that only describes the past."""
        return any(ruling.cause == "theme" for ruling in self.rulings)

    @property
    def is_tested(self) -> bool:
        """Whether randomized tests have settled it, or overturned what the history says."""
        return self.settled is not None or any(ruling.cause == "tests" for ruling in self.rulings)

    @property
    def has_changed(self) -> bool:
        """Its effect on newer texts is not that on older ones."""
        return any(ruling.cause == "changed" for ruling in self.rulings)

    @property
    def is_background(self) -> bool:
        """A theme that does not stand out. Dozens would bury the rest."""
        stands_out = self.is_bet or (self.effect is not None and self.effect.verdict != "unclear")
        return self.definition.is_automatic_concept and not stands_out

    @property
    def is_bet(self) -> bool:
        """Not shown, but likely enough to help, or to hurt, to be worth a test."""
        is_open = self.verdict == "unclear" and not (self.is_withheld or self.settled)
        return is_open and self.shrunk is not None and self.shrunk.chance >= BET

    @property
    def is_withheld(self) -> bool:
        """Then it is no finding and no bet, and steers nothing."""
        return any(ruling.withholds for ruling in self.rulings)

    @property
    def spans_both_ways(self) -> bool:
        """Whether its interval is that of two designs together."""
        return any(ruling.other_way for ruling in self.rulings)

    @property
    def is_doubted(self) -> bool:
        """Only its average was estimated the other way, so no finer claim about it stands."""
        return self.is_withheld or self.spans_both_ways

    @property
    def varies(self) -> bool:
        """Whether its effect clearly differs between some kinds of text."""
        return self.difference is not None or any(breakdown.differs for breakdown in self.breakdowns)

    @property
    def contradicts_curve(self) -> bool:
        if not (self.effect and self.curve):
            return False
        return (self.effect.verdict, self.curve.shape) in (("raises", "falls"), ("lowers", "rises"))

    @property
    def contradicts_regression(self) -> bool:
        plain, effect = self.effects.get("regression"), self.effect
        return bool(plain and effect and effect.verdict != "unclear" and plain.estimate * effect.estimate < 0)

    @property
    def effect(self) -> Effect | None:
        return self.effects.get("combined")

    @property
    def verdict(self) -> Verdict:
        if self.effect is None:
            return "not_estimable"
        return "unclear" if self.is_withheld else self.effect.verdict

    @property
    def is_clear(self) -> bool:
        return self.verdict in ("raises", "lowers")

    @property
    def estimators_agree(self) -> bool:
        """Their intervals overlap, and neither is significant against the other's sign."""
        if "econml" not in self.effects:
            return True
        one, other = self.effects["neural"], self.effects["econml"]
        opposed = one.estimate * other.estimate < 0 and {one.verdict, other.verdict} != {"unclear"}
        return max(one.ci_low, other.ci_low) <= min(one.ci_high, other.ci_high) and not opposed


def primary_names(findings: Iterable[Finding]) -> set[str]:
    return {finding.definition.name for finding in findings if finding.is_primary}


class Refutation(Record):
    feature: str
    refuter: Refuter
    passed: bool
    expected: float
    found: float | None = None  # the mean over the refits; None if most were not estimable
    tolerance: float | None = None
    std_error: float | None = None  # of one refit
    simulations: int
