"""How long a writer waits for `score` and `rewrite`, start-up included. Run it on an idle machine."""

import subprocess
import tempfile
from pathlib import Path

from analyses.performance import measure
from analyses.scale import joined_headlines
from analyses.study import CACHE, data_folder, publish, upworthy_run
from causaltext import Analysis
from causaltext.run.index import fit_index
from causaltext.run.selection import spec_feature
from causaltext_generators import train

DRAFT = "Are You Rolling In The Dough? No? Then Here's A Graph That Might Make You Pretty Angry."


def save_spec_with_nouns(path: Path) -> None:
    """No part of speech is significant on Upworthy, so one is added."""
    analysis = Analysis.load(upworthy_run())
    nouns = next(each for each in analysis.run.findings if each.definition.name == "noun_share")
    features = (*analysis.spec.features, spec_feature(nouns))
    index = fit_index(analysis.run.design, features, seed=0)
    analysis.spec.model_copy(update={"features": features, "index": index}).save(path)


def trained() -> Path:
    if not ((folder := CACHE / "rewriting") / "model.json").exists():
        train(
            "gpt2", data_folder() / "upworthy.csv", out=folder, spec=upworthy_run(),
            base="distilbert/distilgpt2", pairs="test", settings={"epochs": 0.5, "feedback_steps": 0},
        )  # fmt: skip
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        save_spec_with_nouns(tagging := Path(name) / "spec.json")
        joined_headlines(100_000).to_csv(drafts := Path(name) / "drafts.csv", index=False)
        many: list[str | Path] = ["--file", drafts, "--text", "text", "--json"]
        commands: dict[str, list[str | Path]] = {
            "`score` one draft": ["score", upworthy_run(), DRAFT],
            "The same with a part-of-speech feature": ["score", tagging, DRAFT],
            "`score --json` 100,000 headlines": ["score", upworthy_run(), *many],
            "The same with that feature": ["score", tagging, *many],
            "`rewrite` one headline with distilgpt2": ["rewrite", trained(), DRAFT],
        }
        rows = [
            {"Command": title, "Seconds": f"{measure(list(map(str, each)), subprocess.DEVNULL)[0]:.1f}"}
            for title, each in commands.items()
        ]
    publish("drafts", rows, "performance.md")


if __name__ == "__main__":
    main()
