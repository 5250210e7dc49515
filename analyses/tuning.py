"""`train hf` on Upworthy's stories and headlines, before and after feedback, on a small budget."""

import json
from typing import Any

import pandas as pd

from analyses import writing
from analyses.study import CACHE, publish
from analyses.variants import train_variant
from causaltext.spec import Spec
from causaltext_generators import compare
from causaltext_generators.evaluation.report import SCORE, shown

BASE, FOLDER, PROMPTS = "HuggingFaceTB/SmolLM2-135M-Instruct", CACHE / "tuning", 30
SETTINGS = {"epochs": 0.075, "feedback_steps": 16, "max_perplexity_rise": 0.2}


def main() -> None:
    table = writing.parts()["run"].drop(columns="unit").dropna()
    options: dict[str, Any] = {"spec": Spec.load(writing.run()), "base": BASE, "story": "story"}
    causal = train_variant("hf", table, FOLDER / "causal", settings=SETTINGS, **options)
    other = train_variant(
        "hf", table, FOLDER / "other", after=causal, settings=SETTINGS | {"feedback_steps": 0}, **options
    )
    if not (file := FOLDER / "comparison.json").exists():
        compare([other, causal], table, prompts=PROMPTS, out=FOLDER)
    found, story_of = (
        json.loads(file.read_bytes()),
        dict(zip(table.headline.str.strip(), table.story, strict=True)),
    )
    items = [
        {"story": story_of[sample["real"]], "text": texts["high"], "model": name}
        for sample in found["samples"]
        if sample["real"] in story_of
        for name, texts in sample["written"].items()
    ]
    labels = writing.labelled(pd.DataFrame(items), "tuned")
    rows = [
        {
            "Losses": title,
            "Crossed control, fastText": shown(
                (own := found["models"][name]["measures"])["fasttext_crossed"]
            ),
            "Independent judge prefers high": shown(own["independent_prefers_high"]),
            "Index, high less low": shown(own["index_lift"], SCORE),
            "Makes sense": writing.rate(labels.sense[labels.model == name] == 1)
            if labels.sense.any()
            else "not labelled",
        }
        for name, title in (("other", "Likelihood only"), ("causal", "All"))
    ]
    publish("tuning", rows, writing.PAGE)


if __name__ == "__main__":
    main()
