"""Matrix products through oneDNN. The library that torch calls is faster only on Intel's processors."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

ONEDNN = getattr(torch.ops.mkldnn, "_linear_pointwise", None)  # not in every build of torch
INTEL = hasattr(torch.cpu, "get_capabilities") and "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `torch.nn.functional.linear`."""
    plain = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if INTEL or not (ONEDNN and plain and inputs.numel()):
        return nn.functional.linear(inputs, weight, bias)
    return _Product.apply(inputs.flatten(0, -2), weight, bias).unflatten(0, inputs.shape[:-1])


def speed_up(model: nn.Module) -> None:
    """Its dense layers then use `linear`. Their weights keep their names and values."""
    for module in model.modules():
        if type(module) is Conv1D:
            module.__class__ = _Conv1D
            module.weight.data = module.weight.data.T.contiguous().T  # stored as nn.Linear's are
        elif type(module) is nn.Linear:
            module.__class__ = _Linear


class _Conv1D(Conv1D):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight.T, self.bias)


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs if weight.requires_grad else None, weight)
        return _times(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), (inputs, weight), wanted = gradients, ctx.saved_tensors, ctx.needs_input_grad
        return (
            _times(gradient, weight.T) if wanted[0] else None,
            _times(gradient.T, inputs.T) if wanted[1] else None,
            gradient.sum(dim=0) if wanted[2] else None,
        )


def _times(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """left @ right.T + bias. oneDNN is slow unless `right` is dense by rows or by columns."""
    assert ONEDNN
    return ONEDNN(left, right if right.T.is_contiguous() else right.contiguous(), bias, "none", [], "")
