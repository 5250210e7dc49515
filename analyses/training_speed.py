"""Our likelihood stage beside full fine-tuning with the transformers Trainer. Run it on an idle machine.

The Trainer is timed on the bare texts, which is its fastest. For perplexity it reads our prompts too, spelled
out, since keywords make a text far easier to predict.
"""

import math
import tempfile
import time
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from analyses.study import data_folder, print_table, upworthy_run
from analyses.variants import held_out
from causaltext_generators import Adapter, Prompt, train
from causaltext_generators.data.prompter import with_varied_keywords
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.splits import read_data, split, subsample, without_idle_copies
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.training import loop

BASE, BATCH, EPOCHS, BARE_SECONDS, TEST_TEXTS = "distilbert/distilgpt2", 16, 0.25, 25, 300
PEER_RATE = 2e-4


class Clock(TrainerCallback):
    """Stops on time. The learning rate falls in a straight line with it, as ours does with the steps."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.started, self.spent = seconds, 0.0, 0.0

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.started = time.perf_counter()

    def on_pre_optimizer_step(self, *_: Any, **parts: Any) -> None:
        for group in parts["optimizer"].param_groups:
            group["lr"] = PEER_RATE * (1 - self.spent / self.seconds)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.spent = time.perf_counter() - self.started
        control.should_training_stop = self.spent >= self.seconds


class Peer:
    def __init__(self, *, prompted: bool) -> None:
        self.prompted, self.model = prompted, AutoModelForCausalLM.from_pretrained(BASE)
        self.tokenizer = AutoTokenizer.from_pretrained(BASE, pad_token="<|endoftext|>")
        self.collate = DataCollatorForSeq2Seq(self.tokenizer)

    def fit(self, examples: Examples, seconds: float) -> float:
        """Returns its texts per second."""
        with tempfile.TemporaryDirectory() as folder:
            options = TrainingArguments(
                folder, per_device_train_batch_size=BATCH, save_strategy="no", report_to="none", use_cpu=True
            )
            rows, clock = self._rows(examples.prompts, examples.texts), Clock(seconds)
            done = Trainer(self.model, options, self.collate, rows, callbacks=[clock]).train()
        return done.global_step * BATCH / clock.spent

    @torch.no_grad()
    def perplexity(self, examples: Examples) -> float:
        rows = self._rows(examples.prompts, examples.texts)
        batches = [self.collate(rows[start : start + BATCH]) for start in range(0, len(rows), BATCH)]
        losses = [self.model.eval()(**batch).loss.item() for batch in batches]
        return math.exp(np.average(losses, weights=[(batch["labels"] >= 0).sum() for batch in batches]))

    def _rows(self, prompts: Sequence[Prompt], texts: Sequence[str]) -> Any:
        rows, end = [], [self.tokenizer.eos_token_id]
        for prompt, text in zip(prompts, texts, strict=True):
            spelled = f"{prompt.target} {prompt.topic}: {', '.join(prompt.keywords)}:"
            before = self.tokenizer.encode(spelled) if self.prompted else end
            own = self.tokenizer.encode(f" {text}") + end
            rows.append({"input_ids": before + own, "labels": [-100] * len(before) + own})
        return rows


def main() -> None:
    file, run, spent = data_folder() / "upworthy.csv", loop.Trainer.run, []

    def timed(*arguments: Any) -> None:
        start = time.perf_counter()
        run(*arguments)
        spent.append(time.perf_counter() - start)

    # Like the peer, it validates nothing on the way; unlike it, it writes its checkpoints.
    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(loop.Trainer, "run", timed),
        patch.object(loop.Trainer, "_validation_is_due", return_value=False),
        patch("causaltext_generators.training.train.perplexity", return_value=1.0),
    ):
        settings = {
            "epochs": EPOCHS,
            "batch_size": BATCH,
            "feedback_steps": 0,
            "classes": "outcome",
            "leaning": False,
        }
        model = train("gpt2", file, spec=upworthy_run(), out=out, base=BASE, settings=settings)
    contents, (seconds,), examples = model._contents, spent, model._contents.prompter.examples
    assert isinstance(contents.adapter, Adapter)
    own = examples(without_idle_copies(split(read_data(file, model.spec), model.spec)["generator"]))
    training = Examples(with_varied_keywords(own.prompts), own.texts)
    test, peer = examples(subsample(held_out(model, file, "test"), TEST_TEXTS)), Peer(prompted=True)
    found = {
        "causaltext": (contents.card.history[-1].step * BATCH / seconds, perplexity(contents.adapter, test)),
        "`Trainer`, with our prompts": (peer.fit(training, seconds), peer.perplexity(test)),
        "`Trainer`, bare texts": (Peer(prompted=False).fit(training, BARE_SECONDS), None),
    }
    rows = [
        {
            "Training": name,
            "Texts per second": f"{speed:.1f}",
            f"Test perplexity after {seconds:.0f} seconds": f"{value:.1f}" if value else "",
        }
        for name, (speed, value) in found.items()
    ]
    print_table("training_speed", rows)


if __name__ == "__main__":
    main()
