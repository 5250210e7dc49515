import json
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from tiny import build_gpt2, one_liners, prompt

from causaltext.simulate.posts import TOPICS
from causaltext_generators import Model, Sample, Setup
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.adapters.gpt2.loops import RUN
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.nn.sampling import likely

FIXTURES = Path(__file__).parents[2] / "fixtures"


def write(generator, asked, count=600):
    torch.manual_seed(0)
    return generator.sample([asked] * count)


@pytest.mark.parametrize("leaning", [True, False])
def test_an_untrained_model_writes_its_topics_words_only_when_it_leans(tiny_base, leaning):
    lines, names = one_liners(1200), list(TOPICS)
    prompts = [replace(prompt(keywords=()), topic=names.index(each)) for each in lines.topic]
    setup = Setup(
        prompts=prompts, texts=list(lines.text), topics=len(names), spec=true_spec(), base=str(tiny_base),
        options=ConditionedGPT2.Options(leaning=leaning),
    )  # fmt: skip
    samples = write(ConditionedGPT2.build(setup), replace(prompts[0], topic=names.index("cooking")))
    words = Counter(word for each in samples for word in each.text.split())
    own, other = (sum(words[word] for word in TOPICS[name].things) for name in ("cooking", "garden"))
    assert own > 3 * other if leaning else own < 2 * other


@pytest.mark.parametrize("leaning", [True, False])
def test_the_likeliest_text_loops_only_in_a_model_that_does_not_lean(tiny_base, leaning):
    generator = build_gpt2(tiny_base, [" ".join(one_liners(4).text)], leaning=leaning)
    (sample,) = generator.sample([prompt()], temperature=0)
    runs = Counter(tuple(sample.trace[start : start + RUN]) for start in range(len(sample.trace) - RUN + 1))
    assert len(sample.trace) > 3 * RUN and (max(runs.values()) == 1) == leaning


def test_a_stored_models_samples_come_as_often_as_their_replay_says():
    generator, asked = Model.load(FIXTURES / "model_v1_calibrated")._contents.adapter, prompt()
    assert generator.network.leaning.first_use.any()
    for trace, count in Counter(tuple(each.trace) for each in write(generator, asked, 3000)).most_common(8):
        chance = generator.sample_log_prob([asked], [Sample("", list(trace))]).exp().item()
        assert abs(count / 3000 - chance) < 4 * math.sqrt(chance * (1 - chance) / 3000) + 0.001


@pytest.mark.parametrize("name", ["model_v1_leaning", "model_v1_calibrated"])
def test_a_stored_models_class_biases_give_the_probabilities_that_they_did(name):
    generator, text = Model.load(FIXTURES / name)._contents.adapter, "The wok is not ideal for 3 wok? 3 not?"
    found = generator.token_log_probs([prompt("low"), prompt("high")], [text] * 2)
    assert torch.cat(found).tolist() == pytest.approx(
        json.loads((FIXTURES / name / "log_probs.json").read_bytes()), abs=1e-3
    )


def test_min_p_leaves_out_unlikely_tokens_only_below_temperature_1():
    logits = torch.tensor([[0.6, 0.35, 0.05]]).log()
    assert likely(logits, 0.7, 0.1).isfinite().tolist() == [[True, True, False]]
    assert likely(logits, 1, 0.1).equal(logits) and likely(logits, 0.7, 0).equal(logits)
