"""Choose the features of an analysis, and measure them on a corpus."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import regex

from causaltext.base.arrays import Vector
from causaltext.base.errors import InputError, did_you_mean
from causaltext.base.markup import Prose
from causaltext.features.builtin import BUILT_IN, DEFAULTS, OPTIONAL
from causaltext.features.closed_words import CLASSES
from causaltext.features.definition import Definition
from causaltext.features.document import Document
from causaltext.features.feature import Feature, Kind, choose_cut, pattern_feature, readable_cut
from causaltext.features.lexicon import Span
from causaltext.features.measure_texts import TextMeasures
from causaltext.features.word_lists import WordList

SAME_THING = 0.9  # correlation at which a user's feature restates another
TRIGGERS = 8
MOST_READ = 300  # texts, to tell whether one feature is part of another


@dataclass(frozen=True)
class Measured:
    """One feature on every text."""

    definition: Definition
    kind: Kind
    values: Vector  # NaN where a column or function has none
    feature: Feature | None = None  # None for a column or a function
    triggers: tuple[tuple[str, int], ...] = ()  # the commonest, each with the rows that have it
    obstacle: str | None = None  # why it could not be measured
    carriers: tuple[str, ...] = ()  # features or covariates that it is not adjusted for

    def spans(self, prose: Prose) -> list[Span]:
        return self.feature.find(Document(prose)) if self.feature and self.feature.find else []

    @property
    def treatment(self) -> Vector:
        """1 above the cut, 0 at or below it, NaN where unknown."""
        return np.where(np.isnan(self.values), np.nan, self.values > self.definition.cut)

    @property
    def varies(self) -> bool:
        return bool((self.treatment == 1).any() and (self.treatment == 0).any())


def choose_features(
    requested: Sequence[str],
    patterns: Mapping[str, str],
    functions: Iterable[str],  # and concepts
    columns: Sequence[str],
    word_lists: Mapping[str, WordList] | None = None,
    *,
    any_script: bool = False,
) -> dict[str, Feature]:
    """The features to measure from text. Those not requested are still needed, as confounders."""
    word_lists = {
        name: each.in_any_script() if any_script else each for name, each in (word_lists or {}).items()
    }
    own = [*patterns, *word_lists, *functions, *columns]
    for name in (*patterns, *word_lists, *functions):
        if not regex.fullmatch(r"\w[\w '’-]*", name):
            raise InputError(f"{name!r} cannot name a feature. Use letters, digits and underscores.")
        if (name in BUILT_IN and name not in OPTIONAL) or own.count(name) > 1:
            raise InputError(f"There is already a feature called {name!r}. Give yours another name.")
    for name in requested:
        if name not in BUILT_IN and name not in own:
            raise InputError(f"There is no feature {name!r}. {did_you_mean(name, [*BUILT_IN, *own])}")
    names = [feature.name for feature in DEFAULTS] + [
        name for name in (*OPTIONAL, *requested) if name in BUILT_IN
    ]
    features = {name: BUILT_IN[name] for name in names if name not in own}
    features |= {name: pattern_feature(name, pattern) for name, pattern in patterns.items()}
    return features | {name: words.feature(name) for name, words in word_lists.items()}


def from_measures(feature: Feature, found: TextMeasures) -> Measured:
    values = found.values[feature.name]
    cut = choose_cut(values, feature.kind)
    definition = Definition(
        name=feature.name,
        label=feature.describe(cut),
        source=_source(feature),
        version=feature.version,
        pattern=feature.pattern,
        cut=cut,
        words=None if feature.words is None else dict(feature.words),
    )
    triggers = tuple(found.triggers[feature.name].most_common(TRIGGERS))
    return Measured(
        definition, feature.kind, values, feature, triggers, carriers=tuple(sorted(feature.carriers))
    )


def _source(feature: Feature) -> Literal["builtin", "pattern", "words"]:
    if feature.pattern is not None:
        return "pattern"
    return "words" if feature.words and feature.name not in CLASSES else "builtin"


def unmeasured(feature: Feature, rows: int, obstacle: str) -> Measured:
    plain = feature.label if feature.kind == "presence" else f"a higher {feature.name.replace('_', ' ')}"
    label = feature.label_at_zero if feature.name.endswith("_words") else None
    definition = Definition(
        name=feature.name, label=label or plain, source="builtin", version=feature.version, cut=0
    )
    return Measured(definition, feature.kind, np.full(rows, np.nan), obstacle=obstacle)


def from_column(name: str, values: Vector) -> Measured:
    cut = choose_cut(values, "count")
    is_flag = set(values[~np.isnan(values)]) <= {0, 1}
    label = name if is_flag else f"{name} above {readable_cut(cut)}"
    definition = Definition(name=name, label=label, source="column", version=1, cut=cut)
    return Measured(definition, "presence" if is_flag else "count", values)


def from_function(name: str, function: Callable[[str], float], prose: Sequence[Prose]) -> Measured:
    values: list[float] = []
    for each in prose:
        try:
            value = function(each.text)
        except Exception as error:
            raise InputError(f"Feature {name!r} failed on {each.text[:60]!r}: {error!r}.") from error
        if not isinstance(value, int | float | np.number | np.bool_) or np.isinf(float(value)):
            raise InputError(
                f"Feature {name!r} gave {value!r:.60} for {each.text[:60]!r}. Return a number or a bool."
            )
        values.append(float(value))
    column = from_column(name, np.array(values))
    return Measured(column.definition.model_copy(update={"source": "function"}), column.kind, column.values)


def related_features(features: Mapping[str, Measured], prose: Sequence[Prose]) -> dict[str, list[str]]:
    """For each feature, its parts and wholes: adjusting for one would hold the feature itself fixed."""
    related: dict[str, list[str]] = {name: [] for name in features}
    for (first, one), (second, other) in combinations(features.items(), 2):
        declared = any(
            each.feature and name in each.feature.parts for each, name in ((one, second), (other, first))
        )
        is_users = one.definition.source != "builtin" or other.definition.source != "builtin"
        if declared or (
            is_users and (_restates(one, other) or _inside(one, other, prose) or _inside(other, one, prose))
        ):
            related[first].append(second)
            related[second].append(first)
    for name, measured in features.items():
        related[name] += [
            carrier
            for carrier in measured.carriers
            if carrier not in related[name] and (carrier in features or carrier not in BUILT_IN)
        ]
    return related


def _restates(one: Measured, other: Measured) -> bool:
    known = ~np.isnan(one.values + other.values)
    for first, second in ((one.treatment, other.treatment), (one.values, other.values)):
        varies = known.any() and np.ptp(first[known]) > 0 and np.ptp(second[known]) > 0
        if varies and abs(np.corrcoef(first[known], second[known])[0, 1]) >= SAME_THING:
            return True
    return False


def _inside(part: Measured, whole: Measured, prose: Sequence[Prose]) -> bool:
    """Whether the words that trigger `part` mostly trigger `whole` too, as "she" does third_person."""
    if not part.triggers or whole.feature is None or part.definition.ramp:
        return False
    if whole.feature.topical and whole.definition.name not in OPTIONAL:  # nearly any word is inside those
        return False
    rows = np.flatnonzero(np.nan_to_num(part.values))
    rows = np.random.default_rng(0).permutation(rows)[:MOST_READ]
    if np.sum(whole.values[rows] != 0) <= len(rows) / 10:  # then reading the texts again could tell no more
        return False
    shared = [
        any(start < other_end and other_start < end for other_start, other_end in others)
        for spans, others in ((part.spans(prose[row]), whole.spans(prose[row])) for row in rows.tolist())
        for start, end in spans
    ]
    return sum(shared) > len(shared) / 2
