"""Does the text follow its target (the paper's control accuracy, and Figures 5 and 6), and at what cost?"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import Tokenizer

from causaltext.base.arrays import Codes, Vector
from causaltext.spec import Spec, has_features
from causaltext_generators import intervals
from causaltext_generators.adapter import Adapter, LikelihoodModel
from causaltext_generators.context.effect import context_effects
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.prompts import TARGETS
from causaltext_generators.data.words import document, keywords_used, ngrams, repeated_share
from causaltext_generators.evaluation.trial import Trial
from causaltext_generators.intervals import Measure, mean, share
from causaltext_generators.judges import Judges, target_codes
from causaltext_generators.model.perplexity import text_log_probs
from causaltext_generators.model.storage import Contents
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.nn.weights import Weights, using

ROUGES = ("rouge1", "rouge2", "rougeL")


def overall(trial: Trial, hits: np.ndarray | list) -> Measure:
    """The share of all samples. Those of one prompt are not independent."""
    return share(trial.by_target(hits).sum(axis=0), trial.units, counts=len(trial.targets))


def verdicts(trial: Trial, judges: Judges) -> dict[str, tuple[Codes, Vector]]:
    """By judge: each sample's class, and for each prompt whether high outscores low, a tie counting half."""

    def prefers_high(scores: Vector) -> Vector:
        low, *_, high = trial.by_target(scores)
        return (1 + np.sign(high - low)) / 2

    logits, other = judges.metric.even_handed(judges.metric_priors).logits(trial.texts), judges.independent
    return {
        "fasttext": (logits.argmax(axis=1), prefers_high(logits[:, -1] - logits[:, 0])),
        "independent": (other.predict(trial.texts), prefers_high(other.score(trial.texts))),
    }


def control(trial: Trial, judges: Judges) -> dict[str, Any]:
    asked = target_codes([prompt.target for prompt in trial.prompts])
    return {
        name: {
            "matched": share(trial.matched(judged == asked), trial.units),
            "crossed": overall(trial, judged == asked),
            "prefers_high": share(preferred, trial.units),
            "confusion": {
                "matched": _confusion(trial, trial.matched(asked), trial.matched(judged)),
                "crossed": _confusion(trial, asked, judged),
            },
        }
        for name, (judged, preferred) in verdicts(trial, judges).items()
    }


def _confusion(trial: Trial, asked: Codes, judged: Codes) -> dict[str, dict[str, int]]:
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


class _AnyScript(Tokenizer):
    """ROUGE's own rule, but for all letters and not only a to z."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.lower())


def likelihoods(trial: Trial, model: Contents, *, seed: int) -> dict[str, Any]:
    """Perplexity and context effects on the real texts, each under its own prompt and class."""
    if not isinstance(adapter := model.adapter, LikelihoodModel):
        return {"perplexity": None, "perplexity_is_bound": False, "context_effect": {}}
    return {
        "perplexity": perplexities(trial, adapter, model.reference, seed=seed),
        "perplexity_is_bound": adapter.perplexity_is_bound,
        "context_effect": context_effects(adapter, trial.real, trial.units, seed=seed),
    }


def perplexities(
    trial: Trial, adapter: LikelihoodModel, reference: Weights, *, seed: int
) -> dict[str, Measure]:
    with seeded(seed):
        final, tokens = text_log_probs(adapter, trial.real)
    before = final
    if isinstance(adapter, Adapter):
        with seeded(seed), using(adapter, reference):
            before, _ = text_log_probs(adapter, trial.real)
    named = {"model": final, "likelihood_only": before, "ratio": final - before}
    return {name: intervals.perplexity(each, tokens, trial.units) for name, each in named.items()}


def rouge_scores(trial: Trial) -> dict[str, Vector]:
    """F1 of each matched sample against its prompt's real text."""
    scorer = RougeScorer(ROUGES, tokenizer=_AnyScript())
    scores = list(map(scorer.score, trial.real.texts, trial.matched(trial.written)))
    return {name: np.array([each[name].fmeasure for each in scores], dtype=float) for name in ROUGES}


def rouge(trial: Trial) -> dict[str, Measure]:
    return {name: mean(scores, trial.units, within=(0, 1)) for name, scores in rouge_scores(trial).items()}


def keywords(trial: Trial) -> dict[str, Measure | None]:
    """Over the prompts that have keywords."""
    used = [
        keywords_used(text, prompt.keywords) for prompt, text in zip(trial.prompts, trial.texts, strict=True)
    ]
    asked, hits, some = (trial.by_target(list(map(count, used))).sum(axis=0) for count in (len, sum, any))
    if not (rows := asked > 0).any():
        return {"uses_any": None, "coverage": None}
    return {
        "uses_any": share(some[rows], trial.units[rows], counts=len(trial.targets)),
        "coverage": share(hits[rows], trial.units[rows], counts=asked[rows]),
    }


def repetition(trial: Trial) -> dict[str, Any]:
    written, real = (
        np.array([repeated_share(text) for text in each]) for each in (trial.texts, trial.real.texts)
    )
    return {
        "repeats_a_word": {"samples": overall(trial, written > 0), "real": share(real > 0, trial.units)},
        "repeated_share": _means(trial, written, real, most=1),
    }


def length(trial: Trial) -> dict[str, Measure]:
    """In words."""
    written, real = ([len(document(text).words) for text in each] for each in (trial.texts, trial.real.texts))
    return _means(trial, written, real, most=np.inf)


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


def copying(trial: Trial, seen: Seen) -> dict[str, dict[str, Measure]]:
    checks: dict[str, Callable[[Sequence[str]], np.ndarray]] = {"whole": seen.is_copy, "run": seen.borrows}
    return {
        name: {
            "samples": overall(trial, check(trial.texts)),
            "real": share(check(trial.real.texts), trial.units),
        }
        for name, check in checks.items()
    }


def _means(
    trial: Trial, written: np.ndarray | list, real: np.ndarray | list, most: float
) -> dict[str, Measure]:
    return {
        "samples": mean(trial.by_target(written).mean(axis=0), trial.units, within=(0, most)),
        "real": mean(real, trial.units, within=(0, most)),
    }
