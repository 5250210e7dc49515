"""The answers in a chat completion, apart from the reasoning and the refusals that come in their place."""

import re
from dataclasses import dataclass
from typing import Any

from causaltext.base.endpoint.failures import Cause, Failure

_OPENING = re.compile(r"<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis")
_CLOSING = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>")
# Narrow, because "I Can't Help Laughing" is a headline.
_REFUSAL = re.compile(
    r"(?i)(?:(?:I['\u2019]m |I am )?sorry, (?:but )?)?I (?:can['\u2019]t|cannot|won['\u2019]t) "
    r"(?:help|assist|comply|fulfill?)(?: you)?(?: with)? (?:that|this|your)(?: request)?\."
)


@dataclass(frozen=True)
class Choice:
    text: str
    is_cut: bool = False  # by the limit on tokens
    has_reasoned: bool = False
    refusal: str | None = None


def without_reasoning(text: str) -> str:
    """A chat template may open the reasoning itself, and a limit may cut it before it closes."""
    return _OPENING.split(_CLOSING.split(text)[-1])[0].strip()


def choices_in(body: Any) -> list[Choice] | Failure:
    match body:
        case {"choices": [*choices]} if all(map(_is_choice, choices)):
            return list(map(_choice, choices)) or [Choice("")]
    return Failure(Cause.NOT_CHAT, "answered without a message")


def _is_choice(choice: Any) -> bool:
    """One that a filter or an error has stopped may have no message."""
    return isinstance(choice, dict) and (
        isinstance(choice.get("message"), dict) or choice.get("finish_reason") in ("content_filter", "error")
    )


def _choice(choice: dict[str, Any]) -> Choice:
    message, end = choice.get("message") or {}, choice.get("finish_reason")
    content = message.get("content")
    whole, refusal = _parts(content, "text"), message.get("refusal") or _parts(content, "refusal")
    text = without_reasoning(whole)
    if refusal or end in ("content_filter", "refusal") or _REFUSAL.match(text):
        return Choice("", refusal=str(refusal or (text if _REFUSAL.match(text) else "")))
    if end == "error" or choice.get("error"):
        return Choice("")
    apart = message.get("reasoning") or message.get("reasoning_content") or _parts(content, "thinking")
    return Choice(text, end in ("length", "model_length"), bool(apart) or text != whole.strip())


def _parts(content: Any, kind: str) -> str:
    """Content is a text, or a list of parts, each of which holds its value under the name of its kind."""
    parts = content if isinstance(content, list) else [content]
    typed = ({"type": "text", "text": part} if isinstance(part, str) else part for part in parts)
    return "".join(
        str(part.get(kind) or "") for part in typed if isinstance(part, dict) and part.get("type") == kind
    )
