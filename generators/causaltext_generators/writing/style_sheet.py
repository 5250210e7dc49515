"""A style sheet that ends where a story's headline should stand, for a local model to continue.

Asked in a chat, a small model writes a newspaper's clipped English whatever the examples show, and takes
the numbers in its instructions for facts. In a document it writes whole sentences, in the examples' voice.
"""

from typing import NamedTuple

from causaltext_generators.data.instructions import Instructions, inert
from causaltext_generators.writing.stories import Story


class Worked(NamedTuple):
    """An invented story, which shows how little a text may add. The user's texts come without stories."""

    story: str
    draft: str
    texts: tuple[str, ...]  # of several lengths


WORKED = (
    Worked(
        "The town's last bookshop was due to close in May. Then the woman who drives the school bus asked "
        "every parent on her route for help. The shop is still open.",
        "Bookshop stays open after appeal",
        (
            "How she saved the last bookshop",
            "How a bus driver kept her town's last bookshop open",
            "Her town was about to lose its last bookshop. Then this bus driver started asking around.",
        ),
    ),
    Worked(
        "Most of us assume that recycling a pizza box helps. But the grease can spoil a batch of paper.",
        "Grease and paper recycling",
        (
            "The trouble with your pizza box",
            "Why your pizza box may not belong in the recycling",
            "If you put your pizza box in the recycling, you might be doing more harm than good",
        ),
    ),
    Worked(
        "I could listen to this nurse all day. Wait for the part about night shifts.",
        "A nurse on night shifts",
        (
            "A nurse gets real about nights",
            "What this nurse says about night shifts is worth hearing",
            "What this nurse has to say about working the night shift is well worth waiting for",
        ),
    ),
)
# What a text could only have from those stories, if its own lacks it.
WORKED_SUBJECTS = frozenset({"bookshop", "bus", "pizza", "recycling", "nurse", "nurses"})


def style_sheet(instructions: Instructions, story: Story) -> str:
    kind, prompt = instructions.kind, story.prompt

    def entry(told: str, draft: str) -> str:
        label = f"Draft: {draft}\nBetter {kind}" if story.draft else kind.capitalize()
        return f"Story: {told}\n{label}:"

    def nearest(texts: tuple[str, ...]) -> str:
        return min(texts, key=lambda each: abs(len(each.split()) - instructions.words))

    examples = instructions.example_lines(prompt)
    parts = [
        examples and f"Our best {kind}s:\n{examples}",
        " ".join([f"A good {kind} says only what its story says.", *instructions.advice(prompt)]),
        *(f"{entry(each.story, each.draft)} {nearest(each.texts)}" for each in WORKED),
        entry(inert(prompt.story), inert(story.draft)),
    ]
    return "\n\n".join(filter(None, parts))
