"""Where candidates come from: an instruction model as it is, an endpoint, or a trained generator."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch

from causaltext.base.arrays import Vector
from causaltext.base.endpoint.served_model import ServedModel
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
from causaltext_generators.writing.style_sheet import lent_words, preamble, style_sheet

Merits: TypeAlias = Callable[[Sequence[str]], Vector]

TEMPERATURE = 0.7
STRAINED = 0.35  # of the finished texts
DRAWS, PER_SUGGESTION, LOCAL_ROUNDS = 28, 3, 3
BESIDE_DRAFT = 16  # draws of a local model in a round, where further rounds are likely
MOST_OPENINGS, OPENING_WORDS = 13, 2
FREE = 2  # texts that the model begins itself, at least, in each round
EDIT_DRAWS = 8  # of each token, since a model would sooner copy the draft than edit it
SPARE_TOKENS = 12  # in an edit, beyond the line above it
MOST_TOKENS = 200  # of an edit from an endpoint


@dataclass(frozen=True)
class Candidate(Sample):
    fluency: float = 0  # the mean log probability of its tokens


@dataclass(frozen=True)
class Author:
    # For a story and the suggestions wanted, batches of candidates. A later one is drawn only if needed.
    rounds: Callable[[Story, int], Iterator[list[Sample]]]
    # For a story, the words that a text could only have from the examples that the author is shown.
    lent: Callable[[Story], Set[str]]
    # For a document that lacks its last line, and a count, that line; a local model leans toward the merits.
    # A trained generator cannot give it.
    complete: Callable[[str, int, Merits], list[Sample]] | None = None
    seen: Sequence[Seen] = ()  # what it has read in training
    is_local: bool = True  # and so small, which garbles more


def open_author(
    model: Model | str | None, endpoint: str | None, instructions: Instructions, merits: Merits
) -> Author:
    def lent_by_request(story: Story) -> Set[str]:
        return instructions.lent_words(story.prompt)

    if isinstance(model, Model) or (
        model and any((Path(model) / each).is_file() for each in (CARD, CHECKPOINT))
    ):
        trained = as_model(model, endpoint)
        return Author(
            partial(_twice, partial(_from_trained, trained)),
            lent_by_request,
            seen=[trained._contents.seen],
            is_local=endpoint is None,
        )
    if endpoint is None:
        untuned = _load(model or DEFAULT_MODEL)
        return Author(
            partial(_local_rounds, untuned, instructions, merits),
            lambda story: lent_words(instructions, story.target),
            partial(_continued, untuned),
        )
    if not model:
        raise InputError("--endpoint needs --model, the model's name at that endpoint.")
    (chat := ChatModel(model, instructions)).connect(endpoint)
    return Author(
        partial(_twice, lambda story, count: chat.sample([story.prompt] * count, temperature=TEMPERATURE)),
        lent_by_request,
        partial(_completed, ServedModel(model, endpoint), instructions),
        is_local=False,
    )


def _twice(draw: Callable[[Story, int], list[Sample]], story: Story, n: int) -> Iterator[list[Sample]]:
    yield draw(story, count := max(DRAWS, PER_SUGGESTION * n))
    yield draw(story, count // 2)


def _local_rounds(
    model: LanguageModel, instructions: Instructions, merits: Merits, story: Story, n: int
) -> Iterator[list[Sample]]:
    """A small model heeds little advice, so most texts are begun for it, like the best texts or the draft."""
    count = max(BESIDE_DRAFT if story.draft else DRAWS, PER_SUGGESTION * n)
    words = in_sentence_case(story.draft, story.text).split()
    known = _openings(instructions, story.told)
    for number in range(LOCAL_ROUNDS):
        kept = [" ".join(words[: len(words) * (number + 1) // (LOCAL_ROUNDS + 2)])] if words else []
        openings = [*kept, *islice(cycle(known), count - FREE - len(kept))]
        samples = _guided(model, instructions, merits, story, openings + [""] * (count - len(openings)))
        odd = strained(story, [sample for sample in samples if sample.finished])
        yield [sample for sample in samples if sample.text not in odd]
    if not story.draft:
        yield _plain(model, instructions, story, count // 2)


def _continued(model: LanguageModel, sheet: str, count: int, merits: Merits) -> list[Sample]:
    limit = len(model.encode(sheet.splitlines()[-2])) + SPARE_TOKENS
    guide = Guide(lambda some: merits([model.decode(tokens).strip() for _, tokens in some]), EDIT_DRAWS)
    requests = [model.continuation(sheet, room=limit)] * count
    samples = model.sample(requests, limit=limit, one_line=True, temperature=1, guide=guide)
    return [replace(sample, text=sample.text.partition("\n")[0].strip()) for sample in samples]


def _completed(
    served: ServedModel, instructions: Instructions, sheet: str, count: int, _: Merits
) -> list[Sample]:
    request = f"{sheet}\n\nReply with the missing last line alone, without its label."
    seed = int(torch.randint(2**30, ()))
    replies = served.replies(request, count, temperature=TEMPERATURE, tokens=MOST_TOKENS, seed=seed)
    return [Sample(instructions.text_in(reply.text), None, reply.finished) for reply in replies]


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
    model: LanguageModel, instructions: Instructions, merits: Merits, story: Story, openings: Sequence[str]
) -> list[Sample]:
    """One text for each opening, whose tokens lean toward merit."""
    begun, limit = list(map(model.encode, openings)), _limit(instructions)
    is_doomed = partial(foreshadows_fault, story.told, lent_words(instructions, story.target))

    def merit(some: Sequence[tuple[int, list[int]]]) -> Vector:
        texts = [model.decode(begun[row] + tokens).strip() for row, tokens in some]
        return np.where(list(map(is_doomed, texts)), -np.inf, merits(texts))

    sheet, guide = style_sheet(instructions, story), Guide(merit)
    requests = [model.continuation(f"{sheet} {each}".rstrip(), room=limit) for each in openings]
    start = model.continuation(preamble(instructions, story.target, with_drafts=bool(story.draft)), room=0)
    samples = model.sample(
        requests, limit=limit, one_line=True, temperature=TEMPERATURE, guide=guide, preamble=start
    )
    lines = (
        model.decode(own + each.trace).partition("\n")[0] for own, each in zip(begun, samples, strict=True)
    )
    return [
        Candidate(instructions.text_in(line), each.trace, each.finished, guide.fluency(row))
        for row, (line, each) in enumerate(zip(lines, samples, strict=True))
        if not guide.has_given_up(row)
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
    free = (FILLERS | FUNCTION_WORDS) - {"they", "he", "his", "she", "her"}  # the model invents who is meant
    for text in instructions.examples[story.target]:
        words = in_sentence_case(text).split()
        for size in range(1, OPENING_WORDS + 1):
            opening = " ".join(words[:size])
            is_plain = opening.replace("'", "").replace(" ", "").isalpha()
            if is_plain and words[0] != "I" and all(token.word in free for token in document(opening).tokens):
                counts[opening] += 1
    usable = (each for each, _ in counts.most_common() if not invented_fact(source, document(f"{each} it")))
    return list(islice(usable, MOST_OPENINGS))
