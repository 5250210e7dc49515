"""Against a real server: CAUSALTEXT_LLAMA_SERVER names the program, and CAUSALTEXT_GGUF a chat model."""

import os
import subprocess
import time
from contextlib import suppress

import httpx2
import pytest
from chat_mock import free_port

from causaltext import InputError
from causaltext.base.endpoint.failures import Unanswered
from causaltext.base.endpoint.served_model import ServedModel

PROGRAM, MODEL = os.environ.get("CAUSALTEXT_LLAMA_SERVER"), os.environ.get("CAUSALTEXT_GGUF")
KEY, REQUEST = "made-up-key-0123456789", "Write one short headline about a wok."
pytestmark = pytest.mark.skipif(
    not (PROGRAM and MODEL), reason="needs CAUSALTEXT_LLAMA_SERVER and CAUSALTEXT_GGUF"
)


@pytest.fixture(scope="module")
def url():
    root = f"http://127.0.0.1:{(port := free_port())}"
    options = f"--host 127.0.0.1 --port {port} --parallel 2 --ctx-size 1024 --threads 1 --api-key {KEY}"
    with subprocess.Popen([PROGRAM, "--model", MODEL, *options.split()]) as server:
        try:
            for _ in range(300):
                with suppress(httpx2.TransportError):
                    if server.poll() is not None or httpx2.get(f"{root}/health", trust_env=False).is_success:
                        break
                time.sleep(0.2)
            yield f"{root}/v1"
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("CAUSALTEXT_API_KEY", KEY)


def ask(url, request=REQUEST, count=1, temperature=1.0, tokens=30):
    replies = ServedModel("m", url).replies(request, count, temperature=temperature, tokens=tokens, seed=0)
    return [reply.text for reply in replies]


def test_more_replies_than_slots_come_with_the_temperature_and_the_limit_still_heeded(url):
    body = {"messages": [{"role": "user", "content": REQUEST}], "n": 5}
    headers = {"Authorization": f"Bearer {KEY}"}
    assert (
        httpx2.post(f"{url}/chat/completions", json=body, headers=headers, trust_env=False).status_code == 400
    )
    varied, greedy = ask(url, count=5), ask(url, count=5, temperature=0, tokens=3)
    assert len(set(varied)) > 3 and len(set(greedy)) == 1 and 0 < len(greedy[0].split()) <= 3


def test_a_text_beyond_the_context_is_told_so(url):
    with pytest.raises(Unanswered, match="context is too small"):
        ask(url, "wok " * 1000)


def test_the_right_key_in_the_variable_of_openai_does_not_reach_it(url, monkeypatch):
    monkeypatch.delenv("CAUSALTEXT_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(InputError, match=r"answered 401.*Set CAUSALTEXT_API_KEY"):
        ask(url)


def test_a_wrong_path_is_told_so(url):
    with pytest.raises(InputError, match="ends in /v1"):
        ask(f"{url}/chat/completions")
