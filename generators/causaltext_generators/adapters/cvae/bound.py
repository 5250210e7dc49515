"""The terms of the paper's equations 4 and 5, as losses: one number per sentence, and lower is better."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Gaussian:
    mean: Tensor  # (sentences, latent)
    log_variance: Tensor

    def at(self, noise: Tensor) -> Tensor:
        return self.mean + noise * (self.log_variance / 2).exp()


def latent_divergence(posterior: Gaussian, prior: Gaussian) -> Tensor:
    """KL(q(z | x, c, y) || p(z | c))."""
    log_ratio = posterior.log_variance - prior.log_variance
    distance = (posterior.mean - prior.mean).square() / prior.log_variance.exp()
    return (log_ratio.exp() + distance - 1 - log_ratio).sum(dim=1) / 2


def metric_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """-log p(y | c, z). It is 0 for a text with no class, whose code is one past the last."""
    return functional.cross_entropy(logits, classes, ignore_index=logits.shape[1], reduction="none")


def metric_divergence(posterior_logits: Tensor, prior_logits: Tensor) -> Tensor:
    """KL(q(y | t, x, c) || p(y | c, z))."""
    posterior, prior = posterior_logits.log_softmax(dim=1), prior_logits.log_softmax(dim=1)
    return (posterior.exp() * (posterior - prior)).sum(dim=1)


def treatment_loss(logits: Tensor, treatments: Tensor) -> Tensor:
    """-log p(t | x), for independent binary features."""
    return functional.binary_cross_entropy_with_logits(logits, treatments, reduction="none").sum(dim=1)


def bag_of_words_loss(logits: Tensor, sentences: Tensor, tokens: Tensor) -> Tensor:
    """-log p(tokens in any order | c, z, y). `sentences` says whose each token is."""
    chosen = logits.log_softmax(dim=1)[sentences, tokens]
    return -torch.zeros_like(logits[:, 0]).index_add(0, sentences, chosen)


def annealed(term: Tensor, weight: float) -> Tensor:
    """The term's own value, so that it can be reported, with its gradient scaled by `weight`."""
    return term.detach() + weight * (term - term.detach())
