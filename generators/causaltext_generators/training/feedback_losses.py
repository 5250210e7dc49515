"""Feedback losses. Each is a function of text: one number per sample, and lower is better.

The metric and topic losses are equations 9 and 11 of the paper, with the minus sign that it omits. The
keyword and repetition losses are additions, without which feedback pulls texts off their prompts.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.spec import Spec
from causaltext_generators.data.grounding import fair_grounding
from causaltext_generators.data.prompts import Prompt
from causaltext_generators.data.words import keywords_used, repeated_pairs, repeated_share
from causaltext_generators.data.writable_features import RAMP_SPREAD
from causaltext_generators.judges import FastTextJudge, Judges, target_codes

# Takes the prompts, the sampled texts, and each prompt's real text if that is of the class asked for.
TextLoss: TypeAlias = Callable[[Sequence[Prompt], Sequence[str], Sequence[str | None]], Vector]

LOGIT_SPREAD = 1.0
CERTAIN = 0.995  # a quantile of a judge's certainty about real texts, beyond which a sample earns nothing
USUAL_REPETITION = 0.75  # a quantile of real texts
GROUNDED = 0.5  # more earns nothing, or a model would copy its story

REACH = 0.01  # the target term stops rewarding an index beyond this share of real texts
MEDIUM = 3  # a narrow class needs a steeper loss than the two that are open at one end
SMALLEST_PROBABILITY = 1e-3


def feedback_losses(spec: Spec, judges: Judges, real: Sequence[str]) -> dict[str, TextLoss]:
    """`real` holds texts that the judges were not fitted on."""
    causal = CausalLoss(spec)
    return {
        "metric": judge_loss(judges.metric, lambda some: target_codes([each.target for each in some]), real),
        "causal_target": causal.toward_target,
        "causal_reference": causal.toward_reference,
        "topic": judge_loss(judges.topic, lambda some: np.array([each.topic for each in some]), real),
        "keywords": missing_keywords,
        "repetition": repetition_loss(real),
    }


def judge_loss(
    judge: FastTextJudge, wanted: Callable[[Sequence[Prompt]], Codes], real: Sequence[str]
) -> TextLoss:
    """-log P(wanted | text), at a temperature that gives real texts' logits a fixed spread.

    A judge of a noisy outcome is never far from chance, so its own probabilities would need another weight
    for every corpus. Certainty beyond that of real texts earns nothing, which stops word stuffing.
    """
    judge = judge.even_handed(judge.priors(real))
    logits = judge.logits(real)
    temperature = float(np.sqrt(logits.var(axis=0).mean())) / LOGIT_SPREAD or 1.0
    least = -np.quantile(judge.log_probabilities(real, temperature=temperature).max(axis=1), CERTAIN)

    def loss(prompts: Sequence[Prompt], texts: Sequence[str], _: object) -> Vector:
        chances = judge.log_probabilities(texts, temperature=temperature)
        return np.maximum(-chances[np.arange(len(texts)), wanted(prompts)], least)

    return loss


def missing_keywords(prompts: Sequence[Prompt], texts: Sequence[str], _: object) -> Vector:
    """The share of its keywords that a text lacks. For a story, how far it is from being grounded enough."""

    def missing(prompt: Prompt, text: str) -> float:
        if prompt.story:
            return max(1 - fair_grounding(text, prompt.story) / GROUNDED, 0)
        return 1 - float(np.mean(keywords_used(text, prompt.keywords) or [True]))

    return np.array(list(map(missing, prompts, texts)), dtype=float)


def repetition_loss(real: Sequence[str]) -> TextLoss:
    """1 for a text that repeats content words, or pairs of any words, more than real texts usually do."""

    def shares(texts: Sequence[str]) -> Matrix:
        return np.array([(repeated_share(text), repeated_pairs(text)) for text in texts])

    usual = np.quantile(shares(real), USUAL_REPETITION, axis=0)
    return lambda _, texts, __: (shares(texts) > usual).any(axis=1).astype(float)


class CausalLoss:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        # A spec holds no texts, so their reach is that of its features occurring independently.
        shares, rng = [feature.mean_degree for feature in spec.features], np.random.default_rng(0)
        has = np.where(
            [feature.ramp is None for feature in spec.features],
            rng.random((20_000, len(shares))) < shares,
            rng.normal(shares, RAMP_SPREAD, (20_000, len(shares))).clip(0, 1),
        )
        ends = [*np.quantile(has @ spec.index.weights, [REACH, 1 - REACH]), 0, *spec.index.weights]
        self.reach = self._standardized(np.array([min(ends), max(ends)]))  # never short of one rare feature

    def toward_target(self, prompts: Sequence[Prompt], texts: Sequence[str], _: object) -> Vector:
        """-z for high, z for low and a multiple of |z| for medium, where z is the standardized index."""
        z = self._standardized(self.spec.score(texts))
        capped, targets = z.clip(*self.reach), np.array([prompt.target for prompt in prompts])
        return np.select([targets == "high", targets == "low"], [-capped, capped], MEDIUM * np.abs(z))

    def toward_reference(self, _: object, texts: Sequence[str], references: Sequence[str | None]) -> Vector:
        """Equation 10: the cross-entropy of the class probabilities that each text's features give,
        against those that its reference's features give. It is 0 for a text with no reference."""
        wanted = self.spec.class_probabilities(each or "" for each in references).to_numpy()
        found = self.spec.class_probabilities(texts).to_numpy().clip(SMALLEST_PROBABILITY)
        return -(wanted * np.log(found)).sum(axis=1) * [each is not None for each in references]

    def _standardized(self, index: Vector) -> Vector:
        return (index - self.spec.index.mean) / (self.spec.index.std or 1)
