import numpy as np
import pandas as pd
import pytest

import causaltext
from causaltext.report.brief import Brief

THINGS = (
    "serverless",
    "routers",
    "caches",
    "queues",
    "kernels",
    "compilers",
    "shaders",
    "sockets",
    "threads",
)


@pytest.fixture(scope="module")
def run():
    """Questions and exclamations hurt, "you" helps, and so do adjectives. The shortest titles are questions."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(900):
        asks, shouts, addresses, praises = rng.random(4) < (0.6, 0.3, 0.3, 0.4)
        things = rng.choice(THINGS, 1 if asks and rng.random() < 0.5 else 3, replace=False)
        kind = rng.choice(["modular", "portable"] if praises else ["network", "desktop"])
        text = f"Notes on {'your ' * int(addresses)}{kind} {' and '.join(things)}{'?' * int(asks)}{'!' * int(shouts)}"
        rows.append((text, 20 - 3 * asks - 3 * shouts + 3 * addresses + 6 * praises + rng.normal()))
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
    assert "adjectives" not in said and "nouns" not in said and "question mark" in said
