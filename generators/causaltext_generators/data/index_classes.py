"""Real texts' classes by the spec's index, which has none of the outcome's noise or confounding."""

from dataclasses import replace

import numpy as np

from causaltext.spec import Spec
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.splits import possible_targets


def with_index_classes(examples: Examples, spec: Spec) -> Examples:
    """Equal parts of the texts, from the lowest index to the highest. Ties are broken at random."""
    count, targets = len(examples), possible_targets(spec)
    order = np.lexsort((np.random.default_rng(0).random(count), spec.score(examples.texts)))
    parts = np.argsort(order) * len(targets) // count
    prompts = [
        replace(prompt, target=targets[part]) for prompt, part in zip(examples.prompts, parts, strict=True)
    ]
    return Examples(prompts, examples.texts)
