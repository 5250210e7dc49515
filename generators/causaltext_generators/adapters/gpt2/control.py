"""The target class at the paper's three sites (equations 6 and 7), attached by hooks.

Every parameter starts at zero, where it changes nothing. A text with no class gets no control.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GPT2Model

# How low, medium, high and no class mix a table's rows. Low and high lie opposite each other along the last
# row, which therefore learns from the samples of both.
MIX = ((0.5, 0, 0, -1), (0, 1, 0, 0), (0, 0, 0.5, 1), (0, 0, 0, 0))


class Control(nn.Module):
    def __init__(self, host: GPT2Model, *, embedding: bool, query: bool, layer_norm: bool) -> None:
        super().__init__()
        self.width = host.config.n_embd
        self.chosen: Tensor | None = None  # (texts, rows)
        self.tables = nn.ParameterDict()  # by site: (rows, width) shifts and scales
        if embedding:
            self._attach("embedding", host.drop, scaled=False)
        blocks: list[Any] = list(host.h)
        for number, block in enumerate(blocks):
            if query:
                self._attach(f"query_{number}", block.attn.c_attn)  # the first third of its output
            if layer_norm:
                self._attach(f"layer_norm_{number}_attention", block.ln_1)
                self._attach(f"layer_norm_{number}_mlp", block.ln_2)
        if layer_norm:
            self._attach("layer_norm_final", host.ln_f)

    @contextmanager
    def toward(self, classes: Tensor) -> Iterator[None]:
        """`classes` has one entry per text: its place in MIX."""
        self.chosen = torch.tensor(MIX, device=classes.device)[classes]
        try:
            yield
        finally:
            self.chosen = None

    def _attach(self, site: str, module: nn.Module, *, scaled: bool = True) -> None:
        for kind in ("shift", "scale") if scaled else ("shift",):
            self.tables[f"{site}_{kind}"] = nn.Parameter(torch.zeros(len(MIX[0]), self.width))

        def apply(_: nn.Module, __: tuple[Tensor, ...], output: Tensor) -> Tensor:  # (texts, tokens, any)
            if (chosen := self.chosen) is None:
                return output

            def of_class(kind: str) -> Tensor:
                values = chosen @ self.tables[f"{site}_{kind}"]
                return nn.functional.pad(values, (0, output.shape[-1] - self.width))[:, None]

            shift = of_class("shift")
            return torch.addcmul(shift, output, 1 + of_class("scale")) if scaled else output + shift

        module.register_forward_hook(apply)
