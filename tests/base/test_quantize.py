import pytest
import torch
from torch import nn

from causaltext.base import quantize

pytestmark = pytest.mark.skipif(
    not quantize.CAN_QUANTIZE or torch.cuda.is_available(), reason="needs x86 and no GPU"
)


def rounded(layer):
    return quantize.compact(lambda: nn.Sequential(layer))


def error_beside_a_huge_activation():
    torch.manual_seed(0)
    layer, inputs = nn.Linear(256, 32), torch.randn(8, 256)
    layer.weight.data[:, 0], inputs[:, 0] = 0, 100
    return ((rounded(layer)(inputs) - layer(inputs)).norm() / layer(inputs).norm()).item()


def test_a_huge_activation_spoils_the_others_only_without_the_rotation(monkeypatch):
    assert error_beside_a_huge_activation() < 0.08
    monkeypatch.setattr(quantize, "BLOCK", 1)
    assert error_beside_a_huge_activation() > 0.3


def test_weights_are_kept_by_commit_and_a_damaged_file_is_made_again(monkeypatch, tmp_path):
    monkeypatch.setattr(quantize.constants, "HF_ASSETS_CACHE", str(tmp_path))
    first, other, inputs = nn.Linear(64, 5, bias=False), nn.Linear(64, 5, bias=False), torch.randn(2, 64)

    def output(layer, commit):
        return quantize.compact(lambda: nn.Sequential(layer), commit)(inputs)

    wanted = output(first, "a")
    (file,) = tmp_path.rglob("*.safetensors")
    assert torch.equal(output(other, "a"), wanted) and not torch.equal(output(other, "b"), wanted)
    file.write_bytes(b"cut")
    assert torch.equal(output(first, "a"), wanted)


@pytest.mark.parametrize("width", [256, 96, 7])
def test_a_tokens_output_does_not_depend_on_its_batch(width):
    torch.manual_seed(0)
    plain, inputs = nn.Linear(width, 5), torch.randn(1, 3, width)
    layer, others = rounded(plain), inputs * torch.tensor([[1], [1000], [0]])
    assert torch.equal(layer(inputs)[0, 0], layer(others)[0, 0])
    assert torch.allclose(layer(inputs), plain(inputs), atol=0.05)
    assert torch.allclose(layer(others)[0, 2], plain.bias)
