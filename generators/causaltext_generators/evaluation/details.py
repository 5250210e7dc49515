"""What is told of each model by itself: its confusion matrices, its features, and its likelihoods."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from causaltext.base.arrays import Codes
from causaltext.spec import Spec, has_features
from causaltext_generators import intervals
from causaltext_generators.adapter import Adapter, LikelihoodModel
from causaltext_generators.context.effect import context_effects
from causaltext_generators.data.prompts import TARGETS, Examples
from causaltext_generators.data.words import document, ngrams
from causaltext_generators.evaluation.measures import Measures, PerPrompt, verdicts
from causaltext_generators.evaluation.trial import Trial
from causaltext_generators.intervals import Measure, mean, share
from causaltext_generators.judges import Judges, target_codes
from causaltext_generators.model.perplexity import text_log_probs
from causaltext_generators.model.trained import Model
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.nn.weights import using


def confusion(trial: Trial, judges: Judges) -> dict[str, Any]:
    asked = target_codes([prompt.target for prompt in trial.prompts])
    return {
        name: {
            "matched": _counts(trial, trial.matched(asked), trial.matched(judged)),
            "crossed": _counts(trial, asked, judged),
        }
        for name, (judged, _) in verdicts(trial, judges).items()
    }


def _counts(trial: Trial, asked: Codes, judged: Codes) -> dict[str, dict[str, int]]:
    """Counts by the target that was asked for, and then by the judge's class."""
    codes = {target: TARGETS.index(target) for target in trial.targets}
    return {
        target: {name: int(np.sum((asked == row) & (judged == column))) for name, column in codes.items()}
        for target, row in codes.items()
    }


def features(trial: Trial, spec: Spec, real: pd.DataFrame) -> list[dict[str, Any]]:
    written, held = has_features(spec, trial.texts), has_features(spec, list(real.text))
    classes = {target: (real.target == target).to_numpy() for target in trial.targets}
    found = []
    for column, (feature, weight) in enumerate(zip(spec.features, spec.index.weights, strict=True)):
        has = trial.by_target(written[:, column])
        change = mean(has[-1] - has[0], trial.units, within=(-1, 1))
        found.append(
            {
                "name": feature.name,
                "label": feature.label,
                "weight": weight,
                "samples": {
                    name: share(each, trial.units) for name, each in zip(trial.targets, has, strict=True)
                },
                "real": {
                    name: share(held[rows, column], real.unit[rows]) if rows.any() else None
                    for name, rows in classes.items()
                },
                "high_less_low": change,
                "direction": _direction(change, weight),
            }
        )
    return found


def index(trial: Trial, spec: Spec) -> dict[str, Any]:
    scores = trial.by_target(spec.score(trial.texts))
    return {
        "samples": {name: mean(each, trial.units) for name, each in zip(trial.targets, scores, strict=True)},
        "high_less_low": mean(scores[-1] - scores[0], trial.units),
        "corpus_mean": spec.index.mean,
        "corpus_std": spec.index.std,
    }


def _direction(change: Measure, weight: float) -> str:
    if change.ci_low is None or change.ci_high is None or change.ci_low * change.ci_high <= 0:
        return "unclear"
    return "as_specified" if change.estimate * weight > 0 else "opposite"


def likelihoods(trial: Trial, model: Model, *, seed: int) -> tuple[dict[str, Any], Measures]:
    """Of the real texts, each under its own prompt. Perplexity per word can be set beside another model's."""
    if not isinstance(adapter := model._contents.adapter, LikelihoodModel):
        return {"perplexity": None, "perplexity_is_bound": False, "context_effect": {}}, {}
    real = model._as_taught(trial.real)
    with seeded(seed):
        final, tokens = text_log_probs(adapter, real)
    before = final
    if isinstance(adapter, Adapter):
        with seeded(seed), using(adapter, model._contents.reference):
            before, _ = text_log_probs(adapter, real)
    named = {"model": final, "likelihood_only": before, "ratio": final - before}
    found = {
        "perplexity": {name: intervals.perplexity(sums, tokens, trial.units) for name, sums in named.items()},
        "perplexity_is_bound": adapter.perplexity_is_bound,
        "context_effect": context_effects(adapter, real, trial.units, seed=seed),
    }
    if adapter.count_cut(real.prompts, real.texts):
        return found, {}
    words = np.array([len(document(text).words) + 1.0 for text in real.texts])
    # Averaged over the classes: one that follows from the index would give part of the text away.
    by_class = []
    for target in trial.targets:
        with seeded(seed):
            prompts = [replace(prompt, target=target) for prompt in real.prompts]
            by_class.append(text_log_probs(adapter, Examples(prompts, real.texts))[0])
    mixed = logsumexp(by_class, axis=0) - np.log(len(by_class))
    return found, {"word_perplexity": PerPrompt("perplexity", mixed, words)}


def diversity(trial: Trial) -> dict[str, dict[str, float | None]]:
    """Distinct words and word pairs over all of them. More words lower it, so both sides get equally many."""
    sides = {"samples": trial.matched(trial.written), "real": trial.real.texts}
    found = {}
    for size in (1, 2):
        runs = {
            side: [
                run for text in texts for run in ngrams([each.word for each in document(text).words], size)
            ]
            for side, texts in sides.items()
        }
        count = min(map(len, runs.values()))
        found[f"distinct_{size}"] = {
            side: len(set(some[:count])) / count if count else None for side, some in runs.items()
        }
    return found
