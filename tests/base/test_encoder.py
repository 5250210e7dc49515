import os
import stat

import pytest
from safetensors.numpy import load_file, save_file
from tiny import save_gpt2

from causaltext.base import encoder as encoding
from causaltext.base import text_cache
from causaltext.base.encoder import DEFAULT_ENCODER, Encoder


def reading(texts, monkeypatch, **options):
    """The vectors from a new encoder, and the texts that its model had to read."""
    encoder, read = Encoder(DEFAULT_ENCODER, ""), []
    encode = encoder._encode
    monkeypatch.setattr(encoder, "_encode", lambda some: read.extend(some) or encode(some))
    return encoder.encode(texts, **options), read


def test_only_the_new_texts_of_a_corpus_are_encoded(monkeypatch, label_cache):
    old, new = ["A wok for March", "A pan for April"], "A pot for May"
    before, _ = reading(old, monkeypatch, keep=True)
    after, read = reading([*old, new], monkeypatch, keep=True)
    assert read == [new]
    assert (after[:2] == before).all()
    assert after == pytest.approx(reading([*old, new], monkeypatch)[0], abs=1e-6)
    [file] = label_cache.rglob("vectors.sqlite")
    assert b"wok" not in file.read_bytes()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_drafts_are_not_kept_and_the_oldest_vectors_go(monkeypatch):
    monkeypatch.setitem(text_cache.MOST_KEPT, "vectors", 2)
    reading(["a draft"], monkeypatch)
    reading(["one", "three", "eleven"], monkeypatch, keep=True)
    assert reading(["a draft", "one", "three", "eleven"], monkeypatch, keep=True)[1] == ["one", "a draft"]


def test_other_weights_in_the_same_folder_get_vectors_of_their_own(tmp_path):
    before = Encoder(str(save_gpt2(tmp_path)), "").encode(["The wok"], keep=True)
    dates = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    weights = load_file(file := tmp_path / "model.safetensors")
    save_file({name: -values for name, values in weights.items()}, file, metadata={"format": "pt"})
    for path, date in dates.items():
        os.utime(path, ns=(date, date))
    assert Encoder(str(tmp_path), "").encode(["The wok"], keep=True) != pytest.approx(before, abs=0.01)


@pytest.mark.parametrize(
    ("has_gpu", "characters", "moves"), [(True, 5, True), (True, 500, False), (False, 5, False)]
)
def test_only_a_long_corpus_moves_to_a_gpu_and_its_vectors_stay(monkeypatch, has_gpu, characters, moves):
    texts, encoder = ["A wok for March", "A pan for April"], Encoder(DEFAULT_ENCODER, "")
    usual, on_torch = Encoder(DEFAULT_ENCODER, "").encode(texts), encoding._TorchEncoder(encoder._source)
    monkeypatch.setattr(encoding, "WORTH_A_GPU", characters)
    monkeypatch.setattr(encoding._TorchEncoder, "__init__", lambda own, _: vars(own).update(vars(on_torch)))
    monkeypatch.setattr("torch.cuda.is_available", lambda: has_gpu)
    assert encoder.encode(texts) == pytest.approx(usual, abs=1e-5)
    assert isinstance(encoder._model, encoding._TorchEncoder) == moves
