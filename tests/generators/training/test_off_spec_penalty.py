import numpy as np
import pytest

from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.training.off_spec_penalty import OffSpecPenalty
from causaltext_generators.training.settings import Settings


def held(spec):
    return {feature.name for feature in OffSpecPenalty.of(spec, 1).habits}


def test_it_holds_neither_the_specs_features_nor_their_parts():
    spec = true_spec()
    assert {"exclamation", "second_person"} <= held(spec) and not {"question", "word_length"} & held(spec)
    whole = spec.features[0].model_copy(update={"name": "pronoun_share"})
    others = held(spec.model_copy(update={"features": (whole,)}))
    assert "question" in others and "second_person" not in others
    assert "demonstrative" not in held(spec.model_copy(update={"language": "de"}))


def final_gaps(weight, seed, *, credit=0.0, leak=0.0):
    """High less low, in questions and in exclamations, for a writer with a logit for each in each class.

    A question helps. A judge wrongly gives an exclamation `credit`, and its logit follows by `leak`.
    """
    rng, logits, memory = np.random.default_rng(seed), np.zeros((3, 2)), {}
    penalty, targets, gaps = OffSpecPenalty.of(true_spec(), weight), np.arange(3).repeat(12), []
    for _ in range(200):
        rates = 1 / (1 + np.exp(-logits))
        has = (rng.random((36, 2)) < rates[targets]).astype(int)
        texts = [f"It is a wok{'?' * asks}{'!' * exclaims}" for asks, exclaims in has]
        costs = (1 - targets) * (has @ [2, credit]) + penalty.costs(targets, texts, memory)
        for target in range(3):
            own = targets == target
            change = -0.02 * (costs[own] - costs[own].mean()) @ (has[own] - rates[target])
            logits[target] += change + np.array([0, leak * change[0]])
        gaps.append(rates[2] - rates[0])
    return np.mean(gaps[-50:], axis=0)


@pytest.mark.parametrize("cause", [{"credit": 0.3}, {"leak": 0.3}])
def test_a_decoy_stays_level_while_the_specs_feature_moves(cause):
    free = final_gaps(0, 0, **cause)
    kept = np.mean([final_gaps(Settings().hold_weight, seed, **cause) for seed in range(8)], axis=0)
    assert free[1] > 0.4 and abs(kept[1]) < 0.03
    assert kept[0] > 0.9
