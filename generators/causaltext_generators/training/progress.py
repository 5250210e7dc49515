"""What training shows while it runs: a bar with the time left, and a line at each validation."""

from collections.abc import Iterable
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from causaltext.base.output import say
from causaltext_generators.model.storage import Validation


def clock(seconds: float) -> str:
    minutes, seconds = divmod(max(round(seconds), 0), 60)
    return f"{minutes}:{seconds:02d}"


class Display:
    def __init__(self, *, show: bool) -> None:
        self.console = Console(stderr=True, quiet=not show)
        columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
        self.bar = Progress(
            *columns,
            TextColumn("{task.fields[left]}"),
            console=self.console,
            transient=True,
            disable=not show,
        )
        self.task, self.left = self.bar.add_task("", total=1, left="", visible=False), ""
        self.warnings: list[str] = []

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.bar.stop()

    def say(self, text: str, style: str = "") -> None:
        say(self.console, text, style)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.warnings.append(warning)
            self.say(f"Warning: {warning}", "yellow")

    def advance(self, stage: str, done: float, spent: float, budget: float) -> None:
        """`spent` seconds brought the stage to the share `done`; `budget` is what the whole run has left."""
        self.left = f"{clock(spent * (1 - done) / done)} left in this stage"
        if budget < float("inf"):
            self.left += f", at most {clock(budget)} in all"
        self.bar.update(
            self.task, description=stage.capitalize(), completed=done, left=self.left, visible=True
        )

    def validated(self, validation: Validation) -> None:
        losses = ", ".join(f"{name} {value:.2f}" for name, value in validation.losses.items())
        self.say(
            f"{clock(validation.seconds)} {validation.stage} step {validation.step}: validation perplexity "
            f"{validation.perplexity:.1f}{'' if validation.kept else ' (not kept)'}; {losses}; {self.left}",
            "dim",
        )
