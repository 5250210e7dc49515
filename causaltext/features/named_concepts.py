"""Concepts that the user names: from a description and a few examples to a direction and a cut."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from causaltext.base.arrays import Mask, Matrix, Vector
from causaltext.base.encoder import Encoder
from causaltext.base.errors import InputError
from causaltext.base.markup import Prose, strip_markup
from causaltext.base.records import Record
from causaltext.base.scripts import is_unspaced
from causaltext.features.document import Document
from causaltext.features.lexicon import Span
from causaltext.features.tagging import is_known_word

MIN_EXAMPLES, MAX_EXAMPLES, MAX_CHARACTERS = 2, 1000, 10_000
DESCRIPTION_WEIGHT, NO_WEIGHT = 0.5, 0.5  # beside the yes examples; the corpus itself stands for the other no
USUAL_SHARE, LEAST_COSINE = 0.15, 0.15  # without examples: the closest texts count, if they are at all close
MATCHING_COSINE, MATCHING_SHARE, MATCHING_TEXTS = 0.2, 0.002, 3
EXPRESSES = 3.0  # robust standard deviations of words along a concept
MOST_WORDS, USUAL_WORDS = 6000, 500


class Described(Record):
    description: str
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()


class Agreement(Record):
    """With the user's examples, each judged by the concept as learned without it."""

    examples: int
    right: int
    auc: float


@dataclass(frozen=True)
class Direction:
    weights: Vector
    cut: float
    described: Vector  # of the description alone, which the examples' subjects cannot pull aside
    agreement: Agreement | None = None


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


def learn_direction(name: str, concept: Described, encoder: Encoder, corpus: Matrix) -> Direction:
    """`corpus` holds the vectors of the analysed texts. No outcome is seen."""
    described = encoder.encode([concept.description])[0].astype(float)
    if not concept.yes:
        cosines = corpus @ described
        if np.sum(cosines > MATCHING_COSINE) < max(MATCHING_SHARE * len(corpus), MATCHING_TEXTS):
            raise _matches_nothing(name)
        return Direction(
            described, max(float(np.quantile(cosines, 1 - USUAL_SHARE)), LEAST_COSINE), described
        )
    yes, no = (
        [strip_markup(text).text for text in dict.fromkeys(each)] for each in (concept.yes, concept.no)
    )
    centre, is_yes = corpus.mean(axis=0), np.arange(len(yes) + len(no)) < len(yes)
    examples = encoder.encode([*yes, *no]) - centre.astype(float)

    def direction(rows: Mask) -> Vector:
        gap = examples[rows & is_yes].mean(axis=0) - NO_WEIGHT * examples[rows & ~is_yes].mean(axis=0)
        weights = gap / (np.linalg.norm(gap) or 1) + DESCRIPTION_WEIGHT * described
        return weights / np.linalg.norm(weights)

    places = np.arange(len(examples))
    unseen = np.array([examples[row] @ direction(places != row) for row in places])
    weights, middle = direction(places >= 0), (unseen[is_yes].mean() + unseen[~is_yes].mean()) / 2
    if not (corpus @ weights > (cut := float(middle + centre @ weights))).any():
        raise _matches_nothing(name)
    auc = float(np.mean(unseen[is_yes, None] > unseen[~is_yes]))
    return Direction(
        weights,
        cut,
        described,
        Agreement(examples=len(places), right=np.sum((unseen > middle) == is_yes), auc=auc),
    )


def check_is_wording(name: str, concept: Described, vocabulary: set[str]) -> None:
    """Among English texts. An encoder finds some of them close to any string of letters."""
    words = re.findall(r"[^\W\d_]{2,}", concept.description.lower())
    if not concept.yes and not any(word in vocabulary or is_known_word(word) for word in words):
        raise _matches_nothing(name)


def _matches_nothing(name: str) -> InputError:
    return InputError(
        f"Concept {name!r} matches next to none of these texts. Describe it in words like theirs, or give "
        f"a few of "
        "them as examples with --concepts."
    )


def expressing_words(
    direction: Direction, words: Sequence[Sequence[str]], has: Mask, encoder: Encoder
) -> set[str]:
    """Those that express a concept on their own: "terrifying" does fear, where "hospital" only goes with it.

    `words` are each text's content words, and `has` says which texts have the concept.
    """
    vocabulary = sorted({word for text in words for word in text})
    suspects = Counter(word for text in compress(words, has.tolist()) for word in dict.fromkeys(text))
    if not suspects:
        return set()
    directions = np.column_stack([direction.weights, direction.described])
    usual = encoder.encode(vocabulary[:: len(vocabulary) // USUAL_WORDS + 1]) @ directions
    middle = np.median(usual, axis=0)
    limit = middle + EXPRESSES * 1.48 * np.median(np.abs(usual - middle), axis=0)
    tested = [word for word, _ in suspects.most_common(MOST_WORDS)]
    return set(compress(tested, (encoder.encode(tested) @ directions > limit).any(axis=1)))


def spans_of(words: set[str], text: Prose) -> list[Span]:
    """Where no spaces mark them, the words are pairs of characters."""
    tokens = Document(text).tokens
    pairs = (
        each
        for each in pairwise(tokens)
        if is_unspaced(each[0].word) and each[0].word + each[1].word in words
    )
    paired = set(chain.from_iterable(pairs))
    return [(token.start, token.end) for token in tokens if token.word in words or token in paired]


def without(words: set[str], text: Prose) -> str:
    ends = [0, *chain.from_iterable(spans_of(words, text)), len(text.text)]
    kept = (text.text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
    return " ".join("".join(kept).split())
