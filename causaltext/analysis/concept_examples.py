"""A few of the user's texts to mark yes or no, which turn a description into a concept."""

import random
from collections.abc import Collection, Sequence

import numpy as np

from causaltext.analysis.meaning import EXCERPT, default_encoder
from causaltext.base.encoder import load_encoder
from causaltext.base.markup import strip_markup
from causaltext.features.language import Language
from causaltext.features.named_concepts import Described

MOST_READ, CLOSEST = 1000, 8
FURTHER = (0.05, 0.08, 0.12, 0.16, 0.2, 0.3, 0.45, 0.6)  # places in the order of closeness


def texts_to_mark(
    texts: Sequence[str], concept: Described, language: Language, offered: Collection[str] = ()
) -> list[str]:
    """The closest to the description and to any yes examples, then some near the usual cut and beyond it."""
    some = random.Random(0).sample(texts, min(len(texts), MOST_READ + len(offered)))
    cleaned = dict.fromkeys(strip_markup(text).text[: 2 * EXCERPT] for text in some)
    if not (some := [text for text in cleaned if text and text not in offered]):
        return []
    encoder = load_encoder(default_encoder(language), "--encoder")
    aim = encoder.encode([concept.description, *concept.yes]).mean(axis=0)
    order = np.argsort(-encoder.encode(some) @ aim, kind="stable")
    places = {*range(min(CLOSEST, len(some))), *(int(share * len(some)) for share in FURTHER)}
    return [some[order[place]] for place in sorted(places)]
