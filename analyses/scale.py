"""Time and memory of the default analysis as a corpus grows. Run it on an idle machine.

Each text joins the halves of two Upworthy headlines, so nearly all are distinct. A question has a planted
effect, and nothing else has any. Templated texts are 100 such, sent again and again with an issue number.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analyses.performance import measure
from analyses.study import cached, load, publish

SIZES, TEMPLATED_SIZES, EFFECT = (400, 4000, 15_000, 150_000), (400, 4000), -0.1


def joined_headlines(rows: int, *, templated: bool = False) -> pd.DataFrame:
    rng, words = np.random.default_rng(0), load("upworthy.csv").headline.str.split()
    firsts = words.map(lambda each: " ".join(each[: len(each) // 2]) + " ").to_numpy(dtype=object)
    seconds = words.map(lambda each: " ".join(each[len(each) // 2 :])).to_numpy(dtype=object)
    texts = pd.Series(rng.choice(firsts, rows) + rng.choice(seconds, rows))
    if templated:
        texts = pd.Series([f"{text} #{row}" for row, text in enumerate(rng.choice(texts[:100], rows))])
    outcome = 1 + EFFECT * texts.str.contains("?", regex=False) + rng.gamma(4, 0.25, rows)
    return pd.DataFrame({"text": texts, "outcome": outcome})


def timed(rows: int, templated: bool) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        joined_headlines(rows, templated=templated).to_csv(file := Path(name) / "texts.csv", index=False)
        seconds, peak = measure(
            ["analyze", str(file), "--text", "text", "--outcome", "outcome", "--out", name]
        )
        effects = (
            pd.read_csv(Path(name) / "effects.csv").query("estimator == 'combined'").set_index("feature")
        )
    question = effects.loc["question"]
    interval = f"({question.ci_low:.3f} to {question.ci_high:.3f})"
    row = {
        "Texts": f"{rows:,}{', templated' * templated}",
        "Features": str(effects.estimate.count()),
        "Seconds": f"{seconds:,.0f}",
        "Peak memory, GB": f"{peak / 1e9:.1f}",
        f"A planted effect of {EFFECT}": f"{question.estimate:.3f} {interval}",
        "False findings": str(effects.drop("question").verdict.isin(["raises", "lowers"]).sum()),
    }
    return pd.DataFrame([row])


def main() -> None:
    """Further sizes may be given as arguments."""
    settings = [(size, False) for size in (*SIZES, *map(int, sys.argv[1:]))]
    settings += [(size, True) for size in TEMPLATED_SIZES]
    rows = pd.concat(cached(f"scale {each}", partial(timed, *each)) for each in settings)
    publish("scale", rows.to_dict("records"), "performance.md", is_fresh=True)


if __name__ == "__main__":
    main()
