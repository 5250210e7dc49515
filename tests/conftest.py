import os
import shutil
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import themed
from chat_mock import serving
from filelock import FileLock
from huggingface_hub import constants

import causaltext
from causaltext.cli.main import main
from causaltext.features.word_order import WordOrder
from causaltext.simulate.posts import EFFECTS, simulate_posts

# The tests already run side by side, so workers would only repeat the imports. `two_cores` brings them back.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")


@pytest.fixture(scope="session", autouse=True)
def label_cache(tmp_path_factory):
    """Apart from the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_ASSETS_CACHE", str(folder := tmp_path_factory.mktemp("labels")))
        patch.setenv("HF_ASSETS_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def remembered_word_orders():
    """Many tests analyse the same texts, whose word order depends on no outcome or option."""
    fit = cache(WordOrder.fit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WordOrder, "fit", lambda texts, **options: fit(tuple(texts), **options))
        yield


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a folder that `make` has filled, in whichever of the testing processes came first."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def folder(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (done := shared / f"{name}.done").exists():
                make(shared / name)
                done.touch()
        return shared / name

    return folder


@pytest.fixture(scope="session")
def data():
    if "CAUSALTEXT_DATA" not in os.environ:
        pytest.skip("needs real data: set CAUSALTEXT_DATA to the folder that docs/evidence/data.md describes")
    return Path(os.environ["CAUSALTEXT_DATA"])


@pytest.fixture(scope="session")
def posts():
    return simulate_posts(1200, seed=1)


@pytest.fixture(scope="session")
def analysis(posts):
    return causaltext.analyze(posts, text="text", outcome="comments", features=list(EFFECTS))


@pytest.fixture(scope="session")
def saved_run(analysis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    analysis.save(folder)
    return folder


@pytest.fixture(scope="session")
def meaning_run(made_once):
    table, options = themed.headlines(400)[0], {"meaning": True, "concepts": themed.fear()}
    options |= {"text": "text", "outcome": "clicks", "features": ["question"], "population": "overlap"}
    return made_once("meaning", lambda folder: causaltext.analyze(table, out=folder, **options))


@pytest.fixture
def run_folder(saved_run, tmp_path):
    return shutil.copytree(saved_run, tmp_path / "run")


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["causaltext", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=out, err=err)

    return run


@pytest.fixture
def endpoint(monkeypatch):
    for name in ("OPENAI_API_KEY", "CAUSALTEXT_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with serving() as mock:
        yield mock
