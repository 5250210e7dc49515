"""How much of a text its story says. A model learns to invent from texts that know more than their story."""

import numpy as np

from causaltext_generators.data.casing import in_sentence_case
from causaltext_generators.data.claims import adds_to_a_claim, names_nobody
from causaltext_generators.data.facts import invented_fact
from causaltext_generators.data.slips import has_stock_phrase, stumbles
from causaltext_generators.data.words import content_words, document

STORY_WORDS = 80  # a tuned model reads this many, since reading is most of the cost of training
STEM = 5  # letters that two forms of a word share


def opening(story: str) -> str:
    return " ".join(story.split()[:STORY_WORDS])


def grounding(text: str, story: str) -> float:
    """The share of the text's content words that the story's opening has."""
    told = {word[:STEM] for word in content_words(opening(story))}
    return float(np.mean([word[:STEM] in told for word in content_words(text)] or [False]))


def fair_grounding(text: str, story: str) -> float:
    """1 for a text that is too long for an opening to say it all."""
    return grounding(text, story) if len(text.split()) <= STORY_WORDS / 2 else 1


def is_faithful(text: str, story: str, least: float) -> bool:
    """Whether a model's text is grounded that well, with none of the slips or inventions that rules find."""
    cased = in_sentence_case(text, story)
    source, read = document(story), document(cased)
    return grounding(text, story) >= least and not (
        stumbles(read)
        or invented_fact(source, read)
        or names_nobody(source, read)
        or adds_to_a_claim(story, cased)
        or has_stock_phrase(source, read)
    )
