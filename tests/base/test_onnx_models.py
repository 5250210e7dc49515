"""Stored specs were measured with transformers, so the graphs must give its numbers."""

import numpy as np
import pytest

from causaltext.base import encoder
from causaltext.base.onnx_models import MeanEncoder, PairClassifier
from causaltext.base.pretrained import Pretrained
from causaltext.features.labellers import entailment

WORDS = "the council voted late on a plan that nobody in town had read before".split()
TEXTS = [
    "Is a wok worth it?",
    "Is a pan worth it?",
    " ",
    "  Ｆull-width ﬁ, é and é, tabs\tand\nlines \u200b",
    "[SEP] <s> [CLS] spelled out </s>",
    "値上げの理由 😱 Grüße",
    *(" ".join(np.random.default_rng(count).choice(WORDS, count)) for count in (120, 300, 600)),
]


@pytest.mark.parametrize("name", [encoder.DEFAULT_ENCODER, encoder.MULTILINGUAL_ENCODER])
def test_an_encoder_gives_the_vectors_of_sentence_transformers(name):
    source = Pretrained(name, "")
    ours, theirs = MeanEncoder(source.folder()), encoder._TorchEncoder(source)
    assert ours.most_tokens == theirs.most_tokens
    assert ours.vectors(TEXTS) == pytest.approx(theirs.vectors(TEXTS), abs=2e-6)
    assert list(map(ours.token_starts, TEXTS)) == list(map(theirs.token_starts, TEXTS))


def test_the_labeller_gives_the_logits_of_transformers():
    source, pairs = Pretrained(entailment.DEFAULT_LABELLER, ""), [(text, "This is a vote.") for text in TEXTS]
    ours, theirs = (
        PairClassifier(source.folder(), entailment.MOST_TOKENS),
        entailment._TorchClassifier(source),
    )
    expected = np.vstack([theirs.logits([pair]) for pair in pairs])
    assert np.ptp(expected[:, 0]) > 1
    assert ours.logits(pairs) == pytest.approx(expected, abs=1e-4)
