"""What each stage minimizes at a step. A step's batch depends only on the seed, the step and the process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from causaltext.base.arrays import Codes, Vector
from causaltext_generators.adapter import Adapter
from causaltext_generators.data.prompts import Examples
from causaltext_generators.judges import target_codes
from causaltext_generators.nn.weights import Weights, using
from causaltext_generators.training.feedback_losses import TextLoss
from causaltext_generators.training.off_spec_penalty import OffSpecPenalty

POOL = 20  # batches that are sorted by length together, so that little of a batch is padding


@dataclass(frozen=True)
class Step:
    overall: int  # counts through both stages
    batch: int  # counts within the stage, and differs between processes
    reference: Weights  # of the likelihood-only model; empty until there is one
    strictness: float  # multiplies the drift penalty
    memory: dict[str, Tensor] = field(default_factory=dict)  # what losses carry from step to step


@dataclass(frozen=True)
class Loss:
    total: Tensor
    terms: dict[str, float]  # unweighted, for the record


class Batches:
    """An endless sequence of batches that passes through all the examples, again and again."""

    def __init__(self, examples: Examples, size: int, *, seed: int) -> None:
        self.examples, self.size, self.seed = examples, size, seed
        self.per_epoch = -(-len(examples) // size)
        self._epoch: tuple[int, list[Codes]] = (-1, [])

    def __getitem__(self, number: int) -> Examples:
        epoch, position = divmod(number, self.per_epoch)
        if self._epoch[0] != epoch:
            rng = np.random.default_rng([self.seed, epoch])
            order = rng.permutation(len(self.examples))
            order = order[
                np.lexsort((self.examples.lengths[order], np.arange(len(order)) // (POOL * self.size)))
            ]
            starts = self.size * rng.permutation(self.per_epoch)
            self._epoch = epoch, [order[start : start + self.size] for start in starts]
        return self.examples.take(self._epoch[1][position])


@dataclass(frozen=True)
class Likelihood:
    batches: Batches

    def __call__(self, adapter: Adapter, step: Step) -> Loss:
        batch = self.batches[step.batch]
        terms = adapter.train().likelihood_loss(batch.prompts, batch.texts, step.overall)
        total = torch.stack(list(terms.values())).sum()
        return Loss(total, {name: term.item() for name, term in terms.items()})


@dataclass(frozen=True, kw_only=True)
class Feedback:
    """The losses of sampled texts, their drift and fluency, and the likelihood of real texts."""

    examples: Examples
    targets: Sequence[str]
    prompts: int
    samples_per_prompt: int
    losses: Mapping[str, TextLoss]
    weights: Mapping[str, float]  # of the losses that are on
    off_spec: OffSpecPenalty | None
    drift_weight: float
    fluency_weight: float
    temperature: float
    likelihood: Likelihood
    likelihood_weight: float

    def __call__(self, adapter: Adapter, step: Step) -> Loss:
        # A prompt is asked for each target in turn, so that its keywords and topic cannot stand in for one.
        rows = torch.randint(len(self.examples), (self.prompts,)).numpy()
        rows = rows.repeat(len(self.targets))[: self.prompts]
        batch = self.examples.take(rows.repeat(self.samples_per_prompt))
        turns = step.batch * self.prompts + np.arange(len(batch)) // self.samples_per_prompt
        prompts = [
            replace(prompt, target=self.targets[turn % len(self.targets)])
            for prompt, turn in zip(batch.prompts, turns.tolist(), strict=True)
        ]
        adapter.eval()  # with dropout, a replay would not be the distribution that was sampled
        with torch.no_grad():
            samples = adapter.sample(prompts, temperature=self.temperature)
        texts = [sample.text for sample in samples]
        references = [
            text if own.target == asked.target else None
            for text, own, asked in zip(batch.texts, batch.prompts, prompts, strict=True)
        ]
        values = {name: self.losses[name](prompts, texts, references) for name in self.weights}
        weights = {
            **self.weights,
            "drift": self.drift_weight * step.strictness,
            "fluency": self.fluency_weight,
        }
        if needs_reference := self.drift_weight or self.fluency_weight:
            with using(adapter, step.reference):
                before = adapter.sample_log_prob(prompts, samples).cpu().numpy()
        log_probs = adapter.sample_log_prob(prompts, samples)
        if needs_reference:
            values["drift"] = log_probs.detach().cpu().numpy() - before
            # Words beyond the real text's number do not count, or a stock phrase would dilute the cost.
            words = [[len(text.split()) + 1 for text in some] for some in (texts, batch.texts)]
            values["fluency"] = -before / np.min(words, axis=0)
        costs = np.sum([weights[name] * losses for name, losses in values.items()], axis=0)
        if self.off_spec:
            costs += self.off_spec.costs(target_codes([each.target for each in prompts]), texts, step.memory)
        total = score_function_loss(log_probs, costs, self.samples_per_prompt)
        terms = {name: float(each.mean()) for name, each in values.items()}
        if self.likelihood_weight:
            real = self.likelihood(adapter, step)
            total, terms = total + self.likelihood_weight * real.total, real.terms | terms
        return Loss(total, terms)


def score_function_loss(log_probs: Tensor, costs: Vector, samples_per_prompt: int) -> Tensor:
    """A scalar whose gradient is unbiased for that of the expected cost.

    Samples of one prompt are adjacent. Each one's baseline is the mean cost of the others.
    """
    grouped = costs.reshape(-1, samples_per_prompt)
    others = (grouped.sum(axis=1, keepdims=True) - grouped) / (samples_per_prompt - 1)
    return (log_probs.new_tensor((grouped - others).ravel()) * log_probs).mean()
