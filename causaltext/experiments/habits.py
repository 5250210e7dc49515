"""The features in which rival texts differ, and what many tests say of each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.corpus.clean import Cleaner
from causaltext.effects.groups import demean
from causaltext.experiments.numerics.pooling import FEWEST_TESTS, Pooled, pool
from causaltext.experiments.numerics.sequential import VariantPrior
from causaltext.experiments.reading.counts import Experiment, folded, stacked
from causaltext.features.builtin import DEFAULTS, OPTIONAL
from causaltext.features.closed_words import read_word_classes
from causaltext.features.document import Document
from causaltext.features.language import Language, detect_language
from causaltext.run.run import Run

TANGLED = 0.6  # the correlation, within tests, from which two features cannot be told apart


@dataclass(frozen=True)
class Trait:
    name: str
    label: str
    has: Mask  # by text
    lacks: Mask  # the texts to set against those


@dataclass(frozen=True)
class Habit:
    """What the tests say of one feature."""

    feature: str
    label: str
    tests: int
    pooled: Pooled
    rate: float | None  # without it; None if the effect is in the log of an amount
    changes_with: Sequence[str] = ()

    def lift(self, effect: float) -> float:
        return float(
            np.expm1(effect) if self.rate is None else expit(logit(self.rate) + effect) / self.rate - 1
        )

    @property
    def record(self) -> dict[str, Any]:
        pooled = self.pooled
        return {
            "feature": self.feature,
            "label": self.label,
            "tests": self.tests,
            "lift": self.lift(pooled.estimate),
            "lift_low": self.lift(pooled.ci_low),
            "lift_high": self.lift(pooled.ci_high),
            "verdict": ("raises" if pooled.estimate > 0 else "lowers") if pooled.is_clear else "unclear",
            "changes_with": list(self.changes_with),
        }


def traits_of(texts: Sequence[str], run: Run | None, language: Language | None = None) -> list[Trait]:
    """The features that a writer can see, of those that need no model. A run adds its own, and its cuts."""
    language = language or (run and run.spec.languages) or detect_language(texts)
    classes, cleaner = read_word_classes(language.code, None).features, Cleaner(run.spec.strip if run else ())
    adapted = (
        language.adapted(each, classes) for each in (*DEFAULTS, *OPTIONAL.values()) if each.counts_triggers
    )
    features = {each.name: (each, each.describe(0), 0.0) for each in adapted if not isinstance(each, str)}
    for each in (finding.definition for finding in (run.findings if run else ()) if finding.effect):
        if (feature := each.feature()) and not (each.ramp or each.name.endswith(("_share", "_length"))):
            features[each.name] = feature, each.label, each.cut
    documents = [Document(replace(cleaner(text), any_script=not language.is_english)) for text in texts]
    traits = []
    for name, (feature, label, cut) in features.items():
        has = np.array([feature.measure(document) > cut for document in documents], dtype=bool)
        traits.append(Trait(name, label, has, ~has))
    return traits


def pooled_habits(tests: Sequence[Experiment], run: Run | None, prior: VariantPrior) -> list[Habit]:
    """For each feature that varies in enough tests, the commonest first."""
    if len(tests) < FEWEST_TESTS:
        return []
    (hits, shown, numbers), texts = stacked(tests), [text for test in tests for text in test.texts]
    named = _named(texts, numbers)
    traits = [trait for trait in named or traits_of(texts, run) if _mixed(trait, numbers).any()]
    shares = np.array([trait.has for trait in traits], dtype=float).reshape(-1, len(texts)).T
    related = run.comparison.related if run else {}
    common = [trait for trait in traits if _mixed(trait, numbers).sum() >= FEWEST_TESTS]
    found = []
    for trait in sorted(common, key=lambda trait: -_mixed(trait, numbers).sum()):
        # A feature's parts and wholes change with it by definition, and so are not held fixed.
        moving = {trait.name, *related.get(trait.name, ())}
        others = [] if named else [place for place, other in enumerate(traits) if other.name not in moving]
        columns = np.c_[hits, shown, shown[:, None] * shares[:, others]]
        having, lacking = (
            _sums(columns, side, numbers)[_mixed(trait, numbers)] for side in (trait.has, trait.lacks)
        )
        changed = having[:, 2:] / having[:, 1:2] - lacking[:, 2:] / lacking[:, 1:2]
        if pooled := pool(having[:, :2], lacking[:, :2], prior, len(common), changed):
            rate = (lacking[:, 0].sum() + 0.5) / (lacking[:, 1].sum() + 1)
            tangled = list(_tangled(trait, [traits[place] for place in others], numbers))
            found.append(Habit(trait.name, trait.label, len(having), pooled, rate, tangled))
    return found


def settled_leads(habits: Sequence[Habit], texts: Sequence[str], run: Run | None) -> Vector | None:
    """Each text's log odds by the habits that are settled. None if those do not tell the texts apart."""
    if not (settled := [habit for habit in habits if habit.pooled.is_clear]):
        return None
    has = {trait.name: trait.has for trait in traits_of(texts, run)}
    names = [folded(text) for text in texts]
    leads = np.sum(
        [
            habit.pooled.shrunk.mean * has.get(habit.feature, np.equal(names, folded(habit.feature)))
            for habit in settled
        ],
        axis=0,
    )
    return leads - leads.mean() if np.ptp(leads) else None


def _named(texts: Sequence[str], numbers: Codes) -> list[Trait]:
    """When the same names, such as "short" and "long", meet in most tests: each against the commonest."""
    keys = [folded(text) for text in texts]
    tests = Counter(key for key, _ in dict.fromkeys(zip(keys, numbers.tolist(), strict=True)))
    recurring = [key for key, count in tests.most_common() if count >= FEWEST_TESTS]
    if len(recurring) < 2 or sum(tests[key] for key in recurring) < len(texts) / 2:
        return []
    first, *others = (
        Counter(text for text, own in zip(texts, keys, strict=True) if own == key).most_common(1)[0][0]
        for key in recurring
    )
    return [
        Trait(
            name,
            f"“{name}” in place of “{first}”",
            np.equal(keys, folded(name)),
            np.equal(keys, folded(first)),
        )
        for name in others
    ]


def _mixed(trait: Trait, numbers: Codes) -> Mask:
    """By test: whether it has both sides."""
    return (np.bincount(numbers, trait.has) > 0) & (np.bincount(numbers, trait.lacks) > 0)


def _sums(columns: Matrix, rows: Mask, numbers: Codes) -> Matrix:
    return np.column_stack([np.bincount(numbers, column * rows) for column in columns.T])


def _tangled(trait: Trait, others: Sequence[Trait], numbers: Codes) -> Iterator[str]:
    own = demean(trait.has * 1.0, numbers)
    for other in others:
        if abs(np.corrcoef(own, demean(other.has * 1.0, numbers))[0, 1]) >= TANGLED:
            yield other.label
