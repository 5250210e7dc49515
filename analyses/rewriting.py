"""`rewrite` on held-out Upworthy headlines, one per test. It prints the versions, for reading."""

from pathlib import Path

import numpy as np
import pandas as pd

from analyses.study import CACHE, cached, data_folder, publish, upworthy_run
from analyses.variants import held_out, train_variant
from causaltext_generators import Model, intervals, rewrite
from causaltext_generators.data.splits import subsample
from causaltext_generators.evaluation.report import shown

DRAFTS = 100


def trained() -> Path:
    return train_variant(
        "gpt2", data_folder() / "upworthy.csv", CACHE / "rewriting" / "model", spec=upworthy_run(),
        base="distilbert/distilgpt2", pairs="test", settings={"epochs": 0.5, "feedback_steps": 0},
    )  # fmt: skip


def best_versions() -> pd.DataFrame:
    model = Model.load(trained())
    rows = held_out(model, data_folder() / "upworthy.csv", "test")
    found = pd.DataFrame({"draft": subsample(rows, len(rows)).drop_duplicates("unit").text[:DRAFTS]})
    found["version"] = ["".join(rewrite(model, draft, n=1).table.text) for draft in found.draft]
    judge = model._contents.judges.independent
    return found.assign(gain=judge.score(list(found.version)) - judge.score(list(found.draft)))


def main() -> None:
    found = cached("rewriting", best_versions)
    offered = found[found.version != ""]
    for each in offered.itertuples():
        print(f"{each.draft}\n{each.version}\n")
    appends = np.array([each.version.startswith(each.draft) for each in offered.itertuples()])
    kinds = {"Any": offered, "An edit in the draft": offered[~appends], "A last sentence": offered[appends]}
    rows = [
        {
            "Best version": name,
            f"Drafts, of {len(found)}": str(len(some)),
            "Independent judge prefers it": shown(dict(intervals.share(some.gain > 0, np.arange(len(some))))),
        }
        for name, some in kinds.items()
    ]
    publish("rewriting", rows, "generator-results.md")


if __name__ == "__main__":
    main()
