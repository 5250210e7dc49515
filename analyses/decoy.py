"""Does the causal loss beat the metric loss alone? In the simulated posts, any text's true outcome is known.

Finished models are kept. Delete analyses/cache/decoy* to start afresh.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

import causaltext
from analyses.study import CACHE, cached, publish
from analyses.variants import NO_CAUSAL, NO_FEEDBACK, held_out, train_variant
from causaltext.features.builtin import BUILT_IN
from causaltext.simulate.posts import DECOY, expected_comments, simulate_posts
from causaltext_generators import Model, intervals
from causaltext_generators.data.words import document
from causaltext_generators.evaluation.report import shown
from causaltext_generators.model.trained import TEMPERATURE
from causaltext_generators.nn.sampling import seeded

FOLDER, POSTS, SEEDS, DRAWS = CACHE / "decoy", 5000, range(6), 3
# A random base knows nothing that low-rank tuning could build on.
FROM_SCRATCH = {"rank": 0, "learning_rate": 0.005, "control_learning_rate": 0.005, "epochs": 2}
# At the first stage's rate, noise alone moves whatever no loss holds in place.
GENTLY = {"control_learning_rate": 0.001, "feedback_steps": 100}
OUTCOME, METRIC_ONLY = "Likelihood, by the outcome's classes", "The same, then the metric loss"
INDEX, DEFAULT = "Likelihood, by the index's classes", "The same, then all losses: the default"
# By variant: its settings, and the one whose likelihood stage it goes on from.
VARIANTS: dict[str, tuple[dict[str, Any], str | None]] = {
    OUTCOME: (NO_CAUSAL | NO_FEEDBACK, None),
    METRIC_ONLY: (NO_CAUSAL | GENTLY, OUTCOME),
    INDEX: (NO_FEEDBACK, None),
    DEFAULT: (GENTLY, INDEX),
}


def small_base(folder: Path, seed: int) -> Path:
    """An untrained GPT-2 of two layers, whose tokens are the words of other simulated posts."""
    end, pieces = "<|endoftext|>", ByteLevelBPETokenizer()
    texts = (f" {text}" for text in simulate_posts(1000, seed=1).text)
    pieces.train_from_iterator(texts, 1000, special_tokens=[end], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token=end).save_pretrained(folder)
    shape: dict[str, Any] = {
        "n_positions": 128,
        "n_embd": 64,
        "n_layer": 2,
        "n_head": 4,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    with seeded(seed):
        GPT2LMHeadModel(GPT2Config(vocab_size=pieces.get_vocab_size(), **shape)).save_pretrained(folder)
    return folder


def lifts(folder: Path, posts: pd.DataFrame, part: str = "test") -> dict[str, float]:
    """The mean over texts written for high, less that for low."""
    model = Model.load(folder)
    prompts, means = DRAWS * model._contents.prompter.prompts(held_out(model, posts, part)), []
    for target in ("high", "low"):
        asked = [replace(each, target=target) for each in prompts]
        texts = [each.text for each in model._write(asked, temperature=TEMPERATURE, seed=0)]
        decoy = [BUILT_IN[DECOY].measure(document(text)) > 0 for text in texts]
        means.append(np.array([expected_comments(texts).mean(), 100 * np.mean(decoy)]))
    return dict(zip(("lift", "decoy"), means[0] - means[1], strict=True))


def run(name: str, seed: int, posts: pd.DataFrame, spec: Path) -> pd.DataFrame:
    if not (base := FOLDER / f"base-{seed}").exists():
        small_base(base, seed)

    def trained(label: str) -> Path:
        settings, first = VARIANTS[label]
        return train_variant(
            "gpt2", posts, FOLDER / f"{label}-{seed}", after=trained(first) if first else None, base=base,
            spec=spec, settings=FROM_SCRATCH | settings, topic_column="topic", seed=seed,
        )  # fmt: skip

    return pd.DataFrame([{"losses": name, "seed": seed, **lifts(trained(name), posts)}])


def row(name: str, found: pd.DataFrame) -> dict[str, str]:
    """`found` has a row for each seed, and a column for each measure and variant."""

    def cell(measure: str) -> str:
        return shown(dict(intervals.mean(found[measure, name], found.index)), "{:+.1f}")

    return {
        "Training": name,
        "True lift, comments": cell("lift"),
        "Decoy, points": cell("decoy"),
        "Its largest size in one seed": f"{found['decoy', name].abs().max():.1f}",
    }


def main() -> None:
    posts, spec = simulate_posts(POSTS, seed=0), FOLDER / "run" / "spec.json"
    if not spec.exists():
        causaltext.analyze(posts, text="text", outcome="comments", out=spec.parent)
    print("The spec has:", ", ".join(feature.name for feature in causaltext.Spec.load(spec).features))
    results = [
        cached(f"decoy {name} {seed}", partial(run, name, seed, posts, spec))
        for seed in SEEDS
        for name in VARIANTS
    ]
    found = pd.concat(results).pivot(index="seed", columns="losses")
    publish("decoy", [row(name, found) for name in VARIANTS], "ablations.md")


if __name__ == "__main__":
    main()
