"""Headlines on three subjects, some of them frightening, with known effects."""

import numpy as np
import pandas as pd

SUBJECTS = {
    "food": ("soup", "bread", "pasta", "cheese", "salad", "curry", "cake", "rice", "dinner", "recipes"),
    "space": ("Mars", "comets", "rockets", "galaxies", "telescopes", "orbit", "planets", "stars", "NASA"),
    "money": ("taxes", "loans", "pensions", "stocks", "mortgages", "savings", "banks", "debt", "budgets"),
}
SCARY = ("terrifying", "scary", "frightening", "horrifying", "chilling", "alarming")
CALM = ("weekly", "brief", "simple", "recent", "general", "ordinary")
FORMS = ("The {} truth about {} and {}", "A {} report on {} and {}", "Some {} news of {} and {}")
FEAR_EFFECT, SUBJECT_EFFECT = 10, 30


def headlines(rows, seed=0):
    """Texts about money are the likeliest to frighten, and do best whatever their wording."""
    rng = np.random.default_rng(seed)
    subjects = rng.choice(list(SUBJECTS), rows)
    scary = rng.random(rows) < np.where(subjects == "money", 0.65, 0.2)
    texts = [
        rng.choice(FORMS).format(
            rng.choice(SCARY if each else CALM), *rng.choice(SUBJECTS[subject], 2, False)
        )
        + rng.choice(["", "?"])
        for subject, each in zip(subjects, scary, strict=True)
    ]
    clicks = 50 + FEAR_EFFECT * scary + SUBJECT_EFFECT * (subjects == "money") + rng.normal(0, 4, rows)
    return pd.DataFrame({"text": texts, "clicks": clicks.round()}), scary


def fear():
    table, scary = headlines(80, seed=9)
    yes, no = (table.text[side].tolist()[:10] for side in (scary, ~scary))
    return {"fear": {"description": "makes the reader afraid", "yes": yes, "no": no}}
