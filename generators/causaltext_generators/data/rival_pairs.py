"""Training prompts whose source is a rival text for the same story."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from causaltext.base.errors import InputError
from causaltext_generators.data.prompts import Prompt
from causaltext_generators.data.words import words_and_marks

WITH_SOURCE = 0.8  # of the texts that have a sibling; the rest keep the model able to write from keywords
MAX_SIBLINGS, MIN_PAIRS = 30, 10


def with_sources(prompts: Sequence[Prompt], rows: pd.DataFrame, column: str) -> list[Prompt]:
    """The source is the most similar sibling, which teaches editing and not starting afresh. Topic and
    keywords are the source's too, as they will be a draft's."""
    texts, rng, found = list(rows.text), np.random.default_rng(0), list(prompts)
    words, paired = [set(words_and_marks(text)) for text in texts], 0
    for story, members in rows.groupby("story").indices.items():
        for row in members if story else ():
            some = rng.choice(members, min(len(members), MAX_SIBLINGS), replace=False)
            overlaps = {
                other: len(words[row] & words[other]) / len(words[row] | words[other])
                for other in some
                if words[other] != words[row]
            }
            paired += bool(overlaps)
            if overlaps and rng.random() < WITH_SOURCE:
                source = max(overlaps, key=overlaps.__getitem__)
                found[row] = replace(prompts[source], target=prompts[row].target, source=texts[source])
    if paired < MIN_PAIRS:
        raise InputError(
            f"Only {paired} training texts share their {column!r} with a different text. --pairs needs the "
            "column that joins rival texts for one story, such as an A/B test's id."
        )
    return found
