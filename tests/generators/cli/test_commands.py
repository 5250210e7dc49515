import json
import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest
from transformers import BertConfig

from causaltext_generators import Model, Sample
from causaltext_generators.data.simulated_spec import true_spec
from causaltext_generators.training import loop

DOCS = Path(__file__).parents[3] / "docs"


def test_generate_prints_scored_json_lines_that_follow_the_seed_and_the_target(cli, saved_model):
    def written(target, seed):
        shown = cli(
            "generate",
            saved_model,
            "--target",
            target,
            "--keywords",
            "wok",
            "-n",
            30,
            "--seed",
            seed,
            "--json",
        )
        return [json.loads(line) for line in shown.out.splitlines()]

    high, low = written("high", 1), written("low", 1)
    assert len(high) == 30 and written("high", 1) == high != written("high", 2)
    assert [each["score"] for each in high] == list(true_spec().score(each["text"] for each in high))
    assert sum(each["score"] for each in high) > sum(each["score"] for each in low) + 30
    assert {each["topic"] for each in high} == {"cooking"}


def test_generate_warns_of_an_unknown_keyword_and_prints_no_control_characters(cli, saved_model, monkeypatch):
    monkeypatch.setattr(Model, "_write", lambda *_, **__: [Sample("[bold]A\x1b[2Jb", None, finished=False)])
    shown = cli("generate", saved_model, "--target", "low", "--keywords", "zebra, wok", "-n", 1)
    assert shown.out == "[bold]Ab\n" and "hardly have 'zebra'," in shown.err
    assert "1 of the 1 texts reached the length limit" in shown.err


def test_evaluate_writes_both_files_and_says_what_it_did_not_measure(cli, saved_model, files, tmp_path):
    shown = cli("evaluate", saved_model, files / "lines.csv", "--out", tmp_path, "--prompts", 10)
    assert shown.status == 0 and re.search("BLEURT +not measured", shown.out)
    assert {path.name for path in tmp_path.iterdir()} == {"evaluation.json", "evaluation.html"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"adapter": "gtp2"}, "The installed ones are: chat, cvae, gpt2, hf. Did you mean 'gpt2'?"),
        ({"--spec": "newer.json"}, "format version 99"),
        ({"--spec": "broken.json"}, "is not valid JSON"),
        ({"--spec": "nowhere.json"}, "Cannot open nowhere.json"),
        ({"file": "other.csv"}, "has no column 'comments'"),
        ({"--base": "no/such/model"}, "Cannot load the pretrained model 'no/such/model'"),
        ({"--base": "bert"}, "is a bert model, and this adapter needs a GPT-2"),
        ({"--base": "no-tokenizer"}, "tokenizer"),
        ({"--minutes": "0"}, "minutes must be a number above 0"),
        ({"--preset": "papr"}, "Did you mean 'paper'?"),
        ({"--set": "epoch=2"}, "Did you mean 'epochs'?"),
        ({"--set": "metric_weight=-1"}, "metric_weight cannot be '-1'"),
        ({"--set": "query"}, "must be NAME=VALUE"),
        ({"--keywords-column": "tags"}, "has no column 'tags'"),
        ({"--topic-column": "text"}, "cannot be a topic"),
        ({"--out": "other.csv"}, "is a file"),
    ],
)
def test_bad_input_is_refused_before_training_starts(
    cli, files, lines, tiny_base, tmp_path, monkeypatch, change, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(loop.Trainer, "run")
    Path("newer.json").write_text('{"format_version": 99}')
    Path("broken.json").write_text("{")
    lines[["text", "topic"]].to_csv("other.csv")
    BertConfig().save_pretrained("bert")
    shutil.copytree(tiny_base, "no-tokenizer", ignore=shutil.ignore_patterns("tokenizer*"))
    given = {
        "adapter": "gpt2", "file": files / "lines.csv", "--spec": files / "spec.json", "--out": "model",
        "--base": tiny_base, "--topic-column": "topic", **change,
    }  # fmt: skip
    shown = cli(
        "train", given.pop("adapter"), given.pop("file"), *(part for pair in given.items() for part in pair)
    )
    assert shown.status == 2 and message in shown.err and not Path("model").exists()


def test_only_texts_that_miss_a_keyword_are_drawn_again_and_never_for_the_worse(saved_model, monkeypatch):
    draws = [["Wok rice", "A wok", "No", "Rice"], ["Nor", "Rice", "Wok and rice"], ["Wok rice, cut", "Wok"]]
    model, asked = Model.load(saved_model), []

    def sample(prompts, temperature):
        asked.append(len(prompts))
        return [Sample(text, [], finished="cut" not in text) for text in draws[len(asked) - 1]]

    monkeypatch.setattr(model._contents.adapter, "sample", sample)
    written = model.generate(target="high", keywords="wok, rice", n=4, tries=3)
    assert asked == [4, 3, 2] and list(written.text) == ["Wok rice", "A wok", "Rice", "Wok and rice"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (["--target", "best"], "not 'best'"),
        (["--keywords", " , "], "at least one keyword"),
        (["-n", "0"], "1 or more"),
        (["--tries", "0"], "tries must be"),
        (["--topic", "cookin"], "Did you mean 'cooking'?"),
        (["--temperature", "-1"], "temperature must be"),
    ],
)
def test_a_bad_request_to_generate_is_refused(cli, saved_model, change, message):
    shown = cli("generate", saved_model, "--target", "high", "--keywords", "wok", *change)
    assert shown.status == 2 and message in shown.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", '{"format_version": 2}', "model format version 2"),
        ("adapter/weights.safetensors", "cut short", "is damaged"),
        ("words.parquet", "", "is damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(cli, model_folder, name, content, message):
    (model_folder / name).write_text(content)
    shown = cli("generate", model_folder, "--target", "high", "--keywords", "wok")
    assert shown.status == 2 and message in shown.err


def test_the_settings_are_listed_with_each_adapters_own_defaults(cli):
    def defaults(adapter):
        return dict(re.findall(r"^(\w+) +(\S+)", cli("train", "--show-settings", adapter).out, re.MULTILINE))

    gpt2, hf = defaults("gpt2"), defaults("hf")
    assert (gpt2["hold_weight"], hf["hold_weight"], gpt2["epochs"]) == ("16", "4.0", "auto")
    assert "keyword_bias" in gpt2.keys() - hf.keys() and "class_biases" not in gpt2
    assert "There is no adapter" in cli("train", "--show-settings", "gpt9").err


def test_the_documented_adapter_passes_the_contract_and_works_with_every_command(
    cli, files, tiny_base, tmp_path, monkeypatch
):
    page = (DOCS / "reference" / "adapters.md").read_text("utf-8")
    [test] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    name, target = re.search(r'\."causaltext.generators"]\n(\w+) = "(.*)"', page).groups()
    module, installed = target.partition(":")[0], tmp_path / "example-1.dist-info"
    shutil.copy(DOCS / "reference" / f"{module}.py", tmp_path)
    (tmp_path / "test_example.py").write_text(test, "utf-8")
    installed.mkdir()
    (installed / "METADATA").write_text("Name: example\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[causaltext.generators]\n{name} = {target}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, module, import_module(module))
    assert (
        pytest.main(["-q", "-p", "no:cacheprovider", "--capture=no", str(tmp_path / "test_example.py")]) == 0
    )

    data, model = files / "lines.csv", tmp_path / "model"
    settings = "--set", "feedback_steps=40"
    trained = cli("train", name, data, "--spec", files / "spec.json", "--out", model, *settings)
    assert trained.status == 0 and "left in this stage" in trained.err
    assert cli("generate", model, "--target", "high", "--keywords", "wok", "--topic", 3).status == 0
    assert cli("evaluate", model, data, "--out", tmp_path, "--language-model", tiny_base).status == 0
    assert (
        json.loads((tmp_path / "evaluation.json").read_text("utf-8"))["index"]["high_less_low"]["ci_low"] > 0
    )
