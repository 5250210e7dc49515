"""`write`: many candidates for a story, less those that fail a check, ordered by the forecast."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, islice
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from causaltext import __version__
from causaltext.base.arguments import keywords_of
from causaltext.base.endpoint.failures import Unanswered
from causaltext.base.errors import InputError, check_count, check_seed
from causaltext.base.folders import write_file
from causaltext.base.parallel import tracked
from causaltext.corpus.options import ReadOptions
from causaltext.drafts.reading import Reader
from causaltext.features.language import Language
from causaltext.run.opening import RunSource, open_run
from causaltext.run.run import Run
from causaltext_generators.adapter import Sample
from causaltext_generators.data.casing import HouseStyle, in_sentence_case
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.instructions import SHORT, Instructions
from causaltext_generators.data.prompts import best_target
from causaltext_generators.data.writable_features import without_features
from causaltext_generators.model.trained import Model
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.writing.candidates import Author, examples_of, open_author
from causaltext_generators.writing.checks import Checks
from causaltext_generators.writing.edits import rule_edits
from causaltext_generators.writing.pipeline import Pipeline
from causaltext_generators.writing.stories import Story, read_stories
from causaltext_generators.writing.suggestions import StoryResult, Suggestions
from causaltext_generators.writing.support import DEFAULT_CHECKER
from causaltext_generators.writing.vary import Pair, vary_habit

MOST_SUGGESTIONS = 20
KEPT = "suggestions"  # the folder, in the run's, from which a file of stories resumes


@keywords_of(ReadOptions)
def write(
    run: RunSource,
    story: str | None = None,
    *,
    file: pd.DataFrame | str | PathLike[str] | None = None,
    text: str | None = None,
    draft: str | None = None,
    vary: str | None = None,
    n: int = 5,
    model: Model | str | PathLike[str] | None = None,
    endpoint: str | None = None,
    checker: str | PathLike[str] = DEFAULT_CHECKER,
    seed: int = 0,
    progress: bool = False,
    on_suggestion: Callable[[Suggestions], object] | None = None,
    **reading: Any,
) -> Suggestions | Pair:
    """Up to `n` texts for `story`, or for each in the column `text` of `file`, the best first.

    A `draft` competes with them, and stays first unless one is clearly ahead. With `vary`, the result is the
    draft and a version that differs in that feature. For one story, `on_suggestion` gets those found so far
    whenever one passes. Nothing is sent anywhere but to an `endpoint`.
    """
    check_count("n", n)
    check_seed(seed)
    if n > MOST_SUGGESTIONS:
        raise InputError(f"n can be {MOST_SUGGESTIONS} at most, not {n}. For more, change --seed.")
    if vary is not None and draft is None:
        raise InputError("--vary needs --draft, the text to make a pair of.")
    stories = read_stories(story, file, text, draft, ReadOptions(**reading))
    found = open_run(run)
    stories = [replace(story, target=best_target(found.spec)) for story in stories]
    _check_can_write(found, stories)
    source = model if model is None or isinstance(model, Model) else str(model)
    writer = _StoryWriter(found, source, endpoint, str(checker))
    if vary is not None:
        with seeded(seed):
            checks = Checks(found.spec, [], checker=str(checker))
            return vary_habit(found, stories[0], vary, checks, lambda: writer.author)
    if file is None:
        for outcome in writer.write(stories[0], n, seed):
            if on_suggestion:
                on_suggestion(Suggestions(writer.reader, stories, [outcome]))
        return Suggestions(writer.reader, stories, [outcome])

    folder = Path(run) / KEPT if isinstance(run, str | PathLike) else None
    findings = hashlib.sha256(found.to_json() + found.spec.to_json()).hexdigest()
    job, outcomes = [__version__, findings, _label(source), endpoint, str(checker), n, seed], []
    for told in tracked(stories, "Writing", total=len(stories), show=progress):
        name = hashlib.sha256(repr([*job, told]).encode()).hexdigest()[:32] + ".json"
        kept = folder / name if folder else None
        outcomes.append(_kept(kept) or _write_and_keep(writer, told, n, seed, kept))
    return Suggestions(writer.reader, stories, outcomes)


def _check_can_write(run: Run, stories: list[Story]) -> None:
    if run.spec.profile and run.spec.profile.fewest_words + run.spec.profile.most_words > 10 * SHORT:
        raise InputError(
            "Only headlines and other short texts can be suggested, and the analysed ones are long. Analyze "
            "their titles. For long texts, use `causaltext train` and `generate`."
        )
    for story in stories:
        if language := Language().stranger(story.text):
            raise InputError(
                f"The story {story.text[:60]!r} is in {language}, and facts can be checked only in "
                "English. Write the drafts yourself. `causaltext rank` chooses among them."
            )
    if run.spec.language not in (None, "en"):
        raise InputError(
            f"Suggestions come only in English, and in this analysis {run.spec.languages}. Write the drafts "
            "yourself. `causaltext rank` chooses among them."
        )


def _write_and_keep(
    writer: "_StoryWriter", story: Story, n: int, seed: int, file: Path | None
) -> StoryResult:
    """A story that the model declines costs none of the others."""
    try:
        *_, outcome = writer.write(story, n, seed)
    except Unanswered as failure:
        return StoryResult(suggestions=[], refused={}, failure=str(failure))
    if file and outcome.suggestions:
        with suppress(PermissionError):  # a run that is read-only cannot resume, but can write
            write_file(file, outcome.to_json())
    return outcome


def _label(model: Model | str | None) -> object:
    """Changes when a folder gets another model."""
    if isinstance(model, Model):
        return model._contents.card.to_json()
    files = sorted(Path(model).glob("*.json")) if model and Path(model).is_dir() else []
    return model, [each.stat().st_mtime_ns for each in files]


def _kept(file: Path | None) -> StoryResult | None:
    with suppress(OSError, ValueError):
        return StoryResult.model_validate(json.loads(file.read_bytes())) if file else None
    return None


class _StoryWriter:
    """The models, loaded on first use and once for all stories."""

    def __init__(self, run: Run, model: Model | str | None, endpoint: str | None, checker: str) -> None:
        spec = without_features(run.spec, [each.name for each in run.spec.features if not each.from_text])
        self.reader, self._examples = Reader(run, spec), examples_of(run)
        self._instructions = Instructions.of(spec, self._examples, {best_target(spec): self._examples})
        self._model, self._endpoint, self._checker = model, endpoint, checker

    @cached_property
    def author(self) -> Author:
        return open_author(self._model, self._endpoint, self._instructions, self.reader.merits)

    def write(self, story: Story, n: int, seed: int) -> Iterator[StoryResult]:
        """The result so far, whenever a suggestion passes and at the end."""
        with seeded(seed):
            passing, refused = self._search(story, n)
        records = []
        for record in passing:
            records.append(record)
            yield StoryResult(suggestions=records, refused={})
        yield StoryResult(suggestions=records, refused=dict(refused.most_common()))

    def _search(self, story: Story, n: int) -> tuple[Iterator[dict[str, Any]], Counter[str]]:
        """Draws more while nothing passes, or while the draft leads although it could be beaten."""
        can_be_beaten = self.reader.can_forecast or any(not each.ramp for each in self.reader.spec.features)
        edits = rule_edits(story.draft) if story.draft else []
        helpful = compress(edits, self.reader.clearly_ahead(story.draft, edits)) if edits else ()
        samples = [Sample(text, None, True) for text in helpful]
        for batch in self.author.rounds(story, n):
            samples += batch
            cased = [
                replace(sample, text=in_sentence_case(sample.text, story.material)) for sample in samples
            ]
            passing = self._pipeline.choose(story, cased, n, refused := Counter[str]())
            first = list(islice(passing, 1 if can_be_beaten else 2))
            is_enough = len(first) == n and not can_be_beaten
            if is_enough or any(record["standing"] != "draft" for record in first):
                break
        return chain(first, passing), refused

    @cached_property
    def _pipeline(self) -> Pipeline:
        seen = [Seen.of_texts(self._examples), *self.author.seen]
        checks = Checks(
            self.reader.spec,
            seen,
            typical_words=self._instructions.words,
            lent=self.author.lent,
            checker=self._checker,
            doubts_author=self.author.is_local,
        )
        return Pipeline(self.reader, checks, HouseStyle.of(self._examples))
