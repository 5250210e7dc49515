"""Concepts that the user names: each is a description, and perhaps some examples."""

import json
import math
import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from causaltext.base.errors import InputError
from causaltext.base.records import Record
from causaltext.features.tagging import is_known_word

MIN_EXAMPLES, MAX_EXAMPLES, MAX_CHARACTERS = 2, 1000, 10_000
NEAR_CHANCE = 0.7  # AUC


class Described(Record):
    description: str
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()


class Agreement(Record):
    """With the user's examples, each judged by the concept as learned without it."""

    examples: int
    right: int
    auc: float

    @property
    def is_near_chance(self) -> bool:
        """With few examples, luck alone gives a fair AUC."""
        luck = 0.5 + 2 / math.sqrt(3 * self.examples)  # two standard errors, with as many yes as no
        return self.auc < min(max(luck, NEAR_CHANCE), 1)


def read_concepts(source: str | PathLike[str] | Mapping[str, Any] | None) -> dict[str, Described]:
    """From a TOML or JSON file, or a mapping. Each is a description, or has description, yes and no."""
    concepts = {}
    for name, given in (
        _read_file(Path(source)) if isinstance(source, str | PathLike) else source or {}
    ).items():
        try:
            found = Described.model_validate({"description": given} if isinstance(given, str) else given)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"Concept {name!r} cannot be read: {'.'.join(map(str, first['loc'])) or 'it'}: "
                f"{first['msg']}. Give it a "
                "description, and perhaps lists of texts under yes and no."
            ) from error
        _check(name, found)
        concepts[name] = found
    return concepts


def _read_file(path: Path) -> Mapping[str, Any]:
    try:
        text = path.expanduser().read_text("utf-8-sig")
        found = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot open the concepts in {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"Cannot read {path.name}: {error}. Save it as UTF-8 TOML, or as JSON named .json."
        ) from error
    if not isinstance(found, dict) or not found:
        raise InputError(
            f'{path.name} names no concept. Begin each with a line such as [fear], then description = "..."'
        )
    return found


def _check(name: str, concept: Described) -> None:
    yes, no = set(concept.yes), set(concept.no)
    if not any(map(str.isalpha, concept.description)):
        raise InputError(
            f"Concept {name!r} has an empty description. Say what such a text does: 'fear=makes the reader "
            f"afraid'."
        )
    if (yes or no) and min(len(yes), len(no)) < MIN_EXAMPLES:
        raise InputError(
            f"Concept {name!r} has {len(yes)} yes and {len(no)} no examples, and needs at least "
            f"{MIN_EXAMPLES} of "
            "each, or none. About 10 of each work well."
        )
    for text in sorted(yes & no):
        raise InputError(f"Concept {name!r} has {text[:60]!r} under both yes and no. Keep one.")
    if not all(text.strip() for text in yes | no):
        raise InputError(f"Concept {name!r} has an empty example. Remove it.")
    if len(yes | no) > MAX_EXAMPLES or max(map(len, {concept.description, *yes, *no})) > MAX_CHARACTERS:
        raise InputError(
            f"Concept {name!r} is over the limit of {MAX_EXAMPLES:,} examples of {MAX_CHARACTERS:,} "
            f"characters."
        )


def check_is_wording(name: str, concept: Described, vocabulary: set[str]) -> None:
    """Among English texts. An encoder finds some of them close to any string of letters."""
    words = re.findall(r"[^\W\d_]{2,}", concept.description.lower())
    if not concept.yes and not any(word in vocabulary or is_known_word(word) for word in words):
        raise matches_nothing(name)


def matches_nothing(name: str) -> InputError:
    return InputError(
        f"Concept {name!r} matches next to none of these texts. Describe it in words like theirs, or give a "
        "few of them as examples. A file of examples goes in --concepts."
    )
