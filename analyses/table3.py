"""The paper's Table 3 on our data: its nine variants on Upworthy.

Budgets are in steps. Finished models and comparisons are kept; delete analyses/cache/table3 to start afresh.
Name parts to run only those.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from analyses.study import CACHE, data_folder, print_table, publish, upworthy_run
from analyses.variants import NO_CAUSAL, NO_METRIC, NO_TOPIC, train_variant
from causaltext_generators import compare
from causaltext_generators.evaluation.report import Comparison, cell

FOLDER, PAGE, BASE = CACHE / "table3", "ablations.md", "distilbert/distilgpt2"
PROMPTS = 300
AS_IN_THE_PAPER = {"classes": "outcome"}
SHARED = AS_IN_THE_PAPER | {"leaning": False, "epochs": 1}
FEEDBACK_STEPS = 60  # with the shared stage, about the arithmetic of the baseline's two epochs
GPT2 = {
    "control": NO_CAUSAL | NO_METRIC | NO_TOPIC,
    "topic": NO_CAUSAL | NO_METRIC,
    "metric": NO_CAUSAL | NO_TOPIC,
    "metric-topic": NO_CAUSAL,
    "causal": {},
}
# The paper's control, in percent: Webhose participation and replies, then NYT comments and recommendations.
PAPER = {
    "gpt2-baseline": (51.93, 51.79, 37.24, 39.49),
    "gpt2-control": (54.91, 55.40, 49.32, 45.37),
    "gpt2-topic": (59.94, 59.87, 49.85, 46.02),
    "gpt2-metric": (61.79, 61.18, 52.10, 51.12),
    "gpt2-metric-topic": (62.78, 60.17, 53.82, 53.66),
    "gpt2-causal": (69.86, 68.27, 54.36, 53.96),
    "cvae-baseline": (51.37, 50.58, 39.12, 37.06),
    "cvae-metric": (54.43, 56.14, 44.42, 43.21),
    "cvae-causal": (55.66, 60.00, 54.59, 59.54),
}
COLUMNS = {
    "fasttext_matched": "fastText, matched",
    "fasttext_crossed": "fastText, crossed",
    "independent_matched": "Independent, matched",
    "independent_prefers_high": "Independent prefers high",
    "index_lift": "Index, high less low",
    "word_perplexity": "Perplexity per word",
    "rougeL": "ROUGE-L",
}
GAINS = [key for key in COLUMNS if key != "rougeL"]


def upworthy_gpt2(folder: Path, data: Path) -> list[Path]:
    options: dict[str, Any] = {"spec": upworthy_run(), "base": BASE}
    shared = train_variant(
        "gpt2", data, folder / "gpt2-shared", settings=SHARED | {"feedback_steps": 0}, **options
    )
    return [
        train_variant(
            "gpt2", data, folder / "gpt2-baseline", presets="baseline", settings={"epochs": 2}, **options
        ),
        *(
            train_variant(
                "gpt2",
                data,
                folder / f"gpt2-{name}",
                after=shared,
                settings=SHARED | settings | {"feedback_steps": FEEDBACK_STEPS},
                **options,
            )
            for name, settings in GPT2.items()
        ),
    ]


def upworthy_cvae(folder: Path, data: Path) -> list[Path]:
    return [
        train_variant(
            "cvae", data, folder / f"cvae-{name}", spec=upworthy_run(), presets=name, settings=AS_IN_THE_PAPER
        )
        for name in ("baseline", "metric", "causal")
    ]


PARTS: dict[str, Callable[[Path, Path], list[Path]]] = {
    "upworthy-gpt2": upworthy_gpt2,
    "upworthy-cvae": upworthy_cvae,
}


def run(part: str) -> Comparison:
    data = data_folder() / "upworthy.csv"
    if not (stored := FOLDER / part / "comparison.json").exists():
        models = PARTS[part](FOLDER / "upworthy", data)
        compare(models, data, out=stored.parent, prompts=PROMPTS, language_model=BASE)
    return json.loads(stored.read_bytes())


def value_rows(found: Comparison) -> list[dict[str, str]]:
    return [
        {"Variant": f"`{name}`", "The paper, matched": ", ".join(f"{each:.0f}" for each in PAPER[name])}
        | {title: cell(model, key)[0] for key, title in COLUMNS.items()}
        for name, model in found["models"].items()
    ]


def gain_rows(found: Comparison) -> list[dict[str, str]]:
    """The causal variant against the baseline, and against the variant that lacks only the causal parts."""
    *rivals, causal = found["models"]
    return [
        {"Paired difference": f"`{causal}` less `{rival}`"}
        | {COLUMNS[key]: cell(found["models"][causal], key, rival)[1] or "not measured" for key in GAINS}
        for rival in dict.fromkeys((rivals[0], rivals[-1]))
    ]


def main() -> None:
    for part in sys.argv[1:] or PARTS:
        run(part)
    if all((FOLDER / part).exists() for part in PARTS):
        found = list(map(run, PARTS))
        publish("upworthy", [row for each in found for row in value_rows(each)], PAGE)
        print_table("upworthy gains", [row for each in found for row in gain_rows(each)])


if __name__ == "__main__":
    main()
