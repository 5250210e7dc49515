import os
import socket
from functools import partial

import httpx2
import openai
import pytest
from chat_mock import completion, error, serving

from causaltext import InputError
from causaltext.base.endpoint.served_model import ServedModel

OWN = "own-key-0123456789"
OF_OPENAI = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-organization",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_WEBHOOK_SECRET": "secret-webhook",
    "OPENAI_CUSTOM_HEADERS": "X-Team: secret-team\nUser-Agent: secret-agent",
}


def ask(url):
    return ServedModel("m", url).replies("Write.", 1, temperature=1, tokens=9, seed=0)


@pytest.fixture(autouse=True)
def secrets(endpoint, monkeypatch):
    for name, value in {**OF_OPENAI, "CAUSALTEXT_API_KEY": OWN}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def sent(monkeypatch):
    """The headers of requests to any host. None leaves the process, and one without a key is denied."""
    headers = []

    def answer(request):
        headers.append(dict(request.headers))
        status, body = completion("A reply") if "authorization" in request.headers else error(401, "No key")
        return httpx2.Response(status, json=body)

    client = partial(openai.DefaultHttpxClient, transport=httpx2.MockTransport(answer))
    monkeypatch.setattr(openai, "DefaultHttpxClient", client)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("A request left the process."))
    return headers


@pytest.mark.parametrize("host", ["api.openai.com", "eu.api.openai.com", "API.OpenAI.com:443"])
def test_openai_gets_its_own_settings_and_not_our_key(sent, host):
    ask(f"https://{host}/v1")
    [headers] = sent
    assert headers["authorization"] == "Bearer secret-key" and OWN not in str(headers)
    assert {"secret-organization", "secret-project", "secret-team"} <= set(headers.values())


@pytest.mark.parametrize(
    "url",
    [
        "https://models.invalid/v1",
        "https://api.openai.com.invalid/v1",
        "https://models.invalid/api.openai.com",
        "http://localhost:8080/v1",
        "http://[::1]:8080/v1",
    ],
)
def test_another_server_gets_our_key_and_nothing_of_openai(sent, monkeypatch, url):
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "Authorization: secret\nHost: secret\nAccept: secret\nX: secret"
    )
    ask(url)
    assert sent[0]["authorization"] == f"Bearer {OWN}" and "secret" not in str(sent)


def test_on_the_wire_a_server_without_our_key_gets_none_and_its_denial_says_which_to_set(
    endpoint, monkeypatch
):
    monkeypatch.delenv("CAUSALTEXT_API_KEY")
    endpoint.statuses = [401]
    with pytest.raises(InputError, match=r"Set CAUSALTEXT_API_KEY.*OPENAI_API_KEY is sent only to OpenAI"):
        ask(endpoint.url)
    assert "Authorization" not in endpoint.headers[0] and "secret" not in str(endpoint.headers[0])


def test_no_key_goes_to_another_machine_over_plain_http(sent):
    with pytest.raises(InputError, match="never sent to another machine over plain http"):
        ask("http://models.invalid/v1")
    assert OWN not in str(sent) and "secret" not in str(sent)
    assert ask("https://models.invalid/v1")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://api.openai.com/v1", "only over https"),
        ("https://api.openai.com:8443/v1", "only over https"),
        ("https://api.openai.com@models.invalid/v1", "plain address"),
        ("https://models.invalid\\.api.openai.com/v1", "plain address"),
        ("https://me:secret@models.invalid/v1", "plain address"),
        ("https://models.invalid/v1?key=secret", "plain address"),
        ("https://models.invalid:port/v1", "plain address"),
        ("localhost", "plain address"),
    ],
)
def test_a_doubtful_address_is_sent_nothing(sent, url, message):
    with pytest.raises(InputError, match=message) as raised:
        ask(url)
    assert not sent and "secret" not in str(raised.value)


def test_openai_is_sent_no_text_without_its_key(sent, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        ask("https://api.openai.com/v1")
    assert not sent


def test_a_proxy_does_not_see_what_is_meant_for_this_machine(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        ask(endpoint.url)
        assert endpoint.requests and not proxy.requests
        httpx2.post(endpoint.url, json={"messages": []})
        assert proxy.requests


def test_a_key_that_a_server_repeats_is_never_shown(endpoint):
    endpoint.replies = [f"Your key is {OWN}"]
    assert ask(endpoint.url)[0].text == "Your key is [key]"
    endpoint.rule = lambda _: error(401, "x" * 290 + OWN)
    with pytest.raises(InputError, match="the key in CAUSALTEXT_API_KEY") as raised:
        ask(endpoint.url)
    assert OWN[:8] not in str(raised.value) and raised.value.__context__ is None


def test_the_page_refuses_an_address_with_a_password_before_any_job_stores_it(cli, tmp_path):
    shown = cli("serve", tmp_path, "--no-browser", "--model", "m", "--endpoint", "http://me:pw@localhost/v1")
    assert shown.status == 2 and "plain address" in shown.err
