import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext.corpus.repeats import repeated_texts


@pytest.mark.parametrize(
    "texts",
    [
        ["Weekly digest #1", "Weekly digest #12", "weekly digest #1,204"],
        ["News for Monday, March 3rd", "News for Tue, April 21st"],
        ["Digest 2024-01-05", "Digest 12/03/2024"],
        [f"Your picks for the weekend in {place}" for place in ("Leeds", "York", "Hull")],
    ],
)
def test_a_text_with_another_number_date_or_name_is_a_repeat(texts):
    assert set(repeated_texts(texts, near=True)) == {0}
    assert len(set(repeated_texts(texts, near=False))) == len(texts)


@pytest.mark.parametrize(
    "texts",
    [
        ["Is it over?", "Is it over."],
        ["5 ways to save", "Five ways to save"],
        ["You may go", "You march go"],
        ["How to cook", "How to swim", "How to vote"],
        ["She gave a terrifying speech at the wedding", "She gave a lovely speech at the wedding"],
    ],
)
def test_other_wordings_are_no_repeats(texts):
    assert len(set(repeated_texts(texts, near=True))) == len(texts)


def test_numbered_issues_give_the_result_of_the_repeated_texts(posts):
    lines = pd.Series(list(posts.text[:100]) * 6)
    opens = np.random.default_rng(0).normal(1000, 50, 600) + 80 * lines.str.contains("?", regex=False)

    def estimate(texts):
        table = pd.DataFrame({"text": texts, "opens": opens})
        found = causaltext.analyze(
            table, text="text", outcome="opens", features=["question"], population="overlap"
        )
        return found.effects.set_index("estimator").loc["combined"]

    numbered, same = estimate(lines + " #" + lines.index.astype(str)), estimate(lines + " #1")
    assert numbered.verdict == "raises" and numbered.ci_low < 80 < numbered.ci_high
    assert numbered.estimate == pytest.approx(same.estimate, abs=same.std_error / 2)
