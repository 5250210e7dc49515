import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from chat_mock import completion, free_port
from tiny import prompt

from causaltext import InputError
from causaltext.base.errors import Notice
from causaltext_generators import Model, train
from causaltext_generators.adapters.chat.adapter import ChatModel
from causaltext_generators.data.instructions import Instructions

SAY = Instructions(kind="headline", words=8, helps=(), hurts=(), examples={})
KEY = "made-up-key-0123456789"
FIXTURE = Path(__file__).parents[2] / "fixtures" / "chat_v1"


def ask(url, count=3, model="any"):
    (chat := ChatModel(model, SAY)).connect(url)
    return chat.sample([prompt()] * count)


def test_a_server_that_ignores_n_is_asked_until_there_are_enough(endpoint):
    endpoint.replies, endpoint.most = ["One", "Two", "Three"], 1
    assert [each.text for each in ask(endpoint.url)] == endpoint.replies
    assert len({each["seed"] for each in endpoint.requests}) == 3


def test_an_empty_or_cut_off_reply_is_unfinished(endpoint):
    endpoint.replies = [None, ("A wok th", "length"), "A wok"]
    assert [each.finished for each in ask(endpoint.url)] == [False, False, True]


def test_a_refusal_stops_a_model_that_has_written_nothing_and_later_only_warns(endpoint):
    (chat := ChatModel("m", SAY)).connect(endpoint.url)
    refusing, answering = lambda _: completion(None, refusal="Not that."), endpoint.rule
    endpoint.rule = refusing
    with pytest.raises(InputError, match="refused to answer"):
        chat.sample([prompt()])
    endpoint.rule = answering
    assert chat.sample([prompt()])[0].finished
    endpoint.rule = refusing
    with pytest.warns(Notice, match="refused to answer"):
        assert not chat.sample([prompt()])[0].finished


def test_a_model_that_never_stops_is_named_as_the_cause(endpoint):
    endpoint.replies = [("A wok and a", "length")]
    with pytest.warns(Notice, match="'any' ran past 92 tokens"):
        assert [each.text for each in ask(endpoint.url)] == ["A wok and a"] * 3


def test_a_command_prints_what_the_endpoint_refused_as_its_own_warning(cli, meaning_run, endpoint):
    endpoint.rule = lambda request: (400, "Unknown field: seed") if "seed" in request else None
    story = "A study of 40 banks found that mortgages have become far more expensive this year."
    shown = cli("write", meaning_run, "--story", story, "--model", "m", "--endpoint", endpoint.url)
    assert (
        shown.err.splitlines().count("Warning: 'm' refuses the seed, so a repeat may give other replies.")
        == 1
    )


def test_a_saved_model_holds_no_key_or_address_and_contacts_only_a_named_endpoint(
    endpoint, files, tmp_path, monkeypatch
):
    monkeypatch.setenv("CAUSALTEXT_API_KEY", KEY)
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
    monkeypatch.delenv("CAUSALTEXT_API_KEY", raising=False)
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
