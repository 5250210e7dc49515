import copy

import pytest
import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from causaltext.base import matmul


@pytest.mark.parametrize("onednn", [torch.backends.mkldnn.is_available(), False])
@pytest.mark.parametrize("shape", [(1, 6), (3, 5, 6), (0, 6)])
def test_fast_layers_give_the_same_values_and_gradients(onednn, shape, monkeypatch):
    monkeypatch.setattr(matmul, "ONEDNN", onednn)

    torch.manual_seed(0)
    plain = nn.Sequential(Conv1D(8, 6), nn.Linear(8, 7), nn.Linear(7, 4, bias=False))
    plain[1].weight.requires_grad_(False)
    fast, inputs = copy.deepcopy(plain), torch.randn(shape, requires_grad=True)
    matmul.speed_up(fast)

    def results(model):
        output = model(inputs)
        tuned = [each for each in model.parameters() if each.requires_grad]
        return output, torch.autograd.grad(output.sin().sum(), [inputs, *tuned]), model.state_dict()

    torch.testing.assert_close(results(fast), results(plain))


def test_half_precision_is_near_full_for_frozen_layers_and_ends_with_its_block(monkeypatch):
    monkeypatch.setattr(matmul, "BFLOAT16", True)
    torch.manual_seed(0)
    model, inputs = nn.Sequential(nn.Linear(6, 6), Conv1D(8, 6).requires_grad_(False)), torch.randn(5, 6)
    matmul.speed_up(model)

    def results():
        output = model(inputs)
        return torch.cat([output.flatten(), *torch.autograd.grad(output.sum(), model[0].bias)])

    full = results()
    with matmul.half_precision(model):
        half = results()
    assert 0 < (half - full).norm() < 0.02 * full.norm() and results().equal(full)
