"""A model at an endpoint. Its options, and whether it thinks, are learned from its answers."""

import warnings
from dataclasses import replace
from typing import NamedTuple

from causaltext.base.endpoint.choices import Choice
from causaltext.base.endpoint.connection import Connection
from causaltext.base.endpoint.dialect import Dialect, Wanted
from causaltext.base.endpoint.failures import Cause, Failure
from causaltext.base.errors import Notice

ROOMS = (0, 2000, 16_000)  # tokens to think in, each given once the one before has run out
SECONDS, THINKING_SECONDS = 180.0, 600.0
LOSSES = {"seed": "so a repeat may give other replies", "temperature": "so it samples at its own"}


class Reply(NamedTuple):
    text: str  # without reasoning
    finished: bool


class ServedModel:
    def __init__(self, name: str, url: str) -> None:
        self._name, self._connection, self._dialect = name, Connection(url), Dialect()
        self._accepted: set[object] = set()
        self._thinks: bool | None = None  # None until it shows
        self._rooms: tuple[int, ...] = ROOMS

    def replies(self, request: str, count: int, *, temperature: float, tokens: int, seed: int) -> list[Reply]:
        """Exactly `count`, however few the server gives at a time. An empty or cut-off one is unfinished.

        `tokens` is for the answer alone. It raises `Unanswered` if all would be empty.
        """
        found: list[Choice] = []
        while len(found) < count:
            answer = self._draw(request, Wanted(count - len(found), seed + len(found), temperature, tokens))
            if not isinstance(answer, Failure):
                found += answer
            elif answer.cause.is_of_one_request and any(each.text for each in found):
                found += [Choice("")] * count
            else:
                raise self._connection.error(answer)
        if not any(each.text for each in found):
            raise self._connection.error(_why_empty(found))
        hidden = self._connection.hidden
        return [Reply(hidden(each.text), bool(each.text) and not each.is_cut) for each in found[:count]]

    def _draw(self, request: str, wanted: Wanted) -> list[Choice] | Failure:
        """Some choices; or none, if the model turns out to need more room."""
        answer = self._ask(request, wanted, self._rooms[0])
        if isinstance(answer, Failure):
            return answer
        if self._thinks is None and all(each.is_cut for each in answer):
            # Reasoning that a chat template has opened looks like any other text, until it closes.
            longer = self._ask(request, replace(wanted, count=1), ROOMS[1])
            if not isinstance(longer, Failure):
                self._thinks = bool(self._thinks)
            elif not longer.cause.is_of_one_request:
                return longer
        if not (self._thinks and any(each.is_cut for each in answer)):
            return answer
        if self._rooms[1:]:
            self._rooms = self._rooms[1:]
            return [each for each in answer if not each.is_cut]
        answer = [
            replace(each, text="") if each.is_cut and not each.has_reasoned else each for each in answer
        ]
        if any(each.text for each in answer):
            return answer
        return Failure(Cause.THINKING, f"was still thinking when its context or {ROOMS[-1]:,} tokens ran out")

    def _ask(self, request: str, wanted: Wanted, room: int) -> list[Choice] | Failure:
        wanted = replace(wanted, tokens=(wanted.tokens or 0) + room, less_thinking=bool(self._thinks))
        seconds = THINKING_SECONDS if room else SECONDS
        answer = self._negotiate(request, wanted, seconds)
        if room and isinstance(answer, Failure) and answer.cause is Cause.TOO_LONG:
            answer = self._negotiate(request, replace(wanted, tokens=None), seconds)  # all that is left
        if isinstance(answer, Failure):
            if answer.cause is not Cause.THINKING:
                return answer
            answer = [Choice("", is_cut=True)]
        if any(each.has_reasoned or (each.is_cut and not each.text) for each in answer):
            self._thinks = True
        return answer

    def _negotiate(self, request: str, wanted: Wanted, seconds: float) -> list[Choice] | Failure:
        """An option is given up for good only if the request passes without it."""

        def send(dialect: Dialect) -> list[Choice] | Failure:
            return self._connection.ask(self._name, request, dict(dialect.options(wanted).values()), seconds)

        answer = send(dialect := self._dialect)
        while isinstance(answer, Failure) and answer.cause in (Cause.REJECTED, Cause.SERVER):
            if not (following := dialect.after(answer, wanted)):
                break
            answer = send(dialect := following)
        suspects = [option for option, mark in _marks(dialect, wanted).items() if mark not in self._accepted]
        for plainer in dialect.without_some(suspects):
            if not (isinstance(answer, Failure) and answer.cause is Cause.REJECTED):
                break
            answer = send(dialect := plainer)
        if not isinstance(answer, Failure):
            self._adopt(dialect, wanted)
        return answer

    def _adopt(self, dialect: Dialect, wanted: Wanted) -> None:
        for option, loss in LOSSES.items():
            if dialect.forms[option] != self._dialect.forms[option]:
                warnings.warn(f"{self._name!r} refuses the {option}, {loss}.", Notice, stacklevel=2)
        self._dialect = dialect
        self._accepted.update(_marks(dialect, wanted).values())


def _marks(dialect: Dialect, wanted: Wanted) -> dict[str, object]:
    """What it proves of each option that a request passes. Of `n`, it proves only that number."""
    return {option: pair if option == "n" else pair[0] for option, pair in dialect.options(wanted).items()}


def _why_empty(choices: list[Choice]) -> Failure:
    if refusals := [each.refusal for each in choices if each.refusal is not None]:
        return Failure(Cause.DECLINED, "refused to answer", max(refusals, key=len))
    if any(each.has_reasoned for each in choices):
        return Failure(Cause.THINKING, "gave reasoning and no answer")
    return Failure(Cause.EMPTY, "gave only empty replies")
