"""A model that learns no more, in 8 bits: a quarter of the memory, and on x86 several times the speed.

A language model has a few huge activations, beside which plain rounding loses all the others. So each token
gets a scale of its own, and inputs and weights are rotated alike, which spreads the huge ones out and leaves
the product as it was ("QuaRot: Outlier-Free 4-Bit Inference in Rotated LLMs", Ashkboos et al.). The products
are oneDNN's, which comes with torch.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import torch
from huggingface_hub import constants
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from scipy.linalg import hadamard
from torch import Tensor, nn

from causaltext.base.folders import write_file

CAN_QUANTIZE = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
BLOCK = 64  # inputs that are rotated together
STEPS = 63  # on each side of 0. With a bit more, x86 before VNNI overflows
PART = 2**28  # weights that are read from one copy of the model
PIECE = 2**18  # weights that are converted at a time, which a processor's cache can hold
USUAL_ROWS = 16  # of an input, which the packing of weights is to suit
TINY = 1e-12


class ByteDense(nn.Module):
    """A dense layer that cannot learn. No token's output depends on the others in its batch."""

    def __init__(self, weights: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        """`weights` and `scales` are from `rounded`."""
        super().__init__()
        self.in_features = weights.shape[1]
        self.weight = torch.empty(0)  # some models ask their output layer for its type
        self._packed = torch.ops.onednn.qlinear_prepack(weights, [USUAL_ROWS, self.in_features])
        self._scales, self._zeros = scales.clone(), torch.zeros(len(weights), dtype=torch.long)
        self._bias = None if bias is None else bias.detach().to(torch.float32, copy=True)

    def forward(self, inputs: Tensor) -> Tensor:
        rows, largest = _levelled(inputs.reshape(-1, self.in_features), STEPS)
        # With signed inputs, oneDNN takes a path that is a thousand times slower.
        steps = rows.add_(STEPS + 1.5).to(torch.uint8)
        found = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, STEPS + 1, self._packed, self._scales, self._zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        ).mul_(largest)  # fmt: skip
        return (found if self._bias is None else found.add_(self._bias)).unflatten(0, inputs.shape[:-1])


def rounded(weights: Tensor) -> dict[str, Tensor]:
    """(outputs, inputs) weights, rotated and in 8 bits, and the scale of each output."""
    small, scales = torch.empty(weights.shape, dtype=torch.int8), torch.empty(len(weights), 1)
    size = PIECE // weights.shape[1] + 1
    for some in (slice(start, start + size) for start in range(0, len(weights), size)):
        rows, scales[some] = _levelled(weights[some].detach().float(), 127)
        small[some] = rows.round_()
    return {"weights": small, "scales": scales[:, 0]}


def _levelled(rows: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """The rows, rotated and within `steps` of 0, and what each was divided by."""
    size = math.gcd(rows.shape[1], BLOCK)
    rotated = (rows.reshape(-1, size) @ _rotation(size)).view(rows.shape)
    scales = torch.maximum(rotated.amax(dim=1), -rotated.amin(dim=1))[:, None].clamp_(min=TINY).div_(steps)
    return rotated.div_(scales), scales


@cache
def _rotation(size: int) -> Tensor:
    return torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)


def compact(load: Callable[[], nn.Module], commit: str | None = None) -> nn.Module:
    """The model that `load` gives, ready to compute in 32 bits without storing that many.

    The 8-bit weights of a `commit` of the hub are kept on disk, as making them takes longer than a story.
    Off x86 and on a GPU, dense layers keep their stored weights, which `matmul.speed_up` then widens in use.
    """
    model = load()
    # A recurrent layer, or mixer, reads the weights of its parts directly.
    dense = [name for name, each in model.named_modules() if type(each) is nn.Linear and "mixer" not in name]
    if CAN_QUANTIZE and not torch.cuda.is_available():
        kept = Path(constants.HF_ASSETS_CACHE, "causaltext", f"8-bit-{BLOCK}", commit) if commit else None
        _quantize(model, dense, load, kept)
    for name, each in model.named_modules():
        if isinstance(each, nn.Embedding):  # it stays in its file, so only the rows in use take memory
            each.register_forward_hook(lambda _, __, rows: rows.float())
        elif name not in dense:
            each._apply(lambda own: own.float() if own.is_floating_point() else own, recurse=False)
    return model


def _quantize(model: nn.Module, names: list[str], load: Callable[[], nn.Module], kept: Path | None) -> None:
    """Weights that were read from a file stay in memory until their model is dropped. So each part of the
    layers comes from a copy of its own."""

    def convert(copy: nn.Module, name: str) -> ByteDense:
        file, layer = kept and kept / f"{name}.safetensors", copy.get_submodule(name)
        assert isinstance(layer, nn.Linear)
        if file:
            with suppress(OSError, SafetensorError):
                return ByteDense(**load_file(file), bias=layer.bias)
        found = rounded(layer.weight)
        if file:
            with suppress(OSError):  # on a full disk, only the next start is slower
                write_file(file, save(found))
        return ByteDense(**found, bias=layer.bias)

    parts = sum(each.numel() for each in model.parameters()) // PART + 1
    with ThreadPoolExecutor(min(torch.get_num_threads(), 4)) as pool:
        for own in (names[part::parts] for part in range(parts)):
            is_kept = kept and all((kept / f"{name}.safetensors").is_file() for name in own)
            layers = list(pool.map(partial(convert, model if is_kept else load()), own))
            for name, layer in zip(own, layers, strict=True):
                model.set_submodule(name, layer)
