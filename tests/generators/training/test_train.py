import ast
import json
import os
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from tiny import BRIEF, one_liners, prompt

import causaltext_generators
from causaltext import InputError
from causaltext.features.builtin import BUILT_IN
from causaltext_generators import Model, Sample, evaluate, train
from causaltext_generators.adapters.cvae.adapter import CVAE
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.data.writable_features import without_features
from causaltext_generators.nn.weights import restore
from causaltext_generators.training import loop
from causaltext_generators.training import train as training
from causaltext_generators.training.checkpoint import Checkpoint
from causaltext_generators.training.objectives import Feedback
from causaltext_generators.training.settings import resolve


@pytest.fixture
def brief(tiny_base, lines, tmp_path):
    def run(out="model", table=lines[:400], spec=None, settings=(), **more):
        more = {"base": tiny_base, "topic_column": "topic", "settings": BRIEF | dict(settings), **more}
        return train("gpt2", table, spec=spec or true_spec(), out=tmp_path / out, **more)

    return run


def weights(folder):
    return load_file(folder / "adapter" / "weights.safetensors")


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def card(folder):
    return json.loads((folder / "model.json").read_text("utf-8"))


def test_a_resumed_run_equals_an_unbroken_one(brief, tmp_path, monkeypatch):
    brief("unbroken")
    brief("other seed", seed=1)
    step, taken = loop.Trainer._step, []

    def killed_now_and_then(self, stage, optimizer):
        taken.append(stage.name)
        if len(taken) in (4, 10, 16):
            raise KeyboardInterrupt
        step(self, stage, optimizer)

    monkeypatch.setattr(loop.Trainer, "_step", killed_now_and_then)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            brief("broken")
    assert {taken[3], taken[-1]} == {"likelihood", "feedback"}
    with pytest.raises(InputError, match="has not finished"):
        Model.load(tmp_path / "broken")
    with pytest.raises(InputError, match="unfinished training that differs in: epochs"):
        brief("broken", settings={"epochs": 2})
    brief("broken")
    assert len(taken) <= 16 + 2 * 3  # it did not start again
    assert same(weights(tmp_path / "broken"), weights(tmp_path / "unbroken"))
    assert not same(weights(tmp_path / "other seed"), weights(tmp_path / "unbroken"))
    assert not (tmp_path / "broken" / "checkpoint.safetensors").exists()


def test_a_training_from_before_a_new_default_resumes_without_it(brief, tmp_path, monkeypatch):
    earlier, step = {"leaning": False, "calibration": False, "hold_weight": 0}, loop.Trainer._step
    brief("unbroken", settings=earlier)

    def killed_in_feedback(self, stage, optimizer):
        if stage.name == "feedback" and self.at.step == 3:
            raise KeyboardInterrupt
        step(self, stage, optimizer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Trainer, "_step", killed_in_feedback)
        brief("old", settings=earlier)
    stored = Checkpoint.load(tmp_path / "old")
    del stored.recipe["options"]["leaning"], stored.recipe["settings"]["hold_weight"]
    del stored.recipe["options"]["calibration"]
    stored.save(tmp_path / "old")
    for _ in ("unfinished", "finished"):
        for name in earlier:
            with pytest.raises(InputError, match=f"before there was a setting '{name}'"):
                brief("old", settings={name: 1})
        brief("old")
        assert same(weights(tmp_path / "old"), weights(tmp_path / "unbroken"))


def test_new_training_leans_and_holds_but_the_papers_does_not():
    for presets, expected in (([], True), (["paper"], False)):
        settings, options = resolve(ConditionedGPT2, presets, {})
        assert options.leaning == options.calibration == bool(settings.hold_weight) == expected


def test_a_time_budget_is_kept_and_shared_between_the_stages(brief, tmp_path, monkeypatch):
    class Clock:  # each look at it takes a second
        monotonic = staticmethod(count().__next__)

    for module in (loop, training):
        monkeypatch.setattr(module, "time", Clock)
    model = brief(minutes=2.5, settings={"epochs": 1000, "feedback_steps": 1000, "feedback_prompts": 1})
    ends = {each["stage"]: each["seconds"] for each in card(tmp_path / "model")["history"]}
    assert 0.2 * 150 < ends["likelihood"] < 0.4 * 150 and 0.75 * 150 < ends["feedback"] <= 150
    assert any("There was time for only" in each for each in model.warnings)


def test_feedback_that_ruins_perplexity_is_thrown_away_with_a_warning(brief, tmp_path):
    model = brief(settings={"feedback_learning_rate": 0.5, "max_perplexity_rise": 0.08, "head_start": False})
    assert any("keeps none of its 8 feedback steps" in each for each in model.warnings)
    assert same(weights(tmp_path / "model"), load_file(tmp_path / "model" / "likelihood_only.safetensors"))


def test_a_head_start_outlives_feedback_that_is_thrown_away(brief, monkeypatch):
    perplexities = iter([13, 12, 11, 10, 10.1, *[20] * 8])
    monkeypatch.setattr(training, "perplexity", lambda *_: next(perplexities))
    contents = brief(settings={"max_perplexity_rise": 0.08})._contents

    def lead():
        """Of the spec's best text over its worst, for high less low."""
        texts = ["The wok is very ideal for 3 curries?", "The wok is not ideal for some curries."]
        (best, worst), (low_best, low_worst) = (
            contents.adapter.token_log_probs([prompt(target)] * 2, texts) for target in ("high", "low")
        )
        return (best.sum() - worst.sum() - low_best.sum() + low_worst.sum()).item()

    steered = lead()
    restore(contents.adapter, contents.reference)
    assert any("keeps none" in each for each in contents.card.warnings) and steered > lead() + 1


def test_diverging_costs_only_the_feedback_stage(brief):
    assert any("Feedback diverged" in each for each in brief(settings={"metric_weight": 1e300}).warnings)
    with pytest.raises(InputError, match="Training diverged"):
        brief("other", settings={"learning_rate": 1e30})


def test_a_model_holds_its_spec_its_base_and_no_training_text(saved_model, files, tiny_base, lines):
    stored = card(saved_model)
    assert (saved_model / "spec.json").read_bytes() == (files / "spec.json").read_bytes()
    assert (stored["format_version"], stored["base"], len(stored["base_revision"])) == (1, tiny_base.name, 64)
    everything = [path for path in saved_model.rglob("*") if path.is_file()]
    assert {path.suffix for path in everything} == {".json", ".parquet", ".safetensors"}
    tables = (pd.read_parquet(path).to_csv() for path in everything if path.suffix == ".parquet")
    held = " ".join([*tables, *(path.read_text("latin-1") for path in everything)]).lower()
    assert "very ideal" in held  # pairs of words are stored, and this check can see them
    assert not [text for text in set(lines.text.str.lower().str[:-1]) if text in held]


def test_whoever_can_read_a_models_card_can_read_its_weights(saved_model):
    modes = {file.stat().st_mode for file in saved_model.rglob("*.safetensors")}
    assert modes == {(saved_model / "model.json").stat().st_mode}


def test_two_generators_leave_one_spec_as_it_was_and_name_none_of_its_features(
    saved_model, saved_cvae, files
):
    assert {(folder / "spec.json").read_bytes() for folder in (saved_model, saved_cvae, files)} == {
        true_spec().to_json()
    }
    trees = [
        ast.parse(path.read_bytes()) for path in Path(causaltext_generators.__file__).parent.rglob("*.py")
    ]
    constants = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    constants.remove("list")  # once, as the type of a spreadsheet's drop-down
    assert "high" in constants and not set(constants) & set(BUILT_IN)


def test_a_finished_model_is_never_overwritten(brief, tmp_path):
    first = brief().generate(target="high", keywords="wok")
    assert brief().generate(target="high", keywords="wok").equals(first)
    with pytest.raises(InputError, match="holds a model that differs in: seed"):
        brief(seed=1)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "spec.json").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        brief("notes")


def test_features_that_a_generator_cannot_write_are_left_out_and_long_texts_counted(
    brief, lines, monkeypatch
):
    spec = true_spec()
    question, number, negation = spec.features
    features = (
        question,
        number.model_copy(update={"name": "slides", "source": "column", "from_text": False}),
        negation.model_copy(update={"name": "link_count"}),
    )
    table = lines[:400].assign(text=lines.text.where(lines.index % 10 > 0, lines.text + " And so on." * 30))
    model = brief(table=table, spec=spec.model_copy(update={"features": features}))
    said = " ".join(model.warnings)
    assert "'slides': text alone cannot give it" in said and "'link_count': it does not vary" in said
    assert "training texts are longer than the model's context" in said
    texts = ["Is it not 3?", "It is not 3."]
    monkeypatch.setattr(Model, "_write", lambda *_, **__: [Sample(text, None) for text in texts])
    assert model.generate(target="high", keywords="wok", n=2).score.tolist() == [3, 0]


def test_an_outcome_with_two_values_has_two_targets(brief, lines):
    spec, table = true_spec(), lines[:400].assign(comments=lines.comments > 17)
    outcome = spec.outcome.model_copy(update={"binary": True, "mean": 0.5, "class_cuts": (0.5, 0.5)})
    model = brief(table=table, spec=spec.model_copy(update={"outcome": outcome}))
    assert evaluate(model, table, prompts=10)["targets"] == ["low", "high"]
    with pytest.raises(InputError, match="'low' or 'high', not 'medium'"):
        model.generate(target="medium", keywords="wok")


def test_an_empty_spec_trains_once_the_causal_loss_is_off(brief, lines, tmp_path):
    empty = without_features(true_spec(), ["question", "number", "negation"])
    with pytest.raises(InputError, match=r"spec is empty.*causal_target_weight=0"):
        brief(spec=empty)
    model = brief(spec=empty, settings={"causal_target_weight": 0, "causal_reference_weight": 0})
    assert evaluate(model, lines[:400], prompts=10, out=tmp_path / "eval")["features"] == []


def test_the_presets_hold_the_papers_settings_and_give_way_to_the_user():
    settings, options = resolve(ConditionedGPT2, ["paper"], {"topic_weight": "0.5"})
    assert (options.rank, settings.epochs, settings.batch_size, settings.likelihood_weight) == (0, 3, 2, 1)
    assert settings.feedback_weights() == {
        "metric": 1,
        "causal_target": 1,
        "causal_reference": 1,
        "topic": 0.5,
    }
    settings, options = resolve(ConditionedGPT2, ["paper", "baseline"], {})
    assert (options.rank, options.query, settings.feedback_weights()) == (0, False, {})


def test_two_processes_share_the_steps_and_save_one_model(files, tiny_base, tmp_path):
    settings = [part for name, value in BRIEF.items() for part in ("--set", f"{name}={value}")]
    command = [
        sys.executable, "-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2",
        "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1",
        "-m", "causaltext", "train", "gpt2",
        files / "lines.csv", "--spec", files / "spec.json", "--out", tmp_path, "--base", tiny_base,
        "--topic-column", "topic", *settings,
    ]  # fmt: skip
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Model: ") == 1
    stored = card(tmp_path)
    steps = {each["stage"]: each["step"] for each in stored["history"]}
    assert steps == {"likelihood": np.ceil(stored["rows"]["generator"] * 0.5 / 16 / 2), "feedback": 8}
    assert stored["history"][3]["perplexity"] < stored["history"][0]["perplexity"]


def test_a_checkpoint_keeps_optimizer_state_that_is_not_a_tensor(tmp_path):
    Checkpoint({"seed": 1}, optimizer={0: {"step": 3, "sum": torch.ones(2)}}).save(tmp_path)
    state = Checkpoint.load(tmp_path).optimizer[0]
    assert state["step"] == 3 and state["sum"].tolist() == [1, 1]


@pytest.mark.parametrize("name", ["model_v1", "model_v1_leaning", "model_v1_calibrated", "cvae_v1"])
def test_a_model_of_format_1_opens_whole(name, tiny_base):
    folder = Path(__file__).parents[2] / "fixtures" / name
    model = Model.load(folder)
    written = [model.generate(target=each, keywords="wok", n=1, temperature=0) for each in ("low", "high")]
    assert [each.text[0] for each in written] == json.loads((folder / "written.json").read_text("utf-8"))
    found = evaluate(model, one_liners(1200), prompts=60, language_model=tiny_base)
    assert found["index"]["high_less_low"]["ci_low"] > 0


def test_the_drift_penalty_tightens_near_the_limit_and_relaxes_only_late(brief, monkeypatch):
    perplexities = iter([13, 12, 11, 10, 11, 10.1, 10.1, 10.1, 10.1, 10.1, 10.65, 10.1])
    monkeypatch.setattr(training, "perplexity", lambda *_: next(perplexities))
    call, strictness = Feedback.__call__, []

    def spy(self, adapter, step):
        strictness.append(step.strictness)
        return call(self, adapter, step)

    monkeypatch.setattr(Feedback, "__call__", spy)
    brief(settings={"head_start": False, "max_perplexity_rise": 0.08})
    assert strictness == pytest.approx([1, 1.5, 1.5, 1.5, 1, 2 / 3, 2 / 3, 2 / 3])


def test_a_strangers_model_opens_nothing_outside_its_folder(model_folder, saved_model, tmp_path):
    config = model_folder / "adapter" / "base" / "tokenizer_config.json"
    stored = json.loads(config.read_text("utf-8"))
    (config.parent / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config.write_text(json.dumps(stored | {"auto_map": {"AutoTokenizer": ["theirs.A", "theirs.A"]}}))
    with suppress(InputError):
        Model.load(model_folder)
    assert not (tmp_path / "ran").exists()
    config.write_text(json.dumps(stored | {"tokenizer_file": str(tmp_path / "private.json")}))
    with pytest.raises(InputError, match="refers to other files"):
        Model.load(model_folder)
    (model_folder / "words.parquet").unlink()
    (model_folder / "words.parquet").symlink_to(saved_model / "words.parquet")
    with pytest.raises(InputError, match="is a link to something outside"):
        Model.load(model_folder)


def test_a_second_training_cannot_enter_a_folder_in_use(brief, tmp_path, monkeypatch):
    monkeypatch.setattr("causaltext.base.folders.WAIT_SECONDS", 0.05)
    run = loop.Trainer.run

    def with_a_rival(self, stages):
        with pytest.raises(InputError, match="Another causaltext process"):
            brief(seed=1)
        run(self, stages)

    monkeypatch.setattr(loop.Trainer, "run", with_a_rival)
    brief()
    assert card(tmp_path / "model")["recipe"]["seed"] == 0


@pytest.mark.parametrize(("threshold", "validations"), [(1, 6), (0.996, 3)])
def test_the_papers_threshold_stops_at_gains_too_small(threshold, validations, brief, tmp_path, monkeypatch):
    perplexities = iter(10 - 0.01 * np.arange(9))
    monkeypatch.setattr(training, "perplexity", lambda *_: next(perplexities))
    brief(settings={"epochs": 6, "feedback_steps": 0, "improvement_threshold": threshold})
    assert len(card(tmp_path / "model")["history"]) == validations
    assert resolve(CVAE, ["paper"], {})[0].improvement_threshold == 0.996
    assert resolve(ConditionedGPT2, ["paper"], {})[0].drift_weight == 0
