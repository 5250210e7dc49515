"""The one error that means "the input is wrong", its warning, and help for wording them."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message gives the cause, the place and the remedy."""


class Notice(UserWarning):
    """A warning for the user, from work that has no result to carry it. Commands print it as their own."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or lists them when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    shown = [repr(candidate[:60]) for candidate in list(by_folded.values())[:30]]
    return f"Choose from {', '.join(shown)}{', ...' if len(by_folded) > len(shown) else '.'}"


def check_among(names: Iterable[str], known: Collection[str], complaint: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"{complaint} {name!r}. {did_you_mean(name, known) if known else 'It is empty.'}"
            )


def check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, count: int, least: int = 1) -> None:
    if not isinstance(count, Integral) or count < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {count!r}.")


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or not 0 <= seed < 2**31:
        raise InputError(f"seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
