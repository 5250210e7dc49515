"""On a GPU, the models that only read give a CPU's numbers. The generators' own tests train there."""

import numpy as np
import pytest
import torch
from tiny import one_liners, save_gpt2, save_instruction_model
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from causaltext.base import quantize
from causaltext.base.encoder import Encoder
from causaltext.base.pretrained import Pretrained
from causaltext.features.labellers.codebook import LocalLabeller
from causaltext.features.labellers.entailment import EntailmentLabeller
from causaltext_generators.writing.support import Checker

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

TEXTS, STATEMENT = list(one_liners(8).text), "The wok is useful."


def save_entailment(folder):
    tokenizer = AutoTokenizer.from_pretrained(save_gpt2(folder))
    tokenizer.pad_token = tokenizer.eos_token
    config = BertConfig(
        vocab_size=len(tokenizer), hidden_size=32, num_hidden_layers=2, num_attention_heads=2,
        intermediate_size=64, initializer_range=0.2, id2label={0: "contradiction", 1: "entailment"},
    )  # fmt: skip
    BertForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


READERS = {
    "encoder": (save_gpt2, lambda folder: Encoder(str(folder), "").encode(TEXTS)),
    "entailment": (
        save_entailment,
        lambda folder: EntailmentLabeller(Pretrained(folder, "")).log_odds(STATEMENT, TEXTS),
    ),
    "codebook": (
        save_instruction_model,
        lambda folder: LocalLabeller(Pretrained(folder, "")).log_odds(STATEMENT, TEXTS),
    ),
    "checker": (save_entailment, lambda folder: [Checker(str(folder)).chances(STATEMENT, TEXTS[0])]),
}


@pytest.mark.parametrize("name", READERS)
def test_a_reader_uses_the_gpu_and_agrees_with_the_cpu(name, tmp_path, monkeypatch):
    save, read = READERS[name]
    folder = save(tmp_path)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    on_gpu = np.array(read(folder))
    assert torch.cuda.max_memory_allocated() > before

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(quantize, "CAN_QUANTIZE", False)
    assert on_gpu == pytest.approx(np.array(read(folder)), abs=1e-3)
