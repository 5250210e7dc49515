"""What a feature does to one draft, where that depends on the draft's kind or on another of its features."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from causaltext.base.arrays import Matrix
from causaltext.drafts.reasons import Reasons, gaps
from causaltext.effects.inference.significance import ALPHA
from causaltext.spec import STANDS_OUT, Kinds, Spec, terms_of

Term = tuple[Reasons, float, float]  # with the draft's value and degree


def counting_terms(spec: Spec, values: Matrix, degrees: Matrix, kinds: Kinds) -> list[list[Term]]:
    """For each draft, the features that count. One that makes no clear difference there does not."""
    features = [Reasons.of_feature(spec, column) for column in range(len(spec.features))]
    found = [
        {own.definition.name: (own, value, degree) for own, value, degree in zip(features, *row, strict=True)}
        for row in zip(values.tolist(), degrees.tolist(), strict=True)
    ]
    for row, name, term in _dependent(spec, degrees, kinds):
        found[row].pop(name, None)
        if term:
            found[row][name] = term
    return [list(own.values()) for own in found]


def _dependent(spec: Spec, degrees: Matrix, kinds: Kinds) -> Iterator[tuple[int, str, Term | None]]:
    clear = STANDS_OUT / NormalDist().inv_cdf(1 - ALPHA / 2)
    for place, modifier in enumerate(spec.modifiers):
        known = np.flatnonzero(~np.isnan(kinds.sides[:, place]))
        for definition, has in ((modifier.feature, kinds.has), (modifier.other, kinds.sides)):
            if definition is None:
                continue
            having, lacking = (_set(spec, definition.name, degree, degrees, kinds) for degree in (1, 0))
            effects = gaps(spec, (having - lacking)[known])
            for row, effect, degree in zip(known.tolist(), effects, has[known, place].tolist(), strict=True):
                reasons = Reasons(definition, effect, effect["change"], 0, spec.outcome.sign)
                is_clear = abs(effect["change"]) > clear * (effect["ci_high"] - effect["change"])
                yield row, definition.name, (reasons, degree, degree) if is_clear else None


def _set(spec: Spec, name: str, degree: int, degrees: Matrix, kinds: Kinds) -> Matrix:
    """The terms, had every draft that much of the feature."""
    is_feature = [modifier.feature.name == name for modifier in spec.modifiers]
    is_other = [bool(modifier.other and modifier.other.name == name) for modifier in spec.modifiers]
    changed = Kinds(np.where(is_feature, degree, kinds.has), np.where(is_other, degree, kinds.sides))
    return terms_of(spec, np.where([own.name == name for own in spec.features], degree, degrees), changed)
