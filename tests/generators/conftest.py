import shutil

import pytest
from tiny import FROM_SCRATCH, SMALL_CVAE, one_liners, save_gpt2, save_instruction_model

from causaltext_generators import train
from causaltext_generators.data.simulated_spec import true_spec


@pytest.fixture(scope="session")
def tiny_base(made_once):
    return made_once("tiny-gpt2", save_gpt2)


@pytest.fixture(scope="session")
def tiny_instruct(tmp_path_factory):
    return save_instruction_model(tmp_path_factory.mktemp("tiny-instruct"))


@pytest.fixture(scope="session")
def lines():
    return one_liners(1200)


@pytest.fixture(scope="session")
def files(lines, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    lines.to_csv(folder / "lines.csv", index=False)
    true_spec().save(folder / "spec.json")
    return folder


@pytest.fixture(scope="session")
def trained_once(files, made_once):
    def folder(adapter, **options):
        options |= {"spec": files / "spec.json", "topic_column": "topic"}
        return made_once(adapter, lambda out: train(adapter, files / "lines.csv", out=out, **options))

    return folder


@pytest.fixture(scope="session")
def saved_model(tiny_base, trained_once):
    return trained_once("gpt2", base=tiny_base, settings={**FROM_SCRATCH, "epochs": 8, "feedback_steps": 60})


@pytest.fixture(scope="session")
def saved_cvae(trained_once):
    return trained_once(
        "cvae", settings={**SMALL_CVAE, "epochs": 5, "learning_rate": 0.01, "feedback_steps": 40}
    )


@pytest.fixture
def model_folder(saved_model, tmp_path):
    return shutil.copytree(saved_model, tmp_path / "model")
