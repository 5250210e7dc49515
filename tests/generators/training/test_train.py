import ast
import json
import os
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from tiny import BRIEF, FROM_SCRATCH, SMALL_CVAE, one_liners

import causaltext_generators
from causaltext import InputError
from causaltext.features.builtin import BUILT_IN
from causaltext_generators import Model, Sample, evaluate, train
from causaltext_generators.adapters.cvae.adapter import CVAE
from causaltext_generators.adapters.gpt2.adapter import ConditionedGPT2
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.data.writable_features import without_features
from causaltext_generators.training import loop
from causaltext_generators.training import train as training
from causaltext_generators.training.checkpoint import Checkpoint
from causaltext_generators.training.objectives import Feedback, Likelihood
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


def test_a_setting_that_is_gone_or_only_stored_is_refused():
    for name in ("head_start", "calibration", "class_biases"):
        with pytest.raises(InputError, match=f"no setting '{name}'"):
            resolve(ConditionedGPT2, [], {name: 0})


@pytest.mark.parametrize("adapter", ["gpt2", "cvae"])
def test_likelihood_alone_learns_the_spec_from_its_index_and_nothing_from_noise(
    adapter, tiny_base, lines, tmp_path
):
    noise = lines.assign(comments=lines.comments.sample(frac=1, random_state=0).to_numpy())
    own, lifts = FROM_SCRATCH if adapter == "gpt2" else SMALL_CVAE | {"learning_rate": 0.01}, {}
    for classes in ("index", "outcome"):
        model = train(
            adapter, noise, spec=true_spec(), out=tmp_path / classes, topic_column="topic",
            base=tiny_base if adapter == "gpt2" else None,
            settings=own | {"epochs": 5, "feedback_steps": 0, "classes": classes},
        )  # fmt: skip
        low, high = (model.generate(target=target, keywords="wok", n=200).score for target in ("low", "high"))
        lifts[classes] = high.mean() - low.mean()
    assert lifts["index"] > 2 and abs(lifts["outcome"]) < 1


def test_a_judge_of_noise_trains_nothing(brief, lines, tmp_path):
    brief("real", table=lines)
    brief("noise", table=lines.assign(comments=lines.comments.sample(frac=1, random_state=0).to_numpy()))
    real, noise = (card(tmp_path / name)["history"][-1]["losses"].keys() for name in ("real", "noise"))
    assert real - noise == {"metric"} and "topic" in noise


@pytest.mark.parametrize(("minutes", "has_feedback"), [(2, False), (8, True)])
def test_no_step_begins_that_would_overrun_the_budget(brief, tmp_path, monkeypatch, minutes, has_feedback):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)

    def slowed(loss, seconds):
        call = loss.__call__

        def slow(*arguments):
            clock.now += seconds
            return call(*arguments)

        monkeypatch.setattr(loss, "__call__", slow)

    for module in (loop, training):
        monkeypatch.setattr(module, "time", clock)
    slowed(Likelihood, 16)
    slowed(Feedback, 90)
    brief(minutes=minutes, settings={"epochs": 9, "feedback_steps": 99, "feedback_prompts": 12})
    assert clock.now <= 60 * minutes
    assert (card(tmp_path / "model")["history"][-1]["stage"] == "feedback") == has_feedback


def test_a_time_budget_is_kept_and_shared_between_the_stages(brief, tmp_path, monkeypatch):
    class Clock:  # each look at it takes a second
        monotonic = staticmethod(count().__next__)

    for module in (loop, training):
        monkeypatch.setattr(module, "time", Clock)
    model = brief(minutes=2.5, settings={"epochs": 1000, "feedback_steps": 1000, "feedback_prompts": 1})
    ends = {each["stage"]: each["seconds"] for each in card(tmp_path / "model")["history"]}
    assert 0.25 * 150 < ends["likelihood"] < 0.45 * 150 and 0.7 * 150 < ends["feedback"] <= 150
    assert any("There was time for only" in each for each in model.warnings)


def test_feedback_that_ruins_perplexity_is_thrown_away_with_a_warning(brief, tmp_path):
    model = brief(settings={"feedback_learning_rate": 0.5, "max_perplexity_rise": 0.08})
    assert any("keeps none of its 8 feedback steps" in each for each in model.warnings)
    assert same(weights(tmp_path / "model"), load_file(tmp_path / "model" / "likelihood_only.safetensors"))


def test_diverging_costs_only_the_feedback_stage(brief):
    model = brief(settings={"causal_target_weight": 1e300})
    assert any("Feedback diverged" in warning for warning in model.warnings)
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
        "causal_reference": 1,
        "topic": 0.5,
    }
    assert (settings.drift_weight, settings.fluency_weight, settings.feedback_temperature) == (0, 0, 1)
    assert not (options.leaning or options.coverage or options.min_p)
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


@pytest.mark.parametrize(
    "name", ["model_v1", "model_v1_leaning", "model_v1_calibrated", "model_v1_indexed", "cvae_v1"]
)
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
    brief(settings={"max_perplexity_rise": 0.08})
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
