"""Where candidates come from: an instruction model as it is, an endpoint, or a trained generator."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch

from causaltext.base.arrays import Vector
from causaltext.base.errors import InputError
from causaltext.run.run import Run
from causaltext_generators.adapter import Sample
from causaltext_generators.adapters.chat.adapter import ChatModel
from causaltext_generators.adapters.hf.language_model import DEFAULT_MODEL, LanguageModel, load_untuned
from causaltext_generators.data.casing import in_sentence_case
from causaltext_generators.data.facts import FILLERS, invented_fact
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.data.words import FUNCTION_WORDS, document
from causaltext_generators.model.storage import CARD, CHECKPOINT
from causaltext_generators.model.trained import Model, as_model
from causaltext_generators.nn.guidance import Guide
from causaltext_generators.writing.checks import foreshadows_fault
from causaltext_generators.writing.stories import Story
from causaltext_generators.writing.style_sheet import WORKED_SUBJECTS, style_sheet

Merits: TypeAlias = Callable[[Sequence[str]], Vector]

TEMPERATURE = 0.7
STRAINED = 0.4  # of the candidates that are worded well
MOST_OPENINGS, OPENING_WORDS = 12, 2
FREE = 2  # texts that the model begins itself, at least, for each round of the openings


@dataclass(frozen=True)
class Candidate(Sample):
    fluency: float = 0  # the mean log probability of its tokens


@dataclass(frozen=True)
class Author:
    draw: Callable[[Story, int], list[Sample]]
    draw_plainly: Callable[[Story, int], list[Sample]]  # closer to the story, where the author can be
    seen: Sequence[Seen] = ()  # what it has read in training


def open_author(
    model: Model | str | None, endpoint: str | None, instructions: Instructions, merits: Merits
) -> Author:
    if isinstance(model, Model) or (
        model and any((Path(model) / each).is_file() for each in (CARD, CHECKPOINT))
    ):
        trained = as_model(model, endpoint)
        return Author(draw := partial(_from_trained, trained), draw, [trained._contents.seen])
    if endpoint is None:
        untuned = _load(model or DEFAULT_MODEL)
        return Author(partial(_guided, untuned, instructions, merits), partial(_plain, untuned, instructions))
    if not model:
        raise InputError("--endpoint needs --model, the model's name at that endpoint.")
    (chat := ChatModel(model, instructions)).connect(endpoint)
    return Author(draw := partial(_from_endpoint, chat), draw)


def _from_endpoint(chat: ChatModel, story: Story, count: int) -> list[Sample]:
    return chat.sample([story.prompt] * count, temperature=TEMPERATURE)


def strained(story: Story, samples: Sequence[Sample]) -> set[str]:
    """The texts that their own author found the least probable. Words that each gained merit can add up to
    nonsense, and the best forecast would find it. What is quoted from the story would set too high a bar."""
    fluency = {
        each.text: each.fluency
        for each in samples
        if isinstance(each, Candidate) and each.text.lower() not in story.material.lower()
    }
    return set(sorted(fluency, key=fluency.__getitem__)[: int(STRAINED * len(fluency))])


def examples_of(run: Run) -> list[str]:
    """A run before format 4 has only those that show its findings."""
    helpful = (
        example.text
        for each in run.findings
        for example in each.examples
        if run.tone(each) == ("helps" if example.has_feature else "hurts") and "…" not in example.text
    )
    return list(run.best_texts or dict.fromkeys(helpful))


_load = lru_cache(maxsize=1)(load_untuned)


def _from_trained(model: Model, story: Story, count: int) -> list[Sample]:
    adapter, prompter = model._contents.adapter, model._contents.prompter
    has_stories = adapter.is_remote or prompter.about.story_column
    keywords = () if has_stories else prompter.spell(prompter.keywords(story.draft or story.told.text)[:3])
    prompt = replace(story.prompt, topic=model._topic(None, [story.told.text]), keywords=keywords)
    prompt = (
        prompt if adapter.is_remote else replace(prompt, source="", story=prompt.story if has_stories else "")
    )
    with torch.no_grad():
        return model._draw([prompt] * count, TEMPERATURE, progress=False)


def _guided(
    model: LanguageModel, instructions: Instructions, merits: Merits, story: Story, count: int
) -> list[Sample]:
    """A small model heeds little advice, so most texts are begun for it, and all lean toward merit."""
    known = _openings(instructions, story.told)
    openings = list(islice(cycle([*known, *[""] * (MOST_OPENINGS + FREE - len(known))]), count))
    begun, limit = list(map(model.encode, openings)), _limit(instructions)
    is_doomed = partial(
        foreshadows_fault, story.told, instructions.lent_words(story.prompt) | WORKED_SUBJECTS
    )

    def merit(some: Sequence[tuple[int, list[int]]]) -> Vector:
        texts = [model.decode(begun[row] + tokens).strip() for row, tokens in some]
        return np.where(list(map(is_doomed, texts)), -np.inf, merits(texts))

    sheet, guide = style_sheet(instructions, story), Guide(merit)
    requests = [model.continuation(f"{sheet} {each}".rstrip(), room=limit) for each in openings]
    samples = model.sample(requests, limit=limit, one_line=True, temperature=TEMPERATURE, guide=guide)
    lines = (
        model.decode(own + each.trace).partition("\n")[0] for own, each in zip(begun, samples, strict=True)
    )
    return [
        Candidate(instructions.text_in(line), each.trace, each.finished, guide.fluency(row))
        for row, (line, each) in enumerate(zip(lines, samples, strict=True))
    ]


def _plain(model: LanguageModel, instructions: Instructions, story: Story, count: int) -> list[Sample]:
    """With nothing of the user's style or findings."""
    prompt = replace(story.prompt, preceding=f'{instructions.kind.capitalize()}: "')
    limit = _limit(instructions)
    requests = [model.request(instructions.plain_request(prompt), prompt, room=limit)] * count
    return [
        replace(each, text=instructions.text_in(f'"{each.text}'.partition("\n")[0]).strip('"'))
        for each in model.sample(requests, limit=limit, one_line=True, temperature=TEMPERATURE)
    ]


def _limit(instructions: Instructions) -> int:
    """In tokens."""
    return round(1.5 * instructions.words) + 8


def _openings(instructions: Instructions, story: Story) -> list[str]:
    """The commonest first words of the user's best texts, of those that claim nothing."""
    source, counts = document(story.material), Counter[str]()
    free = (FILLERS | FUNCTION_WORDS) - {"i", "they"}  # with those, the model invents who is meant
    for text in instructions.examples[story.target]:
        words = in_sentence_case(text).split()
        for size in range(1, OPENING_WORDS + 1):
            opening = " ".join(words[:size])
            if opening.replace("'", "").replace(" ", "").isalpha() and all(
                token.word in free for token in document(opening).tokens
            ):
                counts[opening] += 1
    usable = (each for each, _ in counts.most_common() if not invented_fact(source, document(f"{each} it")))
    return list(islice(usable, MOST_OPENINGS))
