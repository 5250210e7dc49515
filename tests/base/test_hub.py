import json
from contextvars import copy_context

import pytest
from hub_mock import COMMIT, serving_models
from huggingface_hub import constants
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tiny import save_gpt2

from causaltext import InputError
from causaltext.base.encoder import Encoder
from causaltext.base.parallel import watcher
from causaltext.base.pretrained import Pretrained

MODEL = Pretrained("owner/model", "--flag")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving_models() as mock:
        mock.folder = save_gpt2(tmp_path / "served")
        template = mock.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", mock.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield mock


def test_a_download_says_its_size_and_after_it_nobody_is_contacted(hub, capsys):
    (hub.folder / "onnx").mkdir()
    (hub.folder / "onnx" / "model.safetensors").write_bytes(b"for another program")
    MODEL.folder()
    assert "Downloading owner/model (2 MB)" in capsys.readouterr().err
    assert not any("onnx" in path for path in hub.paths)

    hub.paths.clear()
    assert MODEL.language_model().config.vocab_size == len(MODEL.tokenizer())
    assert Encoder("owner/model", "--flag").revision == COMMIT
    assert Pretrained("owner/model", "--flag", COMMIT).folder() == MODEL.folder()
    assert hub.paths == []
    assert "Downloading" not in capsys.readouterr().err


def test_the_page_is_told_how_far_a_download_has_come(hub, monkeypatch):
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 50_000)
    size, told, context = (hub.folder / "model.safetensors").stat().st_size, [], copy_context()
    context.run(watcher.set, lambda step, done, total: told.append(done))
    context.run(MODEL.folder)
    assert told == [*range(0, size, 50_000), size]


@pytest.mark.parametrize("missed", ["model.safetensors", "tokenizer_config.json"])
def test_a_download_that_was_cut_short_is_taken_up_again(hub, missed):
    hub.withheld = (missed,)
    with pytest.raises(InputError, match="Check the connection"):
        MODEL.folder()
    hub.withheld = ()
    assert {path.name for path in MODEL.folder().iterdir()} == {path.name for path in hub.folder.iterdir()}


def test_the_kind_of_a_model_is_known_before_its_weights_are_fetched(hub):
    assert MODEL.config().model_type == "gpt2"
    assert not any("safetensors" in path for path in hub.paths)


def test_a_gated_model_says_to_log_in(hub):
    hub.withheld, hub.error = [path.name for path in hub.folder.iterdir()], "GatedRepo"
    with pytest.raises(InputError, match=r"gated.*`hf auth login`"):
        MODEL.tokenizer()


def test_pickled_weights_are_not_fetched(hub):
    (hub.folder / "model.safetensors").rename(hub.folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        MODEL.language_model()
    assert not any(path.endswith(".bin") for path in hub.paths)


def test_without_a_network_a_model_that_is_not_cached_is_asked_for_only_once(hub):
    hub.hangs_up = True
    with pytest.raises(InputError, match="Check the connection"):
        MODEL.folder()
    assert len(hub.paths) == 1


def test_shards_and_an_encoder_that_is_all_in_subfolders_are_fetched_once(hub, tmp_path):
    model = Pretrained(hub.folder, "").language_model()
    encoder = Pretrained(hub.folder, "").sentence_encoder()
    (hub.folder / "model.safetensors").unlink()
    model.save_pretrained(hub.folder, max_shard_size="50KB")
    assert len(list(MODEL.folder().glob("*.safetensors"))) > 1

    hub.folder = tmp_path / "static"
    module = StaticEmbedding(encoder.tokenizer.backend_tokenizer, embedding_dim=8)
    (hub.folder / "0_StaticEmbedding").mkdir(parents=True)
    module.save(str(hub.folder / "0_StaticEmbedding"))
    entry = {
        "idx": 0,
        "name": "0",
        "path": "0_StaticEmbedding",
        "type": "sentence_transformers.models.StaticEmbedding",
    }
    (hub.folder / "modules.json").write_text(json.dumps([entry]))
    vectors = Encoder("owner/static", "").encode(["The wok"])

    hub.paths.clear()
    assert (Encoder("owner/static", "").encode(["The wok"]) == vectors).all()
    assert MODEL.language_model().config.n_layer == 2 and hub.paths == []
