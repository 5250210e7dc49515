import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from tiny import prompt

from causaltext import InputError
from causaltext.base import endpoint as client
from causaltext_generators import Model, train
from causaltext_generators.adapters.chat.adapter import ChatModel
from causaltext_generators.data.instructions import Instructions

SAY = Instructions(kind="headline", words=8, helps=(), hurts=(), examples={})
KEY = "made-up-key-0123456789"
FIXTURE = Path(__file__).parents[2] / "fixtures" / "chat_v1"


def ask(url, count=3, model="any"):
    (chat := ChatModel(model, SAY)).connect(url)
    return chat.sample([prompt()] * count)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as own:
        return own.getsockname()[1]


def test_a_server_that_ignores_n_is_asked_until_there_are_enough(endpoint):
    endpoint.replies, endpoint.most = ["One", "Two", "Three"], 1
    assert [each.text for each in ask(endpoint.url)] == endpoint.replies
    assert len({each["seed"] for each in endpoint.requests}) == 3


def test_an_empty_or_cut_off_reply_is_unfinished(endpoint):
    endpoint.replies = [None, ("A wok th", "length"), "A wok"]
    assert [each.finished for each in ask(endpoint.url)] == [False, False, True]
    endpoint.most = 0
    assert [each.finished for each in ask(endpoint.url)] == [False] * 3


@pytest.mark.parametrize("status", [400, 429, 503])
def test_a_passing_failure_is_tried_again(endpoint, status):
    endpoint.statuses = [status]
    assert [each.text for each in ask(endpoint.url)] == ["A reply"] * 3


@pytest.mark.parametrize(
    ("status", "remedy"),
    [(401, "OPENAI_API_KEY"), (404, "model's name"), (429, "rate limit"), (307, "redirects")],
)
def test_a_lasting_failure_names_its_remedy_and_never_the_key(endpoint, monkeypatch, status, remedy):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint.statuses = [status] * 9
    with pytest.raises(InputError, match=remedy) as raised:
        ask(endpoint.url)
    assert KEY in endpoint.keys[0] and KEY not in str(raised.value) and raised.value.__context__ is None
    assert len(endpoint.requests) == (3 if status == 429 else 1)


def test_a_slow_dead_or_malformed_endpoint_is_named(endpoint, monkeypatch):
    monkeypatch.setattr(client, "SECONDS", 0.2)
    monkeypatch.setattr(client, "RETRIES", 0)
    endpoint.stalls = True
    for url, message in (
        (endpoint.url, "did not answer in time"),
        (f"http://127.0.0.1:{free_port()}/v1", "cannot be reached"),
        (endpoint.url.replace("//", "//me:secret@"), "plain address"),
        ("localhost", "plain address"),
    ):
        with pytest.raises(InputError, match=message):
            ask(url)


def test_a_saved_model_holds_no_key_or_address_and_contacts_only_a_named_endpoint(
    endpoint, files, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    train(
        "chat", files / "lines.csv", spec=files / "spec.json", out=tmp_path, base="m", endpoint=endpoint.url
    )
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in stored and b"127.0.0.1" not in stored
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    with pytest.raises(InputError, match="Add --endpoint"):
        Model.load(tmp_path).generate(target="high", keywords="wok")
    assert endpoint.requests == []

    model = Model.load(tmp_path, endpoint=endpoint.url)
    for target in ("high", "low"):
        model.generate(target=target, keywords="wok", n=1)
    high, low = (each["messages"][0]["content"] for each in endpoint.requests)
    assert "use: a question mark" in high and "Avoid: a question mark" in low and "- The wok" in high


def test_a_chat_model_of_format_1_opens(endpoint):
    (chat := ChatModel.load(FIXTURE)).connect(endpoint.url)
    assert chat.sample([prompt()])[0].text == "A reply"
    assert (
        endpoint.requests[0]["model"] == "m"
        and "- The barbell" in endpoint.requests[0]["messages"][0]["content"]
    )


def test_the_text_is_found_in_whatever_a_model_puts_around_it():
    rng = random.Random(0)
    for _ in range(500):
        text = " ".join(
            rng.choices(["Woks", "rule", "3", "don't", "東京", "why?", "a-b"], k=rng.randint(2, 8))
        )
        mark = rng.choice(["", '"', "**", "'"])
        before = rng.choice(["", "<think>a\nb</think>\n", "Here is one:\n\n"])
        label = rng.choice(["", "Headline: ", "**Subject line:** ", "1. ", "- "])
        assert SAY.text_in(before + label + mark + text + mark + rng.choice(["", "\n\nIt works."])) == text
        assert "\n" not in SAY.text_in("".join(rng.choices('ab "*:\n<>', k=20)))


def test_a_real_server_answers(tiny_instruct, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1"]
    with subprocess.Popen([*command, "--port", str(port := free_port())]) as server:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if server.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            samples = ask(f"http://127.0.0.1:{port}/v1", model=str(tiny_instruct))
        finally:
            server.kill()
    assert len(samples) == 3 and any(each.text for each in samples)
