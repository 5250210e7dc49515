"""How much of a text its story says. A model learns to invent from texts that know more than their story."""

import numpy as np
import pandas as pd

from causaltext_generators.data.words import content_words

STORY_WORDS = 80  # a tuned model reads this many, since reading is most of the cost of training
STEM = 5  # letters that two forms of a word share
FEWEST_TEXTS = 300  # that training keeps


def opening(story: str) -> str:
    return " ".join(story.split()[:STORY_WORDS])


def grounding(text: str, story: str) -> float:
    """The share of the text's content words that the story's opening has."""
    told = {word[:STEM] for word in content_words(opening(story))}
    return float(np.mean([word[:STEM] in told for word in content_words(text)] or [False]))


def grounded_rows(rows: pd.DataFrame, least: float, fewest: int) -> pd.DataFrame:
    """Those whose grounding reaches `least`, filled up to `fewest` with the next best.

    A text stays if it has no story, or is too long for an opening to say it all."""
    if not least or "story" not in rows:
        return rows
    shares = [
        grounding(text, story) if story and len(text.split()) <= STORY_WORDS / 2 else 1
        for text, story in zip(rows.text, rows.story, strict=True)
    ]
    return rows[np.array(shares) >= min(least, sorted(shares)[-max(fewest, 1) :][0])]
