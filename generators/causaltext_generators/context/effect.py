"""The context effect: log p(text | its own context) - log p(text | a random one), per token."""

import numpy as np

from causaltext.vectors import Codes
from causaltext_generators import intervals
from causaltext_generators.adapter import Adapter
from causaltext_generators.context.randomizing import FIELDS, Contexts
from causaltext_generators.intervals import Measure
from causaltext_generators.objectives import Examples


def context_effects(
    adapter: Adapter, real: Examples, units: Codes, *, seed: int
) -> dict[str, Measure | None]:
    """For each part of the prompt in turn, the others staying true. None if all texts share that part."""
    found: dict[str, Measure | None] = dict.fromkeys(FIELDS)
    for part in FIELDS:
        rng, contexts = np.random.default_rng(seed), Contexts.of(part, real)
        if (pairs := contexts.randomized(contexts, rng)).rows:
            gap, tokens = pairs.totals(adapter, rng)
            found[part] = intervals.mean(gap, units[pairs.rows], counts=tokens)
    return found
