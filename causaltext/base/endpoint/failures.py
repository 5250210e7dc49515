"""Why a server gave no answer, and what to do about it. A status alone does not tell."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Any

from causaltext.base.errors import InputError


class Unanswered(InputError):
    """One request got no answer. The server works, and may answer another."""


class Cause(Enum):
    """Each value is the remedy."""

    QUOTA = "The account's credit or quota is spent. Add credit, or raise its limit."
    RATE = "That is its rate limit, even after pauses. Wait and repeat the command, or raise the limit."
    ACCESS = ""  # it depends on which key was sent
    REDIRECT = "It redirects, so give the final address."
    NOT_FOUND = "Check the model's name, and that the address ends in /v1."
    SERVER = "The fault is the server's. Check its log or status page, and repeat the command."
    NOT_CHAT = "That is no chat endpoint's answer. Its address usually ends in /v1."
    TOO_LONG = "The model's context is too small. Start the server with a larger one, or use another model."
    DECLINED = "The model or its content filter declines this subject. Use another model or server for it."
    THINKING = "Turn its thinking off at the server, or use a model that thinks less."
    EMPTY = "Check that it is a chat model, and the server's log."
    REJECTED = "It rejects the request whatever the options. Check the model's name, and the server's log."

    @property
    def is_of_one_request(self) -> bool:
        return self in (Cause.TOO_LONG, Cause.DECLINED, Cause.THINKING, Cause.EMPTY, Cause.REJECTED)


@dataclass(frozen=True)
class Failure:
    cause: Cause
    event: str  # follows "The endpoint"
    said: str = ""  # by the server
    status: int = 200  # that the answer had, or should have had
    parameter: str = ""  # that the server blames


_SIGNS = {
    Cause.QUOTA: r"insufficient.(quota|credit|balance|funds)|credit.balance|(spend|usage)_limit|billing_"
    r"|budget.exceeded",
    Cause.THINKING: r"output limit was reached",
    Cause.TOO_LONG: r"context.(length|size|window)|maximum model length|(prompt|input) is too long"
    r"|tokens'? is too large",
    Cause.DECLINED: r"content.(filter|policy|management)|moderation|flagged",
}


def failure_in(status: int, body: Any) -> Failure | None:
    """`body` is the answer's JSON, or else its text. A gateway may report an error under a status of 200."""
    error = _error_in(body)
    if status < 300 and not error:
        return None
    error = error or body
    fields = error if isinstance(error, dict) else {"message": error}
    said = str(fields.get("message") or fields.get("detail") or error or "")
    event = f"answered {status}"
    if status < 300:
        code = str(fields.get("code"))
        event, status = "reported an error", int(code) if re.fullmatch(r"[45]\d\d", code) else 500
    cause = _cause(status, f"{fields.get('type')} {fields.get('code')} {said}")
    is_page = said.lstrip().startswith("<")
    return Failure(cause, event, "" if is_page else said, status, str(fields.get("param") or ""))


def _error_in(body: Any) -> Any:
    match body:
        case [first]:
            return _error_in(first)
        case {"error": error} if error:
            return error
        case {"object": "error"}:
            return body
        case {"choices": [*choices]} if choices and all(map(_error_in, choices)):
            return _error_in(choices[0])
        case {"finish_reason": "error"}:
            return "the model stopped with an error"
    return None


def _cause(status: int, words: str) -> Cause:
    if status < 400:
        return Cause.REDIRECT
    for cause, sign in _SIGNS.items():
        if re.search(sign, words, re.IGNORECASE):
            return cause
    if status == 429 or "rate_limit" in words:
        return Cause.RATE
    if status in (401, 403) or re.search(r"(?i)api.key", words):
        return Cause.ACCESS
    if status in (404, 405) or re.search(r"(?i)model_not_found|invalid.model|not a valid model", words):
        return Cause.NOT_FOUND
    by_status = {400: Cause.REJECTED, 402: Cause.QUOTA, 413: Cause.TOO_LONG, 422: Cause.REJECTED}
    return by_status.get(status, Cause.SERVER)
