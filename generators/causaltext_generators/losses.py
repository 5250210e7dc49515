"""Feedback losses. Each is a function of text: one number per sample, and lower is better.

The metric and topic losses are equations 9 and 11 of the paper, with the minus sign that it omits. The
keyword and repetition losses are additions, without which feedback pulls texts off their prompts.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from causaltext.spec import Spec
from causaltext.vectors import Codes, Vector
from causaltext_generators.adapter import Prompt
from causaltext_generators.causal import CausalLoss
from causaltext_generators.judges import FastTextJudge, Judges, target_codes
from causaltext_generators.words import keywords_used, repeated_share

# Takes the prompts, the sampled texts, and each prompt's real text if that is of the class asked for.
TextLoss: TypeAlias = Callable[[Sequence[Prompt], Sequence[str], Sequence[str | None]], Vector]

LOGIT_SPREAD = 1.0
USUAL_REPETITION = 0.75  # a quantile of real texts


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
    least = -np.quantile(judge.log_probabilities(real, temperature=temperature).max(axis=1), 0.9)

    def loss(prompts: Sequence[Prompt], texts: Sequence[str], _: object) -> Vector:
        chances = judge.log_probabilities(texts, temperature=temperature)
        return np.maximum(-chances[np.arange(len(texts)), wanted(prompts)], least)

    return loss


def missing_keywords(prompts: Sequence[Prompt], texts: Sequence[str], _: object) -> Vector:
    """The share of its keywords that a text lacks."""
    used = (keywords_used(text, prompt.keywords) for prompt, text in zip(prompts, texts, strict=True))
    return np.array([1 - np.mean(each) if each else 0.0 for each in used])


def repetition_loss(real: Sequence[str]) -> TextLoss:
    """1 for a text that repeats its content words more than real texts usually do."""
    usual = np.quantile([repeated_share(text) for text in real], USUAL_REPETITION)
    return lambda _, texts, __: np.array([repeated_share(text) > usual for text in texts], dtype=float)
