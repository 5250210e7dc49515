"""The options that one server takes. Each that it refuses gives way alone, to its next best form."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from causaltext.base.endpoint.failures import Failure

# The best first. None leaves the option out.
FORMS: dict[str, tuple[Any, ...]] = {
    "n": (8, 4, 2, None),  # the most in one request
    "effort": ("none", "low", None),
    "seed": ("seed", None),
    "temperature": ("temperature", None),
    "limit": ("max_tokens", "max_completion_tokens", None),  # some servers ignore the newer name in silence
}
_NAMES = {
    "n": r"(?<![\w\\-])n(?![\w-])|n_cmpl|completion choice|candidate",
    "effort": r"reasoning.effort",
    "seed": r"\bseed\b",
    "temperature": r"\btemperature\b",
    "limit": r"max_(completion_)?tokens",
}


@dataclass(frozen=True)
class Wanted:
    count: int
    seed: int
    temperature: float
    tokens: int | None
    less_thinking: bool = False


@dataclass(frozen=True)
class Dialect:
    forms: Mapping[str, tuple[Any, ...]] = field(default_factory=FORMS.copy)  # those not yet refused

    def options(self, wanted: Wanted) -> dict[str, tuple[str, Any]]:
        """For each option that is sent, its field and value."""
        form = {option: forms[0] for option, forms in self.forms.items()}
        count = min(wanted.count, form["n"] or 1)
        fields = {
            "n": ("n", count if count > 1 else None),
            "effort": ("reasoning_effort", form["effort"] if wanted.less_thinking else None),
            "seed": (form["seed"], wanted.seed),
            "temperature": (form["temperature"], wanted.temperature),
            "limit": (form["limit"], wanted.tokens),
        }
        return {option: pair for option, pair in fields.items() if None not in pair}

    def after(self, failure: Failure, wanted: Wanted) -> "Dialect | None":
        """With the next form of the option that the failure names, if it names one."""
        sent = self.options(wanted)
        for option in sent:
            if re.search(_NAMES[option], failure.parameter or failure.said, re.IGNORECASE):
                following = self
                while following.options(wanted) == sent:
                    following = replace(self, forms={**self.forms, option: following.forms[option][1:]})
                return following
        return None

    def without_some(self, suspects: list[str]) -> Iterator["Dialect"]:
        """For a server that does not say what it refuses: the smallest losses first."""
        for size in range(1, len(suspects) + 1):
            for some in combinations(suspects, size):
                yield replace(self, forms={**self.forms, **dict.fromkeys(some, (None,))})
