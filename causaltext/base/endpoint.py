"""Asking an OpenAI-compatible server for replies. Its client library retries, with pauses, what may pass."""

import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from causaltext.base.errors import InputError

KEY = "OPENAI_API_KEY"
SECONDS, CONNECT_SECONDS, RETRIES = 180.0, 5.0, 2
MOST_CHOICES = 8  # in one request


class Reply(NamedTuple):
    text: str
    finished: bool


class Endpoint:
    def __init__(self, url: str) -> None:
        import openai

        try:
            parts = urlsplit(url)
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if not is_usable or not url.isprintable() or parts.username or parts.password or parts.query:
            raise InputError(
                f"--endpoint must be a plain address, such as http://localhost:11434/v1. A key goes in {KEY}."
            )
        self._url, self._key, self._is_strict = url, os.environ.get(KEY, "").strip(), False
        self._has_answered = False
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY} holds a character that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            max_retries=RETRIES,
            timeout=openai.Timeout(SECONDS, connect=CONNECT_SECONDS),
            # A redirect would send the texts to an address that the user has not named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def replies(
        self, model: str, request: str, count: int, *, temperature: float, tokens: int, seed: int
    ) -> list[Reply]:
        """Exactly `count`, however few the server gives at a time. An empty or cut-off one is unfinished."""
        found: list[Reply] = []
        while len(found) < count:
            options = {"n": min(count - len(found), MOST_CHOICES), "seed": seed + len(found)}
            choices = self._ask(model, request, {**options, "temperature": temperature, "max_tokens": tokens})
            found += choices or [Reply("", finished=False)]
        return found[:count]

    def _ask(self, model: str, request: str, options: dict[str, Any]) -> list[Reply]:
        import openai

        try:
            reply = self._client.chat.completions.create(
                model=model,
                messages=[{"role": "user", "content": request}],
                **({} if self._is_strict else options),
            )
            self._has_answered = True
            texts = [(each.message.content or "", each.finish_reason) for each in reply.choices]
            return [
                Reply(self._hidden(text), bool(text.strip()) and end not in ("length", "content_filter"))
                for text, end in texts
            ]
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and self._has_answered:
                return []  # it is this request that was refused, as by a content filter
            if error.status_code in (400, 422) and not self._is_strict:
                self._is_strict = True  # some servers refuse an option where others would ignore it
                return self._ask(model, request, options)
            problem = f"answered {error.status_code} ({self._hidden(error.message)[:200]}). "
            problem += _REMEDIES.get(error.status_code, "Check the server's log and the model's name.")
        except openai.APITimeoutError:
            problem = "did not answer in time. Check that it is running, or choose a smaller model."
        except openai.APIConnectionError:
            problem = "cannot be reached. Start the server, or check the address."
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            problem = "did not answer as a chat endpoint does. Its address usually ends in /v1."
        raise InputError(
            f"The endpoint {self._hidden(self._url)} {problem}"
        )  # unchained: a cause may hold the key

    def _hidden(self, text: str) -> str:
        """A stand-in for a key, such as "x", is no secret, and occurs in ordinary words."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text.strip()


_REMEDIES = {
    **dict.fromkeys((401, 403), f"Set {KEY} to a key that it accepts."),
    **dict.fromkeys((301, 302, 307, 308), "It redirects, so give the final address."),
    404: "Check the model's name, and that the address ends in /v1.",
    429: "That is its rate limit, even after pauses. Wait, and repeat the command.",
}
