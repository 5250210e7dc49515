"""Where candidates come from: an instruction model as it is, an endpoint, or a trained generator."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import cycle, islice
from pathlib import Path

import torch

from causaltext.base.errors import InputError
from causaltext.toolkit import Run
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
from causaltext_generators.writing.stories import Story

TEMPERATURE = 0.7
MOST_OPENINGS, OPENING_WORDS = 12, 2


@dataclass(frozen=True)
class Author:
    draw: Callable[[Story, int], list[Sample]]
    draw_plainly: Callable[[Story, int], list[Sample]]  # closer to the story, where the author can be
    seen: Sequence[Seen] = ()  # what it has read in training


def open_author(model: Model | str | None, endpoint: str | None, instructions: Instructions) -> Author:
    if isinstance(model, Model) or (
        model and any((Path(model) / each).is_file() for each in (CARD, CHECKPOINT))
    ):
        trained = as_model(model, endpoint)
        return Author(draw := partial(_from_trained, trained), draw, [trained._contents.seen])
    if endpoint is None:
        untuned = _load(model or DEFAULT_MODEL)
        return Author(partial(_guided, untuned, instructions), partial(_plain, untuned, instructions))
    if not model:
        raise InputError("--endpoint needs --model, the model's name at that endpoint.")
    (chat := ChatModel(model, instructions)).connect(endpoint)
    return Author(draw := partial(_from_endpoint, chat), draw)


def _from_endpoint(chat: ChatModel, story: Story, count: int) -> list[Sample]:
    return chat.sample([story.prompt] * count, temperature=TEMPERATURE)


def examples_of(run: Run) -> list[str]:
    """A run before format 4 has only those that show its findings."""
    helpful = (
        example.text
        for each in run.findings
        for example in each.examples
        if each.verdict == ("raises" if example.has_feature else "lowers") and "…" not in example.text
    )
    return list(run.best_texts or dict.fromkeys(helpful))


_load = lru_cache(maxsize=1)(load_untuned)


def _from_trained(model: Model, story: Story, count: int) -> list[Sample]:
    adapter, prompter = model._contents.adapter, model._contents.prompter
    has_stories = adapter.is_remote or prompter.about.story_column
    keywords = () if has_stories else prompter.spell(prompter.keywords(story.draft or story.text)[:3])
    prompt = replace(story.prompt, topic=model._topic(None, [story.text]), keywords=keywords)
    prompt = (
        prompt if adapter.is_remote else replace(prompt, source="", story=story.text if has_stories else "")
    )
    with torch.no_grad():
        return model._draw([prompt] * count, TEMPERATURE, progress=False)


def _guided(model: LanguageModel, instructions: Instructions, story: Story, count: int) -> list[Sample]:
    """A small model heeds little of its instructions, so most replies are begun for it."""
    openings = list(islice(cycle(["", "", *_openings(instructions, story)]), count))
    return _continued(model, instructions, story, instructions.request(story.prompt), openings)


def _plain(model: LanguageModel, instructions: Instructions, story: Story, count: int) -> list[Sample]:
    return _continued(model, instructions, story, instructions.plain_request(story.prompt), [""] * count)


def _continued(
    model: LanguageModel, instructions: Instructions, story: Story, said: str, openings: Sequence[str]
) -> list[Sample]:
    label, limit = f'{instructions.kind.capitalize()}: "', round(1.5 * instructions.words) + 8
    prompts = [replace(story.prompt, preceding=label + each) for each in openings]
    requests = [model.request(said, each, room=limit) for each in prompts]
    samples = model.sample(requests, limit=limit, one_line=True, temperature=TEMPERATURE)
    return [
        replace(each, text=instructions.text_in(f'"{opening}{each.text}'.partition("\n")[0]).strip('"'))
        for opening, each in zip(openings, samples, strict=True)
    ]


def _openings(instructions: Instructions, story: Story) -> list[str]:
    """The commonest first words of the user's best texts, of those that claim nothing."""
    source, counts = document(f"{story.text} {story.draft}"), Counter[str]()
    free = (FILLERS | FUNCTION_WORDS) - {"i", "they"}  # with those, the model invents who is meant
    for text in instructions.examples["high"]:
        words = in_sentence_case(text).split()
        for size in range(1, OPENING_WORDS + 1):
            opening = " ".join(words[:size])
            if opening.replace("'", "").replace(" ", "").isalpha() and all(
                token.word in free for token in document(opening).tokens
            ):
                counts[opening] += 1
    usable = (each for each, _ in counts.most_common() if not invented_fact(source, document(f"{each} it")))
    return list(islice(usable, MOST_OPENINGS))
