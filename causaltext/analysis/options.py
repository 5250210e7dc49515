"""All that an analysis can be asked. A new option is a field here, and a flag in `cli/analyze.py`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

from causaltext.base.errors import InputError, check_choice, check_seed
from causaltext.checks.doubt import Answers
from causaltext.corpus.roles import Better
from causaltext.effects.inference.overlap import Population
from causaltext.effects.paper_procedure import PAPER_SEED
from causaltext.features.language import check_language
from causaltext.features.named_concepts import read_concepts
from causaltext.features.word_lists import read_word_list


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(Answers):
    features: Sequence[str] = ()
    primary: Sequence[str] = ()  # the hypotheses that were fixed in advance
    interact: Sequence[str] = ()  # each "A:B"
    patterns: Mapping[str, str] | None = None
    functions: Mapping[str, Callable[[str], float]] | None = None
    word_lists: Mapping[str, Any] | None = None  # each a file, some words, or words with their weights
    discover: bool = False
    meaning: bool = False
    concepts: Mapping[str, Any] | str | PathLike[str] | None = None  # a file, or descriptions by name
    encoder: str | PathLike[str] | None = None
    labeller: str | PathLike[str] | None = None
    endpoint: str | None = None
    gold: Mapping[str, str | PathLike[str]] | None = (
        None  # by feature: a column, or a sheet that was filled in
    )
    tests: str | PathLike[str] | None = None  # a test log, or a schedule that was filled in
    language: str | None = None
    word_classes: str | PathLike[str] | None = None
    better: Better | None = None  # by default, as the outcome's name suggests
    population: Population | None = None
    weights: Literal["equal", "precision"] = "equal"
    topic_model: str | None = None
    preset: Literal["paper"] | None = None
    min_effect: float | None = None
    export_rows: bool = False
    seed: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_seed(self.chosen_seed)
        check_choice("population", self.chosen_population, ("all", "overlap"))
        check_choice("better", self.better or "higher", ("higher", "lower"))
        check_language(self.language)
        check_choice("weights", self.weights, ("equal", "precision"))
        if self.weights == "precision" and (not self.per or self.is_result(self.per) or self.preset):
            raise InputError(
                "--weights precision needs a --per column that the text does not affect, and no --preset. "
                "Name one, or leave the weights out."
            )
        self._read_interactions()
        if self.preset is not None:
            self._check_preset()
        elif self.min_effect is not None:
            raise InputError("--min-effect belongs to --preset paper. Add the preset, or leave it out.")
        lists = {name: read_word_list(name, source) for name, source in (self.word_lists or {}).items()}
        object.__setattr__(self, "word_lists", lists)
        object.__setattr__(self, "concepts", read_concepts(self.concepts))
        if self.encoder and not (self.meaning or self.concepts):
            raise InputError("--encoder serves --meaning and concepts. Add one of them, or leave it out.")
        if self.labeller and not (self.meaning or self.concepts):
            raise InputError("--labeller reads concepts. Name one with --concept, or leave it out.")
        if self.endpoint is not None and not self.labeller:
            raise InputError("--endpoint needs --labeller, with the name of a model that it serves.")
        if self.gold and (self.preset or self.population == "all"):
            raise InputError(
                "--gold gives the effect among texts that could have been written either way. Leave out "
                f"{'--preset' if self.preset else '--population all'}."
            )

    @property
    def chosen_seed(self) -> int:
        return self.seed if self.seed is not None else PAPER_SEED if self.preset else 0

    @property
    def chosen_population(self) -> Population:
        return self.population or ("all" if self.preset else "overlap")

    @property
    def named_features(self) -> list[str]:
        """Those that the primary hypotheses and the interactions are about."""
        single = (name for name in self.primary if name not in self.interact)
        return list(dict.fromkeys([*single, *(part for name in self.interact for part in name.split(":"))]))

    def _read_interactions(self) -> None:
        """A primary hypothesis may be one too, unless a column has that name."""

        def trimmed(name: str) -> str:
            return name if name in self.feature_columns else ":".join(map(str.strip, name.split(":")))

        if not all(isinstance(name, str) for name in self.interact):
            raise InputError('Give each interaction as one string, such as "question:number".')
        primary = tuple(map(trimmed, self.primary))
        asked = [
            *map(trimmed, self.interact),
            *(own for own in primary if ":" in own and own not in self.feature_columns),
        ]
        pairs: dict[frozenset[str], str] = {}
        for name in asked:
            if len(parts := frozenset(name.split(":")) - {""}) != 2 or name.count(":") != 1:
                raise InputError(
                    f"--interact {name!r} must name two different features, as in question:number."
                )
            pairs.setdefault(parts, name)
        object.__setattr__(self, "interact", tuple(pairs.values()))
        object.__setattr__(
            self, "primary", tuple(pairs.get(frozenset(own.split(":")), own) for own in primary)
        )

    def _check_preset(self) -> None:
        check_choice("preset", self.preset, ("paper",))
        if self.within or self.by:
            option = "--within" if self.within else "--by"
            raise InputError(f"The paper's procedure has no groups. Leave out {option} or --preset paper.")
        if (size := self.min_effect) is not None and not 0 <= size < math.inf:
            raise InputError(f"--min-effect is a size in standard deviations, such as 0.1, not {size}.")
        if self.meaning or self.concepts:
            raise InputError("The paper's procedure has no concepts. Leave them out, or --preset paper.")
        if self.primary or self.interact:
            option = "--primary" if self.primary else "--interact"
            raise InputError(f"The paper's procedure tests no hypotheses. Leave out {option} or the preset.")
        if self.discover:
            raise InputError(
                "The paper's procedure has no discovery. Leave out --discover or --preset paper."
            )
