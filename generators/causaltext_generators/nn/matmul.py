"""Faster matrix products on a CPU. The library that torch calls is fast only on Intel's processors."""

from concurrent.futures import ThreadPoolExecutor
from typing import cast

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

INTEL = hasattr(torch.cpu, "get_capabilities") and "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")
ONEDNN = torch.backends.mkldnn.is_available() and not INTEL

CAN_HALVE = "fbgemm" in torch.backends.quantized.supported_engines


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
        if self.transposed:
            self.weight.data = self.weight.data.T.contiguous().T  # oneDNN would copy it at every product

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight.T if self.transposed else self.weight, self.bias)


def speed_up(model: nn.Module) -> None:
    """Its dense layers then use `linear`. Attach any hooks to them afterwards."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear | Conv1D):
            model.set_submodule(name, Dense(layer))


class HalfDense(nn.Module):
    """A dense layer that cannot learn. It stores 16 bits a weight, and computes with 32."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        bias = None if layer.bias is None else layer.bias.detach().float()
        self._packed = torch.ops.quantized.linear_prepack_fp16(layer.weight.detach().float(), bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)


def halve(model: nn.Module, source: nn.Module, part: slice) -> None:
    """Gives `model` a part of the dense layers of `source`, which is itself or a twin, as `HalfDense`.

    On x86 only. It saves time too, since reading the weights is most of a step in writing.
    """

    def swap(name: str) -> None:
        model.set_submodule(name, HalfDense(cast(nn.Linear, source.get_submodule(name))))

    # A recurrent layer, or mixer, reads the weights of its parts directly.
    names = [name for name, each in source.named_modules() if type(each) is nn.Linear and "mixer" not in name]
    with ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
        list(pool.map(swap, names[part]))
