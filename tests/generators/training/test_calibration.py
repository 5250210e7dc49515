import numpy as np
import pytest
import torch
from tiny import build_gpt2, prompt

from causaltext.simulate.posts import true_spec
from causaltext_generators.adapters.gpt2 import head
from causaltext_generators.data.prompts import Examples
from causaltext_generators.nn.weights import snapshot
from causaltext_generators.training.calibration import Calibration
from causaltext_generators.training.hold import Hold

REAL = ["wok wok!", "tent wok.", "wok tent?", "tent 3."]


def shares(generator, target):
    """Of the tokens that it writes: exclamation marks and question marks."""
    torch.manual_seed(0)
    samples = generator.sample([prompt(target, ())] * 1500)
    written = "".join(each.text for each in samples)
    return np.array([written.count(mark) for mark in "!?"]) / sum(len(each.trace) for each in samples)


@pytest.mark.parametrize("calibration", [True, False])
def test_a_non_cause_returns_to_its_rate_and_a_cause_keeps_its_gain(tiny_base, monkeypatch, calibration):
    monkeypatch.setattr(head, "MIN_SHORTLIST", 0)
    generator = build_gpt2(tiny_base, REAL, leaning=True, calibration=calibration)
    reference, before, low = snapshot(generator), shares(generator, "high"), shares(generator, "low")
    leaning = generator.network.leaning
    for mark in "!?":  # feedback has taught both, as one habit
        leaning.by_class[2, leaning.column[generator.tokenizer.encode(mark)]] += 0.8
    calibrate = Calibration(
        Hold.of(true_spec(), REAL), Examples([prompt(keywords=())] * 4, REAL), ["low", "high"]
    )
    for _ in range(3):
        calibrate(generator, reference)
    exclaims, asks = shares(generator, "high") / before
    assert abs(exclaims - 1) < 0.12 if calibration else exclaims > 1.5
    assert asks > 1.5 and shares(generator, "low") == pytest.approx(low)
