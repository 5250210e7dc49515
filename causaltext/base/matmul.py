"""Faster matrix products on a CPU. The library that torch calls is fast only on Intel's processors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

PROCESSOR = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
INTEL = "Intel" in PROCESSOR.get("cpu_name", "")
BFLOAT16 = bool(PROCESSOR.get("avx512_bf16"))
ONEDNN = torch.backends.mkldnn.is_available() and not INTEL

# oneDNN and torch each keep a kernel for 1,024 shapes. Texts come in many lengths, so that took gigabytes.
for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(capacity, "64")


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `torch.nn.functional.linear`."""
    plain = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (ONEDNN and plain and inputs.numel()):
        return nn.functional.linear(inputs, weight, bias)
    product = nn.functional.linear(inputs.flatten(0, -2).to_mkldnn(), weight, bias)
    return product.to_dense().unflatten(0, inputs.shape[:-1])


class Dense(nn.Module):
    """Stands in for a dense layer. Its weights keep their names, shapes and values."""

    def __init__(self, layer: nn.Linear | Conv1D) -> None:
        super().__init__()
        self.weight, self.bias, self.transposed = layer.weight, layer.bias, isinstance(layer, Conv1D)
        self.in_features = layer.weight.shape[0 if self.transposed else 1]
        self.halved: Tensor | None = None
        if self.transposed:
            self.weight.data = self.weight.data.T.contiguous().T  # oneDNN would copy it at every product

    def forward(self, inputs: Tensor) -> Tensor:
        """Weights that are stored in fewer bits than the inputs are widened for each product."""
        if self.halved is not None:
            product = nn.functional.linear(inputs.bfloat16(), self.halved).to(inputs.dtype)
            return product if self.bias is None else product + self.bias
        weight, bias = self.weight.to(inputs.dtype), None if self.bias is None else self.bias.to(inputs.dtype)
        return linear(inputs, weight.T if self.transposed else weight, bias)


def speed_up(model: nn.Module) -> None:
    """Its dense layers then use `linear`. Attach any hooks to them afterwards."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear | Conv1D):
            model.set_submodule(name, Dense(layer))


def fastest_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def on_fastest_device(model: nn.Module) -> None:
    speed_up(model)
    model.to(fastest_device())


@contextmanager
def half_precision(model: nn.Module) -> Iterator[None]:
    """Its frozen `Dense` layers multiply in bfloat16, on a CPU that has instructions for that."""
    layers = [
        layer
        for layer in model.modules()
        if BFLOAT16 and isinstance(layer, Dense) and layer.weight.is_cpu and not layer.weight.requires_grad
    ]
    try:
        for layer in layers:
            layer.halved = (layer.weight.T if layer.transposed else layer.weight).bfloat16()
        yield
    finally:
        for layer in layers:
            layer.halved = None
