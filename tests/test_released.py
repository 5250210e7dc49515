"""Files that a release stored still open."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from tiny import one_liners

import causaltext
from causaltext_generators import Model, compare, evaluate, train
from causaltext_generators.training.checkpoint import Checkpoint

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_checkpoint_of_format_1_resumes(tmp_path, capsys):
    folder = shutil.copytree(FIXTURES / "checkpoint_v1", tmp_path / "model")
    sizes = {"word_size": 4, "encoder_size": 4, "context_size": 4, "decoder_size": 4, "latent_size": 2}
    settings = {**sizes, "epochs": 1, "feedback_steps": 4}
    spec = FIXTURES / "cvae_v1" / "spec.json"
    train(
        "cvae", one_liners(400), spec=spec, out=folder, settings=settings, topic_column="topic", progress=True
    )
    assert "Resuming after 17 steps" in capsys.readouterr().err
    assert json.loads((folder / "model.json").read_bytes())["history"][-1]["step"] == 4


def test_a_checkpoint_with_class_biases_resumes_with_them_and_with_its_own_settings(tmp_path, capsys):
    folder = shutil.copytree(FIXTURES / "checkpoint_v1_gpt2", tmp_path / "model")
    stored = Checkpoint.load(folder)
    del stored.recipe["base"]  # it names a folder by its place
    stored.save(folder)
    base, spec = FIXTURES / "model_v1_calibrated" / "adapter" / "base", FIXTURES / "cvae_v1" / "spec.json"

    def resume(*presets, **settings):
        options = {"spec": spec, "out": folder, "base": base, "topic_column": "topic", "progress": True}
        return train("gpt2", one_liners(400), presets=presets, settings=settings, **options)

    with pytest.raises(causaltext.InputError, match="differs in: epochs"):
        resume(epochs=2)
    with pytest.raises(causaltext.InputError, match="had no setting 'classes'"):
        resume(classes="index")
    with pytest.raises(causaltext.InputError, match=r"differs in: .*embedding"):
        resume("baseline")
    resume()
    assert "Resuming after" in capsys.readouterr().err
    contents, earlier = Model.load(folder)._contents, stored.tensors["current"]["network.leaning.first_use"]
    assert earlier.any() and contents.adapter.network.leaning.first_use.equal(earlier)
    assert (contents.card.classes, contents.card.history[-1].step) == ("outcome", 4)
    assert contents.card.recipe["settings"]["fluency_weight"] == 0
    resume()
    assert "holds this model already" in " ".join(capsys.readouterr().err.split())


def keys_of(found, path=()):
    """Every path of keys, through a list's first item."""
    if isinstance(found, list):
        return keys_of(found[0], path) if found else set()
    if not isinstance(found, dict) or path[-1:] == ("recipe",):
        return set()
    return {(*path, key) for key in found}.union(*(keys_of(found[key], (*path, key)) for key in found))


def test_an_evaluation_of_format_1_still_has_todays_shape_and_figures():
    stored = json.loads((FIXTURES / "evaluation_v1" / "evaluation.json").read_bytes())
    found = evaluate(FIXTURES / "model_v1", one_liners(1200), prompts=4)
    assert keys_of(stored) <= keys_of(found) and found["judges"] == stored["judges"]
    assert found["perplexity"]["model"] == pytest.approx(stored["perplexity"]["model"], rel=1e-3)


def test_a_comparison_and_a_rating_key_of_format_1_open(cli, tmp_path):
    stored = json.loads((FIXTURES / "comparison_v1" / "comparison.json").read_bytes())
    found = compare([FIXTURES / name for name in stored["models"]], one_liners(1200), prompts=4)
    assert keys_of(stored) <= keys_of(found)
    assert cli("export-ratings", FIXTURES / "comparison_v1", "--out", tmp_path, "--prompts", 4).status == 0
    sheet = pd.read_excel(tmp_path / "ratings.xlsx", header=1).assign(rating=4)
    sheet.to_csv(tmp_path / "filled.csv", index=False)
    shown = cli("read-ratings", FIXTURES / "rating_key_v1" / "key.json", tmp_path / "filled.csv")
    assert shown.status == 0 and "cvae_v1, rated 1 to 5" in shown.out and "4.00" in shown.out


def as_stored(folder, name):
    return json.loads((folder / name).read_bytes())


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_a_run_of_any_format_opens_whole(version, tmp_path):
    folder = FIXTURES / f"run_v{version}"
    causaltext.Analysis.load(folder).save(tmp_path)
    causaltext.Analysis.load(tmp_path).save(tmp_path)
    before, after = as_stored(folder, "run.json"), as_stored(tmp_path, "run.json")
    assert as_stored(tmp_path, "spec.json") == as_stored(folder, "spec.json")
    assert pd.read_parquet(tmp_path / "design.parquet").equals(pd.read_parquet(folder / "design.parquet"))
    if "by" in before:  # it may now repeat
        before["by"] = [before["by"]]
    for key in before.keys() - {"format_version", "spec", "findings"}:
        assert after[key] == before[key]
    for old, new in zip(before["findings"], after["findings"], strict=True):
        assert old.pop("guess", {}).items() <= new.get("shrunk", {}).items()
        assert not old.pop("depends_on", None) or new["rulings"][-1]["cause"] == "exposure"
        if breakdown := old.pop("breakdown", None):
            assert new["breakdowns"] == [breakdown | {"column": before["by"][0]}]
        assert old.items() <= new.items()


def test_what_an_old_run_said_beside_a_verdict_now_withholds_it(tmp_path):
    folder = shutil.copytree(FIXTURES / "run_v4", tmp_path / "run")
    run = as_stored(folder, "run.json")
    first, second, third = [finding for finding in run["findings"] if finding["effects"]][:3]
    first["depends_on"] = {"column": "reach", "verdict": "raises", "held_verdict": "unclear", "held": None}
    run["warnings"] = [
        f"The neural and EconML estimators disagree about {second['definition']['name']!r}, so"
    ]
    test = {"refuter": "data_subset", "passed": False, "expected": 0, "simulations": 2}
    run["refutations"] = [{"feature": third["definition"]["name"], **test}]
    (folder / "run.json").write_text(json.dumps(run))
    opened = causaltext.Analysis.load(folder)
    causes = [
        ruling.cause for finding in opened.run.findings if finding.is_withheld for ruling in finding.rulings
    ]
    assert causes == ["exposure", "estimators", "refutation"] and "--adjust reach" in opened.warnings[0]
    opened.save(folder)
    assert causaltext.Spec.load(folder) == causaltext.Spec.load(FIXTURES / "run_v4")


def test_a_spec_of_format_5_scores_as_it_did():
    scored = as_stored(FIXTURES / "run_v5", "scored.json")
    found = causaltext.score(FIXTURES / "run_v5", scored["texts"]).table
    assert (
        found.score.tolist() == pytest.approx(scored["scores"]) and found["rank"].tolist() == scored["ranks"]
    )


def test_a_run_of_format_4_scores_and_ranks_as_it_did(tmp_path):
    stored = causaltext.Analysis.load(FIXTURES / "run_v4")
    stored.save(tmp_path)
    scored = json.loads((FIXTURES / "run_v4" / "scored.json").read_bytes())
    assert any(each.concept for each in stored.spec.features)
    assert stored.spec.score(scored["texts"]) == pytest.approx(scored["scores"], rel=1e-4)
    forecasts = causaltext.rank(tmp_path, scored["texts"]).table.forecast
    assert forecasts.tolist() == pytest.approx(scored["forecasts"], rel=1e-4)


def test_a_concept_with_a_model_of_entailment_is_measured_as_it_was():
    measured = json.loads((FIXTURES / "concept_v5" / "measured.json").read_bytes())
    values = causaltext.Spec.load(FIXTURES / "concept_v5").measure(measured["texts"])["fear"]
    assert values.tolist() == pytest.approx(measured["values"], abs=1e-3)


def test_a_spec_with_modifiers_scores_as_it_did():
    scored = json.loads((FIXTURES / "modifiers_v5" / "scored.json").read_bytes())
    spec = causaltext.Spec.load(FIXTURES / "modifiers_v5")
    assert spec.score(scored["texts"], given=scored["given"]).tolist() == pytest.approx(scored["scores"])


def test_an_outcomes_folder_of_format_1_is_known_and_its_run_can_be_checked(cli, tmp_path):
    folder = shutil.copytree(FIXTURES / "outcomes_v1", tmp_path / "all")
    shutil.copytree(FIXTURES / "run_v3", folder / "comments")
    assert "several outcomes" in cli("refute", folder).err
    assert cli("refute", folder / "comments", "--feature", "mine", "--simulations", 2).status == 0
    assert "far to trust" in (folder / "memo.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "text", "first", "second"),
    [
        ("number", "Three cheers", 0, 1),
        ("number", "A 4D film", 1, 0),
        ("negative_words", "What lies beneath", 1, 0),
        ("positive_words", "Gluten free bread", 1, 0),
        ("brackets", "Hi [[name]]", 1, 0),
        ("quotation", 'Hi {{ name | default: "you" }}', 1, 0),
    ],
)
def test_a_stored_feature_is_measured_by_its_own_version(name, text, first, second, tmp_path):
    stored = as_stored(FIXTURES / "run_v5", "spec.json")

    def measured(version):
        stored["features"][0] |= {"name": name, "source": "builtin", "version": version, "pattern": None}
        for place, other in enumerate(stored["features"][1:]):
            other |= {
                "name": f"other {place}",
                "source": "pattern",
                "version": 1,
                "pattern": "x",
                "words": None,
            }
        (tmp_path / "spec.json").write_text(json.dumps(stored))
        return causaltext.Spec.load(tmp_path).measure(text)[name][0]

    assert [measured(1), measured(2)] == [first, second]
    with pytest.raises(causaltext.InputError, match="cannot measure version 3"):
        measured(3)


def test_a_stored_pattern_keeps_a_name_that_a_built_in_has_too(tmp_path):
    stored = as_stored(FIXTURES / "run_v5", "spec.json")
    stored["features"][0] |= {"name": "how_to", "source": "pattern", "version": 1, "pattern": "^why"}
    (tmp_path / "spec.json").write_text(json.dumps(stored))
    assert causaltext.Spec.load(tmp_path).measure(["Why cook", "How to cook"]).how_to.tolist() == [1, 0]
