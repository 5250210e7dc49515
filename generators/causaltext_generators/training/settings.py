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

    classes: Literal["index", "outcome"] | None = None  # None: the index, if causal_target is on
    min_grounding: float = Field(0, ge=0, le=1)  # of a text's content words, the share that its story has
    drafted_stories: int = Field(400, ge=0)
    epochs: float | None = Field(None, gt=0)
    batch_size: int | None = Field(None, ge=1)
    learning_rate_decay: float | None = Field(None, gt=0, le=1)  # None: a straight line down
    improvement_threshold: float = Field(1, gt=0, le=1)  # a gain takes the best loss below this share of it
    likelihood_share: float = Field(0.4, gt=0, lt=1)  # of a time budget, at most, when feedback follows
    feedback_steps: int = Field(200, ge=0)
    feedback_prompts: int | None = Field(None, ge=1)
    samples_per_prompt: int = Field(4, ge=2)
    feedback_temperature: float = Field(0.9, ge=0.1, le=1)
    likelihood_weight: float = Field(1, ge=0)
    metric_weight: float = Field(1.6, ge=0)
    causal_target_weight: float = Field(1.5, ge=0)
    causal_reference_weight: float = Field(0.25, ge=0)
    topic_weight: float = Field(0.05, ge=0)
    keywords_weight: float = Field(0.9, ge=0)
    repetition_weight: float = Field(1.5, ge=0)
    hold_weight: float = Field(16, ge=0)  # of the off-spec penalty
    drift_weight: float = Field(0.05, ge=0)
    fluency_weight: float = Field(1.5, ge=0)
    max_perplexity_rise: float = Field(0.4, ge=0)
    context: tuple[Part, ...] = ()  # the parts of the prompt that the context regularizer randomizes
    context_source: Literal["corpus", "batch", "nearest"] = "corpus"
    context_token_weight: float = Field(1, ge=0)
    context_sentence_weight: float = Field(1, ge=0)
    context_batch_weight: float = Field(1, ge=0)
    context_token_margin: float | None = Field(0, ge=0)
    context_sentence_margin: float | None = Field(None, ge=0)
    context_batch_margin: float | None = Field(None, ge=0)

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
