"""Each measure prompt by prompt, so that two models' difference has a paired interval."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import Tokenizer

from causaltext.base.arrays import Codes, Mask, Vector
from causaltext.spec import Spec
from causaltext_generators import intervals
from causaltext_generators.data.words import document, keywords_used, repeated_share
from causaltext_generators.evaluation.raters import LanguageModel
from causaltext_generators.evaluation.trial import Trial
from causaltext_generators.intervals import Measure
from causaltext_generators.judges import Judges, target_codes
from causaltext_generators.model.storage import Contents

ROUGES = ("rouge1", "rouge2", "rougeL")
Kind: TypeAlias = Literal["share", "mean", "fraction", "perplexity"]  # a fraction is a mean from 0 to 1


@dataclass(frozen=True)
class PerPrompt:
    """The measure is the sum of `totals` over the sum of `counts`."""

    kind: Kind
    totals: Vector  # for a perplexity, log probabilities
    counts: Vector | int = 1

    def value(self, units: Codes) -> Measure:
        if self.kind == "perplexity":
            return intervals.perplexity(self.totals, self.counts, units)
        if self.kind == "fraction":
            return intervals.mean(self.totals, units, counts=self.counts, within=(0, 1))
        summary = intervals.share if self.kind == "share" else intervals.mean
        return summary(self.totals, units, counts=self.counts)

    def against(self, other: "PerPrompt", units: Codes) -> Measure:
        """The difference; for a perplexity, the ratio."""
        gaps = self._linearized() - other._linearized()
        if self.kind == "perplexity":
            return intervals.perplexity(gaps, 1, units)
        return intervals.mean(gaps, units, within=(-np.inf, np.inf) if self.kind == "mean" else (-1, 1))

    def _linearized(self) -> Vector:
        """One value per prompt, whose mean is the measure and whose spread gives its error."""
        counts = np.broadcast_to(self.counts, self.totals.shape)
        ratio = self.totals.sum() / counts.sum()
        return ratio + (self.totals - ratio * counts) / counts.mean()


Measures: TypeAlias = dict[str, PerPrompt]


def against(own: Measures, rival: Measures, units: Codes) -> dict[str, Measure]:
    return {key: values.against(rival[key], units) for key, values in own.items() if key in rival}


def verdicts(trial: Trial, judges: Judges) -> dict[str, tuple[Codes, Vector]]:
    """By judge: each sample's class, and its score."""
    logits, other = judges.metric.even_handed(judges.metric_priors).logits(trial.texts), judges.independent
    return {
        "fasttext": (logits.argmax(axis=1), logits[:, -1] - logits[:, 0]),
        "independent": (other.predict(trial.texts), other.score(trial.texts)),
    }


def control(trial: Trial, judges: Judges, spec: Spec) -> Measures:
    """Whether the samples follow their target. The paper's control accuracy is `matched`."""
    asked, found = target_codes([prompt.target for prompt in trial.prompts]), {}
    for judge, (classes, scores) in verdicts(trial, judges).items():
        low, *_, high = trial.by_target(scores)
        found[f"{judge}_crossed"] = _over_targets("share", trial, classes == asked)
        found[f"{judge}_matched"] = PerPrompt("share", trial.matched(classes == asked).astype(float))
        found[f"{judge}_prefers_high"] = PerPrompt("share", (1 + np.sign(high - low)) / 2)
    if spec.index.std:
        scores = spec.score(trial.texts)
        low, *_, high = trial.by_target(scores)
        found["index_lift"] = PerPrompt("mean", (high - low) / spec.index.std)
        places = [trial.targets.index(str(prompt.target)) for prompt in trial.prompts]
        fits = fitting_classes(scores, spec.score(trial.real.texts), len(trial.targets))
        found["spec_crossed"] = _over_targets("share", trial, fits[np.arange(len(places)), places])
    return found


def fitting_classes(scores: Vector, real: Vector, count: int) -> Mask:
    """(scores, classes), where the classes are `count` equal parts of the real texts, by their index.

    A tie with real texts counts half. An index so common that it is a class's median fits that class too."""
    below, up_to = ((sign(real, scores[:, None])).mean(axis=1)[:, None] for sign in (np.less, np.less_equal))
    medians = (np.arange(count) + 0.5) / count
    own = np.minimum((below + up_to) / 2 * count, count - 1).astype(int)
    return (own == np.arange(count)) | ((below < medians) & (medians < up_to))


def quality(trial: Trial, model: Contents, untouched: LanguageModel | None, *, progress: bool) -> Measures:
    """What can be asked of real texts too."""
    texts, topics = trial.texts, [prompt.topic for prompt in trial.prompts]
    repeats = np.array([repeated_share(text) for text in texts])
    found = {
        "on_topic": _over_targets("share", trial, model.judges.topic.predict(texts) == topics),
        "repeats_a_word": _over_targets("share", trial, repeats > 0),
        "repeated_share": _over_targets("fraction", trial, repeats),
        "words": _over_targets("mean", trial, [len(document(text).words) for text in texts]),
        "copies_whole": _over_targets("share", trial, model.seen.is_copy(texts)),
        "copies_run": _over_targets("share", trial, model.seen.borrows(texts)),
    }
    if untouched and any(texts):
        log_probs, tokens = untouched.log_probs(texts, progress=progress)
        found["fluency"] = _over_targets("perplexity", trial, log_probs, tokens)
    return found


def keywords(trial: Trial) -> Measures:
    """Over the prompts that have keywords."""
    pairs = zip(trial.texts, trial.prompts, strict=True)
    used = [keywords_used(text, prompt.keywords) for text, prompt in pairs]
    if not any(used):
        return {}
    return {
        "uses_keyword": _over_targets("share", trial, list(map(any, used)), list(map(bool, used))),
        "keyword_coverage": _over_targets("share", trial, list(map(sum, used)), list(map(len, used))),
    }


class _AnyScript(Tokenizer):
    """ROUGE's own rule, but for all letters and not only a to z."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.lower())


def rouge(trial: Trial) -> Measures:
    """F1 of each matched sample against its prompt's real text."""
    scorer = RougeScorer(ROUGES, tokenizer=_AnyScript())
    scores = list(map(scorer.score, trial.real.texts, trial.matched(trial.written)))
    return {
        name: PerPrompt("fraction", np.array([score[name].fmeasure for score in scores], dtype=float))
        for name in ROUGES
    }


def _over_targets(kind: Kind, trial: Trial, totals: ArrayLike, counts: ArrayLike = 1) -> PerPrompt:
    """From values for each sample. Those of one prompt are not independent."""
    both = np.broadcast_arrays(totals, counts)
    return PerPrompt(kind, *(trial.by_target(values).sum(axis=0).astype(float) for values in both))
