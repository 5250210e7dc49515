import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext.report.brief import Brief

WORDS = (
    "routers caches queues kernels compilers sockets threads build explain compile modular portable it "
    "they of with and slowly quickly rarely loudly neatly"
).split()


@pytest.fixture(scope="module")
def run():
    """Questions and exclamations hurt, and "you" and adverbs help. The shortest titles ask."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(900):
        asks, shouts, addresses = rng.random(3) < (0.6, 0.3, 0.3)
        length = 2 if asks and rng.random() < 0.5 else rng.integers(3, 9)
        words = [*rng.choice(WORDS, length), *(["yourself"] if addresses else [])]
        text = " ".join(rng.permutation(words)) + ("?" if asks else "") + ("!" if shouts else "")
        adverbs = sum(word.endswith("ly") for word in words) / len(words)
        rows.append((text, 20 - 3 * asks - 3 * shouts + 3 * addresses + 20 * adverbs + rng.normal()))
    return causaltext.analyze(
        pd.DataFrame(rows, columns=["title", "votes"]), text="title", outcome="votes"
    ).run


def test_the_text_to_follow_breaks_no_other_advice(run):
    pairs = {
        (section.title, line.head): line.pair
        for section in Brief(run).sections
        for line in section.lines
        if section.title in ("Do", "Avoid")
    }
    assert len(pairs) >= 3 and all(pairs.values())
    for (title, _), (having, lacking) in pairs.items():
        good, bad = (having.text, lacking.text) if title == "Do" else (lacking.text, having.text)
        assert "?" not in good and "!" not in good and ("your" in good or "your" not in bad)


def test_a_part_of_speech_is_in_the_spec_and_not_in_the_brief(run):
    assert any(feature.name.endswith("_share") for feature in run.spec.features)
    brief = Brief(run)
    said = " ".join([brief.next_step, *(line.head for section in brief.sections for line in section.lines)])
    assert "adverbs" not in said and "nouns" not in said and "question mark" in said
