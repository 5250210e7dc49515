"""The conditioned GPT-2 on Upworthy: train, evaluate and publish. Run it on an idle machine.

Finished commands are not repeated. Delete the folder to start afresh.
"""

import json
import re
import sys
from pathlib import Path

from analyses.performance import UPWORTHY_OPTIONS, measure
from analyses.study import CACHE, data_folder, publish
from analyses.variants import GRADIENTS_ONLY
from causaltext_generators.evaluation import report
from causaltext_generators.evaluation.report import shown
from causaltext_generators.model.storage import load_card

PAGE, MINUTES, SAMPLES = "generator-results.md", 45, 6


def run(folder: Path, name: str, arguments: list[str | Path]) -> dict[str, str]:
    """One command's row of time and memory."""
    if not (record := folder / f"{name}.timing.json").exists():
        record.write_text(json.dumps(measure([name, *map(str, arguments)])))
    seconds, peak = json.loads(record.read_text())
    return {"Command": f"`{name}`", "Minutes": f"{seconds / 60:.1f}", "Peak memory, GB": f"{peak / 1e9:.1f}"}


def table(headings: tuple[str, ...], rows: list) -> list[dict[str, str]]:
    return [dict(zip(headings, row, strict=True)) for row in rows]


def as_markdown(text: str) -> str:
    return re.sub(r"([|*_`<\[\\])", r"\\\1", " ".join(text.split()))


def main() -> None:
    folder, data = (
        Path(sys.argv[1]) if len(sys.argv) > 1 else CACHE / "generation",
        data_folder() / "upworthy.csv",
    )
    analysis, model, evaluation = folder / "run", folder / "model", folder / "evaluation"
    folder.mkdir(parents=True, exist_ok=True)
    if not analysis.exists():
        run(folder, "analyze", [data, *UPWORTHY_OPTIONS, "--out", analysis])
    budget = ["--base", "distilbert/distilgpt2", "--minutes", str(MINUTES)]
    budget += [f"--set={name}={value}" for name, value in GRADIENTS_ONLY.items()]
    training = run(folder, "train", ["gpt2", data, "--spec", analysis / "spec.json", "--out", model, *budget])
    # The trainer's own clock runs on through a resumed training, which the last command's does not.
    training["Minutes"] = f"{load_card(model).history[-1].seconds / 60:.1f}"
    timings = [training, run(folder, "evaluate", [model, data, "--out", evaluation])]
    publish("generation", timings, "performance.md")

    found = json.loads((evaluation / "evaluation.json").read_text("utf-8"))
    targets = found["targets"]
    publish("control", table(("Measure", *report.CONTROL_HEADINGS), report.control_rows(found)), PAGE)

    def rates(feature: dict, target: str) -> str:
        return "{} ({})".format(
            *(shown(feature[side][target], interval=False) for side in ("samples", "real"))
        )

    features = [
        (
            each["label"],
            "raises" if each["weight"] > 0 else "lowers",
            *(rates(each, target) for target in targets),
            shown(each["high_less_low"], "{:+.0%}").replace("%", ""),
        )
        for each in found["features"]
    ]
    publish("features", table(("Having", "Spec", *targets, "High less low, points"), features), PAGE)
    perplexity = found["perplexity"]
    text = [
        ("Held-out perplexity", "", shown(perplexity["model"], report.NUMBER)),
        ("The same before feedback", "", shown(perplexity["likelihood_only"], report.NUMBER)),
        ("Their ratio", "", shown(perplexity["ratio"], "{:.3f}")),
        *report.quality_rows(found),
    ]
    publish("text", table(("Measure", "Samples", "Real texts"), text), PAGE)
    samples = [
        (as_markdown(", ".join(each["keywords"])), *(as_markdown(each["written"][name]) for name in targets))
        for each in found["samples"][:SAMPLES]
    ]
    publish("samples", table(("Keywords", *targets), samples), PAGE)


if __name__ == "__main__":
    main()
