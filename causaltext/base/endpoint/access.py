"""Which secrets a server is sent. OpenAI's go only to OpenAI, and no key crosses a network unencrypted."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import SplitResult, urlsplit

from causaltext.base.errors import InputError

OWN_KEY, OPENAI_KEY = "CAUSALTEXT_API_KEY", "OPENAI_API_KEY"
OPENAI_HOST = "api.openai.com"  # its regions are subdomains
SHORTEST_SECRET = 8  # a stand-in for a key, such as "x", occurs in ordinary words


@dataclass(frozen=True)
class Access:
    url: str
    is_openai: bool
    is_plain: bool  # http, and not https
    is_local: bool
    key: str = field(repr=False)  # to send, or empty

    @property
    def remedy(self) -> str:
        """For a server that denies access."""
        if self.is_plain and not self.is_local:
            return (
                f"{OWN_KEY} is never sent to another machine over plain http. Use the server's https "
                "address, or a tunnel to localhost."
            )
        if self.key:
            name = OPENAI_KEY if self.is_openai else OWN_KEY
            return f"Check that the key in {name} is for this server, and may use this model."
        aside = f" {OPENAI_KEY} is sent only to OpenAI." if os.environ.get(OPENAI_KEY) else ""
        return f"Set {OWN_KEY} to a key that it accepts.{aside}"

    def hidden(self, text: str) -> str:
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_SECRET else text

    def restrict(self, request: Any) -> None:
        """The last step before a request leaves.

        OpenAI's library takes headers of any name from the environment, and more with each release. So
        another server's headers are written anew, and not filtered.
        """
        if self.is_openai:
            return
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "causaltext",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.read())),
            }
        )
        if self.key:
            request.headers["Authorization"] = f"Bearer {self.key}"


def access_to(url: str) -> Access:
    """It contacts nothing."""
    parts = _split(url)
    host, is_plain = (parts.hostname or "").removesuffix("."), parts.scheme == "http"
    is_openai, is_local = f".{host}".endswith(f".{OPENAI_HOST}"), _is_local(host)
    if is_openai and (is_plain or parts.port not in (None, 443)):
        raise InputError(f"OpenAI is reached only over https. Give --endpoint https://{host}/v1.")
    name = OPENAI_KEY if is_openai else OWN_KEY
    key = "" if is_plain and not is_local else os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name} holds a character that no key has. Set it again.")
    if is_openai and not key:
        raise InputError(f"OpenAI needs a key. Set {OPENAI_KEY}.")
    return Access(url, is_openai, is_plain, is_local, key)


def _split(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        has_extras = "@" in parts.netloc or set(url) & set("?#\\ ") or not url.isprintable()
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not has_extras:
            return parts
    raise InputError(
        f"--endpoint must be a plain address, such as http://localhost:11434/v1. A key goes in {OWN_KEY}, "
        f"or for OpenAI in {OPENAI_KEY}."
    )


def _is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address
