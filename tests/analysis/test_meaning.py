import json
import re
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import themed
from tables import prepared_of
from tiny import save_gpt2

import causaltext
from causaltext import Analysis, InputError, Spec
from causaltext.analysis.concepts import with_concepts
from causaltext.analysis.meaning import Reading
from causaltext.analysis.themes import with_themes
from causaltext.base.encoder import DEFAULT_ENCODER, load_encoder
from causaltext.checks.subjects import share_stories, subject_doubt
from causaltext.effects.estimators import fit_effect
from causaltext.effects.inference.standard_errors import Estimate
from causaltext.features.labellers.entailment import DEFAULT_LABELLER
from causaltext.features.labellers.labelling import load_labeller
from causaltext.features.theme_descriptions import describe_theme
from causaltext.report.brief_lines import Lines
from causaltext.run.design import subject_of
from causaltext.run.index import fit_index
from causaltext.run.selection import spec_feature
from causaltext_generators import train

SCARY, CALM = "A terrifying report on soup and rice", "A weekly report on soup and rice"


def with_meaning(table, **options):
    texts = prepared_of(table, outcome="clicks", **options)
    reading = Reading.of(texts)
    return with_themes(texts, reading) if options.get("meaning") else with_concepts(
        texts, reading, {}
    ), reading


def test_a_named_concept_is_neither_confounded_by_its_subject_nor_adjusted_away():
    texts = with_meaning(themed.headlines(400)[0], concepts=themed.fear())[0]

    def estimate(topic):
        design = texts.design.extended({}, [(subject_of("fear"), topic)], texts.design.related)
        return fit_effect(design.sample("fear"), population="overlap", seed=0).estimate("combined")

    own = texts.design.blocks[subject_of("fear")]
    assert 0.8 < estimate(own).estimate / themed.FEAR_EFFECT < 1.15
    assert "negative_words" in texts.design.related["fear"] and "question" not in texts.design.related["fear"]
    assert estimate(own[:, :0]).ci_low > 1.5 * themed.FEAR_EFFECT


def test_a_complaint_about_service_costs_most_of_what_edits_show(data):
    reviews = pd.read_parquet(data / "cebab.parquet").query("edited.isna() and service.notna()")[:500]
    yes, no = (
        reviews.review[(reviews.service == "Negative") == side][:10].tolist() for side in (True, False)
    )
    concept = {"description": "complains about the service", "yes": yes, "no": no}
    found = causaltext.analyze(
        reviews[["review", "stars"]],
        text="review",
        outcome="stars",
        features="service",
        concepts={"service": concept},
    )
    assert 0.5 < found.spec.features[0].effect / -0.92 < 1.2


def test_a_labeller_near_chance_gets_no_estimate_and_no_bet(tmp_path):
    table = themed.headlines(400)[0]
    arbitrary = {
        "description": "was written on a Monday",
        "yes": list(table.text[:20]),
        "no": list(table.text[20:40]),
    }
    found = causaltext.analyze(
        table,
        text="text",
        outcome="clicks",
        features="x",
        concepts={"x": arbitrary},
        labeller="encoder",
        out=tmp_path,
    )
    assert set(found.effects.verdict) == {"not_estimable"} and found.bets.empty
    assert "cannot tell your yes examples" in (tmp_path / "memo.md").read_text("utf-8")


def test_without_checked_labels_the_brief_gives_no_true_size(meaning_run):
    run = Analysis.load(meaning_run).run
    fear = next(finding for finding in run.findings if finding.definition.name == "fear")
    said = Lines(run).advice(fear).detail
    assert "often too small" in said and "between" not in said
    nothing = {"estimate": 0.0, "ci_low": -0.01, "ci_high": 0.01, "verdict": "unclear"}
    effects = fear.effects | {"combined": fear.effect.model_copy(update=nothing)}
    slight = fear.model_copy(update={"effects": effects, "shrunk": None})
    assert (
        Lines(run).answer(slight).detail.startswith("Not settled")
        and "0.01" not in Lines(run).answer(slight).detail
    )
    assert Lines(run).is_little(slight.model_copy(update={"definition": run.findings[0].definition}))


def test_a_verdict_must_outlast_the_part_of_the_subject_that_was_missed():
    def doubted(held, unheld, reliability=0.5):
        ways = ({"fear": Estimate(size, 0.1, 500, np.ones(1))} for size in (held, unheld))
        return subject_doubt(*ways, lambda _: reliability).features

    assert doubted(0.3, 1.2) == doubted(-0.3, -1.2) == ["fear"]
    assert doubted(0.3, 0.32) == doubted(0.3, -0.5) == doubted(0.9, 1.4) == doubted(0.3, 1.2, 0.95) == []


def test_without_rivals_a_theme_describes_the_past_and_is_not_in_the_spec(meaning_run):
    run = Analysis.load(meaning_run).run
    themes = [finding for finding in run.findings if finding.definition.is_automatic_concept]
    assert any(theme.effect and theme.effect.p_adjusted < 0.05 for theme in themes)
    assert [feature.name for feature in run.spec.features] == ["fear"]
    advice, _, topics = (meaning_run / "memo.md").read_text("utf-8").partition("## Topics")
    assert "an angle" not in advice and "an angle" in topics and "the theme" not in advice + topics


def test_authors_are_no_rivals_for_a_story():
    rng, groups = np.random.default_rng(0), np.arange(400) // 4
    vectors = rng.normal(size=(400, 30))
    assert share_stories(vectors + rng.normal(size=(100, 30))[groups], groups)
    assert not share_stories(vectors + 0.2 * rng.normal(size=(100, 30))[groups], groups)


def test_a_theme_gets_a_description_only_if_that_picks_out_its_texts():
    texts, encoder = list(themed.headlines(400)[0].text.unique()), load_encoder(DEFAULT_ENCODER, "")
    describe = partial(
        describe_theme,
        texts,
        encoder.encode(texts),
        encoder=encoder,
        labeller=load_labeller(DEFAULT_LABELLER),
    )
    description, picked = describe(
        np.array([any(word in text for word in themed.SUBJECTS["space"]) for text in texts])
    )
    assert "space" in description and picked > 0.9
    assert describe(np.arange(len(texts)) % 8 == 0)[0] is None


def test_concepts_are_found_without_the_outcome():
    table = themed.headlines(300)[0]
    one, other = (
        with_meaning(each, meaning=True)[0]
        for each in (table, table.assign(clicks=table.clicks.values[::-1]))
    )
    assert len(one.design.concepts) >= 3
    assert [one.measured[name].definition for name in one.design.concepts] == [
        other.measured[name].definition for name in other.design.concepts
    ]


def test_a_concept_reaches_the_effects_the_spec_and_the_score(meaning_run):
    rows = pd.read_csv(meaning_run / "effects.csv").query("feature == 'fear'").set_index("estimator")
    assert rows.verdict[["neural", "econml", "combined"]].tolist() == ["raises"] * 3
    scary, calm = causaltext.score(meaning_run, [SCARY, CALM]).records
    assert "fear" in [each["feature"] for each in scary["helps"]]
    assert "fear" not in [each["feature"] for each in calm["helps"]]
    assert scary["score"] > calm["score"]


def test_automatic_concepts_in_the_index_do_not_confound_a_named_one(meaning_run):
    run = Analysis.load(meaning_run).run
    concepts = [
        spec_feature(finding) for finding in run.findings if finding.definition.concept and finding.effect
    ]
    assert concepts[0].name == "fear" and concepts[1:]
    index = fit_index(run.design, concepts, seed=0)
    spec = run.spec.model_copy(update={"features": tuple(concepts), "index": index})
    table, scary = themed.headlines(30, seed=4)
    calm = list(table.text[~scary])
    edited = [re.sub("|".join(themed.CALM), word, text) for text in calm for word in themed.SCARY]
    assert 0.6 < (spec.score(edited).mean() - spec.score(calm).mean()) / themed.FEAR_EFFECT < 1.1


def test_the_report_shows_what_counts_and_how_well_it_is_measured(meaning_run):
    page = (meaning_run / "report.html").read_text("utf-8")
    for phrase in (
        "Only just count",
        "of your 20 examples",
        "toward zero",
        "automatic name",
        "no effects of wording",
    ):
        assert phrase in page


def test_topics_describe_which_subject_does_well(meaning_run):
    topics = Analysis.load(meaning_run).topics
    money = {word.lower() for word in themed.SUBJECTS["money"]}
    assert money & set(topics.topic.iloc[0].split(", ")) and not money & set(
        topics.topic.iloc[-1].split(", ")
    )
    assert topics.ci_low.iloc[0] > topics.ci_high.iloc[-1] + 20


def test_a_concept_can_be_refuted_renamed_and_dropped(meaning_run, cli, tmp_path):
    run = shutil.copytree(meaning_run, tmp_path / "run")
    before = Spec.load(run).score([SCARY, CALM])
    assert cli("refute", run, "--feature", "fear", "--simulations", 2).status == 0
    assert cli("rename", run, "fear", "dread").status == 0
    assert Spec.load(run).score([SCARY, CALM]).tolist() == before.tolist()
    assert set(pd.read_csv(run / "refutations.csv").feature) == {"dread"}
    assert cli("rename", run, "dread", "question").status == 2
    assert cli("drop", run, "dread", "--out", tmp_path / "less.json").status == 0
    assert "dread" not in [each.name for each in Spec.load(tmp_path / "less.json").features]


def test_the_causal_loss_can_be_built_from_a_concept(meaning_run, tmp_path):
    sizes = {"word_size": 8, "encoder_size": 8, "context_size": 8, "decoder_size": 8, "latent_size": 2}
    settings = {**sizes, "epochs": 1, "feedback_steps": 2}
    model = train("cvae", themed.headlines(400)[0], spec=meaning_run, out=tmp_path / "m", settings=settings)
    written = model.generate(target="high", keywords=["soup"], n=2)
    assert not any("fear" in each for each in model.warnings)
    assert written.score.tolist() == pytest.approx(Spec.load(meaning_run).score(written.text), abs=1e-3)


@pytest.mark.parametrize(
    ("concept", "message"),
    [
        (" ", "empty description"),
        ({"description": "afraid", "yes": [SCARY, CALM]}, "2 yes and 0 no"),
        ({"description": "afraid", "yes": [SCARY, "a"], "no": [SCARY, "b"]}, "both yes and no"),
        ({"description": "afraid", "maybe": []}, "maybe"),
        ("zzxqj vvkpw", "matches next to none"),
        ("knitting patterns for a toddler's cardigan", "matches next to none"),
    ],
)
def test_a_bad_concept_is_refused_and_the_earlier_run_stays(concept, message, run_folder):
    before = (run_folder / "run.json").read_bytes()
    with pytest.raises(InputError, match=message):
        table = themed.headlines(120)[0]
        causaltext.analyze(table, text="text", outcome="clicks", concepts={"fear": concept}, out=run_folder)
    assert (run_folder / "run.json").read_bytes() == before


def test_concepts_are_read_alike_from_toml_and_json(tmp_path):
    (tmp_path / "a.toml").write_text(
        '[fear]\ndescription = "scary"\nyes = ["a", "b"]\nno = ["c", "d"]', "utf-8-sig"
    )
    given = {"fear": {"description": "scary", "yes": ["a", "b"], "no": ["c", "d"]}}
    (tmp_path / "a.json").write_text(json.dumps(given))
    options = prepared_of(themed.headlines(100)[0], outcome="clicks").options
    one, other = (replace(options, concepts=tmp_path / name).concepts for name in ("a.toml", "a.json"))
    assert one == other and one["fear"].no == ("c", "d")


def test_a_missing_or_changed_encoder_is_an_error_and_no_other_score(meaning_run, tmp_path):
    stored = json.loads((meaning_run / "spec.json").read_bytes())
    for folder, message in ((tmp_path / "gone", "is gone"), (save_gpt2(tmp_path / "other"), "has changed")):
        for feature in (each for each in stored["features"] if "concept" in each):
            feature["concept"]["encoder"].update(name=str(folder), revision=None)
        (tmp_path / "spec.json").write_text(json.dumps(stored))
        with pytest.raises(InputError, match=message):
            Spec.load(tmp_path / "spec.json").score(SCARY)


def test_the_ranker_orders_drafts_and_says_that_it_is_a_forecast(meaning_run, cli):
    drafts = [CALM, "A terrifying report on debt and taxes", SCARY]
    records = [json.loads(line) for line in cli("rank", meaning_run, *drafts, "--json").out.splitlines()]
    assert [(each["text"], each["rank"]) for each in records] == list(zip(drafts, (3, 1, 2), strict=True))
    assert records[0]["beats_next"] is None and records[1]["beats_next"] > 0.9
    shown = " ".join(cli("rank", meaning_run, *drafts).out.split())
    assert "It is a prediction" in shown and "length alone" in shown and "no better than chance" not in shown


def test_reasons_leave_out_joining_words_and_those_that_all_drafts_share(meaning_run):
    scary, calm = causaltext.rank(meaning_run, [SCARY, CALM]).records
    assert scary["for"] + scary["against"] == ["terrifying"]
    assert set(calm["for"] + calm["against"]) == {"weekly"}


def test_a_ranker_that_learned_noise_says_so_first():
    table = themed.headlines(200)[0].assign(clicks=np.random.default_rng(0).poisson(50, 200))
    analysis = causaltext.analyze(table, text="text", outcome="clicks", features=["question"], meaning=True)
    assert repr(causaltext.rank(analysis, [SCARY, CALM])).startswith(
        "On these data the forecast is no better"
    )


def test_the_ranker_does_not_credit_a_text_with_a_named_confounder():
    table, scary = themed.headlines(300)
    rng = np.random.default_rng(0)
    front = rng.random(300) < np.where(scary, 0.8, 0.2)
    table = table.assign(place=np.where(front, "front", "back"), clicks=rng.poisson(np.where(front, 100, 50)))

    def lead(**options):
        found = causaltext.analyze(
            table, text="text", outcome="clicks", features=["question"], meaning=True, **options
        )
        return -np.diff(causaltext.rank(found, [SCARY, CALM]).table.forecast)[0]

    assert abs(lead(adjust=["place"])) < 0.05 < 0.15 < lead()


def test_rank_refuses_a_damaged_ranker(meaning_run, cli, tmp_path):
    run = shutil.copytree(meaning_run, tmp_path / "run")
    (run / "ranker.parquet").write_bytes(b"cut")
    assert (shown := cli("rank", run, "A draft")).status == 2 and "damaged" in shown.err
