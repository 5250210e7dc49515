"""Arguments as callers give them."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def as_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """An option that may repeat, whether it was given one name or several."""
    return (names,) if isinstance(names, str) else () if names is None else tuple(dict.fromkeys(names))


def keywords_of(source: Callable[..., Any]) -> Callable[[F], F]:
    """Shows the parameters of `source` in place of a function's `**keywords`, to `help` and to Typer.

    A record of options is then spelled out once, however many functions take it.
    """

    def decorate(function: Any) -> Any:
        own = inspect.signature(function)
        named = {name: each for name, each in own.parameters.items() if each.kind != each.VAR_KEYWORD}
        for name, each in inspect.signature(source).parameters.items():
            named.setdefault(name, each.replace(kind=each.KEYWORD_ONLY))
        function.__signature__ = own.replace(parameters=list(named.values()))
        return function

    return decorate
