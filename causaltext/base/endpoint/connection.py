"""One request to a server. OpenAI's library retries, with pauses, what may pass."""

import json
import ssl
from typing import Any

from causaltext.base.endpoint.access import access_to
from causaltext.base.endpoint.choices import Choice, choices_in
from causaltext.base.endpoint.failures import Cause, Failure, Unanswered, failure_in
from causaltext.base.errors import InputError

CONNECT_SECONDS, RETRIES = 5.0, 2
MOST_QUOTED = 300  # characters of a server's message


class Connection:
    def __init__(self, url: str) -> None:
        import openai

        self._access = access = access_to(url)
        self._client = openai.OpenAI(
            base_url=url,
            api_key=access.key or "none",
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,  # the texts would go to an address that the user has not named
                trust_env=not (access.is_local and access.is_plain),  # a proxy would read them, and the key
                event_hooks={"request": [access.restrict], "response": [_steer_retries]},
            ),
        )

    def ask(
        self, model: str, request: str, options: dict[str, Any], seconds: float
    ) -> list[Choice] | Failure:
        import openai

        body = {"model": model, "messages": [{"role": "user", "content": request}], **options}
        timeout = openai.Timeout(seconds, connect=CONNECT_SECONDS)
        try:
            text = self._client.post(
                "/chat/completions", cast_to=str, body=body, options={"timeout": timeout}
            )
            return choices_in(_parsed(text))
        except openai.APIStatusError as error:
            status = error.response.extensions.get("status_as_sent", error.status_code)
            return failure_in(status, _parsed(error.response.text)) or choices_in(None)
        except openai.APIConnectionError as error:
            problem = _why_unreached(error, seconds)
        except UnicodeError:
            problem = "was sent nothing: the text or an OPENAI_ variable has a character that cannot be sent."
        raise InputError(self._about(problem))  # unchained: a cause may hold the key

    def error(self, failure: Failure) -> InputError:
        said = " ".join(self.hidden(failure.said).split())
        quoted = f" ({said[:MOST_QUOTED]}{'…' * (len(said) > MOST_QUOTED)})" if said else ""
        remedy = self._access.remedy if failure.cause is Cause.ACCESS else failure.cause.value
        kind = Unanswered if failure.cause.is_of_one_request else InputError
        return kind(self._about(f"{failure.event}{quoted}. {remedy}"))

    def hidden(self, text: str) -> str:
        return self._access.hidden(text)

    def _about(self, problem: str) -> str:
        return self.hidden(f"The endpoint {self._access.url} {problem}")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _steer_retries(response: Any) -> None:
    """The library goes by the status, so it would miss an error inside a 200 and wait for spent credit."""
    response.read()
    if failure := failure_in(response.status_code, _parsed(response.text)):
        response.extensions["status_as_sent"], response.status_code = response.status_code, failure.status
        if failure.cause not in (Cause.RATE, Cause.SERVER):
            response.headers["x-should-retry"] = "false"


def _why_unreached(error: BaseException, seconds: float) -> str:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    names = {type(cause).__name__ for cause in causes}  # the library's releases differ in their HTTP client
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return (
            "has a certificate that is not trusted. Check the address, or name its issuer in SSL_CERT_FILE."
        )
    if names & {"ReadTimeout", "WriteTimeout"}:
        return f"did not answer in {seconds:g} seconds. Use a smaller model, or one that thinks less."
    if "SSLError" in names:
        return "does not speak https. A server on your own machine usually has an http:// address."
    if names & {"RemoteProtocolError", "ReadError", "WriteError"}:
        return "broke off the connection. Check the server's log, and whether its address is http or https."
    if "LocalProtocolError" in names:
        return "was sent nothing, because a header is malformed. Check OPENAI_CUSTOM_HEADERS."
    return "cannot be reached. Start the server, or check the address and any proxy."
