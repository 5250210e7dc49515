"""Find which features of a text cause its metric.

The names in `__all__` are the public interface; every submodule is internal. They load on first use, so
that reading a spec never imports torch or EconML.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causaltext.analysis.analyze import analyze
    from causaltext.analysis.result import Analysis
    from causaltext.base.errors import InputError
    from causaltext.corpus.public_datasets import convert
    from causaltext.drafts.rank import rank
    from causaltext.drafts.score import score
    from causaltext.effects.average_effect import average_effect
    from causaltext.experiments.decide import decide
    from causaltext.experiments.plan import plan
    from causaltext.exports.inspect import inspect
    from causaltext.report.paper_table import table
    from causaltext.spec import Spec

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "InputError",
    "Spec",
    "analyze",
    "average_effect",
    "convert",
    "decide",
    "inspect",
    "plan",
    "rank",
    "score",
    "table",
]

_HOMES = {
    "Analysis": "analysis.result",
    "InputError": "base.errors",
    "Spec": "spec",
    "analyze": "analysis.analyze",
    "average_effect": "effects.average_effect",
    "convert": "corpus.public_datasets",
    "decide": "experiments.decide",
    "inspect": "exports.inspect",
    "plan": "experiments.plan",
    "rank": "drafts.rank",
    "score": "drafts.score",
    "table": "report.paper_table",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'causaltext' has no attribute {name!r}")
    return getattr(import_module(f"causaltext.{_HOMES[name]}"), name)
