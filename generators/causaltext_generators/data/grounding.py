"""How much of a text its story says. A model learns to invent from texts that know more than their story."""

import numpy as np
import pandas as pd

from causaltext_generators.data.words import content_words

STORY_WORDS = 80  # a tuned model reads this many, since reading is most of the cost of training
STEM = 5  # letters that two forms of a word share
FEWEST_STORIES = 300  # that training keeps


def opening(story: str) -> str:
    return " ".join(story.split()[:STORY_WORDS])


def grounding(text: str, story: str) -> float:
    """The share of the text's content words that the story's opening has."""
    told = {word[:STEM] for word in content_words(opening(story))}
    return float(np.mean([word[:STEM] in told for word in content_words(text)] or [False]))


def fair_grounding(text: str, story: str) -> float:
    """1 for a text that is too long for an opening to say it all."""
    return grounding(text, story) if len(text.split()) <= STORY_WORDS / 2 else 1


def without_loose_stories(rows: pd.DataFrame, least: float, fewest: int) -> pd.DataFrame:
    """A text keeps its story if its grounding reaches `least`, or is among the best `fewest`."""
    if not least or "story" not in rows:
        return rows
    shares = np.array(list(map(fair_grounding, rows.text, rows.story)))
    enough = min(least, np.sort(shares)[-max(fewest, 1) :][0])
    return rows.assign(story=rows.story.where(shares >= enough, ""))
