import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import prompt
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification, GPT2LMHeadModel

from causaltext import InputError
from causaltext_generators import Model, Sample, evaluate, intervals
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.prompts import TARGETS, Examples
from causaltext_generators.evaluation import details, measures
from causaltext_generators.evaluation.measures import PerPrompt, fitting_classes
from causaltext_generators.evaluation.raters import LanguageModel
from causaltext_generators.evaluation.trial import Trial
from causaltext_generators.nn.weights import restore


@pytest.fixture(scope="module")
def model(saved_model):
    return Model.load(saved_model)


@pytest.fixture(scope="module")
def found(model, lines):
    return evaluate(model, lines)


def test_a_trained_model_shows_control_under_both_judges_and_moves_every_feature(found):
    assert found["control"]["fasttext"]["crossed"]["ci_low"] > 1 / 3
    assert found["control"]["independent"]["prefers_high"]["ci_low"] > 0.5
    assert [each["direction"] for each in found["features"]] == ["as_specified"] * 3
    assert found["bleurt"] is None and found["spec_crossed"]["ci_low"] > 0.6
    for protocol, samples in (("crossed", 3), ("matched", 1)):
        judged = found["control"]["fasttext"]
        counts = np.array([list(row.values()) for row in judged["confusion"][protocol].values()])
        assert counts.sum() == samples * found["prompts"]
        assert counts.trace() / counts.sum() == pytest.approx(judged[protocol]["estimate"])


def test_perplexity_is_set_against_that_of_the_model_before_feedback(saved_model, lines, found):
    earlier = Model.load(saved_model)
    restore(earlier._contents.adapter, earlier._contents.reference)
    before = evaluate(earlier, lines)["perplexity"]["model"]["estimate"]
    after, stated, ratio = (
        found["perplexity"][name]["estimate"] for name in ("model", "likelihood_only", "ratio")
    )
    assert (stated, ratio) == pytest.approx((before, after / before)) and after != pytest.approx(
        before, rel=0.01
    )


def test_a_model_that_ignores_its_target_can_pass_matched_but_not_crossed(model, lines, monkeypatch):
    monkeypatch.setattr(
        Model,
        "_write",
        lambda _, prompts, **__: [Sample(f"The {each.keywords[0]} is ideal.", None) for each in prompts],
    )
    found = evaluate(model, lines)
    judged = found["control"]["fasttext"]
    assert judged["matched"]["ci_low"] > 1 / 3 == pytest.approx(judged["crossed"]["estimate"])
    assert found["control"]["independent"]["prefers_high"]["estimate"] == 0.5
    assert any("does not clearly prefer" in each for each in found["warnings"])
    assert {each["direction"] for each in found["features"]} == {"unclear"}


def test_only_texts_that_the_model_has_not_met_are_evaluated(model, lines, found):
    tested = {each["real"] for each in found["samples"]}
    assert 0.07 < len(tested) / lines.text.nunique() < 0.13
    with pytest.raises(InputError, match="has 0 texts that have a class and are new"):
        evaluate(model, lines[~lines.text.isin(tested)])


def test_users_text_stays_text_on_the_page(model, lines, tmp_path):
    table = lines[:150].assign(text=lines.text + " 1 < 2 & <svg onload=x> {{ 7 * 7 }}")
    found = evaluate(model, table, prompts=5, out=tmp_path)
    page = (tmp_path / "evaluation.html").read_text("utf-8")
    assert "1 &lt; 2 &amp; &lt;svg onload=x&gt; {{ 7 * 7 }}" in page and "<svg onload" not in page
    assert "not measured" in page and json.loads((tmp_path / "evaluation.json").read_text("utf-8")) == found


@pytest.fixture
def trial():
    prompts = [prompt("low", ("wok", "tent")), prompt("high", ("mat",))]
    written = [
        ["the wok is big", "x"],
        ["wok tent wok", "y"],
        ["z", "one two three four five six seven eight Mat"],
    ]
    real = Examples(prompts, ["the tent is big", "a mat"])
    return Trial(real, np.arange(2), TARGETS, np.array(written, dtype=object))


def quality(trial, model, untouched=None, **parts):
    found = measures.quality(trial, replace(model._contents, **parts), untouched, progress=False)
    found |= measures.keywords(trial) | (measures.rouge(trial) if len(trial.targets) > 1 else {})
    return {key: values.value(trial.units) for key, values in found.items()}


def test_text_measures_match_hand_counts(trial, model):
    found = {key: measure.estimate for key, measure in quality(trial, model).items()}
    assert (found["uses_keyword"], found["keyword_coverage"], found["repeats_a_word"]) == (
        3 / 6,
        4 / 9,
        1 / 6,
    )
    assert (found["rouge1"], found["rouge2"]) == pytest.approx(((3 / 4 + 2 / 11) / 2, (1 / 3 + 0) / 2))
    repetitive = replace(trial, written=np.full((3, 2), "wok wok mat", dtype=object))
    assert details.diversity(repetitive)["distinct_1"] == {"samples": 2 / 6, "real": 1}


def test_the_specs_classes_are_the_thirds_of_real_texts_by_its_index(model):
    worst, plain, best = "It is not so.", "It is so.", "Is it 3?"
    real = Examples([prompt()] * 3, [worst, plain, best])
    written = np.array([[worst, worst, plain], [plain, plain, plain], [best, worst, plain]], dtype=object)
    found = measures.control(Trial(real, np.arange(3), TARGETS, written), model._contents.judges, model.spec)
    assert found["spec_crossed"].totals.tolist() == [3, 2, 1]


def test_copying_sees_whole_texts_and_long_runs(trial, lines, model):
    training = lines[:2].assign(text=["The wok is BIG!", "Zero one two three four five six seven eight"])
    found, real = (
        quality(each, model, seen=Seen.of({"generator": training})) for each in (trial, trial.of_real_texts())
    )
    assert [found[kind].estimate for kind in ("copies_whole", "copies_run")] == [1 / 6, 1 / 6]
    assert real["copies_whole"].estimate == 0


def test_fluency_is_the_untouched_models_own_perplexity(trial, tiny_base, model):
    host, tokenizer = (
        GPT2LMHeadModel.from_pretrained(tiny_base).eval(),
        AutoTokenizer.from_pretrained(tiny_base),
    )
    ids = [torch.tensor([[0, *tokenizer.encode(text)]]) for text in trial.real.texts]
    losses = [host(each, labels=each).loss.item() for each in ids]
    expected = math.exp(np.average(losses, weights=[each.shape[1] - 1 for each in ids]))
    found = quality(trial.of_real_texts(), model, LanguageModel(str(tiny_base), None))
    assert found["fluency"].estimate == pytest.approx(expected, rel=1e-4)


def test_bleurt_is_the_named_checkpoints_mean_score(model, lines, tiny_base, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_base)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    rater = BertForSequenceClassification(
        BertConfig(vocab_size=len(tokenizer), num_labels=1, initializer_range=1.0, **sizes)
    ).eval()
    rater.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    found = evaluate(model, lines, prompts=6, bleurt=tmp_path)
    pairs = [(each["real"], each["written"][each["real_class"]]) for each in found["samples"]]
    scores = [rater(**tokenizer(*pair, return_tensors="pt")).logits.item() for pair in pairs]
    assert found["bleurt"]["estimate"] == pytest.approx(np.mean(scores)) and np.std(scores) > 0
    with pytest.raises(InputError, match="not the kind of model that --bleurt needs"):
        evaluate(model, lines, bleurt=tiny_base)


def test_intervals_cover_for_clustered_texts_only_when_told_the_units():
    rng, units = np.random.default_rng(0), np.arange(300) // 6
    worlds = [rng.random(300) < rng.beta(1.7, 0.3, 50)[units] for _ in range(400)]

    def coverage(labels):
        found = [intervals.share(hits, labels) for hits in worlds]
        return np.mean([each.ci_low <= 0.85 <= each.ci_high for each in found])

    assert 0.92 <= coverage(units) <= 0.98 and coverage(np.arange(300)) < 0.85
    assert 0.8 < intervals.share(np.ones(300), units).ci_low < 0.95


def test_a_users_file_is_not_overwritten(model, lines, tmp_path):
    (tmp_path / "evaluation.html").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        evaluate(model, lines, out=tmp_path)


def test_no_interval_reaches_past_what_is_possible(trial, model):
    changes, units = np.array([1] * 19 + [0]), np.arange(20)
    gain, none = PerPrompt("share", changes), PerPrompt("share", 0 * changes)
    assert intervals.mean(changes, units).ci_high > 1 == gain.against(none, units).ci_high
    assert none.against(gain, units).ci_low == -1 and gain.against(none, 0 * units).ci_low is None
    assert PerPrompt("fraction", 1 - changes).value(units).ci_low == 0
    for each in map(quality(trial, model).get, ("rougeL", "repeated_share")):
        assert each.ci_low == 0 < each.estimate < each.ci_high <= 1


def test_every_class_of_the_spec_can_be_reached_with_one_rare_feature():
    fits = fitting_classes(np.array([0.0, 1.0]), np.repeat([0.0, 1.0], [80, 20]), 3)
    assert fits.tolist() == [[True, True, False], [False, False, True]]
    assert (fitting_classes(np.array([1.0, 4, 7]), np.arange(9.0), 3) == np.eye(3)).all()
