from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from tiny import FROM_SCRATCH, build_gpt2, prompt

from causaltext.spec import has_features
from causaltext_generators import Model, Sample
from causaltext_generators.adapters.gpt2 import head
from causaltext_generators.data.prompts import TARGETS, Examples
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.data.words import keywords_used, repeated_share
from causaltext_generators.data.writable_features import without_features
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.nn.weights import restore, snapshot
from causaltext_generators.training.feedback_losses import (
    MEDIUM,
    CausalLoss,
    feedback_losses,
    missing_keywords,
    repetition_loss,
)
from causaltext_generators.training.objectives import Batches, Feedback, Likelihood, Step

BEST, PLAIN, WORST = "Is 3 enough?", "It is enough.", "It is not enough."


def feedback(examples, losses, *, prompts=9, samples=4, drift=0.0, fluency=0.0, targets=TARGETS):
    return Feedback(
        examples=examples, targets=targets, prompts=prompts, samples_per_prompt=samples, losses=losses,
        weights=dict.fromkeys(losses, 1.0), drift_weight=drift, fluency_weight=fluency, temperature=1,
        likelihood=None, likelihood_weight=0, off_spec=None,
    )  # fmt: skip


@pytest.mark.parametrize("drift", [0, 0.5])
def test_the_sampled_gradient_matches_the_exact_one(tiny_base, monkeypatch, drift):
    monkeypatch.setattr(head, "MIN_SHORTLIST", 0)
    generator, asked = build_gpt2(tiny_base, ["wok", "tent"], **FROM_SCRATCH), prompt(keywords=())
    reference, parameters = snapshot(generator), list(generator.network.control.parameters())
    words, limit = generator.tokenizer.encode(" wok tent"), generator.stored.longest_sample
    traces = [[*some, generator.end] for size in range(limit) for some in product(words, repeat=size)]
    traces += map(list, product(words, repeat=limit))
    everything = [Sample(generator._decode(trace), trace) for trace in traces]
    before = generator.sample_log_prob([asked] * len(traces), everything).detach()
    for parameter in parameters:
        parameter.data += 2 * torch.randn_like(parameter)

    def cost(_, texts, __):
        return np.array([10.0 + text.count("wok") - 2 * text.endswith("tent") for text in texts])

    def gradient(loss):
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss, parameters)])

    log_probs = generator.sample_log_prob([asked] * len(traces), everything)
    assert log_probs.exp().sum().item() == pytest.approx(1, abs=1e-5)
    costs = torch.tensor(cost(None, [each.text for each in everything], None)) + drift * (log_probs - before)
    exact = gradient((log_probs.exp() * costs).sum())
    # With two samples a prompt, a baseline that included the sample itself would halve the gradient.
    objective = feedback(
        Examples([asked], ["wok"]), {"cost": cost}, prompts=4000, samples=2, drift=drift, targets=["high"]
    )
    sampled = gradient(objective(generator, Step(0, 0, reference, 1)).total)
    assert (sampled - exact).norm() < 0.1 * exact.norm()


@pytest.fixture(scope="module")
def shared(saved_model, lines):
    contents = Model.load(saved_model)._contents
    rows = lines[:240].assign(target=list(TARGETS) * 80)
    return contents, Examples(contents.prompter.prompts(rows), list(rows.text))


@pytest.fixture
def start(shared):
    """The likelihood-only model, and prompts for it."""
    restore(shared[0].adapter, shared[0].reference)
    return shared


def write(adapter, examples):
    torch.manual_seed(0)
    return [sample.text for sample in adapter.eval().sample(list(examples.prompts) * 3)]


def improve(contents, objective, steps=30):
    torch.manual_seed(0)
    optimizer = contents.adapter.optimizer("feedback")
    for step in range(steps):
        objective(contents.adapter, Step(step, step, contents.reference, 1)).total.backward()
        optimizer.step()
        optimizer.zero_grad()


def high_less_low(values, examples):
    targets = np.array([each.target for each in examples.prompts] * 3)
    return values[targets == "high"].mean(axis=0) - values[targets == "low"].mean(axis=0)


def quantity(name, contents, examples):
    """What each loss is for, measured without it. Higher is better."""
    texts, prompts, judges = write(contents.adapter, examples), list(examples.prompts) * 3, contents.judges
    if name == "metric":
        return np.mean(judges.metric.predict(texts) == [TARGETS.index(each.target) for each in prompts])
    if name == "topic":
        return np.mean(judges.topic.predict(texts) == [each.topic for each in prompts])
    if name == "causal_target":
        return high_less_low(contents.spec.score(texts), examples) / 7.5  # the widest gap
    if name == "causal_reference":
        return np.mean(has_features(contents.spec, texts) == has_features(contents.spec, examples.texts * 3))
    if name == "keywords":
        return np.mean(
            [all(keywords_used(text, each.keywords)) for text, each in zip(texts, prompts, strict=True)]
        )
    return np.mean([repeated_share(text) == 0 for text in texts])


@pytest.mark.parametrize(
    "name", ["metric", "topic", "causal_target", "causal_reference", "keywords", "repetition"]
)
def test_each_feedback_loss_alone_moves_its_own_quantity(start, name, monkeypatch):
    contents, examples = start
    if name == "keywords":  # so small a model cannot copy without the bias
        monkeypatch.setattr(contents.adapter.network.coverage, "pushes", True)
    if name == "repetition":  # with its learned biases it hardly repeats, which leaves nothing to learn
        contents.adapter.network.coverage.biases.data.zero_()
    loss = feedback_losses(contents.spec, contents.judges, examples.texts)[name]
    if name == "topic":  # one that the keywords do not give
        examples = Examples(
            [replace(each, topic=0, keywords=()) for each in examples.prompts], examples.texts
        )
    if name == "causal_reference":
        examples = Examples(
            [replace(each, target="low") for each in examples.prompts], [BEST] * len(examples)
        )
    before = quantity(name, contents, examples)
    improve(
        contents, feedback(examples, {name: loss}, targets=sorted({each.target for each in examples.prompts}))
    )
    assert 1 - quantity(name, contents, examples) < 0.75 * (1 - before)


def test_the_likelihood_loss_alone_lowers_perplexity(start):
    contents, examples = start
    unusual = Examples(examples.prompts, ["The wok is the tent."] * len(examples))
    before = perplexity(contents.adapter, unusual)
    improve(contents, Likelihood(Batches(unusual, 8, seed=0)), 10)
    assert perplexity(contents.adapter, unusual) < before / 2


@pytest.mark.parametrize("sign", [1, -1])
def test_reversing_the_specs_signs_reverses_the_text(start, sign):
    (contents, examples), spec = start, true_spec()
    weights = sign * np.array(spec.index.weights)
    index = spec.index.model_copy(update={"weights": tuple(weights), "mean": sign * spec.index.mean})
    loss = CausalLoss(spec.model_copy(update={"index": index})).toward_target
    network = contents.adapter.network  # it forgets the classes, which likelihood taught by the true signs
    network.markers.data[: len(TARGETS)] = network.markers.data[: len(TARGETS)].mean(dim=0)
    for table in network.control.parameters():
        table.data.zero_()
    contents = replace(contents, reference=snapshot(contents.adapter))
    improve(contents, feedback(examples, {"causal": loss}, drift=0.4), 80)
    gaps = high_less_low(has_features(spec, write(contents.adapter, examples)), examples)
    assert (gaps * np.sign(weights) > 0.2).all()


def test_the_fluency_loss_alone_makes_samples_more_probable_to_the_likelihood_only_model(start):
    contents, examples = start
    torch.manual_seed(0)
    for table in contents.adapter.network.control.parameters():  # or it would have no errors to lose
        table.data += 0.2 * torch.randn_like(table)
    before = write(contents.adapter, examples)
    improve(contents, feedback(examples, {}, fluency=1))
    after = write(contents.adapter, examples)
    restore(contents.adapter, contents.reference)
    first, last = (
        perplexity(contents.adapter, Examples(examples.prompts * 3, texts)) for texts in (before, after)
    )
    assert last < 0.9 * first


def test_padding_a_text_with_probable_words_does_not_lower_its_fluency_loss(start, monkeypatch):
    adapter, found = start[0].adapter, []
    for text, log_prob in (("Wok the is.", -12.0), ("Wok the is. Here is why.", -13.0)):
        monkeypatch.setattr(adapter, "sample", lambda some, text=text, **_: [Sample(text, [])] * len(some))
        monkeypatch.setattr(
            adapter, "sample_log_prob", lambda some, _, at=log_prob: torch.full([len(some)], at)
        )
        objective = feedback(Examples([prompt()], [PLAIN]), {}, fluency=1)
        found.append(objective(adapter, Step(0, 0, start[0].reference, 1)).terms["fluency"])
    assert found == [12 / 4, 13 / 4]


def test_a_repeated_pair_of_function_words_is_a_repetition():
    texts = ["She was a wok. She was a tent.", "She was a wok and a tent.", "A wok is a big wok."]
    assert repetition_loss([PLAIN])([], texts, []).tolist() == [1, 0, 1]


def test_the_drift_penalty_protects_perplexity(start):
    (contents, examples), found = start, []
    for drift in (0, 3):
        restore(contents.adapter, contents.reference)
        improve(contents, feedback(examples, {"causal": CausalLoss(true_spec()).toward_target}, drift=drift))
        found.append(perplexity(contents.adapter, examples))
    assert found[1] < 0.9 * found[0]


def test_the_target_term_is_the_standardized_index_and_gives_medium_a_signal():
    spec = true_spec()
    z = (0 - spec.index.mean) / spec.index.std
    found = CausalLoss(spec).toward_target([prompt(target) for target in TARGETS], [PLAIN] * 3, [])
    assert found == pytest.approx([z, MEDIUM * abs(z), -z])


def test_the_target_term_stops_at_what_real_texts_reach():
    spec = true_spec()
    rare = tuple(each.model_copy(update={"prevalence": 0.05}) for each in spec.features)
    both, one, none = CausalLoss(spec.model_copy(update={"features": rare})).toward_target(
        [prompt()] * 3, [BEST, "Is it enough?", PLAIN], []
    )
    assert both == one < none


def test_the_reference_term_is_a_cross_entropy_least_for_the_references_own_features():
    spec, texts = true_spec(), [BEST, PLAIN, WORST]
    found, chances = (
        CausalLoss(spec).toward_reference([], texts, [PLAIN] * 3),
        spec.class_probabilities(texts),
    )
    assert found[0] == pytest.approx(-sum(chances[name][1] * np.log(chances[name][0]) for name in TARGETS))
    assert found.argmin() == 1


def test_a_real_text_is_the_reference_only_for_its_own_class(start):
    given = {}

    def spy(prompts, texts, references):
        given.update(zip((each.target for each in prompts), references, strict=True))
        return np.zeros(len(texts))

    improve(start[0], feedback(Examples([prompt("low")], [WORST]), {"spy": spy}), 1)
    assert given == {"low": WORST, "medium": None, "high": None}


def test_a_feature_that_is_left_out_counts_as_average(posts):
    spec = without_features(true_spec(), ["number"])
    scores = spec.score(posts.text)
    assert [each.name for each in spec.features] == ["question", "negation"]
    assert (spec.index.mean, spec.index.std) == pytest.approx((scores.mean(), scores.std()), abs=0.15)


def test_a_text_that_leaves_its_story_costs_and_a_copy_of_it_gains_nothing():
    story = "A teacher has ended homework."
    texts = ["Watch this woman explain", "Teacher shocks angry parents", "Teacher bans silly homework", story]
    asked = replace(prompt("high"), keywords=(), story=story)
    assert list(missing_keywords([asked] * 4, texts, None)) == [1, 0.5, 0, 0]
