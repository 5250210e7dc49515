"""The causal loss, built from a spec alone."""

from collections.abc import Collection, Sequence

import numpy as np

from causaltext.spec import Spec, has_features
from causaltext.vectors import Vector
from causaltext_generators.adapter import Prompt

REACH = 0.01  # the target term stops rewarding an index beyond this share of real texts
SMALLEST_PROBABILITY = 1e-3
RAMP_SPREAD = 0.21  # of a normal value, when its 1st and 99th percentiles are 0 and 1


def without_features(spec: Spec, names: Collection[str]) -> Spec:
    """The spec with those features held at their average, so that the other weights still apply."""
    kept = np.array([feature.name not in names for feature in spec.features], dtype=bool)
    if kept.all():
        return spec
    weights, shares = np.array(spec.index.weights), np.array([each.mean_degree for each in spec.features])
    graded = np.array([each.ramp is not None for each in spec.features])
    variances = weights**2 * np.where(graded, RAMP_SPREAD**2, shares * (1 - shares))
    index = spec.index.model_copy(
        update={
            "weights": tuple(weights[kept].tolist()),
            "covariance": tuple(map(tuple, np.array(spec.index.covariance)[np.ix_(kept, kept)].tolist())),
            "mean": spec.index.mean - float(weights[~kept] @ shares[~kept]),
            "std": spec.index.std * float(np.sqrt(variances[kept].sum() / (variances.sum() or 1))),
        }
    )
    features = tuple(feature for feature in spec.features if feature.name not in names)
    return spec.model_copy(update={"features": features, "index": index})


def unwritable_features(spec: Spec, texts: Sequence[str]) -> dict[str, str]:
    """The features that a generator of such texts cannot change, each with the reason."""
    reasons = {each.name: "text alone cannot give it" for each in spec.features if not each.from_text}
    measurable = without_features(spec, reasons)
    for feature, has in zip(measurable.features, has_features(measurable, texts).T, strict=True):
        if has.min() == has.max():
            reasons[feature.name] = "it does not vary in the training texts once their markup is removed"
    return reasons


class CausalLoss:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        # A spec holds no texts, so their reach is that of its features occurring independently.
        shares, rng = [feature.mean_degree for feature in spec.features], np.random.default_rng(0)
        has = np.where(
            [feature.ramp is None for feature in spec.features],
            rng.random((20_000, len(shares))) < shares,
            rng.normal(shares, RAMP_SPREAD, (20_000, len(shares))).clip(0, 1),
        )
        ends = [*np.quantile(has @ spec.index.weights, [REACH, 1 - REACH]), 0, *spec.index.weights]
        self.reach = self._standardized(np.array([min(ends), max(ends)]))  # never short of one rare feature

    def toward_target(self, prompts: Sequence[Prompt], texts: Sequence[str], _: object) -> Vector:
        """-z for high, z for low and |z| for medium, where z is the standardized index."""
        z = self._standardized(self.spec.score(texts))
        capped, targets = z.clip(*self.reach), np.array([prompt.target for prompt in prompts])
        return np.select([targets == "high", targets == "low"], [-capped, capped], np.abs(z))

    def toward_reference(self, _: object, texts: Sequence[str], references: Sequence[str | None]) -> Vector:
        """Equation 10: the cross-entropy of the class probabilities that each text's features give,
        against those that its reference's features give. It is 0 for a text with no reference."""
        wanted = self.spec.class_probabilities(each or "" for each in references).to_numpy()
        found = self.spec.class_probabilities(texts).to_numpy().clip(SMALLEST_PROBABILITY)
        return -(wanted * np.log(found)).sum(axis=1) * [each is not None for each in references]

    def _standardized(self, index: Vector) -> Vector:
        return (index - self.spec.index.mean) / (self.spec.index.std or 1)
