"""`write --vary`: the draft, and a version that differs in one habit and as little else as possible."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from causaltext.base.arrays import Mask, Vector
from causaltext.base.errors import InputError, did_you_mean
from causaltext.drafts.scored import Wording
from causaltext.features.builtin import BUILT_IN
from causaltext.features.definition import Definition
from causaltext.features.example_pairs import ASSORTED, PAIRS
from causaltext.run.run import Run
from causaltext_generators.adapter import Sample
from causaltext_generators.data.casing import HouseStyle, in_sentence_case
from causaltext_generators.data.instructions import inert, needs_invention
from causaltext_generators.data.words import document, words_and_marks
from causaltext_generators.writing.candidates import Author
from causaltext_generators.writing.checks import Checks
from causaltext_generators.writing.edits import rule_edits
from causaltext_generators.writing.pipeline import changes
from causaltext_generators.writing.stories import Story
from causaltext_generators.writing.suggestions import edits_in_words, faults_in_words

DRAWS, ROUNDS = 16, 2
OTHER_HABIT = 3  # as many changed words are as bad as another habit that comes or goes
KEPT_SHARE = 0.5  # of the shorter text's words, at least; with fewer it is another text


class Pair:
    """`records` holds what `--json` prints: the version with the habit, and the one without. Or none."""

    def __init__(self, label: str, records: list[dict[str, Any]], warnings: list[str]) -> None:
        self._label, self.records, self.warnings = label, records, warnings

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=["text", "version", "is_draft"])

    def __repr__(self) -> str:
        return Wording.as_text(self._view())

    def _repr_html_(self) -> str:
        return Wording.as_html(self._view())

    def _view(self) -> dict[str, Any]:
        drafts = [
            (
                record["text"],
                f"{record['version'].capitalize()} {self._label}",
                [("Edit", edits_in_words(record["changes"]) or "none; this is your draft")],
            )
            for record in self.records
        ]
        test = "Check that both are true. `causaltext plan` sizes the test, and `causaltext decide` calls it."
        return {"heading": "", "drafts": drafts, "closing": [*self.warnings, *([test] if drafts else [])]}


def vary_habit(run: Run, story: Story, name: str, checks: Checks, author: Callable[[], Author]) -> Pair:
    """The `author` is opened only if no rule makes the edit."""
    habit, refused = _definition(run, name), Counter[str]()
    has = bool(_has(habit, [story.draft])[0])
    if not has and needs_invention(habit.label, story.material):
        raise InputError(
            f"A version with {habit.label} would have to invent it. Give a --story that has one, or a "
            "--draft that does."
        )
    others = _other_habits(run, habit)

    def has_flipped(texts: Sequence[str]) -> Vector:
        return (_has(habit, texts) != has).astype(float)

    def best_of(samples: Sequence[Sample]) -> str | None:
        return _closest(story, habit, others, checks, samples, refused)

    version = best_of([Sample(text, None, True) for text in rule_edits(story.draft)])
    refused.clear()
    for _ in range(ROUNDS):
        if version:
            break
        if not (complete := author().complete):
            raise InputError("A trained generator cannot make this edit. Leave --model out.")
        version = best_of(complete(_sheet(habit, story, is_removed=has), DRAWS, has_flipped))
    if not version:
        failure = (
            f"Found no faithful version {'without' if has else 'with'} {habit.label}. Of the candidates, "
            f"{faults_in_words(refused)}. Make the edit yourself, or try another --seed or --model."
        )
        return Pair(habit.label, [], [failure])

    moved = [other for other in others if _differs(other, story.draft, version)]
    records = [
        {
            "story": 0,
            "text": text,
            "feature": habit.name,
            "version": side,
            "is_draft": text == story.draft,
            "changes": changes(story.draft, text),
            "also_differs": [other.name for other in moved],
        }
        for side, text in zip(
            ("with", "without"), (story.draft, version) if has else (version, story.draft), strict=True
        )
    ]
    also = "; ".join(other.label for other in moved)
    return Pair(habit.label, records, [f"The two also differ in: {also}."] if moved else [])


def _definition(run: Run, name: str) -> Definition:
    """As the run measured it. A habit that was too rare for the run can be tested all the same."""
    known = _presences() | {finding.definition.name: finding.definition for finding in run.findings}
    if name not in known:
        raise InputError(f"There is no feature {name!r}. {did_you_mean(name, list(known))}")
    habit = known[name]
    if habit.is_automatic_concept or habit.source in ("column", "function", "words"):
        raise InputError(
            f"{name!r} is no habit that an edit can put in or take out. Vary another, such as question."
        )
    return habit


def _presences() -> dict[str, Definition]:
    return {
        name: Definition(name=name, label=feature.label, source="builtin", version=feature.version, cut=0)
        for name, feature in BUILT_IN.items()
        if feature.kind == "presence"
    }


def _other_habits(run: Run, habit: Definition) -> list[Definition]:
    """Those that a pair should hold fixed: all but the habit's own parts and wholes."""

    def is_part(part: str, whole: str) -> bool:
        return whole in BUILT_IN and part in BUILT_IN[whole].parts | BUILT_IN[whole].carriers

    found = _presences() | {
        feature.name: feature for feature in run.spec.features if feature.source == "builtin"
    }
    return [
        other
        for name, other in found.items()
        if name != habit.name and not is_part(name, habit.name) and not is_part(habit.name, name)
    ]


def _has(habit: Definition, texts: Sequence[str]) -> Mask:
    if habit.concept:
        return habit.concept.measure(texts) > habit.cut
    feature = habit.feature()
    assert feature
    return np.array([feature.measure(document(text)) for text in texts]) > habit.cut


def _differs(habit: Definition, draft: str, text: str) -> bool:
    before, after = _has(habit, [draft, text])
    return bool(before != after)


def _sheet(habit: Definition, story: Story, *, is_removed: bool) -> str:
    """Pairs to follow, and the draft without its twin. For a feature of the user's, the pairs show others."""
    own = habit.source == "builtin" and habit.name in PAIRS
    shown = [(habit.label, pair) for pair in PAIRS[habit.name]] if own else _assorted()
    described = habit.concept.description if habit.concept and habit.concept.description else habit.label

    def entry(label: str, pair: Sequence[str]) -> str:
        lines = [f"Without {label}: {pair[0]}".rstrip(), f"With {label}: {pair[1]}".rstrip()]
        return "\n".join(lines[::-1] if is_removed else lines)

    draft = inert(in_sentence_case(story.draft, story.text))
    facts = "" if is_removed or story.text == story.draft else f"Facts: {inert(story.told.text)}\n"
    return "\n\n".join(
        [
            "The two lines of each pair say the same, in nearly the same words.",
            *(entry(label, pair) for label, pair in shown),
            facts + entry(inert(described), ("", draft) if is_removed else (draft, "")),
        ]
    )


def _assorted() -> list[tuple[str, tuple[str, str]]]:
    return [(BUILT_IN[name].label, PAIRS[name][row % 3]) for row, name in enumerate(ASSORTED)]


def _closest(
    story: Story,
    habit: Definition,
    others: Sequence[Definition],
    checks: Checks,
    samples: Sequence[Sample],
    refused: Counter[str],
) -> str | None:
    """Of the versions in which the habit has flipped, the first to pass, taking the least changed first."""
    style, before = HouseStyle.of([story.draft]), words_and_marks(story.draft)
    costs = {}
    for sample in samples:
        text, after = _spelled_as(story.draft, style.apply(sample.text)), words_and_marks(sample.text)
        kept = sum(block.size for block in SequenceMatcher(None, before, after, False).get_matching_blocks())
        if not sample.finished or not _differs(habit, story.draft, text):
            refused["did not change the habit"] += 1
        elif kept < KEPT_SHARE * min(len(before), len(after)):
            refused["changed too much"] += 1
        else:
            moved = sum(_differs(other, story.draft, text) for other in others)
            costs[text] = len(before) + len(after) - 2 * kept + OTHER_HABIT * moved
    for text in sorted(costs, key=costs.__getitem__):
        plain = in_sentence_case(text, story.text)
        if not (fault := checks.fault_of_edit(story, plain)):
            return text
        refused[fault] += 1
    return None


def _spelled_as(draft: str, text: str) -> str:
    """With the draft's own spelling of each word that stays, unless the text is stressing it."""
    written = {word.lower(): word for word in draft.split()[1:] if not word.isupper()}
    first, *words = text.split() or [""]
    spelled = " ".join(
        [first, *(word if word.isupper() else written.get(word.lower(), word) for word in words)]
    )
    return re.sub(r"(?<=[?!] )[a-z]", lambda letter: letter[0].upper(), spelled)
