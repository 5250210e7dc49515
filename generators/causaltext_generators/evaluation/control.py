"""Does the text follow its target? The paper's control accuracy, and its Figures 5 and 6."""

from typing import Any

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes, Vector
from causaltext.spec import Spec, has_features
from causaltext_generators.data.prompts import TARGETS
from causaltext_generators.evaluation.trial import Trial
from causaltext_generators.intervals import Measure, mean, share
from causaltext_generators.judges import Judges, target_codes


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
        change = mean(has[-1] - has[0], trial.units)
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
