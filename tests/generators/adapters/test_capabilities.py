"""An adapter with no gradients and no likelihoods."""

import json

import pytest
import torch

from causaltext import InputError
from causaltext_generators import (
    LikelihoodModel,
    Model,
    Rewriter,
    Sample,
    Writer,
    compare,
    evaluate,
    rewrite,
    train,
)
from causaltext_generators.adapters.cvae.adapter import CVAE
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.contract import WriterContract


class Parrot(Writer):
    """Repeats a training text of the class that it is asked for."""

    def __init__(self, texts):
        self.texts = texts

    @classmethod
    def build(cls, setup):
        return cls([[prompt.target, text] for prompt, text in zip(setup.prompts, setup.texts, strict=True)])

    def save(self, folder):
        (folder / "texts.json").write_text(json.dumps(self.texts))

    @classmethod
    def load(cls, folder):
        return cls(json.loads((folder / "texts.json").read_text()))

    def sample(self, prompts, *, temperature=1.0):
        pools = ([text for target, text in self.texts if target == each.target] for each in prompts)
        return [Sample(pool[torch.randint(len(pool), ())], None) for pool in pools]


class Asker(Parrot, Rewriter):
    def propose_rewrites(self, prompt, draft, *, favour):
        return [draft.replace(".", "?")]


class TestParrot(WriterContract):
    adapter = Parrot


def test_capabilities_are_told_apart():
    kinds = (Parrot, Asker, CVAE, ConditionedGPT2)
    assert [issubclass(each, Rewriter) for each in kinds] == [False, True, False, True]
    assert [issubclass(each, LikelihoodModel) for each in kinds] == [False, False, True, True]


def test_an_adapter_that_only_writes_works_with_every_command(files, tiny_base, tmp_path, monkeypatch):
    for module in ("training.train", "model.storage"):
        monkeypatch.setattr(f"causaltext_generators.{module}.find_adapter", {"a": Parrot, "b": Asker}.get)
    for name in "ab":
        train(name, files / "lines.csv", spec=files / "spec.json", out=tmp_path / name, topic_column="topic")
    assert Model.load(tmp_path / "a").generate(target="high", keywords="wok").text.str.startswith("The").all()

    options = {"prompts": 40, "language_model": tiny_base, "out": tmp_path}
    found = evaluate(tmp_path / "a", files / "lines.csv", **options)
    assert found["perplexity"] is None and found["control"]["independent"]["prefers_high"]["ci_low"] > 0.5
    assert "gives no likelihoods" in (tmp_path / "evaluation.html").read_text("utf-8")
    both = compare([tmp_path / "a", tmp_path / "b"], files / "lines.csv", **options)
    assert "word_perplexity" not in both["models"]["a"]["measures"]

    better = rewrite(tmp_path / "b", "The wok is ideal.", min_similarity=0.5)
    assert [each["text"] for each in better.records] == ["The wok is ideal?"]
    with pytest.raises(InputError, match="cannot rewrite"):
        rewrite(tmp_path / "a", "The wok is ideal.")
