"""Does the causal loss beat the metric loss alone? In the simulated posts, any text's true outcome is known.

Finished models are kept. Delete analyses/cache/decoy to start afresh.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

import causaltext
from analyses.study import CACHE, cached, publish
from analyses.variants import NO_CAUSAL, NO_METRIC, train_variant
from causaltext.features.builtin import BUILT_IN
from causaltext.simulate.posts import DECOY, EFFECTS, expected_comments, simulate_posts
from causaltext_generators import Model
from causaltext_generators.data.words import document
from causaltext_generators.evaluation.trial import held_out_rows, run_trial
from causaltext_generators.model.trained import TEMPERATURE
from causaltext_generators.nn.sampling import seeded

FOLDER, POSTS, SEEDS, PROMPTS = CACHE / "decoy", 5000, range(3), 400
# A random base knows nothing that low-rank tuning could build on.
FROM_SCRATCH = {"rank": 0, "learning_rate": 0.005, "control_learning_rate": 0.005, "epochs": 4}
# At the first stage's rate, noise alone moves whatever no loss holds in place.
GENTLY = {"control_learning_rate": 0.001, "feedback_steps": 150}
LIKELIHOOD_ONLY = "Likelihood only"
FEEDBACK = {"Metric only": GENTLY | NO_CAUSAL, "Causal only": GENTLY | NO_METRIC, "Metric and causal": GENTLY}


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


def lifts(folder: Path, posts: pd.DataFrame) -> pd.DataFrame:
    """For each test prompt, the text for high less the text for low."""
    model = Model.load(folder)
    _, rows, _ = held_out_rows(model, posts)
    trial = run_trial(model, rows, prompts=PROMPTS, temperature=TEMPERATURE, seed=0, progress=False)
    values = {name: [BUILT_IN[name].measure(document(text)) > 0 for text in trial.texts] for name in EFFECTS}
    values["lift"] = list(expected_comments(trial.texts))
    written = {name: trial.by_target(each).astype(float) for name, each in values.items()}
    found = pd.DataFrame({name: each[-1] - each[0] for name, each in written.items()})
    found["writing"] = found[list(EFFECTS)] @ np.array(list(EFFECTS.values()))
    return found.assign(subject=found.lift - found.writing)


def run(seed: int, posts: pd.DataFrame, spec: Path) -> pd.DataFrame:
    base = small_base(FOLDER / f"base-{seed}", seed)

    def trained(name: str, settings: dict, after: Path | None = None) -> Path:
        out = FOLDER / f"{name.lower().replace(' ', '-')}-{seed}"
        options = {"spec": spec, "settings": FROM_SCRATCH | settings, "topic_column": "topic", "seed": seed}
        return train_variant("gpt2", posts, out, after=after, base=base, **options)

    models = {LIKELIHOOD_ONLY: trained(LIKELIHOOD_ONLY, {"feedback_steps": 0})}
    models |= {name: trained(name, settings, models[LIKELIHOOD_ONLY]) for name, settings in FEEDBACK.items()}
    return pd.concat(lifts(folder, posts).assign(losses=name, seed=seed) for name, folder in models.items())


def row(name: str, found: pd.DataFrame) -> dict[str, str]:
    by_seed = found.groupby("seed").mean(numeric_only=True)

    def shown(column: str, scale: int = 1, form: str = "+.1f") -> str:
        values = scale * by_seed[column]
        return f"{values.mean():{form}} ({', '.join(format(each, form) for each in values)})"

    return {
        "Losses": name,
        "True lift, comments": shown("lift"),
        "From the writing": shown("writing"),
        "From changing the subject": shown("subject"),
        "Decoy, points": shown(DECOY, 100, "+.0f"),
    }


def main() -> None:
    posts, spec = simulate_posts(POSTS, seed=0), FOLDER / "run" / "spec.json"
    if not spec.exists():
        causaltext.analyze(posts, text="text", outcome="comments", out=spec.parent)
    print("The spec has:", ", ".join(feature.name for feature in causaltext.Spec.load(spec).features))
    found = pd.concat(cached(f"decoy {seed}", partial(run, seed, posts, spec)) for seed in SEEDS)
    publish("decoy", [row(name, each) for name, each in found.groupby("losses", sort=False)], "ablations.md")


if __name__ == "__main__":
    main()
