"""Time and memory of the default analysis as a corpus grows. Run it on an idle machine.

Each text joins the halves of two Upworthy headlines, so nearly all are distinct. A question has a planted
effect, and nothing else has any.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analyses.performance import measure
from analyses.study import cached, load, publish

SIZES, EFFECT = (15_000, 150_000, 1_500_000), -0.1


def joined_headlines(rows: int) -> pd.DataFrame:
    rng, words = np.random.default_rng(0), load("upworthy.csv").headline.str.split()
    firsts = words.map(lambda each: " ".join(each[: len(each) // 2]) + " ").to_numpy(dtype=object)
    seconds = words.map(lambda each: " ".join(each[len(each) // 2 :])).to_numpy(dtype=object)
    texts = pd.Series(rng.choice(firsts, rows) + rng.choice(seconds, rows))
    outcome = 1 + EFFECT * texts.str.contains("?", regex=False) + rng.gamma(4, 0.25, rows)
    return pd.DataFrame({"text": texts, "outcome": outcome})


def timed(rows: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        joined_headlines(rows).to_csv(file := Path(name) / "texts.csv", index=False)
        seconds, peak = measure(
            ["analyze", str(file), "--text", "text", "--outcome", "outcome", "--out", name]
        )
        effects = (
            pd.read_csv(Path(name) / "effects.csv").query("estimator == 'combined'").set_index("feature")
        )
    question = effects.loc["question"]
    interval = f"({question.ci_low:.3f} to {question.ci_high:.3f})"
    row = {
        "Texts": f"{rows:,}",
        "Features": str(len(effects)),
        "Seconds": f"{seconds:,.0f}",
        "Peak memory, GB": f"{peak / 1e9:.1f}",
        f"A planted effect of {EFFECT}": f"{question.estimate:.3f} {interval}",
        "False findings": str(effects.drop("question").verdict.isin(["raises", "lowers"]).sum()),
    }
    return pd.DataFrame([row])


def main() -> None:
    rows = pd.concat(cached(f"scale {size}", partial(timed, size)) for size in SIZES)
    publish("scale", rows.to_dict("records"), "performance.md")


if __name__ == "__main__":
    main()
