import shutil

import pytest
from tiny import FROM_SCRATCH, SMALL_CVAE, one_liners, save_gpt2, save_instruction_model

from causaltext_generators import train
from causaltext_generators.data.simulated_spec import true_spec


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    return save_gpt2(tmp_path_factory.mktemp("tiny-gpt2"))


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
def saved_model(tiny_base, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    settings = {**FROM_SCRATCH, "epochs": 8, "feedback_steps": 60}
    train(
        "gpt2", files / "lines.csv", spec=files / "spec.json", out=folder, base=tiny_base, settings=settings,
        topic_column="topic",
    )  # fmt: skip
    return folder


@pytest.fixture(scope="session")
def saved_cvae(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cvae")
    settings = {
        **SMALL_CVAE,
        "epochs": 5,
        "learning_rate": 0.01,
        "feedback_steps": 40,
    }
    train(
        "cvae",
        files / "lines.csv",
        spec=files / "spec.json",
        out=folder,
        settings=settings,
        topic_column="topic",
    )
    return folder


@pytest.fixture
def model_folder(saved_model, tmp_path):
    return shutil.copytree(saved_model, tmp_path / "model")
