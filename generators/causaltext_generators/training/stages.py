"""The stages of a training, sized to the corpus, and what to tell the user of how they went."""

import math
from collections.abc import Callable, Mapping, Sequence

from causaltext.spec import Spec
from causaltext_generators.adapter import Adapter
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.splits import possible_targets
from causaltext_generators.training.checkpoint import Position
from causaltext_generators.training.context_regularizer import Regularized
from causaltext_generators.training.feedback_losses import TextLoss
from causaltext_generators.training.loop import Stage
from causaltext_generators.training.objectives import Batches, Feedback, Likelihood, Loss, Step
from causaltext_generators.training.off_spec_penalty import OffSpecPenalty
from causaltext_generators.training.settings import Settings

MAX_EPOCHS, USUAL_STEPS = 10, 300  # by default, a small corpus gets more passes
FEW_STEPS = {"likelihood": 150, "feedback": 30}
LIKELIHOOD_VALIDATIONS, FEEDBACK_VALIDATIONS = 4, 8  # likelihood is validated once an epoch at least

# A default batch holds about this many characters, so that a step on long texts takes no longer.
BATCH_CHARACTERS, MAX_BATCH = 1600, 16
FEEDBACK_CHARACTERS, MAX_FEEDBACK_PROMPTS = 3300, 9
SHORT_TEXT = 100  # characters; the weights are stated for texts of up to this length
VALIDATION_CHARACTERS, MIN_VALIDATION_CHARACTERS, MIN_VALIDATION_TEXTS = 20_000, 4000, 4
FULL_VALIDATION_MINUTES = 30  # a smaller budget validates on fewer texts


def plan_stages(
    examples: Examples,
    settings: Settings,
    losses: Mapping[str, TextLoss],
    spec: Spec,
    *,
    seed: int,
    processes: int,
) -> list[Stage]:
    characters = examples.lengths.mean()
    batch_size = settings.batch_size or _between(2, round(BATCH_CHARACTERS / characters), MAX_BATCH)
    batches = Batches(examples, batch_size, seed=seed)
    usual_steps = USUAL_STEPS * characters / _characters_read(examples)
    epochs = settings.epochs or _between(1, math.ceil(usual_steps / batches.per_epoch), MAX_EPOCHS)
    has_feedback, has_regularizer = bool(settings.feedback_weights()), bool(settings.context_weights())
    first = Stage(
        "likelihood",
        Likelihood(batches),
        math.ceil(epochs * batches.per_epoch / processes),
        share=settings.likelihood_share if has_feedback or has_regularizer else 1,
        validations=max(math.ceil(epochs), LIKELIHOOD_VALIDATIONS),
        decay=settings.learning_rate_decay,
        threshold=settings.improvement_threshold,
    )
    if not (has_feedback or has_regularizer):
        return [first]
    # About one more pass over the real texts at most, which a small corpus can bear.
    real_texts = _between(1, len(examples) // settings.feedback_steps, batch_size // 4)
    likelihood = Likelihood(Batches(examples, real_texts, seed=seed + 1))
    loss: Callable[[Adapter, Step], Loss] = likelihood
    texts = real_texts  # that a step passes through the model; a sample does so about twice
    if has_feedback:
        loss = feedback = _feedback(likelihood, settings, losses, spec)
        texts += 2 * feedback.prompts * feedback.samples_per_prompt
    if has_regularizer:
        loss = Regularized(loss, Batches(examples, max(batch_size // 2, 2), seed=seed + 2), settings)
        texts += batch_size
    steps = settings.feedback_steps
    return [first, Stage("feedback", loss, steps, 1, FEEDBACK_VALIDATIONS, cost=texts / batch_size)]


def _feedback(
    likelihood: Likelihood, settings: Settings, losses: Mapping[str, TextLoss], spec: Spec
) -> Feedback:
    examples = likelihood.batches.examples
    if told := [row for row, prompt in enumerate(examples.prompts) if prompt.story]:
        examples = examples.take(told)  # a model that reads stories is asked for stories' texts
    characters = examples.lengths.mean()
    prompts = round(FEEDBACK_CHARACTERS / characters / settings.samples_per_prompt)
    # A sample's log probability, and the noise in its drift, grow with its length; the losses do not.
    length = max(characters / SHORT_TEXT, 1)
    is_held = settings.hold_weight and settings.has_causal_loss
    return Feedback(
        examples=examples,
        targets=possible_targets(spec),
        prompts=settings.feedback_prompts or _between(1, prompts, MAX_FEEDBACK_PROMPTS),
        samples_per_prompt=settings.samples_per_prompt,
        losses=losses,
        weights=settings.feedback_weights(),
        off_spec=OffSpecPenalty.of(spec, settings.hold_weight) if is_held else None,
        drift_weight=settings.drift_weight / math.sqrt(length),
        fluency_weight=settings.fluency_weight,
        temperature=settings.feedback_temperature,
        likelihood=likelihood,
        likelihood_weight=settings.likelihood_weight * length,
    )


def validation_size(examples: Examples, minutes: float | None) -> int:
    characters = VALIDATION_CHARACTERS * min((minutes or math.inf) / FULL_VALIDATION_MINUTES, 1)
    read = _characters_read(examples)
    return max(int(max(characters, MIN_VALIDATION_CHARACTERS) / read), MIN_VALIDATION_TEXTS)


def training_warnings(stages: Sequence[Stage], end: Position, settings: Settings) -> list[str]:
    warnings, taken = [], {each.stage: each.step for each in end.history}
    stopped = (each for each in stages if each.name in end.out_of_time)
    if short := [
        each for each in stopped if taken.get(each.name, 0) < min(FEW_STEPS[each.name], each.steps / 2)
    ]:
        counts = " and ".join(
            f"{taken.get(each.name, 0):,} of {each.steps:,} {each.name} steps" for each in short
        )
        warnings.append(
            f"There was time for only {counts}, so expect weak control and poor text. Allow more --minutes, "
            "or choose a smaller --base."
        )
    feedback = [each for each in end.history if each.stage == "feedback"]
    kept = max((each.step for each in feedback if each.kept), default=0)
    part = f"only the first {kept}" if kept else "none"
    if end.diverged:
        warnings.append(
            f"Feedback diverged, so the model keeps {part} of its feedback steps. Train again with "
            "lower learning rates."
        )
    elif feedback and not feedback[-1].kept:
        warnings.append(
            f"Feedback raised validation perplexity by more than {settings.max_perplexity_rise:.0%}, so the "
            f"model keeps {part} of its {feedback[-1].step} feedback steps. "
            f"{'Lower the context weights or margins' if settings.context else 'Raise drift_weight'}, or "
            "accept worse text with a higher max_perplexity_rise."
        )
    return warnings


def _characters_read(examples: Examples) -> float:
    """In an average text and its story."""
    return examples.lengths.mean() + sum(len(each.story) for each in examples.prompts) / len(examples)


def _between(least: int, value: int, most: int) -> int:
    return max(least, min(value, most))
