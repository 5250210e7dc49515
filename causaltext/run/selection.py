"""The spec that follows from a run's findings."""

from collections.abc import Collection, Iterator, Sequence

from causaltext.features.segment import Segment
from causaltext.run.design import Design
from causaltext.run.findings import Difference, Finding, Interaction
from causaltext.run.index import fit_index
from causaltext.run.run import Run
from causaltext.spec import Modifier, Size, Spec, SpecFeature


def with_features(spec: Spec, findings: Sequence[Finding], design: Design) -> Spec:
    """`spec` with the findings that its rule selects, and their index."""
    features = tuple(
        spec_feature(finding)
        for finding in findings
        if meets(finding, spec) and finding.definition.name not in spec.selection.dropped
    )
    index = fit_index(design, features, seed=spec.provenance.seed)
    return spec.model_copy(update={"features": features, "index": index})


def revised(run: Run, *, findings: Sequence[Finding] | None = None, drop: Collection[str] = ()) -> Run:
    """With other findings or fewer features. What the user has taken out of the spec stays out."""
    findings, spec = tuple(run.findings if findings is None else findings), run.spec
    kept = {feature.name for feature in spec.features}
    taken_out = (finding.definition.name for finding in run.findings if meets(finding, spec))
    dropped = tuple(
        dict.fromkeys([*spec.selection.dropped, *(name for name in taken_out if name not in kept), *drop])
    )
    wanted = {finding.definition.name for finding in findings if meets(finding, spec)} - set(dropped)
    before, after = ([(own.settled, own.shrunk) for own in some] for some in (run.findings, findings))
    if drop or wanted != kept or before != after:
        selection = spec.selection.model_copy(update={"dropped": dropped})
        spec = with_features(spec.model_copy(update={"selection": selection}), findings, run.design)
    return with_modifiers(run.model_copy(update={"findings": findings, "spec": spec}))


def with_modifiers(run: Run) -> Run:
    """A feature's effect varies in one way at most, or a gap could count twice. Interactions come first."""
    kept: dict[str, Modifier] = {}
    for modifier in _modifiers(run):
        others = {own.other.name for own in kept.values() if own.other}
        if modifier.feature.name not in others and not (modifier.other and modifier.other.name in kept):
            kept.setdefault(modifier.feature.name, modifier)
    return run.model_copy(update={"spec": run.spec.model_copy(update={"modifiers": tuple(kept.values())})})


def usable_difference(finding: Finding, spec: Spec) -> Difference | None:
    return finding.difference if _may_steer(finding, spec) else None


def _may_steer(finding: Finding, spec: Spec) -> bool:
    """Randomized tests outrank the history, and its differences."""
    return not (finding.is_doubted or finding.settled or finding.definition.name in spec.selection.dropped)


def _modifiers(run: Run) -> Iterator[Modifier]:
    named = {finding.definition.name: finding for finding in run.findings}
    candidates = [(named[pair.feature], _as_difference(run, pair)) for pair in run.interactions]
    for finding, found in (*candidates, *((finding, finding.difference) for finding in run.findings)):
        other = named.get(found.segment.definition.name) if found and found.segment.definition else None
        features = [finding, *filter(None, [other])]
        is_by_rule = all(own.definition.feature() and not own.definition.ramp for own in features)
        if found and is_by_rule and all(_may_steer(own, run.spec) for own in features):
            yield Modifier(
                feature=finding.definition,
                segment=found.segment,
                prevalence=finding.prevalence,
                other_prevalence=other.prevalence if other else None,
                inside=Size(**dict(found.inside)),
                outside=Size(**dict(found.outside)),
            )


def _as_difference(run: Run, pair: Interaction) -> Difference | None:
    other = run.finding(pair.beside).definition
    is_clear = run.confirms(pair)
    if not (is_clear and pair.effect and pair.together and pair.alone):
        return None
    segment = Segment(inside=f"beside {other.label}", outside=f"without {other.label}", definition=other)
    return Difference(
        segment=segment, inside=pair.together, outside=pair.alone, p_adjusted=pair.effect.p_adjusted
    )


def meets(finding: Finding, spec: Spec) -> bool:
    if finding.settled:
        return True
    if finding.effect is None or finding.is_withheld or not finding.can_be_scored:
        return False
    if spec.selection.rule == "effect_size":
        return abs(finding.effect.estimate) * (spec.outcome.elasticity or 1) > (
            spec.selection.threshold * spec.outcome.std
        )
    return finding.effect.p_adjusted < spec.selection.threshold


def spec_feature(finding: Finding) -> SpecFeature:
    effect = finding.settled.effect if finding.settled else finding.effect
    assert effect is not None
    shrunk = None
    if (size := finding.settled.size if finding.settled else finding.shrunk) and size.std_error is not None:
        shrunk = Size(**size.model_dump(include=set(Size.model_fields)))
    return SpecFeature(
        **dict(finding.definition),
        from_text=finding.definition.source not in ("column", "function"),
        prevalence=finding.prevalence,
        effect=effect.estimate,
        **effect.model_dump(include={"std_error", "ci_low", "ci_high", "p_adjusted"}),
        shrunk=shrunk,
    )
