"""The CVAE's settings. The sizes of the three GRUs and the learning rate are the paper's."""

from typing import Literal

from pydantic import Field

from causaltext.records import Record


class CVAEOptions(Record):
    variant: Literal["baseline", "metric", "causal"] = "causal"
    vocabulary: int = Field(6000, ge=256)
    word_size: int = Field(200, ge=1)
    encoder_size: int = Field(300, ge=2, multiple_of=2)
    context_size: int = Field(600, ge=1)
    decoder_size: int = Field(400, ge=1)
    latent_size: int = Field(32, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    learning_rate: float = Field(1e-3, gt=0)
    feedback_learning_rate: float = Field(1e-4, gt=0)
    anneal_steps: int = Field(300, ge=1)
    max_tokens: int = Field(1024, ge=16)
