"""An example adapter, which chooses each word from the word before it, the class and the keywords."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor

from causaltext_generators import Adapter, Prompt, Sample, Setup

CLASSES = ["low", "medium", "high", None]
END, UNKNOWN, LONGEST = 0, 1, 60


class Bigram(Adapter):
    class Options(BaseModel):
        learning_rate: float = 0.05

    def __init__(self, words: list[str], learning_rate: float) -> None:
        super().__init__()
        self.words, self.learning_rate = words, learning_rate
        self.ids = {word: number for number, word in enumerate(words)}
        self.previous = torch.nn.Embedding(len(words), 32)
        self.following = torch.nn.Linear(32, len(words))
        self.by_class = torch.nn.Parameter(torch.zeros(len(CLASSES), len(words)))
        self.keyword = torch.nn.Parameter(torch.zeros(1))

    @classmethod
    def build(cls, setup: Setup) -> Self:
        words = sorted({word for text in setup.texts for word in text.split()})
        return cls(["", "…", *words], setup.options.learning_rate)

    def save(self, folder: Path) -> None:
        (folder / "bigram.json").write_text(json.dumps([self.words, self.learning_rate]))
        save_file(self.state_dict(), folder / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        adapter = cls(*json.loads((folder / "bigram.json").read_text()))
        adapter.load_state_dict(load_file(folder / "weights.safetensors"))
        return adapter

    def optimizer(self, stage: str) -> torch.optim.Optimizer:
        learning = self.parameters() if stage == "likelihood" else [self.by_class, self.keyword]
        return torch.optim.Adam(learning, lr=self.learning_rate)

    def likelihood_loss(
        self, prompts: Sequence[Prompt], texts: Sequence[str], step: int
    ) -> dict[str, Tensor]:
        return {"likelihood": -torch.cat(self.token_log_probs(prompts, texts)).mean()}

    def token_log_probs(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> list[Tensor]:
        traces = [[*(self.ids.get(word, UNKNOWN) for word in text.split()), END] for text in texts]
        return list(map(self.replay, prompts, traces))

    def sample(self, prompts: Sequence[Prompt], *, temperature: float = 1.0) -> list[Sample]:
        samples = []
        for prompt in prompts:
            trace = []
            while len(trace) < LONGEST and END not in trace:
                logits = self.logits(prompt, trace[-1:] or [END]) / max(temperature, 1e-3)
                trace.append(torch.multinomial(logits.softmax(dim=1), 1).item())
            samples.append(Sample(" ".join(self.words[each] for each in trace).strip(), trace))
        return samples

    def sample_log_prob(self, prompts: Sequence[Prompt], samples: Sequence[Sample]) -> Tensor:
        traces = [sample.trace for sample in samples]
        return torch.stack([each.sum() for each in map(self.replay, prompts, traces)])

    def replay(self, prompt: Prompt, trace: list[int]) -> Tensor:
        return self.logits(prompt, [END, *trace[:-1]]).log_softmax(dim=1)[range(len(trace)), trace]

    def logits(self, prompt: Prompt, before: list[int]) -> Tensor:
        wanted = self.keyword.new_zeros(len(self.words))
        wanted[[self.ids[word] for word in prompt.keywords if word in self.ids]] = 1
        logits = self.following(self.previous.weight[before])
        return logits + self.by_class[CLASSES.index(prompt.target)] + self.keyword * wanted
