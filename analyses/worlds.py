"""One simulated setting, estimated by us and by the peers."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import pandas as pd

from analyses import peers
from causaltext.checks.calibration import estimate_worlds, rates
from causaltext.checks.planted_outcomes import Confounding, plant
from causaltext.run.design import Design

METHODS = ("causaltext", "DoubleML", "Raw difference")


def simulate(
    name: str,
    design: Design,
    features: Sequence[str],
    *,
    runs: int,
    effect: float,
    confounding: Confounding,
    peer_runs: int | None = None,
) -> pd.DataFrame:
    """`effect` is in standard deviations of the outcome. The setting's name is its seed."""
    rng = np.random.default_rng(crc32(name.encode()))
    size = effect * design.spread
    worlds = [plant(design, features, effect=size, confounding=confounding, rng=rng) for _ in range(runs)]
    ours = estimate_worlds(design, features, worlds, population="overlap", seed=0)
    estimable, outcomes = list(ours.feature.unique()), [world.outcome for world in worlds]
    regressor = peers.ridge_and_trees() if confounding == "nonlinear" else peers.ridge()
    others = (
        peers.double_ml_table(design, estimable, outcomes[:peer_runs], regressor),
        peers.raw_table(design, estimable, outcomes),
    )
    tables = [ours, *(table.merge(ours[["run", "feature", "planted", "truth"]]) for table in others)]
    return pd.concat(table.assign(method=method) for method, table in zip(METHODS, tables, strict=True))


def shares(results: pd.DataFrame, rate: str) -> dict[str, str]:
    counts = {method: rates(results[results.method == method].reset_index())[rate] for method in METHODS}
    return {method: f"{hits / trials:.1%} of {trials:,}" for method, (hits, trials) in counts.items()}
