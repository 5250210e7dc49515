import math
from collections import Counter

import pytest
import torch
from tiny import build_gpt2, prompt
from transformers import GPT2LMHeadModel

from causaltext_generators import Sample
from causaltext_generators.adapters.gpt2 import head, network
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.adapters.gpt2.head import Head
from causaltext_generators.contract import AdapterContract

TEXT = "The wok is very useful for 3 noodles?"
SITES = ("embedding", "query", "layer_norm")


class TestLowRank(AdapterContract):
    adapter = ConditionedGPT2

    @pytest.fixture
    def base(self, tiny_base):
        return str(tiny_base)


class TestFullTuning(TestLowRank):
    options = ConditionedGPT2.Options(rank=0).model_dump()


def disturbed(generator, parameters=None):
    for parameter in parameters or [each for each in generator.parameters() if each.requires_grad]:
        parameter.data += 0.3 * torch.randn_like(parameter)
    return generator


def scores(generator, target, text=TEXT):
    return generator.token_log_probs([prompt(target)], [text])[0].detach()


def assert_equals_the_untouched_base(generator, base):
    """The markers start as tokens of the base, so the base can read the very same input."""
    encode, end = generator.tokenizer.encode, generator.end
    prefix = [end, encode("Keywords")[-1], *encode(":"), *encode(" wok"), *encode(":")]
    ids = torch.tensor([*prefix, *encode(f" {TEXT}"), end])
    logits = GPT2LMHeadModel.from_pretrained(base).eval()(ids[None]).logits[0]
    expected = logits[:-1].log_softmax(dim=1).gather(1, ids[1:, None])[len(prefix) - 1 :, 0]
    for target in ("low", "medium", "high", None):
        assert torch.allclose(scores(generator, target), expected, atol=1e-3)


def test_conditioning_is_a_no_op_at_the_start(tiny_base):
    assert_equals_the_untouched_base(build_gpt2(tiny_base), tiny_base)


def test_real_distilgpt2_loads_unchanged_and_writes():
    generator = build_gpt2("distilbert/distilgpt2")
    assert generator.base.revision == "2290a62682d06624634c1f46a6ad5be0f47f38aa"
    assert_equals_the_untouched_base(generator, "distilbert/distilgpt2")
    assert scores(generator, "high").sum() > scores(generator, "high", " ".join(TEXT.split()[::-1])).sum()
    torch.manual_seed(0)
    assert any(sample.text for sample in generator.sample([prompt()] * 4, temperature=0.7))


@pytest.mark.parametrize("site", SITES)
def test_each_site_alone_changes_the_output_for_its_class_only(tiny_base, site):
    generator = build_gpt2(tiny_base, **{name: name == site for name in SITES})
    tables, before = generator.network.control.tables, scores(generator, "high")
    assert all(name.startswith(site) for name in tables)
    for table in tables.values():
        table.data[2] = 3 * torch.randn(table.shape[1])
    assert (scores(generator, "high") - before).abs().max() > 1e-3
    assert torch.equal(scores(generator, "low"), before) and torch.equal(scores(generator, None), before)


def test_the_query_site_leaves_keys_and_values_alone(tiny_base):
    model = build_gpt2(tiny_base, embedding=False, layer_norm=False).network
    disturbed(model, list(model.control.parameters()))
    layer, hidden = model.host.transformer.h[0].attn.c_attn, torch.randn(1, 5, 32)
    with model.control.toward(torch.tensor([2])):
        changed = layer(hidden)
    assert (changed != layer(hidden)).any(dim=1)[0].tolist() == [True] * 32 + [False] * 64


def test_the_baseline_tells_classes_apart_by_their_token_alone(tiny_base):
    generator = build_gpt2(tiny_base, **dict.fromkeys(SITES, False))
    assert list(generator.network.control.parameters()) == []
    disturbed(generator, [generator.network.markers])
    assert not torch.allclose(scores(generator, "low"), scores(generator, "high"))


def test_batched_and_single_generation_agree_and_match_a_run_with_no_cache(tiny_base):
    generator = disturbed(build_gpt2(tiny_base, rank=0))
    prompts = [
        prompt("low", ()),
        prompt("high", ("wok", "tent", "Zebra")),
        prompt("medium", preceding="The mat"),
    ]
    together = generator.sample(prompts, temperature=0)
    assert together == [generator.sample([each], temperature=0)[0] for each in prompts]
    assert len({sample.text for sample in together}) == 3
    for each, sample in zip(prompts, together, strict=True):
        rivals = [Sample("", [*sample.trace[:-1], token]) for token in range(generator.network.vocabulary)]
        assert generator.sample_log_prob([each] * len(rivals), rivals).argmax() == sample.trace[-1]


def test_samples_come_as_often_as_their_replay_says_and_only_from_allowed_tokens(tiny_base, monkeypatch):
    monkeypatch.setattr(head, "MIN_SHORTLIST", 0)
    generator = disturbed(build_gpt2(tiny_base, ["wok"], rank=0))
    prompts = [prompt(keywords=("tent",)), prompt(keywords=("mat",))] * 1500
    counts = Counter(tuple(sample.trace) for sample in generator.sample(prompts)[::2])
    assert {token for trace in counts for token in trace} == {
        generator.end,
        *generator.tokenizer.encode(" wok tent"),
    }
    for trace, count in counts.most_common(4):
        chance = generator.sample_log_prob(prompts[:1], [Sample("", list(trace))]).exp().item()
        assert abs(count / 1500 - chance) < 4 * math.sqrt(chance * (1 - chance) / 1500)


def test_the_training_loss_estimates_the_full_vocabulary_and_does_not_just_ignore_it():
    torch.manual_seed(0)
    weight, hidden, tokens = 0.2 * torch.randn(30_000, 16), torch.randn(50, 16), torch.randint(1000, (50,))
    listed, texts = torch.arange(30_000) < 1000, torch.zeros(50, dtype=torch.long)

    def loss(head):
        return torch.nn.functional.cross_entropy(head.logits(hidden, texts), head.columns(tokens))

    exact, ignoring = loss(Head.full(weight)), loss(Head.writing(weight, listed, [[]]))
    estimated = loss(Head.estimating(weight, listed, [tokens.tolist()]))
    assert abs(estimated - exact) < 0.03 and exact - ignoring > 3


def test_a_long_text_is_cut_and_counted_and_a_spelled_out_end_token_stays_text(tiny_base):
    generator = build_gpt2(tiny_base)
    texts = [TEXT, TEXT * 30, "The <|endoftext|> wok"]
    assert generator.count_cut([prompt()] * 3, texts) == 1
    assert [each.count(generator.end) for each in generator._read([prompt()] * 3, texts)[1]] == [1, 0, 1]
    assert len(scores(generator, "high", texts[1])) == 64 - 5


@pytest.mark.parametrize(
    ("bias", "keywords", "text", "changed"),
    [
        (0, ("wok",), "The wok is wok", 1),
        (1, ("wok",), "The wok is wok", 3),
        (2, ("wok",), "The tent is tent is", 3),
        (3, ("wok", "tent"), "The wok is", 3),
    ],
)
def test_each_coverage_bias_favours_only_its_own_token(tiny_base, bias, keywords, text, changed):
    generator = build_gpt2(tiny_base)
    before = generator.token_log_probs([prompt(keywords=keywords)], [text])[0]
    generator.network.coverage.biases.data[bias] = 1
    after = generator.token_log_probs([prompt(keywords=keywords)], [text])[0]
    assert (after > before + 0.5).nonzero()[:, 0].tolist() == [changed]


def test_recomputing_activations_gives_the_same_gradient(tiny_base, monkeypatch):
    generator, gradients = disturbed(build_gpt2(tiny_base)), []
    for kept in (10_000, 0):
        monkeypatch.setattr(network, "KEPT_TOKENS", kept)
        loss = generator.likelihood_loss([prompt("low"), prompt("high")] * 20, [TEXT, TEXT * 4] * 20, 0)
        learned = [each for each in generator.parameters() if each.requires_grad]
        gradients.append(
            torch.cat([each.flatten() for each in torch.autograd.grad(loss["likelihood"], learned)])
        )
    assert torch.allclose(*gradients, atol=1e-6)
