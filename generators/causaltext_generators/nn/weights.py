"""The part of an adapter that training changes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

import torch
from torch import Tensor, nn

Weights: TypeAlias = Mapping[str, Tensor]

T = TypeVar("T")


def without_dropout(generator: T) -> T:
    return generator.eval() if isinstance(generator, nn.Module) else generator


def _changing(module: nn.Module) -> dict[str, Tensor]:
    stored = module.state_dict().keys()
    return {name: each for name, each in module.named_parameters() if each.requires_grad} | {
        name: each for name, each in module.named_buffers() if name in stored
    }


def snapshot(module: nn.Module) -> dict[str, Tensor]:
    return {
        name: each.detach().clone(memory_format=torch.contiguous_format)
        for name, each in _changing(module).items()
    }


def restore(module: nn.Module, weights: Weights) -> None:
    current = _changing(module)
    if current.keys() != weights.keys():
        raise ValueError(f"the weights do not fit the model: {sorted(current.keys() ^ weights.keys())[:3]}")
    for name, each in current.items():
        each.data.copy_(weights[name])


@contextmanager
def using(module: nn.Module, weights: Weights) -> Iterator[None]:
    """The module with other weights and no gradients, which spares a second copy of a frozen base."""
    current = _changing(module)
    own = {name: each.data for name, each in current.items()}
    try:
        for name, each in current.items():
            each.data = weights[name].to(each.device)
        with torch.no_grad():
            yield
    finally:
        for name, each in current.items():
            each.data = own[name]
