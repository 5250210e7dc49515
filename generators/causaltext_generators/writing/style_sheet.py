"""A style sheet that ends where a story's headline should stand, for a local model to continue.

Asked in a chat, a small model writes a newspaper's clipped English whatever the examples show, and takes
the numbers in its instructions for facts. In a document it writes whole sentences, in the examples' voice.
It heeds no advice either, so the findings reach it through the choice among its tokens and its texts.
"""

from typing import NamedTuple

from causaltext_generators.data.casing import in_sentence_case
from causaltext_generators.data.instructions import Instructions, inert
from causaltext_generators.writing.stories import Story

SHOWN = 6  # of the user's best texts
SHORT_LINE = 12  # words


class Worked(NamedTuple):
    """An invented story, which shows how little a text may add. The user's texts come without stories."""

    story: str
    texts: tuple[str, ...]  # of several lengths
    question: str
    draft: str
    edited: str  # that draft, improved but still recognizable


WORKED = (
    Worked(
        "The town's last bookshop was due to close in May. Then the woman who drives the school bus asked "
        "every parent on her route for help. The shop is still open.",
        (
            "How a driver saved the last bookshop",
            "How a bus driver kept her town's last bookshop open",
            "Her town was about to lose its last bookshop. Then this bus driver started asking around.",
        ),
        "How did a bus driver keep the last bookshop open?",
        "Bookshop stays open after a bus driver's appeal to parents",
        "This bookshop was about to close. Then a bus driver appealed to the parents on her route.",
    ),
    Worked(
        "Most of us assume that recycling a pizza box helps. But the grease can spoil a batch of paper.",
        (
            "The trouble with your pizza box",
            "Why your pizza box may not belong in the recycling",
            "If you put your pizza box in the recycling, you might be doing more harm than good",
        ),
        "Can I put a greasy pizza box in the recycling?",
        "Are we all recycling our pizza boxes the wrong way?",
        "Here's why you might be recycling your pizza box the wrong way",
    ),
    Worked(
        "I could listen to this nurse all day. Wait for the part about night shifts.",
        (
            "A nurse gets real about nights",
            "What this nurse says about night shifts is worth hearing",
            "What this nurse has to say about working the night shift is well worth waiting for",
        ),
        "What are night shifts like for a nurse?",
        "What a nurse says about the night shift is worth hearing!",
        "What this nurse has to say about the night shift is well worth hearing",
    ),
)
# What a text could only have from those stories, if its own lacks it.
WORKED_SUBJECTS = frozenset({"bookshop", "bus", "pizza", "recycling", "nurse", "nurses"})


def preamble(instructions: Instructions, target: str, *, with_drafts: bool) -> str:
    """The part that is the same for every story, so that a model reads it once."""
    kind, own = instructions.kind, instructions.examples.get(target, ())
    asks = 2 * sum(text.endswith("?") for text in own) > len(own)

    def answer(worked: Worked) -> str:
        if asks:
            return worked.question
        if with_drafts and instructions.words > SHORT_LINE:
            return worked.edited
        return min(worked.texts, key=lambda text: abs(len(text.split()) - instructions.words))

    examples = "\n".join(f"- {inert(in_sentence_case(text))}" for text in own[:SHOWN])
    parts = [
        examples and f"Our best {kind}s:\n{examples}",
        f"A good {kind} says only what its story says.",
        *(
            f"{_entry(kind, worked.story, worked.draft if with_drafts else '')} {answer(worked)}"
            for worked in WORKED
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n\n"


def lent_words(instructions: Instructions, target: str) -> set[str]:
    """Those that a text could only have from the preamble."""
    return instructions.rare_words(instructions.examples.get(target, ())[:SHOWN]) | WORKED_SUBJECTS


def style_sheet(instructions: Instructions, story: Story) -> str:
    draft = in_sentence_case(story.draft, story.text)
    start = preamble(instructions, story.target, with_drafts=bool(draft))
    return start + _entry(instructions.kind, inert(story.told.text), inert(draft))


def _entry(kind: str, story: str, draft: str) -> str:
    return f"Story: {story}\n" + (f"Draft: {draft}\nBetter {kind}:" if draft else f"{kind.capitalize()}:")
