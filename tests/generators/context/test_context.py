import numpy as np
import pytest
import torch
from tiny import BRIEF, FROM_SCRATCH, SMALL_CVAE, prompt

from causaltext import InputError
from causaltext_generators import Model, train
from causaltext_generators.adapter import NO_FEEDBACK
from causaltext_generators.adapters.cvae.adapter import CVAE
from causaltext_generators.context.effect import Contexts, context_effects, other_row
from causaltext_generators.context.hinge import LEVELS, gaps, hinge_losses
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.data.words import halves
from causaltext_generators.model.perplexity import perplexity
from causaltext_generators.training.context_regularizer import Regularized
from causaltext_generators.training.objectives import Batches, Loss, Step
from causaltext_generators.training.settings import Settings, resolve

TRUE = [torch.tensor([-1.0, -2, -3]), torch.tensor([-4.0])]
RANDOM = [torch.tensor([-3.0, -1, -3.5]), torch.tensor([-3.0])]  # gaps: 2, -1 and 0.5; then -1
ANSWERS = ("pink", "teal", "blue", "grey")


def hinges(margin, true=TRUE, random=RANDOM):
    found = hinge_losses(*gaps(true, random), dict.fromkeys(LEVELS, margin))
    return [found[level].item() for level in LEVELS]


def test_all_three_levels_match_a_hand_calculation_with_padding():
    assert hinges(0.25) == pytest.approx([(1.25 + 1.25) / 4, (0 + 1.25) / 4, (4 * 0.25 - 0.5) / 4])
    assert hinges(1) == pytest.approx([(2 + 0.5 + 2) / 4, (1.5 + 2) / 4, 3.5 / 4])
    gap, real = gaps(TRUE, RANDOM)
    assert hinge_losses(gap.masked_fill(~real, torch.nan), real, {"batch": 1})["batch"] == 3.5 / 4


@pytest.mark.parametrize("seed", range(5))
def test_the_sentence_hinge_is_the_papers_equation_per_token(seed):
    rng = np.random.default_rng(seed)
    lengths, margin = rng.integers(1, 9, size=6), rng.random()
    true, random = ([-torch.tensor(rng.exponential(size=each)) for each in lengths] for _ in range(2))
    terms = [
        max(len(own) * margin - own.sum() + other.sum(), 0) for own, other in zip(true, random, strict=True)
    ]
    assert hinges(margin, true, random)[1] == pytest.approx(sum(terms) / lengths.sum())


def test_there_is_no_loss_and_no_gradient_once_the_margin_is_met():
    true = [each.clone().requires_grad_() for each in TRUE]
    random = [each - 0.5 for each in TRUE]
    total = sum(hinge_losses(*gaps(true, random), dict.fromkeys(LEVELS, 0.4)).values())
    assert total == 0 and not torch.cat(torch.autograd.grad(total, true)).any()
    assert hinges(0.6, random=random) == pytest.approx([0.1] * 3)


def test_an_output_that_one_context_cuts_short_is_compared_as_far_as_both_go():
    assert gaps(TRUE[:1], [RANDOM[0][:2]])[0].tolist() == [[2, -1]]


def test_a_random_context_is_never_the_true_one_and_otherwise_uniform():
    rng, pool = np.random.default_rng(0), ["a"] * 6 + ["b", "c", "c"]
    drawn = np.bincount([other_row("a", pool, rng) for _ in range(3000)]) / 3000
    assert not drawn[:6].any() and drawn[6:] == pytest.approx([1 / 3] * 3, abs=0.03)
    alike = Examples([prompt(keywords=("Wok", "mat")), prompt(keywords=("mat", "wok"))], ["a b", "c d"])
    contexts = Contexts.of("keywords", alike)
    assert contexts.randomized(contexts, rng).rows == []


def test_texts_are_halved_at_a_sentence_end_if_they_have_one():
    assert halves("No. It is not so at all") == ("No.", "It is not so at all")
    assert halves("one two six ten") == ("one two", "six ten") and halves("one") == ("", "one")


class Guesser(torch.nn.Module):
    """Its one-word answer is only in the keywords, and it starts out blind to them."""

    def __init__(self):
        super().__init__()
        self.table = torch.nn.Parameter(torch.zeros(4, 4))

    def token_log_probs(self, prompts, texts):
        logits = self.table[[ANSWERS.index(each.keywords[0]) for each in prompts]] + torch.randn(
            len(texts), 4
        )
        return list(logits.log_softmax(dim=1)[range(len(texts)), list(map(ANSWERS.index, texts))][:, None])

    perplexity_log_probs = token_log_probs


RIDDLES = Examples([prompt(keywords=(each,)) for each in ANSWERS * 20], list(ANSWERS * 20))


def regularized(model, examples=RIDDLES, size=8, strictness=1, step=0, **settings):
    def no_other_loss(*_):
        return Loss(torch.zeros(()), {})

    loss = Regularized(
        no_other_loss, Batches(examples, size, seed=0), Settings(context="keywords", **settings)
    )
    return loss(model, Step(step, step, {"table": torch.zeros(4, 4)}, strictness))


@pytest.mark.parametrize("source", ["corpus", "batch"])
def test_the_regularizer_alone_teaches_an_answer_that_is_only_in_the_context(source):
    torch.manual_seed(0)
    model, units = Guesser(), np.arange(80)
    blind = context_effects(model, RIDDLES, units, seed=0)
    assert dict(blind["keywords"]) == {"estimate": 0, "ci_low": 0, "ci_high": 0}
    assert blind["target"] is None and blind["preceding_text"] is None
    optimizer, before = torch.optim.SGD(model.parameters(), 1), perplexity(model, RIDDLES)
    for step in range(40):
        optimizer.zero_grad()
        regularized(model, step=step, context_source=source, context_sentence_margin=3).total.backward()
        optimizer.step()
    assert context_effects(model, RIDDLES, units, seed=0)["keywords"].ci_low > 2
    assert model.table.argmax(dim=1).tolist() == [0, 1, 2, 3] and perplexity(model, RIDDLES) < before / 2


def test_a_batch_of_one_needs_the_corpus_and_equal_contexts_are_refused():
    assert regularized(Guesser(), size=1, context_source="batch").total == 0
    assert regularized(Guesser(), size=1).total.item() == pytest.approx(2 * np.log(1.03))
    with pytest.raises(InputError, match="do not differ in keywords"):
        regularized(Guesser(), RIDDLES.take([0, 4, 8]))


def test_the_regularizer_gives_way_when_true_context_perplexity_nears_its_limit():
    assert regularized(Guesser(), strictness=2).total == regularized(Guesser()).total / 2 > 0


@pytest.fixture
def copying_model(tiny_base, files, tmp_path):
    """So small a model cannot copy its keywords without the bias."""
    settings = {**FROM_SCRATCH, "epochs": 8, "feedback_steps": 0, "keyword_bias": True}
    train(
        "gpt2", files / "lines.csv", spec=files / "spec.json", out=tmp_path / "model", base=tiny_base,
        settings=settings, topic_column="topic",
    )  # fmt: skip
    return tmp_path / "model"


@pytest.mark.parametrize("fixture", ["copying_model", "saved_cvae"])
def test_trained_generators_use_their_keywords_and_blinded_ones_score_zero(
    fixture, request, lines, monkeypatch
):
    contents = Model.load(request.getfixturevalue(fixture))._contents
    rows = lines[:60].assign(target=["low", "high"] * 30)
    real, adapter = Examples(contents.prompter.prompts(rows), list(rows.text)), contents.adapter
    assert context_effects(adapter, real, np.arange(60), seed=0)["keywords"].ci_low > 0.05
    score = adapter.token_log_probs
    monkeypatch.setattr(adapter, "token_log_probs", lambda some, texts: score([prompt()] * len(some), texts))
    assert [each.estimate for each in context_effects(adapter, real, np.arange(60), seed=0).values()] == [
        0
    ] * 3


@pytest.mark.parametrize("adapter", ["gpt2", "cvae"])
def test_train_widens_the_gap_and_discards_a_gap_bought_with_perplexity(adapter, tiny_base, lines, tmp_path):
    own = (
        BRIEF | {"epochs": 4, "feedback_learning_rate": 0.005, "keyword_bias": True}
        if adapter == "gpt2"
        else SMALL_CVAE | {"learning_rate": 0.01, "epochs": 1}
    )
    rows = lines[400:460].assign(target="high")

    def trained(name, **more):
        settings = own | NO_FEEDBACK | {"context": "keywords", "feedback_steps": 16}
        model = train(
            adapter, lines[:400], spec=true_spec(), out=tmp_path / name, topic_column="topic",
            base=tiny_base if adapter == "gpt2" else None, settings=settings | more,
        )  # fmt: skip
        real = Examples(model._contents.prompter.prompts(rows), list(rows.text))
        return model, context_effects(model._contents.adapter, real, np.arange(60), seed=0)["keywords"]

    _, slight = trained(
        "slight", context_token_weight=0, context_sentence_weight=0, context_batch_weight=1e-9
    )
    _, strong = trained("strong", context_sentence_margin=3, context_sentence_weight=5)
    assert strong.estimate > slight.ci_high
    if adapter == "cvae":
        return
    greedy = {"context_batch_margin": 99, "context_batch_weight": 99, "feedback_learning_rate": 0.1}
    model, _ = trained("greedy", **greedy, max_perplexity_rise=0.08)
    assert any("Lower the context weights" in each for each in model.warnings)


def test_the_sentence_hinge_acts_alone_unless_the_user_tunes():
    def weights(**given):
        return resolve(CVAE, [], {"context": "target", **given})[0].context_weights()

    assert weights() == {"sentence": 0.3} and weights(context_batch_margin=1) == dict.fromkeys(LEVELS, 1)


def test_the_nearest_wrong_context_is_the_opposite_class_or_the_most_similar_other():
    stories = ["A red wok fell", "A red wok fell", "A tent leaks", "A red wok broke", "The tent leaks badly"]
    targets = ["low", "high", "medium", "low", "high"]
    prompts = [prompt(target, (story,), story=story) for target, story in zip(targets, stories, strict=True)]

    def wrong(part):
        contexts = Contexts.of(part, Examples(prompts, stories))
        return contexts.nearest(contexts, np.random.default_rng(0)).random

    nearest, classes = [stories[row] for row in (3, 3, 4, 0, 2)], [each.target for each in wrong("target")]
    assert (
        [each.story for each in wrong("story")] == [each.keywords[0] for each in wrong("keywords")] == nearest
    )
    assert classes.pop(2) != "medium" and classes == ["high", "low", "high", "low"]


def test_a_regularizer_that_could_not_act_is_refused(lines, tmp_path):
    for settings, message in (
        ({"context": "topic"}, "cannot be 'topic'"),
        ({"feedback_steps": 0}, "never act"),
    ):
        with pytest.raises(InputError, match=message):
            train("cvae", lines, spec=true_spec(), out=tmp_path, settings={"context": "target"} | settings)
