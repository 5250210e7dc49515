"""Find which features of a text cause its metric.

The names in `__all__` are the public interface; every submodule is internal. They load on first use, so
that reading a spec never imports torch or EconML.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causaltext.analysis import analyze
    from causaltext.corpus.layouts import convert
    from causaltext.effects.arrays import average_effect
    from causaltext.errors import InputError
    from causaltext.inspection.look import inspect
    from causaltext.result import Analysis
    from causaltext.scoring.drafts import score
    from causaltext.spec import Spec

__version__ = "0.1.0"
__all__ = ["Analysis", "InputError", "Spec", "analyze", "average_effect", "convert", "inspect", "score"]

_HOMES = {
    "Analysis": "result",
    "InputError": "errors",
    "Spec": "spec",
    "analyze": "analysis",
    "average_effect": "effects.arrays",
    "convert": "corpus.layouts",
    "inspect": "inspection.look",
    "score": "scoring.drafts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'causaltext' has no attribute {name!r}")
    return getattr(import_module(f"causaltext.{_HOMES[name]}"), name)
