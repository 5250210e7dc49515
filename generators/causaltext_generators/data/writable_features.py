"""A spec cut down to the features that a generator can write."""

from collections.abc import Collection, Sequence

import numpy as np

from causaltext.spec import Spec, has_features

RAMP_SPREAD = 0.21  # of a normal value, when its 1st and 99th percentiles are 0 and 1


def without_features(spec: Spec, names: Collection[str]) -> Spec:
    """The spec with those features held at their average, so that the other weights still apply."""
    modifiers = tuple(modifier for modifier in spec.modifiers if modifier.feature.name not in names)
    spec = spec.model_copy(update={"modifiers": modifiers})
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
