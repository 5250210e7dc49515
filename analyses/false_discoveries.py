"""How often does `--discover` confirm a feature when Upworthy's click rates are shuffled within tests?

Only the proposed features are estimated. Allowing for the built-ins too would make a finding rarer still.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analyses.study import UPWORTHY, cached, load, prepared, publish
from causaltext.analysis.build_findings import build_findings
from causaltext.analysis.estimate import estimate_features
from causaltext.analysis.prepare import Prepared, with_discovered

RUNS = 100


def shuffled_run(texts: Prepared, seed: int) -> pd.DataFrame:
    design, groups = texts.design, texts.design.groups
    assert groups is not None
    outcome, chance = np.empty(len(groups)), np.random.default_rng(seed).random(len(groups))
    outcome[np.argsort(groups, kind="stable")] = design.outcome[np.lexsort((chance, groups))]
    options, design = replace(texts.options, seed=seed), replace(design, outcome=outcome)
    found = with_discovered(replace(texts, options=options, design=design, wanted=[]))
    findings, _ = build_findings(found, estimate_features(found))
    confirmed = sum(each.verdict in ("raises", "lowers") for each in findings)
    return pd.DataFrame({"proposed": [len(findings)], "confirmed": [confirmed]})


def main() -> None:
    texts = prepared(load("upworthy.csv"), UPWORTHY)
    runs = pd.concat(cached(f"shuffled {seed}", partial(shuffled_run, texts, seed)) for seed in range(RUNS))
    counts = {
        "Runs": len(runs),
        "Proposed something": (runs.proposed > 0).sum(),
        "Confirmed something": (runs.confirmed > 0).sum(),
    }
    publish("shuffled", [{name: str(count) for name, count in counts.items()}], "validation.md")


if __name__ == "__main__":
    main()
