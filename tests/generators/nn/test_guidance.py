import math

import numpy as np
import pytest
import torch

from causaltext_generators.nn.guidance import DRAWS, Guide

END, PLAIN, GOOD, IMPOSSIBLE = range(4)
LOGITS = torch.tensor([[0.2, 0.6, 0.2, 0]]).log().expand(4000, -1)


def shares(merits):
    torch.manual_seed(0)
    guide = Guide(lambda texts: np.array([merits[tokens[-1]] for _, tokens in texts]))
    tokens = guide.draw(LOGITS, 1, {row: [] for row in range(len(LOGITS))}, {END})
    assert guide.fluency(0) == pytest.approx(LOGITS[0, tokens[0]].item())
    return np.bincount(tokens, minlength=4) / len(tokens)


def test_merit_raises_a_possible_token_but_neither_an_impossible_one_nor_the_end():
    found = shares({END: 9, PLAIN: 0, GOOD: 1, IMPOSSIBLE: 9})
    assert found == pytest.approx(
        [0.2, 0.6 * 0.8 ** (DRAWS - 1), 0.8 - 0.6 * 0.8 ** (DRAWS - 1), 0], abs=0.025
    )


@pytest.mark.parametrize("merit", [0, -math.inf])
def test_equal_merits_leave_the_models_own_chances(merit):
    assert shares(dict.fromkeys(range(4), merit)) == pytest.approx([0.2, 0.6, 0.2, 0], abs=0.025)
