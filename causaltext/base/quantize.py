"""A model that only writes, in 8 bits: a quarter of the memory, and on x86 twice the speed.

A language model has a few huge activations, beside which plain rounding loses all the others. So each token
gets a scale of its own, and inputs and weights are rotated alike, which spreads the huge ones out and leaves
the product as it was ("QuaRot: Outlier-Free 4-Bit Inference in Rotated LLMs", Ashkboos et al.).
"""

import math
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

CAN_QUANTIZE = "fbgemm" in torch.backends.quantized.supported_engines and hasattr(
    torch, "_make_per_channel_quantized_tensor"
)
BLOCK = 128  # inputs that are rotated together
STEPS = 63  # on each side of 0. With a bit more, x86 before VNNI overflows
PART = 2**28  # weights that are read from one copy of the model
PIECE = 2**18  # weights that are converted at a time, which a processor's cache can hold
TINY = 1e-12


class ByteDense(nn.Module):
    """A dense layer that cannot learn. No token's output depends on the others in its batch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.in_features, size = layer.in_features, math.gcd(layer.in_features, BLOCK)
        self._rotation = torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)
        self.weight = torch.empty(0)  # some models ask their output layer for its type
        self._bias = None if layer.bias is None else layer.bias.detach().to(torch.float32, copy=True)
        self._packed = self._pack(layer.weight.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        rows, largest = self._levelled(inputs)
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        found = product(rows, 1 / STEPS, STEPS + 1, self._packed).mul_(largest)
        return found if self._bias is None else found.add_(self._bias)

    def _levelled(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The rows, rotated and between -1 and 1, and what each was divided by."""
        rotated = (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)
        largest = rotated.abs().amax(dim=-1, keepdim=True).clamp_(min=TINY)
        return rotated.div_(largest), largest

    def _pack(self, weights: Tensor) -> object:
        rounded, scales = torch.empty(weights.shape, dtype=torch.int8), torch.empty(len(weights), 1)
        size = PIECE // self.in_features + 1
        for some in (slice(start, start + size) for start in range(0, len(weights), size)):
            rows, scales[some] = self._levelled(weights[some].float())
            rounded[some] = rows.mul_(127).round_()
        zeros = torch.zeros(len(weights), dtype=torch.long)
        scaled = torch._make_per_channel_quantized_tensor(rounded, scales[:, 0].double() / 127, zeros, 0)
        return torch.ops.quantized.linear_prepack(scaled, None)


def compact(load: Callable[[], nn.Module]) -> nn.Module:
    """The model that `load` gives, ready to compute in 32 bits without storing that many.

    Off x86 and on a GPU, dense layers keep their stored weights, which `matmul.speed_up` then widens in use.
    """
    model = load()
    # A recurrent layer, or mixer, reads the weights of its parts directly.
    dense = [name for name, each in model.named_modules() if type(each) is nn.Linear and "mixer" not in name]
    if CAN_QUANTIZE and not torch.cuda.is_available():
        _quantize(model, dense, load)
    for name, each in model.named_modules():
        if isinstance(each, nn.Embedding):  # it stays in its file, so only the rows in use take memory
            each.register_forward_hook(lambda _, __, rows: rows.float())
        elif name not in dense:
            each._apply(lambda own: own.float() if own.is_floating_point() else own, recurse=False)
    return model


def _quantize(model: nn.Module, names: list[str], load: Callable[[], nn.Module]) -> None:
    """Weights that were read from a file stay in memory until their model is dropped. So each part of the
    layers comes from a copy of its own."""
    parts = sum(each.numel() for each in model.parameters()) // PART + 1
    with warnings.catch_warnings(), ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
        warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # CAN_QUANTIZE allows for its removal
        for own in (names[part::parts] for part in range(parts)):
            layers = cast(list[nn.Linear], list(map(load().get_submodule, own)))
            for name, layer in zip(own, pool.map(ByteDense, layers), strict=True):
                model.set_submodule(name, layer)
