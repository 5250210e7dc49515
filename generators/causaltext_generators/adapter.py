"""What a generator supplies. It must write; rewriting, likelihoods and learning are separate capabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeAlias

from pydantic import BaseModel
from torch import Tensor, nn
from torch.optim import Optimizer

from causaltext.base.errors import InputError, did_you_mean
from causaltext.spec import Spec
from causaltext_generators.data.prompts import Prompt

ENTRY_POINTS = "causaltext.generators"

FEEDBACK_LOSSES = ("metric", "causal_target", "causal_reference", "topic", "keywords", "repetition")
NO_FEEDBACK = {f"{name}_weight": 0.0 for name in FEEDBACK_LOSSES}  # for presets

StageName: TypeAlias = Literal["likelihood", "feedback"]


@dataclass(frozen=True)
class Sample:
    text: str
    trace: Any  # whatever replays the draw: token ids, latent noise
    finished: bool = True  # False if it was stopped at a length limit


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What an adapter is built from. `prompts` and `texts` are the training part only."""

    prompts: Sequence[Prompt]
    texts: Sequence[str]
    topics: int
    spec: Spec
    base: str | None  # the user's --base
    options: Any  # an instance of the adapter's Options


@dataclass(frozen=True, kw_only=True)
class Base:
    """The pretrained language model under an adapter."""

    name: str
    revision: str
    folder: Path | None = None  # where it is, unless it comes from the hub


class Writer(ABC):
    """A text generator. It draws all randomness from torch's global generator, which the caller seeds."""

    class Options(BaseModel):
        """The adapter's own settings, each with a default."""

    # Named values for Options and for the trainer's settings. The one called "default" always applies.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    base: Base | None = None
    reads_stories: ClassVar[bool] = False
    is_remote: ClassVar[bool] = False  # whether it writes through an endpoint

    @classmethod
    @abstractmethod
    def build(cls, setup: Setup) -> Self:
        """A generator for these texts. An `Adapter` is trained afterwards, and any other is ready."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that `load` needs into an empty folder, without pickle."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...

    @abstractmethod
    def sample(self, prompts: Sequence[Prompt], *, temperature: float = 1.0) -> list[Sample]:
        """One per prompt."""

    def connect(self, endpoint: str) -> None:
        """Use this address from now on, and never store it. Only one that `is_remote` is asked to."""
        raise NotImplementedError

    def count_cut(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> int:
        """How many of the texts are too long to be read whole."""
        return 0


class Rewriter(ABC):
    """Any class with a `propose_rewrites` of its own is one, whether or not it names this as a base."""

    @abstractmethod
    def propose_rewrites(self, prompt: Prompt, draft: str, *, favour: Callable[[str], float]) -> list[str]:
        """Versions of the draft, the most fluent first, which the caller checks and ranks.

        `favour` says how much adding a word or mark helps the spec's index, from -1 to 1, or is -inf if that
        would change the meaning. The prompt has the draft as its source only after training with pairs.
        """

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        if cls is not Rewriter:
            return NotImplemented
        return getattr(other, "propose_rewrites", None) not in (None, Adapter.propose_rewrites)


class LikelihoodModel(ABC):
    """A generator that can say how probable a text is, so that perplexity and context can be measured."""

    perplexity_is_bound: ClassVar[bool] = False  # whether log probabilities are lower bounds, as a VAE's are

    @abstractmethod
    def token_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        """For each text, (tokens,): every token and the end of the text, under the full vocabulary."""

    def perplexity_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        """As `token_log_probs`, but only each text's sum counts, so a VAE can give a tighter bound."""
        return self.token_log_probs(prompts, texts)


class Adapter(nn.Module, Writer, LikelihoodModel):
    """A generator that learns by gradients."""

    @abstractmethod
    def optimizer(self, stage: StageName) -> Optimizer:
        """A new one, at the stage's peak learning rates. The trainer warms them up and decays them."""

    @abstractmethod
    def likelihood_loss(
        self, prompts: Sequence[Prompt], texts: Sequence[str], step: int
    ) -> dict[str, Tensor]:
        """Named scalars, per token, which the trainer adds. `step` counts through both stages."""

    @abstractmethod
    def sample_log_prob(self, prompts: Sequence[Prompt], samples: Sequence[Sample]) -> Tensor:
        """(samples,), with gradients, as `sample` draws at temperature 1. It replays traces, never texts."""

    def draft(self, prompts: Sequence[Prompt]) -> list[Sample]:
        """Before any training, a whole text for each story, which begins with the prompt's preceding text."""
        raise InputError("This adapter cannot draft texts for a story. Leave min_grounding at 0.")

    def propose_rewrites(self, prompt: Prompt, draft: str, *, favour: Callable[[str], float]) -> list[str]:
        """Override it to be a `Rewriter`."""
        raise NotImplementedError


def find_adapter(name: str) -> type[Writer]:
    known = entry_points(group=ENTRY_POINTS)
    if name not in known.names:
        names = sorted(known.names)
        guess = did_you_mean(name, names)
        raise InputError(
            f"There is no adapter {name!r}. The installed ones are: {', '.join(names)}. "
            f"{guess if guess.endswith('?') else 'Choose one, or install the package that provides it.'}"
        )
    try:
        adapter = known[name].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"Adapter {name!r} cannot be imported: {error}. Reinstall its package.") from error
    if not (isinstance(adapter, type) and issubclass(adapter, Writer)):
        raise InputError(f"Adapter {name!r} must be a subclass of causaltext_generators.Adapter or Writer.")
    return adapter
