"""What a feature is, and where a number is cut into "has it" and "lacks it"."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from causaltext.base.arrays import Vector
from causaltext.base.patterns import Pattern
from causaltext.features.document import Document
from causaltext.features.lexicon import Finder

# presence: cut at zero. count: cut near the median. coarse: the same, but a covariate only as its cut,
# because its exact value would give away the text's length (3/16 means sixteen words).
Kind: TypeAlias = Literal["presence", "count", "coarse"]


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    measure: Callable[[Document], float]
    label: str  # in plain words; holds "{cut}" unless the kind is presence
    find: Finder | None = None  # the stretches of text that trigger it
    label_at_zero: str | None = None  # reads better than "more than 0 links"
    parts: frozenset[str] = frozenset()  # features that are part of this one, and so not its confounders
    carriers: frozenset[str] = (
        frozenset()
    )  # often come with it: they are adjusted for it, but not it for them
    topical: bool = True  # False: its trigger words would give it away, so topic vectors leave them out
    version: int = 1
    pattern: str | None = None  # a user's regular expression
    words: Mapping[str, float] | None = None  # a word list's entries and their weights
    counts_triggers: bool = False  # whether its value is their number

    def describe(self, cut: float) -> str:
        if self.kind == "presence":
            return self.label
        if cut == 0 and self.label_at_zero:
            return self.label_at_zero
        label = self.label.replace("{cut}", readable_cut(cut)).replace("{percent}", f"{100 * cut:.3g}%")
        return label.replace("(s)", "" if cut == 1 else "s")


def readable_cut(cut: float) -> str:
    return f"{cut:,.0f}" if abs(cut) >= 1000 else f"{cut:.4g}"


def counting(name: str, kind: Kind, find: Finder, label: str, label_at_zero: str | None = None) -> Feature:
    """A feature whose value is the number of times that it is triggered."""
    return Feature(
        name,
        kind,
        lambda document: len(find(document)),
        label,
        find,
        label_at_zero,
        topical=False,
        counts_triggers=True,
    )


def presence(name: str, find: Finder, label: str) -> Feature:
    return counting(name, "presence", find, label)


def choose_cut(values: Vector, kind: Kind) -> float:
    """The number to exceed: the roundest one that splits the rows about as evenly as they can be split."""
    if kind == "presence":
        return 0.0
    ordered = np.sort(values[~np.isnan(values)])
    distinct = np.unique(ordered)
    if len(distinct) < 2:
        return float(distinct[0]) if len(distinct) else 0.0

    def imbalance(cuts: Vector) -> Vector:
        return np.abs(np.searchsorted(ordered, cuts, side="right") / len(ordered) - 0.5)

    best = distinct[imbalance(distinct[:-1]).argmin()]
    tolerated = imbalance(np.array([best]))[0] + 0.02
    # Rounded down, a share such as 1/12 would lose all the texts that tie with it, so up is tried too.
    for digits, up in ((2, 0), (3, 0), (2, 1), (3, 1), *((digits, 0) for digits in range(4, 16))):
        step = 10.0 ** (math.floor(math.log10(abs(best) or 1)) + 1 - digits)
        cut = float(f"{best + up * step / 2:.{digits}g}")
        if distinct[0] <= cut < distinct[-1] and imbalance(np.array([cut]))[0] <= tolerated:
            return cut
    return float(best)


def pattern_feature(name: str, pattern: str) -> Feature:
    """Present when `pattern` matches the cleaned text."""
    compiled = Pattern(f"Pattern {name!r}", pattern)
    feature = counting(
        name, "presence", lambda document: compiled.spans(document.text), f"the pattern “{name}”"
    )
    return replace(feature, pattern=pattern)
