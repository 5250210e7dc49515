"""The features in which rival texts differ, and what many tests say of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from causaltext.base.arrays import Mask
from causaltext.corpus.clean import Cleaner
from causaltext.experiments.counts import Counts
from causaltext.experiments.pooling import FEWEST_TESTS, pool
from causaltext.experiments.sequential import VariantPrior
from causaltext.features.builtin import DEFAULTS, OPTIONAL
from causaltext.features.closed_words import read_word_classes
from causaltext.features.document import Document
from causaltext.features.language import detect_language
from causaltext.run.run import Run

TANGLED = 0.6  # the correlation, within tests, from which two features cannot be told apart


@dataclass(frozen=True)
class Trait:
    name: str
    label: str
    has: Mask  # by text


def traits_of(texts: Sequence[str], run: Run | None) -> list[Trait]:
    """The features that a writer can see, of those that need no model. A run adds its own, and its cuts."""
    language = (run and run.spec.languages) or detect_language(texts)
    classes, cleaner = read_word_classes(language.code, None).features, Cleaner(run.spec.strip if run else ())
    adapted = (
        language.adapted(each, classes) for each in (*DEFAULTS, *OPTIONAL.values()) if each.counts_triggers
    )
    features = {each.name: (each, each.describe(0), 0.0) for each in adapted if not isinstance(each, str)}
    for each in (finding.definition for finding in (run.findings if run else ()) if finding.effect):
        if (feature := each.feature()) and not (each.ramp or each.name.endswith(("_share", "_length"))):
            features[each.name] = feature, each.label, each.cut
    documents = [Document(replace(cleaner(text), any_script=not language.is_english)) for text in texts]
    return [
        Trait(name, label, np.array([feature.measure(each) > cut for each in documents]))
        for name, (feature, label, cut) in features.items()
    ]


def pooled_effects(counts: Counts, run: Run | None, prior: VariantPrior) -> list[dict[str, Any]]:
    """For each feature that varies in enough tests, the commonest first. None is adjusted for another."""
    tests = [rows for rows in counts.tests.values() if len(rows) > 1]
    if len(tests) < FEWEST_TESTS:
        return []
    both, traits = np.c_[counts.hits, counts.shown], _named(counts) or traits_of(counts.texts, run)
    mixed = {each.name: [rows for rows in tests if 0 < each.has[rows].sum() < len(rows)] for each in traits}
    traits = [each for each in traits if len(mixed[each.name]) >= FEWEST_TESTS]
    gaps = {
        each.label: np.concatenate([each.has[rows] - each.has[rows].mean() for rows in tests])
        for each in traits
    }
    found = []
    for each in sorted(traits, key=lambda each: -len(mixed[each.name])):
        having, lacking = (
            np.array([both[rows][side[rows]].sum(axis=0) for rows in mixed[each.name]])
            for side in (each.has, ~each.has)
        )
        if pooled := pool(having, lacking, prior, len(traits)):
            base = (lacking[:, 0].sum() + 0.5) / (lacking[:, 1].sum() + 1)
            lifts = expit(logit(base) + np.array([pooled.estimate, pooled.ci_low, pooled.ci_high])) / base - 1
            found.append(
                {
                    "feature": each.name,
                    "label": each.label,
                    "tests": len(having),
                    **dict(zip(("lift", "lift_low", "lift_high"), lifts.tolist(), strict=True)),
                    "verdict": ("raises" if pooled.estimate > 0 else "lowers")
                    if pooled.is_clear
                    else "unclear",
                    "changes_with": list(_tangled(each.label, gaps)),
                }
            )
    return found


def _named(counts: Counts) -> list[Trait]:
    """When the same two variants, such as "short" and "long", meet in every test."""
    names = list(dict.fromkeys(counts.texts))
    label = f"“{names[-1]}” in place of “{names[0]}”"
    return [Trait(names[-1], label, np.array(counts.texts) == names[-1])] if len(names) == 2 else []


def _tangled(label: str, gaps: dict[str, np.ndarray]) -> Iterator[str]:
    others = (each for each in gaps if each != label)
    return (each for each in others if abs(np.corrcoef(gaps[label], gaps[each])[0, 1]) >= TANGLED)
