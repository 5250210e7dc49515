"""The trainer's settings, and how presets and the user's values combine with an adapter's own."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from causaltext.base.errors import InputError, did_you_mean
from causaltext.base.records import Record
from causaltext_generators.adapter import FEEDBACK_LOSSES, Writer
from causaltext_generators.context.hinge import LEVELS
from causaltext_generators.data.prompts import Part

# The context regularizer, unless the user tunes it. The other two hinges cost fit and gain nothing.
SENTENCE_HINGE = {"context_token_weight": 0, "context_sentence_weight": 0.3, "context_batch_weight": 0}
# How a training went that began before these settings existed.
BEFORE_THEY_EXISTED = {"classes": "outcome", "fluency_weight": 0, "feedback_temperature": 1, "hold_weight": 0}


class Settings(Record):
    """None leaves the value to `plan_stages`, which sizes it to the corpus."""

    classes: Literal["index", "outcome"] | None = Field(
        None,
        description="Sorts the real texts. Auto: outcome if causal_target is off or the spec is empty.",
    )
    min_grounding: float = Field(
        0,
        ge=0,
        le=1,
        description="With --story: a text with less of its content words in the story gives way to drafts.",
    )
    drafted_stories: int = Field(
        400, ge=0, description="The most that get such drafts, within a quarter of --minutes."
    )
    epochs: float | None = Field(None, gt=0, description="At most. Auto: enough for 300 steps, from 1 to 10.")
    batch_size: int | None = Field(None, ge=1, description="Auto: 16, or fewer for long texts.")
    learning_rate_decay: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Multiplies the rate after a validation with no gain. Auto: a straight line down.",
    )
    improvement_threshold: float = Field(
        1,
        gt=0,
        le=1,
        description="A gain takes the best loss below this share of it. Two misses end the stage.",
    )
    likelihood_share: float = Field(0.4, gt=0, lt=1, description="Of --minutes, at most.")
    feedback_steps: int = Field(200, ge=0, description="0 gives a likelihood-only model.")
    feedback_prompts: int | None = Field(
        None, ge=1, description="In each step. Auto: 9, or fewer for long texts."
    )
    samples_per_prompt: int = Field(4, ge=2)
    feedback_temperature: float = Field(0.9, ge=0.1, le=1)
    likelihood_weight: float = Field(1, ge=0, description="Of real texts, during feedback.")
    metric_weight: float = Field(1.6, ge=0, description="Of the class judge's loss. 0 turns any loss off.")
    causal_target_weight: float = Field(1.5, ge=0)
    causal_reference_weight: float = Field(0.25, ge=0)
    topic_weight: float = Field(0.05, ge=0)
    keywords_weight: float = Field(0.9, ge=0)
    repetition_weight: float = Field(1.5, ge=0)
    hold_weight: float = Field(16, ge=0, description="Of the off-spec penalty, which needs a causal loss.")
    drift_weight: float = Field(0.05, ge=0, description="More keeps the text closer to your own.")
    fluency_weight: float = Field(1.5, ge=0)
    max_perplexity_rise: float = Field(0.4, ge=0, description="The share by which feedback may raise it.")
    context: tuple[Part, ...] = Field(
        (), description="For the context regularizer, with commas: target, keywords, preceding_text, story."
    )
    context_source: Literal["corpus", "batch", "nearest"] = Field(
        "corpus",
        description="Of wrong contexts. nearest is the opposite class, or the most similar other prompt.",
    )
    context_token_weight: float = Field(
        1, ge=0, description="Unless you set a context weight or margin, they are 0, 0.3 and 0."
    )
    context_sentence_weight: float = Field(1, ge=0)
    context_batch_weight: float = Field(1, ge=0)
    context_token_margin: float | None = Field(0, ge=0)
    context_sentence_margin: float | None = Field(None, ge=0, description="Auto: measured.")
    context_batch_margin: float | None = Field(None, ge=0, description="Auto: measured.")

    @field_validator("context", mode="before")
    @classmethod
    def _at_commas(cls, value: Any) -> Any:
        if isinstance(value, str):
            return () if value == "none" else [each.strip() for each in value.split(",")]
        return value

    @property
    def has_causal_loss(self) -> bool:
        return bool({"causal_target", "causal_reference"} & self.feedback_weights().keys())

    def context_weights(self) -> dict[str, float]:
        """Of the regularizer's levels that are on."""
        weights = {level: getattr(self, f"context_{level}_weight") for level in LEVELS}
        return {
            level: each for level, each in weights.items() if each and self.context and self.feedback_steps
        }

    def feedback_weights(self) -> dict[str, float]:
        """Of the feedback losses that are on."""
        weights = {name: getattr(self, f"{name}_weight") for name in FEEDBACK_LOSSES}
        return {name: weight for name, weight in weights.items() if weight and self.feedback_steps}


def listed(adapter: type[Writer]) -> list[tuple[str, Any, str]]:
    """Each setting's name, its default for the adapter, and what it means."""
    records = resolve(adapter, (), {})
    return [
        (name, getattr(record, name), field.description or "")
        for record in records
        for name, field in type(record).model_fields.items()
        if not field.frozen
    ]


def resolve(
    adapter: type[Writer],
    presets: Sequence[str],
    given: Mapping[str, Any],
    earlier: Mapping[str, Any] | None = None,
) -> tuple[Settings, BaseModel]:
    """The trainer's settings and the adapter's options. Later presets win, and `given` wins over all.

    `earlier` has the values with which an older release began the training. They stand in for the defaults.
    """
    values: dict[str, Any] = {}
    for preset in presets:
        if preset not in adapter.presets:
            advice = did_you_mean(preset, adapter.presets) if adapter.presets else "It has none."
            raise InputError(f"This adapter has no preset {preset!r}. {advice}")
        values |= adapter.presets[preset]
    own = adapter.Options.model_fields
    names = [*Settings.model_fields, *(name for name, field in own.items() if not field.frozen)]
    for name in given.keys() - names:
        raise InputError(f"There is no setting {name!r}. {did_you_mean(name, names)}")
    values |= given
    if earlier is None:
        values = {**adapter.presets.get("default", {}), **values}
    else:
        for name in given.keys() - earlier.keys():
            raise InputError(
                f"An earlier release, which had no setting {name!r}, began the training in this folder. Name "
                "another folder with --out."
            )
        known = (name for name in earlier if name in own or name in names)
        values = BEFORE_THEY_EXISTED | {name: values.get(name, earlier[name]) for name in known}
    is_tuned = any(name.startswith(tuple(f"context_{level}" for level in LEVELS)) for name in values)
    if values.get("context") and not is_tuned:
        values |= SENTENCE_HINGE
    for name in own.keys() & Settings.model_fields.keys():
        raise InputError(
            f"The adapter's option {name!r} hides the trainer's setting. Its author must rename it."
        )
    try:
        settings = Settings.model_validate({name: each for name, each in values.items() if name not in own})
        options = adapter.Options.model_validate({name: values[name] for name in own if name in values})
    except ValidationError as error:
        first = error.errors()[0]
        place = f"Setting {first['loc'][0]} cannot be {first['input']!r}" if first["loc"] else "Bad settings"
        raise InputError(f"{place}: {first['msg']}.") from error
    if "context" in given and settings.context and not settings.context_weights():
        raise InputError(
            "The context regularizer would never act: it needs feedback_steps and one of its weights above 0."
        )
    return settings, options
