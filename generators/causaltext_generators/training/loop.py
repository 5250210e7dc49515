"""The one training loop. It takes loss callables, and knows no spec and no particular adapter."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list
from torch import Tensor, nn
from torch.optim import Optimizer

from causaltext.base.errors import InputError
from causaltext_generators.adapter import Adapter, StageName
from causaltext_generators.model.storage import Validation
from causaltext_generators.nn.weights import restore, snapshot
from causaltext_generators.training.checkpoint import Checkpoint, Position
from causaltext_generators.training.objectives import Loss, Step
from causaltext_generators.training.progress import Display, clock

T = TypeVar("T")

PATIENCE = 2  # validations without a gain that end the likelihood stage
WARM_UP, FINAL_RATE = 0.03, 0.05  # shares of the stage and of the peak learning rate
CHECKPOINT_SECONDS = 60.0
STRICTER = 1.5
RELAX_BELOW, TIGHTEN_ABOVE = 0.75, 0.875  # shares of the allowed rise in perplexity


@dataclass(frozen=True)
class Stage:
    name: StageName
    loss: Callable[[Adapter, Step], Loss]
    steps: int
    share: float  # of the time that is left when the stage starts
    validations: int
    decay: float | None = None  # multiplies the learning rate after each validation with no gain
    threshold: float = 1  # the stage goes on while validations take the best loss below this share of it
    cost: float = 1  # about how many times as long a step takes as one of the stage before


class _Diverged(Exception):
    """A gradient or a perplexity is not finite."""


class _Objective(nn.Module):
    """Every loss goes through this one `forward`, so that processes exchange gradients once a step."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__()
        self.adapter = adapter

    def forward(self, stage: Stage, step: Step) -> tuple[Tensor, dict[str, float]]:
        loss = stage.loss(self.adapter, step)
        return loss.total, loss.terms


def new_accelerator() -> Accelerator:
    sparse_use = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=not torch.cuda.is_available(), mixed_precision="no", kwargs_handlers=[sparse_use])


@dataclass(kw_only=True)
class Trainer:
    """The likelihood stage keeps its best weights, which become the reference. The feedback stage keeps its
    last weights whose perplexity is within `max_rise` of the reference's."""

    accelerator: Accelerator
    adapter: Adapter
    validate: Callable[[Adapter], float]  # a perplexity
    checkpoint: Checkpoint
    folder: Path
    display: Display
    seed: int
    max_rise: float
    started: float  # on the monotonic clock
    seconds: float = math.inf

    def run(self, stages: Sequence[Stage]) -> None:
        """Leaves the adapter with the kept weights, and the checkpoint with the reference and history."""
        self.model = self.accelerator.prepare(_Objective(self.adapter))
        self.checkpoint.tensors = tensors = {
            kind: {name: each.to(self.accelerator.device) for name, each in some.items()}
            for kind, some in self.checkpoint.tensors.items()
        }
        if "current" in tensors:
            self.display.say(f"Resuming after {self.at.overall_step:,} steps and {clock(self.at.seconds)}.")
            restore(self.adapter, tensors.pop("current"))
            self.started = time.monotonic() - self.at.seconds
        self.stepping = self.validating = self.saving = 0.0  # seconds that each took last time
        for stage in stages[self.at.stage :]:
            optimizer = self.adapter.optimizer(stage.name)
            try:
                self._run_stage(stage, optimizer)
            except _Diverged:
                if stage.name == "likelihood":
                    raise InputError(
                        f"Training diverged at step {self.at.step + 1}. Start again in a new folder, with a "
                        "lower learning rate."
                    ) from None
                self._move(diverged=True)
            self.adapter.zero_grad()
            optimizer.state.clear()  # the accelerator holds on to every optimizer
            self.checkpoint.optimizer = {}
            restore(self.adapter, tensors.pop("best") if "best" in tensors else tensors["reference"])
            tensors.setdefault("reference", snapshot(self.adapter))
            self._move(stage=self.at.stage + 1, step=0, stage_started=None)
            self._save()
        self.adapter.eval()

    @property
    def at(self) -> Position:
        return self.checkpoint.position

    def _run_stage(self, stage: Stage, optimizer: Optimizer) -> None:
        peaks = [group["lr"] for group in optimizer.param_groups]
        self.checkpoint.give_state(optimizer)
        optimizer = self.accelerator.prepare(optimizer)
        self._tick()
        started = self.at.seconds if self.at.stage_started is None else self.at.stage_started
        self._move(stage_started=started)
        allowed, saved = stage.share * (self.seconds - started), self.at.seconds

        def progress() -> float:
            """By steps or by time, whichever is further on. It is 1 once a step would overrun the time."""
            room = allowed - self.stepping - self.validating
            by_time = (self.at.seconds - started) / room if room > 0 else 1
            return min(max(self.at.step / stage.steps, by_time), 1) if self.at.overall_step else 0

        self.stepping *= stage.cost
        done = progress()
        while done < 1 and not self._has_stopped_improving(stage):
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * self._rate(stage, done)
            self._step(stage, optimizer)
            before, done = done, max(done, progress())
            self.display.advance(stage.name, done, self.at.seconds - started, self.seconds - self.at.seconds)
            if due := self._validation_is_due(stage, before, done):
                self._validate(stage, done)
                done = max(done, progress())
            if due or self.at.seconds - saved > max(CHECKPOINT_SECONDS, 20 * self.saving):
                self.checkpoint.take_state(optimizer)
                self._save()
                saved = self.at.seconds
        if done == 1 and self.at.step < stage.steps:
            self._move(out_of_time=(*self.at.out_of_time, stage.name))
        if self.at.losses:
            self._validate(stage, done)

    @property
    def _best(self) -> float:
        """The least perplexity of the likelihood stage."""
        earlier = (each.perplexity for each in self.at.history if each.stage == "likelihood")
        return min(earlier, default=math.inf)

    def _rate(self, stage: Stage, done: float) -> float:
        """As a share of the peak."""
        if stage.decay is not None:
            return stage.decay ** sum(not each.kept for each in self.at.history)
        return min((done + 1 / stage.steps) / WARM_UP, 1) * (1 - (1 - FINAL_RATE) * done)

    def _has_stopped_improving(self, stage: Stage) -> bool:
        losses = np.log([each.perplexity for each in self.at.history])
        if stage.name != "likelihood" or len(losses) <= PATIENCE:
            return False
        gains = losses[1:] < stage.threshold * np.minimum.accumulate(losses)[:-1]
        return not gains[-PATIENCE:].any()

    def _validation_is_due(self, stage: Stage, before: float, done: float) -> bool:
        """Under a time budget, validation gets a fifth of the time at most."""
        since = self.at.seconds - (self.at.history[-1].seconds if self.at.history else 0)
        affordable = self.seconds == math.inf or since > 4 * self.validating
        return affordable and int(done * stage.validations) > int(before * stage.validations)

    def _step(self, stage: Stage, optimizer: Optimizer) -> None:
        at, accelerator = self.at, self.accelerator
        batch = at.step * accelerator.num_processes + accelerator.process_index
        self._seed(at.stage, batch)
        self._tick()
        began = self.at.seconds
        tensors = self.checkpoint.tensors
        reference, memory = tensors.get("reference", {}), tensors.setdefault("memory", {})
        step = Step(at.overall_step, batch, reference, at.strictness, memory)
        total, terms = self.model(stage, step)
        accelerator.backward(total)
        if not accelerator.clip_grad_norm_(self.model.parameters(), 1.0).isfinite():
            raise _Diverged
        optimizer.step()
        optimizer.zero_grad()
        self._move(step=at.step + 1, overall_step=at.overall_step + 1, losses=(*at.losses, terms))
        self._tick()
        self.stepping = self.at.seconds - began

    def _validate(self, stage: Stage, done: float) -> None:
        self._seed()
        before, perplexity = self.at.seconds, self._agreed(self.validate(self.adapter))
        if not math.isfinite(perplexity):
            raise _Diverged
        self._tick()
        self.validating = self.at.seconds - before
        best = self._best
        kept = perplexity < best
        if stage.name == "feedback":
            kept = perplexity <= best * (1 + self.max_rise)
            self._adjust_strictness(perplexity / best - 1, done)
        if kept:
            self.checkpoint.tensors["best"] = snapshot(self.adapter)
        validation = Validation(
            stage=stage.name,
            step=self.at.step,
            seconds=self.at.seconds,
            perplexity=perplexity,
            losses=pd.DataFrame(self.at.losses).mean().to_dict(),
            kept=kept,
        )
        self._move(history=(*self.at.history, validation), losses=())
        self.display.validated(validation)

    def _adjust_strictness(self, rise: float, done: float) -> None:
        """Noise inflates perplexity while the learning rate is high, so only the second half relaxes."""
        if rise > TIGHTEN_ABOVE * self.max_rise:
            self._move(strictness=self.at.strictness * STRICTER)
        elif rise < RELAX_BELOW * self.max_rise and done >= 0.5:
            self._move(strictness=max(self.at.strictness, 1) / STRICTER)

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            before, self.checkpoint.tensors["current"] = time.monotonic(), snapshot(self.adapter)
            self.checkpoint.save(self.folder)
            del self.checkpoint.tensors["current"]
            self.saving = time.monotonic() - before

    def _seed(self, *place: int) -> None:
        torch.manual_seed(int(np.random.SeedSequence([self.seed, len(place), *place]).generate_state(1)[0]))

    def _tick(self) -> None:
        self._move(seconds=self._agreed(time.monotonic() - self.started))

    def _agreed(self, value: T) -> T:
        """The first process's value, so that all of them decide alike."""
        return broadcast_object_list([value])[0]

    def _move(self, **changes: Any) -> None:
        self.checkpoint.position = self.at.model_copy(update=changes)
