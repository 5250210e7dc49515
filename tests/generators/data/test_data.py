import fasttext
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from tiny import prompt

from causaltext import InputError
from causaltext.corpus.roles import Columns
from causaltext_generators.data.fingerprints import Seen
from causaltext_generators.data.grounding import grounding, is_faithful
from causaltext_generators.data.index_classes import with_index_classes
from causaltext_generators.data.prompter import Prompter, topic_mixes
from causaltext_generators.data.prompts import Examples
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.data.splits import classed, read_data, split, split_warnings, without_idle_copies
from causaltext_generators.data.words import content_words, keywords_used, split_keywords
from causaltext_generators.judges import (
    FastTextJudge,
    IndependentJudge,
    fasttext_terms,
    fit_judges,
    judge_accuracies,
    judge_warnings,
)

NONE = dict.fromkeys(("topic_column", "keywords_column"))


def read(table, spec=None, **columns):
    return read_data(table, spec or true_spec(), **NONE | columns)


@pytest.fixture(scope="module")
def within():
    spec = true_spec()
    outcome = spec.outcome.model_copy(update={"demeaned": True, "class_cuts": (-1.9, 1.9)})
    columns = Columns(text="text", outcome="comments", within=("test",))
    return spec.model_copy(update={"columns": columns, "outcome": outcome})


@pytest.fixture(scope="module")
def rivals(posts):
    """Tests of three texts, then 30 texts with no rival. Some texts come again in another test."""
    table = posts.assign(test=np.r_[np.arange(1170) // 3, np.arange(1000, 1030)])
    table.loc[1100:1199, "text"] = table.text[0:300:3].to_numpy()
    return table.assign(comments=table.comments + 100 * (table.test % 2))


def test_classes_are_cut_against_rivals_and_a_text_with_none_has_no_class(rivals, within):
    rows = read(rivals, within).rows
    gap = rivals.comments - rivals.groupby("test").comments.transform("mean")
    assert list(rows.target[:1170]) == list(
        np.select([gap < -1.9, gap > 1.9], ["low", "high"], "medium")[:1170]
    )
    assert list(rows.target[1170:]) == [None] * 30
    assert len(without_idle_copies(rows)) == 1170


def test_the_split_keeps_tests_and_repeated_texts_together(rivals, within):
    data = read(rivals, within)
    parts = split(data, within)
    assert [len(part) / 1200 for part in parts.values()] == pytest.approx([0.6, 0.2, 0.1, 0.1], abs=0.01)
    part_of = pd.concat([pd.Series(name, part.index) for name, part in parts.items()])
    assert part_of.groupby(rivals.test).nunique().max() == part_of.groupby(rivals.text).nunique().max() == 1
    reordered = read(rivals[::-1], within).rows
    assert sorted(Seen.of(parts).new_rows(reordered).text) == sorted(parts["test"].text)


def test_rewordings_stay_in_one_part_and_a_shared_formula_joins_nothing():
    rng, words = np.random.default_rng(0), [f"word{number}" for number in range(500)]
    firsts = [" ".join(rng.choice(words, 12)) for _ in range(200)]
    texts = [f"This week in the news: {text}{ending}" for ending in ("", "!", " at last") for text in firsts]
    table = pd.DataFrame({"text": texts, "comments": rng.poisson(17, 600)})
    units = read(table).rows.unit.to_numpy().reshape(3, -1)
    assert (units == units[0]).all() and len(set(units[0])) == 200
    assert read(table, join_near_copies=False).rows.unit.nunique() == 600


def test_a_long_formula_hides_no_resend_and_a_chain_stops_no_other_joining():
    rng, words = np.random.default_rng(0), [f"word{number}" for number in range(500)]
    own = [" ".join(rng.choice(words, 3)) for _ in range(100)]
    formula = "Your weekly letter from all of us at the garden centre is here:"
    resends = [f"{formula} {text}{ending}" for ending in ("", "!") for text in own]
    chain = [" ".join(words[start : start + 12]) for start in range(40)]
    table = pd.DataFrame({"text": resends + chain, "comments": rng.poisson(17, 240)})
    units = read(table).rows.unit.to_numpy()
    assert (units[:100] == units[100:200]).all() and len(set(units)) == 140


def test_index_classes_are_equal_parts_in_the_order_of_the_index(lines):
    spec, texts = true_spec(), list(lines.text[:300])
    taught = with_index_classes(Examples([prompt(None)] * 300, texts), spec)
    scores = pd.Series(spec.score(texts)).groupby([each.target for each in taught.prompts])
    assert set(scores.size()) == {100}
    assert scores.max()["low"] <= scores.min()["medium"] < scores.max()["medium"] <= scores.min()["high"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Why this teacher ended homework", True),
        ("Why This Teacher Ended Homework", True),
        ("Why schools ban phones", False),
        ("Teacher ended homework in 12 schools", False),
        ("Homework ended, and the teacher ended homework", False),
        ("Teacher ended homework: watch this", False),
    ],
)
def test_a_faithful_draft_keeps_to_its_story_and_does_not_stumble(text, expected):
    assert is_faithful(text, "A teacher has ended homework in all schools of the town.", 0.6) == expected


def test_grounding_is_the_share_of_content_words_that_the_story_has():
    assert grounding("The teachers stopped homework", "A teacher has ended homework.") == 2 / 3


def test_a_judge_has_skill_in_few_worlds_of_noise_and_in_most_with_a_faint_signal(lines):
    texts, asks = list(lines.text), lines.text.str.endswith("?").to_numpy()
    judge, rng = FastTextJudge.fit(texts, 2 * asks, 3, epochs=3), np.random.default_rng(0)

    def passes(chances):
        worlds = (2 * (rng.random(300) < chances) for _ in range(100))
        return np.mean([judge.has_skill(texts[:300], labels, np.arange(300)) for labels in worlds])

    assert passes(0.15) < 0.08 and passes(np.where(asks[:300], 0.25, 0.1)) > 0.8


def test_a_class_with_too_few_texts_is_named(posts):
    table = posts.assign(comments=posts.comments.where(posts.index < 12, posts.comments.clip(upper=18)))
    with pytest.raises(InputError, match="Too few texts are in class 'high'"):
        split(read(table), true_spec())


def test_topics_are_the_papers_lda_and_short_texts_get_few_keywords(posts):
    rows = read(posts[:300]).rows
    prompter = Prompter.fit(rows, **NONE)
    counts = CountVectorizer(analyzer=content_words, min_df=2).fit_transform(rows.text)
    expected = LatentDirichletAllocation(20, random_state=23).fit(counts).transform(counts).argmax(axis=1)
    assert list(prompter.topics(rows)) == list(expected)
    texts = pd.DataFrame({"text": ["Read more on the wok", " ".join(rows.text[:30])], "target": "low"})
    short, long = prompter.prompts(texts)
    assert short.keywords == ("wok",) and len(long.keywords) == 10


def test_keywords_are_spelled_as_the_corpus_spells_them(lines):
    prompter = Prompter.fit(read(lines[:200].assign(text=lines.text.str.title())).rows, **NONE)
    assert prompter.spell(["wok", "new zebra", "iPhone"]) == ("Wok", "New Zebra", "iPhone")
    assert prompter.unknown(["wok", "the zebra"]) == ["zebra"]


def test_the_users_own_topics_and_keywords_make_the_prompts(lines):
    table = lines.assign(
        tags="Curie, Marie; radium", topic=lines.topic.where(lines.index > 1, ["rare", None] * 600)
    )
    own = {"topic_column": "Topic", "keywords_column": "tags"}
    rows = read(table, **own).rows
    prompter = Prompter.fit(rows, **own)
    prompts = prompter.prompts(rows[:3])
    assert [prompter.about.topics[each.topic] for each in prompts] == ["(other)", "(other)", lines.topic[2]]
    assert prompter.warnings(rows)[0].startswith("2 training texts have a rare or empty")
    assert prompts[0].keywords == ("Curie, Marie", "radium")


@pytest.mark.parametrize(
    "cell", ["wok, big tent", " wok ;big tent;", "['wok', 'big tent']", "wok|big tent|wok"]
)
def test_keyword_lists_are_read_as_people_write_them(cell):
    assert split_keywords(cell) == ("wok", "big tent")


def test_a_keyword_counts_as_used_only_as_whole_words():
    assert keywords_used("The Teacher's Big Carpet", ["teacher", "car", "big carpet", "big tent"]) == [
        1,
        0,
        1,
        0,
    ]


def test_the_stored_table_gives_fasttexts_own_probabilities(lines, monkeypatch):
    fit, fitted = fasttext.train_supervised, []
    monkeypatch.setattr(
        fasttext, "train_supervised", lambda *a, **k: fitted.append(fit(*a, **k)) or fitted[0]
    )
    texts = [f"{text}\n__label__7" for text in lines.text]
    judge = FastTextJudge.fit(texts, lines.text.str.endswith("?").to_numpy(int) * 2, 3, epochs=3)
    for text in ("The wok is ideal?", "Unknown words", ""):
        (labels,), (chances,) = fitted[0].predict([" ".join(fasttext_terms(text)[:-1])], k=3)
        ours = np.exp(judge.log_probabilities([text])[0])
        assert ours[[int(label[-1]) for label in labels]] == pytest.approx(chances, abs=1e-4)
        assert len(labels) == 2 and ours[1] == 0


def test_the_independent_judge_learns_from_rivals_and_not_from_the_groups_level(rivals, within):
    table = rivals.assign(text=rivals.text + np.where(rivals.test % 2, " Lucky.", ""))
    parts = {name: classed(part) for name, part in split(read(table, within), within).items()}
    judge = IndependentJudge.fit(parts["generator"], parts["validation"])
    plain, question, lucky = judge.score(
        ["The wok is ideal.", "Is the wok ideal?", "The wok is ideal. Lucky."]
    )
    assert question - plain > 2 * abs(lucky - plain)


def test_a_judge_of_noise_is_warned_of_and_a_good_one_is_not(lines):
    warned = []
    for table in (lines, lines.assign(comments=lines.comments.sample(frac=1, random_state=0).to_numpy())):
        parts = split(read(table, topic_column="topic"), true_spec())
        prompter = Prompter.fit(parts["generator"], topic_column="topic", keywords_column=None)
        warned.append(judge_warnings(judge_accuracies(fit_judges(parts, prompter), prompter, parts["test"])))
    assert warned[0] == [] and [each.split()[1] for each in warned[1]] == ["fastText", "independent"]


def test_a_weak_judge_of_unequal_classes_still_tells_texts_apart(lines):
    asks, texts = lines.text.str.endswith("?").to_numpy(), list(lines.text)
    labels = 2 * (np.random.default_rng(0).random(len(lines)) < np.where(asks, 0.2, 0.05))
    judge = FastTextJudge.fit(texts, labels, 3, epochs=8)
    assert set(judge.predict(texts)) == {0}
    even = judge.even_handed(judge.priors(texts)).predict(texts)
    assert set(even) == {0, 2} and np.mean(even == 2 * asks) > 0.7


def test_a_few_large_clusters_leave_the_generator_most_texts_and_bring_a_warning(posts):
    spec = true_spec().model_copy(
        update={"columns": Columns(text="text", outcome="comments", cluster="author")}
    )
    parts = split(read(posts.assign(author=np.repeat(range(6), [400, 320, 200, 120, 80, 80])), spec), spec)
    assert len(parts["generator"]) >= 700 and "test part has only 1" in split_warnings(parts)[0]


def test_stored_topic_weights_give_the_mixes_that_scikit_learn_does():
    counts = sparse.csr_array(np.random.default_rng(0).poisson(0.1, (300, 40)))
    fitted = LatentDirichletAllocation(5, random_state=0).fit(counts)
    mixes = topic_mixes(counts, fitted.components_.T)
    assert mixes / mixes.sum(axis=1, keepdims=True) == pytest.approx(fitted.transform(counts), abs=1e-4)


def test_a_stock_text_that_ties_all_groups_together_is_never_held_out(rivals, within):
    table = rivals.assign(text=rivals.text.mask(~rivals.test.duplicated(), "Our weekly letter is here."))
    parts = split(read_data(table, within), within)
    assert [name for name, part in parts.items() if part.text.str.contains("weekly letter").any()] == [
        "generator"
    ]
