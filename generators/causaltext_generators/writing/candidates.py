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
from causaltext_generators.adapters.hf.language_model import DEFAULT_MODEL, LanguageModel, load_base
from causaltext_generators.data.casing import in_sentence_case
from causaltext_generators.data.facts import FILLERS, absent_people
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.instructions import Instructions
from causaltext_generators.data.prompts import Prompt
from causaltext_generators.data.words import FUNCTION_WORDS, document
from causaltext_generators.model.storage import CARD, CHECKPOINT
from causaltext_generators.model.trained import Model, as_model
from causaltext_generators.writing.stories import Story

TEMPERATURE = 0.8
MOST_OPENINGS, OPENING_WORDS = 12, 2


@dataclass(frozen=True)
class Author:
    draw: Callable[[Story, int], list[Sample]]
    seen: Sequence[Seen] = ()  # what it has read in training


def open_author(model: Model | str | None, endpoint: str | None, instructions: Instructions) -> Author:
    if isinstance(model, Model) or (
        model and any((Path(model) / each).is_file() for each in (CARD, CHECKPOINT))
    ):
        trained = as_model(model, endpoint)
        return Author(partial(_from_trained, trained), [trained._contents.seen])
    if endpoint is None:
        return Author(partial(_from_untuned, _load(model or DEFAULT_MODEL), instructions))
    if not model:
        raise InputError("--endpoint needs --model, the model's name at that endpoint.")
    (chat := ChatModel(model, instructions)).connect(endpoint)
    return Author(lambda story, count: chat.sample([_prompt(story)] * count, temperature=TEMPERATURE))


def examples_of(run: Run) -> list[str]:
    """A run before format 4 has only those that show its findings."""
    helpful = (
        example.text
        for each in run.findings
        for example in each.examples
        if each.verdict == ("raises" if example.has_feature else "lowers") and "…" not in example.text
    )
    return list(run.best_texts or dict.fromkeys(helpful))


@lru_cache(maxsize=1)
def _load(name: str) -> LanguageModel:
    host, tokenizer, _ = load_base(name, None, "--model")
    return LanguageModel(host, tokenizer).on_best_device()


def _prompt(story: Story) -> Prompt:
    return Prompt(target="high", topic=0, keywords=(), story=story.text, source=story.draft)


def _from_trained(model: Model, story: Story, count: int) -> list[Sample]:
    adapter, prompter = model._contents.adapter, model._contents.prompter
    has_stories = adapter.is_remote or prompter.about.story_column
    keywords = () if has_stories else prompter.spell(prompter.keywords(story.draft or story.text)[:3])
    prompt = replace(_prompt(story), topic=model._topic(None, [story.text]), keywords=keywords)
    prompt = (
        prompt if adapter.is_remote else replace(prompt, source="", story=story.text if has_stories else "")
    )
    with torch.no_grad():
        return model._draw([prompt] * count, TEMPERATURE, progress=False)


def _from_untuned(model: LanguageModel, instructions: Instructions, story: Story, count: int) -> list[Sample]:
    """A small model heeds little of its instructions, so most replies are begun for it."""
    said, limit = instructions.request(prompt := _prompt(story)), 2 * instructions.words + 8
    openings = list(islice(cycle(["", *_openings(instructions, story)]), count))
    label = f'{instructions.kind.capitalize()}: "'
    requests = [model.request(said, replace(prompt, preceding=label + each), room=limit) for each in openings]
    samples = model.sample(requests, limit=limit, one_line=True, temperature=TEMPERATURE)
    return [
        replace(each, text=instructions.text_in(f'"{opening}{each.text}'.partition("\n")[0]).strip('"'))
        for opening, each in zip(openings, samples, strict=True)
    ]


def _openings(instructions: Instructions, story: Story) -> list[str]:
    """The commonest first words of the user's best texts, of those that claim nothing."""
    absent = absent_people({token.word for token in document(f"{story.text} {story.draft}").tokens})
    free, counts = (FILLERS | FUNCTION_WORDS) - absent, Counter[str]()
    for text in instructions.examples["high"]:
        words = in_sentence_case(text).split()
        for size in range(1, OPENING_WORDS + 1):
            opening = " ".join(words[:size])
            if opening.replace("'", "").replace(" ", "").isalpha() and all(
                token.word in free for token in document(opening).tokens
            ):
                counts[opening] += 1
    return [opening for opening, _ in counts.most_common(MOST_OPENINGS)]
