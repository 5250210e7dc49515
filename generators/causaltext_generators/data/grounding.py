"""How much of a text its story says. A model learns to invent from texts that know more than their story."""

import numpy as np
import pandas as pd

from causaltext_generators.data.words import content_words

STORY_WORDS = 80  # a tuned model reads this many, since reading is most of the cost of training
STEM = 5  # letters that two forms of a word share
LEAST_KEPT = 0.1  # of the texts


def opening(story: str) -> str:
    return " ".join(story.split()[:STORY_WORDS])


def grounding(text: str, story: str) -> float:
    """The share of the text's content words that the story's opening has."""
    told = {word[:STEM] for word in content_words(opening(story))}
    return float(np.mean([word[:STEM] in told for word in content_words(text)] or [False]))


def grounded_rows(rows: pd.DataFrame, least: float) -> pd.DataFrame:
    """Those with no story, and those whose grounding reaches `least`, or else is among the best."""
    if not least or "story" not in rows or not (has_story := rows.story != "").any():
        return rows
    shares = np.array(list(map(grounding, rows.text, rows.story)))
    return rows[~has_story | (shares >= min(least, np.quantile(shares[has_story], 1 - LEAST_KEPT)))]
