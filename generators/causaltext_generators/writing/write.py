"""`write`: many candidates for a story, less those that fail a check, ordered by the forecast."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltext import __version__
from causaltext.base.arguments import keywords_of
from causaltext.base.encoder import DEFAULT_ENCODER, load_encoder
from causaltext.base.errors import InputError, check_count, check_seed
from causaltext.base.folders import write_file
from causaltext.base.parallel import tracked
from causaltext.corpus.options import ReadOptions
from causaltext.drafts.reading import Reader
from causaltext.drafts.score import Drafts
from causaltext.features.language import Language
from causaltext.run.opening import RunSource, open_run
from causaltext.run.run import Run
from causaltext.spec import read_texts
from causaltext_generators.adapter import Sample
from causaltext_generators.data.casing import HouseStyle, in_sentence_case
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.instructions import SHORT, Instructions
from causaltext_generators.data.prompts import best_target
from causaltext_generators.data.writable_features import without_features
from causaltext_generators.model.trained import Model
from causaltext_generators.nn.sampling import seeded
from causaltext_generators.writing.candidates import examples_of, open_author, strained
from causaltext_generators.writing.checks import Checks
from causaltext_generators.writing.stories import Story, read_stories
from causaltext_generators.writing.suggestions import StoryResult, Suggestions
from causaltext_generators.writing.support import DEFAULT_CHECKER, load_checker

MOST_SUGGESTIONS = 20
CANDIDATES, PER_SUGGESTION = 28, 5
ALIKE = 0.92  # cosine
KEPT = "suggestions"  # the folder, in the run's, from which a file of stories resumes


@keywords_of(ReadOptions)
def write(
    run: RunSource,
    story: str | None = None,
    *,
    file: pd.DataFrame | str | PathLike[str] | None = None,
    text: str | None = None,
    draft: str | None = None,
    n: int = 5,
    model: Model | str | PathLike[str] | None = None,
    endpoint: str | None = None,
    checker: str | PathLike[str] = DEFAULT_CHECKER,
    seed: int = 0,
    progress: bool = False,
    **reading: Any,
) -> Suggestions:
    """Up to `n` texts for `story`, or for each in the column `text` of `file`, the best first.

    With a `draft`, only those that are ahead of it. Nothing is sent anywhere but to an `endpoint`.
    """
    check_count("n", n)
    check_seed(seed)
    if n > MOST_SUGGESTIONS:
        raise InputError(f"n can be {MOST_SUGGESTIONS} at most, not {n}. For more, change --seed.")
    stories = read_stories(story, file, text, draft, ReadOptions(**reading))
    found = open_run(run)
    stories = [replace(story, target=best_target(found.spec)) for story in stories]
    if found.spec.profile and found.spec.profile.fewest_words + found.spec.profile.most_words > 10 * SHORT:
        raise InputError(
            "`write` makes headlines and other short texts, and this run analysed long ones. Analyze their "
            "titles, or use `causaltext train` and `generate`."
        )
    for each in stories:
        if language := Language().stranger(each.text):
            raise InputError(
                f"The story {each.text[:60]!r} is in {language}, and `write` can check facts only in "
                f"English. "
                "Write the drafts yourself, and choose among them with `causaltext rank`."
            )
    if found.spec.language not in (None, "en"):
        raise InputError(
            f"`write` works only in English, and in this run {found.spec.languages}. Use `causaltext rank`."
        )
    author = model if model is None or isinstance(model, Model) else str(model)
    folder = Path(run) / KEPT if file is not None and isinstance(run, str | PathLike) else None
    job = [
        __version__,
        hashlib.sha256(found.to_json() + found.spec.to_json()).hexdigest(),
        _label(author),
        endpoint,
        str(checker),
        n,
        seed,
    ]
    writer, outcomes = None, []
    for each in tracked(stories, "Writing", total=len(stories), show=progress):
        name = hashlib.sha256(repr([*job, each]).encode()).hexdigest()[:32] + ".json"
        if not (outcome := _kept(folder, name)):
            writer = writer or _StoryWriter(found, author, endpoint, str(checker))
            outcome = writer.write(each, n, seed)
            if folder and outcome.suggestions:
                with suppress(PermissionError):  # a run that is read-only cannot resume, but can write
                    write_file(folder / name, outcome.to_json())
        outcomes.append(outcome)
    return Suggestions(found, stories, outcomes)


def _label(model: Model | str | None) -> object:
    """Changes when a folder gets another model."""
    if isinstance(model, Model):
        return model._contents.card.to_json()
    files = sorted(Path(model).glob("*.json")) if model and Path(model).is_dir() else []
    return model, [each.stat().st_mtime_ns for each in files]


def _kept(folder: Path | None, name: str) -> StoryResult | None:
    with suppress(OSError, ValueError):
        return StoryResult.model_validate(json.loads((folder / name).read_bytes())) if folder else None
    return None


class _StoryWriter:
    """The models, loaded once for all stories."""

    def __init__(self, run: Run, model: Model | str | None, endpoint: str | None, checker: str) -> None:
        self._spec = without_features(
            run.spec, [each.name for each in run.spec.features if not each.from_text]
        )
        examples = examples_of(run)
        instructions = Instructions.of(self._spec, examples, {best_target(run.spec): examples})
        self._reader, self._style = Reader(run, self._spec), HouseStyle.of(examples)
        self._author = open_author(model, endpoint, instructions, self._reader.merits)
        self._meaning = load_encoder(
            DEFAULT_ENCODER, "`analyze --encoder`"
        )  # the checks' cuts are set for it
        self._checks = Checks(
            run,
            instructions,
            [Seen.of_texts(examples), *self._author.seen],
            self._meaning,
            load_checker(checker),
        )

    def write(self, story: Story, n: int, seed: int) -> StoryResult:
        refused, count = Counter[str](), max(CANDIDATES, PER_SUGGESTION * n)
        with seeded(seed):
            best = self._choose(story, self._author.draw(story, count), n, refused)
            best = best or self._choose(story, self._author.draw_plainly(story, count // 2), n, refused)
        described = self._describe([*best, *filter(None, [story.draft])])
        return StoryResult(
            suggestions=described[: len(best)],
            draft=described[-1] if story.draft else None,
            refused=dict(refused.most_common()),
        )

    def _choose(self, story: Story, samples: Sequence[Sample], n: int, refused: Counter[str]) -> list[str]:
        """Candidates are taken in order of merit, so that the slow checks can stop early."""
        sound = []
        for sample in (replace(each, text=in_sentence_case(each.text, story.text)) for each in samples):
            if fault := self._checks.fault_of_wording(story, sample):
                refused[fault] += 1
            else:
                sound.append(sample)
        odd = strained(story, sound)
        refused.update(["read badly"] * len(odd))
        worded = {self._style.apply(each.text): each.text for each in sound if each.text not in odd}
        faults = self._reader.faults(list(worded))
        plausible = [text for text, fault in zip(worded, faults, strict=True) if not fault]
        refused.update(["were unlike any analysed text"] * (len(worded) - len(plausible)))
        least, chosen = self._merit_to_beat(story), list[str]()
        for merit, text in sorted(
            zip(self._reader.merits(plausible), plausible, strict=True), key=lambda each: -each[0]
        ):
            if (
                len(chosen) == n
                or (self._meaning.encode(chosen) @ self._meaning.encode([text])[0] > ALIKE).any()
            ):
                continue
            behind = "were not ahead of the draft" if merit < least else None
            if fault := behind or self._checks.fault_of_meaning(story, worded[text]):
                refused[fault] += 1
            else:
                chosen.append(text)
        return chosen

    def _merit_to_beat(self, story: Story) -> float:
        if not story.draft or self._reader.faults([story.draft])[0]:
            return -np.inf
        return self._reader.merits([story.draft])[0] + 1e-9

    def _describe(self, texts: list[str]) -> list[dict[str, Any]]:
        readings = self._reader.read(Drafts(texts, read_texts(self._spec, texts))) if texts else []
        return [
            {
                "text": text,
                "forecast": reading.forecast,
                **(reading.causal or {}),
                "bets": reading.bets,
                "implausible": reading.implausible,
            }
            for text, reading in zip(texts, readings, strict=True)
        ]
