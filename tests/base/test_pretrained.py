import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import save_gpt2
from transformers import AutoModelForCausalLM

from causaltext import InputError
from causaltext.base.pretrained import Pretrained

WAYS = {
    "model": lambda folder: Pretrained(folder, "--flag").model(AutoModelForCausalLM),
    "encoder": lambda folder: Pretrained(folder, "--flag").sentence_encoder().transformers_model,
}


@pytest.fixture(params=WAYS)
def load(request):
    return WAYS[request.param]


@pytest.fixture
def folder(tmp_path):
    return save_gpt2(tmp_path / "model")


def configure(folder, **values):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_pickled_weights_are_refused(load, folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"--flag.*safetensors"):
        load(folder)


def test_missing_weights_are_refused_and_not_made_up(load, folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {name: each for name, each in weights.items() if "ln_f" not in name}, folder / "model.safetensors"
    )
    with pytest.raises(InputError, match=r"no weights for .*ln_f"):
        load(folder)


def test_a_config_chooses_neither_code_nor_attention_nor_precision(load, folder):
    (folder / "theirs.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    theirs = dict.fromkeys(("AutoModel", "AutoModelForCausalLM"), "theirs.Model")
    configure(folder, auto_map=theirs, attn_implementation="flash_attention_2", dtype="bfloat16")
    model = load(folder)
    assert (model.config._attn_implementation, model.dtype) == ("sdpa", torch.float32)
    assert not (folder / "ran").exists() and not model.use_kernels
