"""Generators that write toward a level of the outcome, trained against a causal spec.

The names in `__all__` and the `contract` module are the public interface; the rest is internal. They load
on first use, so that the command line starts without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causaltext_generators.adapter import Adapter, Base, Prompt, Sample, Setup
    from causaltext_generators.comparison.run import compare
    from causaltext_generators.evaluation.run import evaluate
    from causaltext_generators.model import Model
    from causaltext_generators.rewriting.run import rewrite
    from causaltext_generators.training import train

__all__ = ["Adapter", "Base", "Model", "Prompt", "Sample", "Setup", "compare", "evaluate", "rewrite", "train"]

_HOMES = {
    "Model": "model",
    "compare": "comparison.run",
    "evaluate": "evaluation.run",
    "rewrite": "rewriting.run",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'causaltext_generators' has no attribute {name!r}")
    return getattr(import_module(f"causaltext_generators.{_HOMES.get(name, 'adapter')}"), name)
