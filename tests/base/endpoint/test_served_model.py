import pytest
from chat_mock import completion, error, free_port

from causaltext import InputError
from causaltext.base.endpoint import connection, served_model
from causaltext.base.endpoint.failures import Unanswered
from causaltext.base.endpoint.served_model import Reply, ServedModel
from causaltext.base.errors import Notice

WOK = Reply("A wok", finished=True)
OPTIONS = {"n", "seed", "temperature", "max_tokens"}


@pytest.fixture
def ask(endpoint):
    model, endpoint.replies = ServedModel("m", endpoint.url), [WOK.text]
    return lambda count=2: model.replies("Write.", count, temperature=0.7, tokens=100, seed=0)


def options(request):
    return set(request) - {"model", "messages"}


def test_a_server_that_takes_everything_is_asked_once(endpoint, ask):
    assert ask(8) == [WOK] * 8 and list(map(options, endpoint.requests)) == [OPTIONS]


@pytest.mark.parametrize(
    ("slots", "refusal"),
    [
        (4, error(400, "n_cmpl cannot be greater than the number of slots, please increase -np")),
        (1, error(400, "'n' : number must be at most 1")),
        (1, error(500, "Only one completion choice is allowed")),
    ],
)
def test_too_large_an_n_shrinks_and_the_other_options_stay(endpoint, ask, slots, refusal):
    ask(1)
    endpoint.rule = lambda request: refusal if request.get("n", 1) > slots else None
    assert ask(8) == [WOK] * 8
    endpoint.requests.clear()
    ask(8)
    assert len(endpoint.requests) == 8 // slots and options(endpoint.requests[0]) >= OPTIONS - {"n"}


def test_a_reasoning_model_of_openai_keeps_every_option_that_it_takes(endpoint, ask):
    def rule(request):
        if "max_tokens" in request:
            return error(400, "Unsupported parameter. Use 'max_completion_tokens'.", param="max_tokens")
        if "temperature" in request:
            return error(400, "Only the default (1) value is supported.", param="temperature")
        if request.get("reasoning_effort") == "none":
            return error(400, "Unsupported value: 'none'.", param="reasoning_effort")
        if request["max_completion_tokens"] < 500:
            return error(
                400, "Could not finish the message because max_tokens or model output limit was reached."
            )

    endpoint.rule = rule
    with pytest.warns(Notice, match="refuses the temperature"):
        assert ask() == [WOK] * 2
    endpoint.requests.clear()
    ask()
    [request] = endpoint.requests
    assert options(request) == {"n", "seed", "max_completion_tokens", "reasoning_effort"}
    assert request["reasoning_effort"] == "low"


@pytest.mark.filterwarnings("ignore::causaltext.base.errors.Notice")
@pytest.mark.parametrize("refused", [{"n"}, {"seed"}, {"max_tokens"}, {"temperature", "seed"}, OPTIONS])
def test_a_server_that_does_not_say_what_it_refuses_loses_only_that(endpoint, ask, refused):
    endpoint.rule = lambda request: error(422, "Bad request") if refused & set(request) else None
    assert ask() == [WOK] * 2 and options(endpoint.requests[-1]) == OPTIONS - refused


def test_a_request_that_is_rejected_for_itself_costs_no_option(endpoint, ask):
    endpoint.statuses = [400] * 16
    with pytest.raises(Unanswered, match="whatever the options"):
        ask()
    assert ask() == [WOK] * 2 and options(endpoint.requests[-1]) == OPTIONS
    endpoint.statuses = [400]
    with pytest.raises(Unanswered):
        ask()


THINKERS = {
    "hidden": (completion("", "length"), completion("A wok")),
    "apart": (completion(None, "length", reasoning_content="Hm"), completion("A wok", reasoning="Hm")),
    "in tags": (completion("<think>Hm", "length"), completion("<think>Hm</think>\nA wok")),
    "opened by the template": (completion("Okay, the user", "length"), completion("Okay.\n</think>\nA wok")),
    "in brackets": (completion("[THINK]Hm", "length"), completion("[THINK]Hm[/THINK]A wok")),
    "in parts": (
        completion([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}], "length"),
        completion([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "A wok"}]),
    ),
}


@pytest.mark.parametrize("kind", THINKERS)
def test_a_model_that_thinks_gets_room_and_only_its_answer_is_read(endpoint, ask, kind):
    cut, whole = THINKERS[kind]
    endpoint.rule = lambda request: cut if request["max_tokens"] < 900 else whole
    assert ask() == [WOK] * 2
    endpoint.requests.clear()
    assert ask(1) == [WOK] and len(endpoint.requests) == 1
    endpoint.rule = lambda request: cut if request["max_tokens"] < 9000 else whole
    assert ask(1) == [WOK]
    endpoint.rule = lambda _: cut
    with pytest.raises(Unanswered, match=r"still thinking.*Turn its thinking off"):
        ask()


def test_a_model_that_only_rambles_gets_room_once(endpoint, ask):
    endpoint.replies = [("A wok and", "length")]
    assert ask() + ask() == [Reply("A wok and", finished=False)] * 4
    assert [request["max_tokens"] for request in endpoint.requests] == [100, 2100, 100]


def test_room_that_a_small_context_lacks_becomes_all_that_is_left(endpoint, ask):
    too_large = error(400, "'max_tokens' or 'max_completion_tokens' is too large: 2100.")
    endpoint.rule = lambda request: {100: completion("", "length"), 2100: too_large}.get(
        request.get("max_tokens")
    )
    assert ask() == [WOK] * 2


@pytest.mark.parametrize("text", ["I Can't Help Laughing At This Wok", "Sorry, I can't stop. Think again"])
def test_a_headline_that_resembles_a_refusal_is_kept(endpoint, ask, text):
    endpoint.replies = [[{"type": "text", "text": text[:5]}, {"type": "text", "text": text[5:]}]]
    assert ask(1) == [Reply(text, finished=True)]


def test_one_refusal_among_answers_is_only_unfinished(endpoint, ask):
    endpoint.replies = [("Half a", "content_filter"), WOK.text]
    assert ask() == [Reply("", finished=False), WOK]


@pytest.mark.parametrize("failure", [error(429, "Slow"), error(503, "Loading"), error(200, "Down", code=502)])
def test_a_passing_failure_is_tried_again(endpoint, ask, failure):
    endpoint.rule = lambda _: failure if len(endpoint.requests) == 1 else None
    assert ask() == [WOK] * 2


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (error(429, "Check your plan", type="insufficient_quota"), "Check your plan.*Add credit", 1),
        (error(429, "No", code="project_spend_limit_exceeded"), "Add credit", 1),
        (error(402, "Pay"), "Add credit", 1),
        (error(400, "Your credit balance is too low"), "Add credit", 1),
        (error(200, "Pay", code=402), "reported an error.*Add credit", 1),
        (error(429, "See /billing", code="rate_limit_exceeded"), "rate limit.*Wait", 3),
        ((400, [{"error": {"message": "API key not valid"}}]), "Set CAUSALTEXT_API_KEY", 1),
        (error(404, "No such model"), "model's name", 1),
        ((307, ""), "redirects", 1),
        ((502, "<html>Bad gateway</html>"), r"answered 502\. The fault is the server's", 3),
        ((200, {"error": "Out of memory"}), r"reported an error \(Out of memory\)", 3),
        ((200, {"choices": [{"error": {"message": "Lost"}}]}), r"reported an error \(Lost\)", 3),
        (completion("Half a", "error"), "reported an error", 3),
        ((200, "<html>Welcome</html>"), "ends in /v1", 1),
        ((200, {"choices": [{"text": "A wok"}]}), "ends in /v1", 1),
    ],
)
def test_a_failure_of_the_server_has_its_own_remedy_and_is_retried_only_if_it_may_pass(
    endpoint, ask, answer, message, requests
):
    endpoint.rule = lambda _: answer
    with pytest.raises(InputError, match=message) as raised:
        ask()
    assert len(endpoint.requests) == requests and not isinstance(raised.value, Unanswered)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (completion(None, refusal="Not that."), r"refused to answer \(Not that"),
        (completion([{"type": "refusal", "refusal": "Not that."}]), r"refused to answer \(Not that"),
        (completion("I'm sorry, but I can't help with that."), "refused to answer"),
        ((200, {"choices": [{"finish_reason": "content_filter"}]}), "content filter"),
        (error(403, "Your input was flagged"), "content filter"),
        (error(400, "request (4031 tokens) exceeds the available context size"), "context is too small"),
        (completion("", reasoning="Hm"), "reasoning and no answer"),
        (completion(" "), "only empty replies"),
        ((200, {"choices": []}), "only empty replies"),
    ],
)
def test_a_failure_of_one_request_has_its_own_remedy(endpoint, ask, answer, message):
    endpoint.rule = lambda _: answer
    with pytest.raises(Unanswered, match=message):
        ask(1)
    assert len(endpoint.requests) == 1


def test_a_slow_or_dead_server_and_a_wrong_scheme_are_told_apart(endpoint, monkeypatch):
    monkeypatch.setattr(served_model, "SECONDS", 0.5)
    monkeypatch.setattr(connection, "RETRIES", 0)
    endpoint.stalls = True
    for url, message in (
        (endpoint.url, "did not answer in 0.5 seconds"),
        (f"http://127.0.0.1:{free_port()}/v1", "cannot be reached"),
        (endpoint.url.replace("http", "https"), "does not speak https|http or https"),
    ):
        with pytest.raises(InputError, match=message):
            ServedModel("m", url).replies("Write.", 1, temperature=1, tokens=9, seed=0)
