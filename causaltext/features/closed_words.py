"""Closed word classes outside English, such as the persons and negation, from files of words."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from os import PathLike
from pathlib import Path

from pydantic import TypeAdapter

from causaltext.base.errors import InputError, did_you_mean
from causaltext.base.scripts import as_written
from causaltext.features.builtin import PERSONS
from causaltext.features.document import Document
from causaltext.features.feature import Feature, counting
from causaltext.features.lexicon import Span
from causaltext.features.word_lists import WordList, read_word_list

CLASSES = (*sorted(PERSONS), "demonstrative", "indefinite_article", "negation")
FUNCTION_WORDS, NAMING_WORDS = "function_words", 3


@dataclass(frozen=True)
class WordClasses:
    features: Mapping[str, Feature]
    function_words: frozenset[str]  # which say nothing of a topic


def class_feature(name: str, entries: Mapping[str, float]) -> Feature:
    """An entry of negative weight is a phrase in which a word is not of the class: the "il" of "il y a"."""
    listed = WordList(entries)

    def find(document: Document) -> list[Span]:
        found = listed.matches(document)
        idle = [span for entry, span in found if entries[entry] < 0]
        return [span for _, span in found if not any(low <= span[0] < high for low, high in idle)]

    first = ", ".join([f"“{as_written(each)}”" for each in entries if entries[each] > 0][:NAMING_WORDS])
    label = f"a negation ({first})" if name == "negation" else f"a word like {first}"
    return replace(counting(name, "presence", find, label), words=entries)


def read_word_classes(language: str, own: str | PathLike[str] | None) -> WordClasses:
    """The language's, with the user's own words added."""
    shipped = files("causaltext.features").joinpath("languages", f"{language}.toml")
    lists = tomllib.loads(shipped.read_text("utf-8")) if shipped.is_file() else {}
    for name, words in (_read_own(Path(own)) if own else {}).items():
        lists[name] = [*lists.get(name, ()), *words]
    entries = {
        name: read_word_list(name, {each.removeprefix("-"): -1 if each[:1] == "-" else 1 for each in words})
        .in_any_script()
        .weights
        for name, words in lists.items()
    }
    return WordClasses(
        {name: class_feature(name, entries[name]) for name in CLASSES if name in entries},
        frozenset(entries.get(FUNCTION_WORDS, ())),
    )


def _read_own(path: Path) -> dict[str, list[str]]:
    try:
        lists = TypeAdapter(dict[str, list[str]]).validate_python(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read the word classes in {path}: {str(error).splitlines()[0]}. Save them as UTF-8 TOML, "
            'with lines such as negation = ["non", "mai"].'
        ) from error
    for name in lists.keys() - {*CLASSES, FUNCTION_WORDS}:
        raise InputError(
            f"{path.name} has the class {name!r}. {did_you_mean(name, [*CLASSES, FUNCTION_WORDS])}"
        )
    return lists
