"""Whether models can be set side by side: one spec, one kind of prompt and one split."""

from collections.abc import Mapping

import numpy as np

from causaltext.base.errors import InputError
from causaltext.spec import Spec
from causaltext_generators.model.storage import Contents


def check_comparable(models: Mapping[str, Contents]) -> None:
    (first_name, first), *others = models.items()
    for name, other in others:
        pair = f"{first_name} and {name}"
        if first.spec != other.spec:
            raise InputError(
                f"{pair} have different specs: {'; '.join(_spec_differences(first.spec, other.spec))}. "
                "Train them against one spec."
            )
        if first.card.prompting != other.card.prompting:
            columns = (
                f"topics from {each.topic_column or 'LDA'} and "
                f"keywords from {each.keywords_column or 'TF-IDF'}"
                for each in (first.card.prompting, other.card.prompting)
            )
            if len(described := list(dict.fromkeys(columns))) > 1:
                raise InputError(
                    f"{pair} have different prompts: {', against '.join(described)}. Train both alike."
                )
        if first.card.recipe["data"] != other.card.recipe["data"]:
            sizes = (
                f"{sum(each.card.rows.values()):,} rows of {each.card.source}" for each in (first, other)
            )
            raise InputError(
                f"{pair} have different splits, because their tables differ in content or order "
                f"({', against '.join(sizes)}). One may have learned the other's test texts. "
                "Train them on one table."
            )
        if not np.array_equal(first.seen.used, other.seen.used):
            raise InputError(f"{pair} have different splits of one table. Train both with the same release.")


def _spec_differences(first: Spec, other: Spec) -> list[str]:
    found = []
    names = [[feature.name for feature in spec.features] for spec in (first, other)]
    if names[0] != names[1]:
        found.append(f"features {', against '.join(', '.join(each) or 'none' for each in names)}")
    elif (first.features, first.index) != (other.features, other.index):
        found.append("the same features with other effects")
    for part in ("columns", "outcome", "selection", "provenance"):
        ours, theirs = dict(getattr(first, part)), dict(getattr(other, part))
        found += [
            f"{name} {str(value)[:30]}, against {str(theirs[name])[:30]}"
            for name, value in ours.items()
            if value != theirs[name]
        ]
    return found or ["their population, row filters or --strip patterns"]
