import json
import math
import shutil

import pandas as pd
import pytest
import torch
from tiny import BRIEF, prompt

from causaltext import InputError
from causaltext_generators import Model, rewrite, train
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.adapters.gpt2.editing import fluent
from causaltext_generators.adapters.gpt2.grammar import is_known_edit
from causaltext_generators.data.facts import invented_fact
from causaltext_generators.data.prompter import with_sources
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.data.words import document

DRAFT = "A teacher gave three kids the homework that Obama hated"


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("three", "3", True),
        ("three", "4", False),
        ("A teacher gave three", "A Texas teacher gave 3", False),
        ("three kids the homework that Obama hated", "3 kids the homework", False),
        ("three kids", "3 girls", False),
        ("gave three", "never gave 3", False),
        ("gave three", "denied 3", False),
        ("three kids the homework", '3 kids the "easy homework"', False),
    ],
)
def test_a_version_that_adds_or_loses_a_fact_is_refused(digits_model, monkeypatch, old, new, is_kept):
    monkeypatch.setattr(ConditionedGPT2, "propose_rewrites", lambda *_, **__: [DRAFT.replace(old, new)])
    assert bool(rewrite(digits_model, DRAFT, min_similarity=0).records) == is_kept


@pytest.mark.parametrize(("old", "new"), [("5k", "5m"), ("-5", "5"), ("twenties", "thirties"), ("5%", "5")])
def test_a_sign_a_suffix_or_a_decade_is_part_of_a_number(old, new):
    assert invented_fact(document(f"It is {old} now"), document(f"It is {new} now")) == "a number"


def test_a_name_is_noticed_in_title_case_too():
    draft = document("A Teacher Gave Homework")
    assert invented_fact(draft, document("A Chicago Teacher Gave Homework")) == "a name"
    assert invented_fact(draft, document("This Teacher Gave Homework")) is None


@pytest.mark.parametrize(
    ("draft", "good", "bad"),
    [
        ("The Way To Win.", "This Is The Way To Win.", "The Way To This Win."),
        ("Meet The Cool Kids.", "Meet These Cool Kids.", "Meet This Cool Kids."),
        ("He Stopped It.", "He Blocked It.", "He Stop It."),
        ("That Is Not Very Bad.", "This Is Not Very Bad.", "That Is Not Bad."),
        ("The Dog Won.", "This Dog Won.", "this Dog Won."),
        ("A graph that shows that.", "A graph that shows this.", "A graph this shows that."),
        ("The cause? Jabs cause harm?", "The cause: Jabs cause harm?", "The cause? Jabs cause harm."),
    ],
)
def test_only_edits_that_keep_the_grammar_and_the_claim_are_proposed(draft, good, bad):
    assert is_known_edit(draft, good) and not is_known_edit(draft, bad)


def test_gpt2_edits_a_draft_toward_the_favoured_word_and_keeps_the_rest(saved_model, lines, monkeypatch):
    monkeypatch.setattr("causaltext_generators.adapters.gpt2.adapter.is_known_edit", lambda *_: True)
    adapter = Model.load(saved_model)._contents.adapter
    draft = next(each for each in lines.text if " some " in each and each.endswith("."))

    def proposed(wanted):
        return adapter.propose_rewrites(
            prompt(), draft, favour=lambda word: 1 if word == wanted else -math.inf
        )

    for wanted, version in (("3", draft.replace("some", "3")), ("?", draft[:-1] + "?")):
        found = proposed(wanted)  # so small a model's order depends on the processor's rounding
        assert version in found and all(wanted in each for each in found)
    assert proposed("zebra") == []


def test_versions_are_ordered_by_fluency_and_a_surprising_or_disrupting_one_is_dropped():
    versions = torch.tensor([[-4.0, -2], [-20, -1], [-1, -7], [-5, -1]])
    assert fluent(torch.tensor([-1.0, -1]), list(versions), [1] * 4) == [3, 0]


def digits_spec():
    """Its numbers are digits, so that "3" for "three" is a gain that changes no fact."""
    features = tuple(feature.model_copy(update={"version": 1}) for feature in true_spec().features)
    return true_spec().model_copy(update={"features": features})


@pytest.fixture
def digits_model(saved_model, tmp_path):
    folder = shutil.copytree(saved_model, tmp_path / "digits")
    digits_spec().save(folder / "spec.json")
    return folder


def test_rewrite_keeps_only_true_and_better_versions_and_shows_the_change(cli, digits_model, monkeypatch):
    draft = "We tried three woks for dinner"
    proposals = [
        "We tried 4 woks for dinner",
        "We sold 3 cars for scrap",
        "So we tried three woks for dinner",
    ]
    monkeypatch.setattr(ConditionedGPT2, "propose_rewrites", lambda *_, **__: proposals)
    nothing = cli("rewrite", digits_model, draft)
    assert nothing.status == 0 and "Found nothing better" in nothing.out
    assert all(
        each in " ".join(nothing.out.split()) for each in ("1 scored no better", "1 strayed in meaning")
    )

    proposals.append("We tried 3 woks for dinner")
    (found,) = map(json.loads, cli("rewrite", digits_model, draft, "--json").out.splitlines())
    assert found["text"] == proposals[-1] and found["changes"] == [{"from": "three", "to": "3"}]
    before, after = digits_spec().score([draft, found["text"]])
    assert (found["score"], found["change"]) == (after, after - before) and after > before
    assert "“three” → “3”" in rewrite(digits_model, draft)._repr_html_()


@pytest.mark.parametrize("tail", [" Really?", " Why?", " See this?"])
def test_rewrite_refuses_a_stock_tail_although_it_scores_higher(saved_model, monkeypatch, tail):
    draft = "We tried three woks for dinner last night with all of the family."
    assert true_spec().score([draft + tail]) > true_spec().score([draft])
    monkeypatch.setattr(ConditionedGPT2, "propose_rewrites", lambda *_, **__: [draft + tail])
    found = rewrite(saved_model, draft, min_similarity=0.5)
    assert found.records == [] and "stock phrase" in repr(found)


def test_close_versions_are_all_offered_and_lost_links_are_mentioned(digits_model, monkeypatch):
    versions = ["We tried 3 woks for dinner", "So we tried 3 woks for dinner"]
    monkeypatch.setattr(ConditionedGPT2, "propose_rewrites", lambda *_, **__: versions)
    found = rewrite(digits_model, "We tried [three woks](woks.html) for dinner", min_similarity=0.8)
    assert set(found.table.text) == set(versions) and "Put them back" in repr(found)


def test_what_cannot_be_rewritten_is_refused_by_name(cli, saved_model, saved_cvae):
    for model, draft, message in (
        (saved_model, " ", "The draft is empty"),
        (saved_cvae, "The wok is useful.", "'cvae', cannot rewrite"),
        (saved_model, "The wok is useful. " * 50, "a few sentences at a time"),
    ):
        shown = cli("rewrite", model, draft)
        assert shown.status == 2 and message in shown.err


def test_a_source_is_the_nearest_different_sibling():
    texts = ["red wok {}", "red wok {} now", "blue pan {} here"]
    rows = pd.DataFrame([(text.format(story), str(story)) for story in range(40) for text in texts])
    rows.columns = ["text", "rivals"]
    found = with_sources([prompt()] * len(rows), rows, "test")
    sources = [(story, each.source) for story, each in enumerate(found[::3]) if each.source]
    assert 24 < len(sources) < 40 and all(source == f"red wok {story} now" for story, source in sources)


def test_with_pairs_a_model_reads_a_sibling_in_training_and_the_draft_in_rewriting(
    lines, tiny_base, saved_model, tmp_path, monkeypatch
):
    table = lines[:400].assign(story=[row // 2 for row in range(400)], alone=range(400))
    rivals = {(one, other) for _, texts in table.groupby("story").text for one in texts for other in texts}
    loss, learned, asked = ConditionedGPT2.likelihood_loss, [], []

    def spy(self, prompts, texts, step):
        learned.extend((each.source, text) for each, text in zip(prompts, texts, strict=True) if each.source)
        return loss(self, prompts, texts, step)

    monkeypatch.setattr(ConditionedGPT2, "likelihood_loss", spy)
    monkeypatch.setattr(
        ConditionedGPT2, "propose_rewrites", lambda _, each, *__, **___: asked.append(each) or []
    )
    options = {"spec": true_spec(), "base": tiny_base, "settings": BRIEF | {"feedback_steps": 0}}
    train("gpt2", table, pairs="story", out=tmp_path / "model", **options)
    assert len(learned) > 50 and set(learned) <= rivals and all(one != other for one, other in learned)
    for model in (tmp_path / "model", saved_model):
        rewrite(model, "The wok is useful.")
    assert [each.source for each in asked] == ["The wok is useful.", ""]
    adapter = Model.load(tmp_path / "model")._contents.adapter
    one, other = adapter.token_log_probs([prompt(source="wok"), prompt(source="tent")], ["The wok."] * 2)
    assert not one.allclose(other)

    with pytest.raises(InputError, match="Only 0 training texts share their 'alone'"):
        train("gpt2", table, pairs="alone", out=tmp_path / "other", **options)
    with pytest.raises(InputError, match="'cvae' cannot rewrite"):
        train("cvae", table, pairs="story", out=tmp_path / "other", spec=true_spec())


def test_where_lower_is_better_a_rewrite_must_score_lower(digits_model, monkeypatch, tmp_path):
    spec = digits_spec()
    outcome = spec.outcome.model_copy(update={"better": "lower"})
    folder = shutil.copytree(digits_model, tmp_path / "model")
    spec.model_copy(update={"outcome": outcome}).save(folder / "spec.json")
    monkeypatch.setattr(
        ConditionedGPT2, "propose_rewrites", lambda *_, **__: ["We tried three woks for dinner"]
    )
    assert rewrite(folder, "We tried 3 woks for dinner").records[0]["change"] < 0
    assert rewrite(digits_model, "We tried 3 woks for dinner").records == []
