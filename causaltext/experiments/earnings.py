"""What testing has gained so far, had each test's leader gone to the rest of its readers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causaltext.experiments.numerics.slices import SendSpread, leaders_gains
from causaltext.experiments.reading.counts import Experiment

REACH = 1.96  # standard deviations


def earnings(
    tests: Sequence[Experiment], spread: SendSpread, audience: int | None, sign: int
) -> dict[str, Any] | None:
    """Against a variant picked blind. None if no test left any readers.

    `audience` serves for tests that have none. Where neither is known there is no `extra`, and `share` is of
    the readers after each test.
    """
    is_known = all(test.audience or audience for test in tests)
    gains, variances, usual = np.zeros(len(spread.cases)), np.zeros(len(spread.cases)), 0.0
    for test in tests:
        tried = test.shown.sum()
        rest = max((test.audience or audience or 0) - tried, 0) if is_known else tried
        gain, variance = leaders_gains(*test.plain, spread, sign)
        gains, variances = gains + rest * gain, variances + rest**2 * variance
        usual += test.hits.sum() / tried * (rest + tried if is_known else rest)
    if not (usual and variances.any()):
        return None
    middle, margin = float(gains.mean()), REACH * float(np.sqrt(gains.var() + variances.mean()))
    sizes = {"": middle, "_low": middle - margin, "_high": middle + margin}
    return {
        "tests": len(tests),
        **{f"share{end}": size / usual for end, size in sizes.items()},
        **{f"extra{end}": size if is_known else None for end, size in sizes.items()},
    }
