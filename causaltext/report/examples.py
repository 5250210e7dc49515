"""What a feature looks like in the user's own texts."""

from collections.abc import Sequence

import numpy as np

from causaltext.corpus.markup import Prose
from causaltext.features.lexicon import Span
from causaltext.features.measuring import Measured
from causaltext.findings import Example
from causaltext.vectors import Codes, Mask

PAIRS = 2
EXCERPT = 220  # characters


def example_pairs(
    feature: Measured, prose: Sequence[Prose], compared: Mask, groups: Codes | None, *, seed: int
) -> tuple[Example, ...]:
    """Texts with the feature, each beside one without (a rival, given groups). Drawn blind to the outcome."""
    rng = np.random.default_rng(seed)
    has, lacks = compared & (feature.treatment == 1), compared & (feature.treatment == 0)
    examples = []
    for row in rng.permutation(np.flatnonzero(has))[: PAIRS if lacks.any() else 0]:
        rival = rng.choice(np.flatnonzero(lacks if groups is None else lacks & (groups == groups[row])))
        for each in (row, rival):
            pieces = _excerpt(prose[each].text, feature.spans(prose[each]))
            examples.append(Example(has_feature=each == row, pieces=pieces))
    return tuple(examples)


def _excerpt(text: str, spans: Sequence[Span]) -> tuple[tuple[str, bool], ...]:
    """A stretch around the first trigger, split into plain and triggering pieces."""
    late = len(text) > EXCERPT and spans and spans[0][0] > EXCERPT // 2
    first = text.find(" ", spans[0][0] - EXCERPT // 2, spans[0][0]) + 1 or spans[0][0] if late else 0
    last, position = min(first + EXCERPT, len(text)), first
    pieces = [("… " if first else "", False)]
    for start, end in spans:
        if position <= start < last:
            pieces += [(text[position:start], False), (text[start : min(end, last)], True)]
            position = min(end, last)
    pieces.append((text[position:last] + ("…" if last < len(text) else ""), False))
    return tuple(piece for piece in pieces if piece[0])
