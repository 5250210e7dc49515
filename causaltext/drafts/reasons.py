"""What a draft's features add to its index, with intervals, and what to change."""

from collections.abc import Iterable, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from causaltext.base.arrays import Matrix
from causaltext.effects.inference.significance import ALPHA
from causaltext.features.definition import Definition
from causaltext.features.document import Document
from causaltext.features.word_lists import WordList
from causaltext.spec import Spec

MAX_WORDS, LIST_WORDS, MAX_EDITS = 8, 3, 3
MARKED = 0.9  # of a concept's ramp, which few texts pass; below it, a reader would not see the concept


def gaps(spec: Spec, contrasts: Matrix, *, comparisons: int = 1) -> list[dict[str, float]]:
    """For each row of (rows, terms), its weighted sum and a 95% interval, for `comparisons` at once.

    The interval is for the average of all texts with those features, and not for any one of them.
    """
    errors = np.sqrt(np.maximum(((contrasts @ spec.term_covariance) * contrasts).sum(axis=1), 0))
    margins = errors * _quantile(spec, 1 - ALPHA / 2 / max(comparisons, 1))
    estimates = contrasts @ spec.term_weights + 0.0
    return [
        {"change": estimate, "ci_low": estimate - margin, "ci_high": estimate + margin}
        for estimate, margin in zip(estimates.tolist(), margins.tolist(), strict=True)
    ]


def scaled(gap: Mapping[str, float], factor: float) -> dict[str, float]:
    low, high = sorted(factor * gap[end] + 0.0 for end in ("ci_low", "ci_high"))
    return {"change": factor * gap["change"] + 0.0, "ci_low": low, "ci_high": high}


def _quantile(spec: Spec, level: float) -> float:
    """Of the t distribution that the widest single effect's interval implies, since clusters may be few."""
    normal, usual = NormalDist().inv_cdf, 1 - ALPHA / 2
    if all(feature.shrunk for feature in spec.features):  # their errors allow for that already
        return normal(level)
    widths = [(each.ci_high - each.ci_low) / 2 / each.std_error for each in spec.features if each.std_error]
    if (widening := max([normal(usual), *widths]) / normal(usual)) < 1.01:
        return widening * normal(level)
    from scipy.special import stdtridf, stdtrit  # slow to import, and seldom needed

    return float(stdtrit(stdtridf(usual, max(widths)), level))


class Reasons:
    """Of one feature, with the effect that it has on the drafts at hand."""

    def __init__(
        self, definition: Definition, effect: dict[str, float], weight: float, usual: float, sign: int
    ) -> None:
        self.definition, self.effect, self.weight, self.usual = definition, effect, weight, usual
        self.feature = definition.feature()
        self.list = WordList(definition.words) if definition.ramp and definition.words else None
        self.merit = sign * effect["change"]  # above zero if the feature helps

    @classmethod
    def of_feature(cls, spec: Spec, column: int) -> "Reasons":
        feature = spec.features[column]
        effect = gaps(spec, np.eye(len(spec.term_weights))[[column]])[0]
        if (size := feature.shrunk) and not feature.ramp:
            effect = {"change": size.estimate, "ci_low": size.ci_low, "ci_high": size.ci_high}
        return cls(feature, effect, spec.index.weights[column], feature.mean_degree, spec.outcome.sign)

    def explain(self, document: Document, value: float, degree: float) -> tuple[dict | None, dict | None]:
        """What the feature does to the draft, and the edit that would gain from it. Either may be None."""
        if self.list:
            return self._explain_list(self.list, document, value, degree)
        if self.definition.ramp:
            return self._explain_leaning(value, degree)
        name, label = self.definition.name, self.definition.label
        if not degree:
            return None, {
                "feature": name,
                "advice": f"Use {label}",
                **self.effect,
            } if self.merit > 0 else None
        spans = self.feature.find(document) if self.feature and self.feature.find else []
        words = list(dict.fromkeys(document.text[start:end][:40] for start, end in spans if end > start))
        reason = {
            "feature": name,
            "label": label,
            "change": self.effect["change"],
            "words": words[:MAX_WORDS],
        }
        return reason, {
            "feature": name,
            "advice": f"Avoid {label}",
            **scaled(self.effect, -1),
        } if self.merit < 0 else None

    def _explain_leaning(self, value: float, degree: float) -> tuple[dict | None, dict | None]:
        """Every text leans toward a concept by some degree, so only a marked one is a reason."""
        name, label, beyond = self.definition.name, self.definition.label, degree - self.usual
        if value <= self.definition.cut or degree < max(MARKED, self.usual):
            return None, None
        reason = {"feature": name, "label": label, "change": self.weight * beyond, "words": []}
        edit = {"feature": name, "advice": f"Avoid {label}", **scaled(self.effect, -beyond)}
        return reason, edit if self.merit < 0 else None

    def _explain_list(
        self, words: WordList, document: Document, value: float, degree: float
    ) -> tuple[dict | None, dict | None]:
        def written(spans: dict[str, tuple[int, int]]) -> list[str]:
            return list(dict.fromkeys(document.text[start:end] for start, end in spans.values()))

        name, change = self.definition.name, self.weight * (degree - self.usual)
        leading = words.strongest(document, degree - self.usual, LIST_WORDS)
        label = "its words, against an average text's"
        reason = {"feature": name, "label": label, "change": change, "words": written(leading)}
        worst = words.strongest(document, -self.merit, LIST_WORDS)
        without = self.definition.degree(np.array(value - sum(words.weights[each] for each in worst)))
        advice = f"Try other words for {', '.join(f'“{each}”' for each in written(worst))}"
        # The list was tested as a whole, so no interval holds for a few of its words.
        gain = {"change": self.weight * (float(without) - degree), "ci_low": None, "ci_high": None}
        return reason, {"feature": name, "advice": advice, **gain} if gain["change"] else None


def explain(terms: Iterable[tuple[Reasons, float, float]], document: Document, sign: int) -> dict[str, Any]:
    """Each of the `terms` comes with the draft's value and degree."""
    found = [term.explain(document, value, degree) for term, value, degree in terms]
    reasons = sorted((each for each, _ in found if each), key=lambda each: -abs(each["change"]))
    edits = sorted((each for _, each in found if each), key=lambda each: -sign * each["change"])
    return {
        "helps": [each for each in reasons if sign * each["change"] > 0],
        "hurts": [each for each in reasons if sign * each["change"] < 0],
        "edits": edits[:MAX_EDITS],
    }
