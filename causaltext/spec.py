"""The causal spec: all that a writer or a generator learns from an analysis.

Loading a spec runs no code from it. Using one never imports EconML, and imports torch only for a concept.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Final, Literal, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from causaltext.base.arrays import Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.base.folders import finish_interrupted, write_file
from causaltext.base.records import Record, added, load_record
from causaltext.corpus.clean import MAX_TEXT_CHARACTERS, TOO_LONG, Cleaner
from causaltext.corpus.roles import Better, Columns, RowFilter
from causaltext.features.definition import Definition
from causaltext.features.document import Document
from causaltext.features.language import Language
from causaltext.features.profile import Profile
from causaltext.features.segment import Segment

FORMAT_VERSION: Final = 5
STANDS_OUT = 2.6  # standard errors; a side was chosen for being unlike the other, so 2 would be too few


class Outcome(Record):
    scale: Literal["raw", "log"] = Field(
        description="raw: y / per. log: log(1 + y), or log((y + 0.5) / per)."
    )
    mean: float
    std: float
    binary: bool = Field(description="Whether the outcome is always 0 or 1.")
    demeaned: bool = Field(description="Whether classes are cut on the outcome less its group's mean.")
    class_cuts: tuple[float, float] = Field(description="Low is up to the first; high is above the second.")
    better: Better = added("higher", "Which way advice points. The class high is a high outcome either way.")
    elasticity: float | None = added(
        None,
        "On the log scale, effects are changes in log(y). Times this, they change the classed outcome.",
    )
    percent: bool = added(False, "Whether the table had percentages, so that 0.36 stands for 36%.")

    @property
    def sign(self) -> int:
        """A change times this is above zero if it is for the better."""
        return 1 if self.better == "higher" else -1


class Selection(Record):
    rule: Literal["significance", "effect_size"]
    threshold: float = Field(description="The largest adjusted p, or the smallest effect in outcome std.")
    dropped: tuple[str, ...] = Field(default=(), description="Features that met the rule but were taken out.")
    smallest_detectable_effect: float | None = Field(description="For the best-measured feature.")


class Size(Record):
    """A feature's expected effect, allowing for its having been selected, with a 95% interval."""

    estimate: float
    std_error: float
    ci_low: float
    ci_high: float


class SpecFeature(Definition):
    from_text: bool = Field(description="False when text alone cannot give the feature.")
    prevalence: float = Field(ge=0, le=1)
    effect: float
    std_error: float
    ci_low: float
    ci_high: float
    p_adjusted: float = Field(ge=0, le=1)
    shrunk: Size | None = added(None, "The size that all advice gives.")

    @property
    def mean_degree(self) -> float:
        return self.prevalence if self.ramp is None else float(self.degree(np.array(self.ramp.mean)))


class Modifier(Record):
    """A feature whose effect differs between two kinds of text. Text alone gives the feature."""

    feature: Definition
    segment: Segment
    prevalence: float = Field(ge=0, le=1)
    other_prevalence: float | None = added(None, "If the segment is itself a feature, of that one.")
    inside: Size
    outside: Size

    @model_validator(mode="after")
    def _can_be_measured(self) -> Self:
        if not all(own.feature() for own in (self.feature, self.segment.definition) if own):
            raise ValueError(f"a rule must measure {self.feature.name!r} and its segment")
        return self

    @property
    def other(self) -> Definition | None:
        """The segment, if it is a feature that a writer could add."""
        return None if self.other_prevalence is None else self.segment.definition

    @property
    def sides(self) -> tuple[tuple[str, Size], tuple[str, Size]]:
        return (self.segment.inside, self.inside), (self.segment.outside, self.outside)


class HasError(Protocol):
    @property
    def estimate(self) -> float: ...
    @property
    def std_error(self) -> float: ...


def stands_out(side: HasError) -> bool:
    return abs(side.estimate) > STANDS_OUT * side.std_error


class Index(Record):
    """A text's index sums the weights of the features that it has; one with a ramp counts in part."""

    weights: tuple[float, ...] = Field(
        description="In the order of the features. What they share counts once."
    )
    covariance: tuple[tuple[float, ...], ...]
    mean: float
    std: float
    residual_quantiles: tuple[float, ...] = Field(
        min_length=2, description="Of the classed outcome less the centred index, at even steps from 0 to 1."
    )


class Provenance(Record):
    data_hash: str = Field(description="SHA-256 of the analysed texts, outcomes, groups and covariates.")
    rows: int
    seed: int
    package_version: str


class Spec(Record):
    """The features found to move an outcome, and how to measure them in any text."""

    format_version: Literal[1, 2, 3, 4, 5]
    columns: Columns
    row_filters: tuple[RowFilter, ...]
    strip: tuple[str, ...] = added((), "Regular expressions whose matches are removed from every text.")
    language: str | None = added(None, "ISO 639, of most texts. Outside English, Unicode's rules split them.")
    language_shares: dict[str, float] | None = added(None, "Of a corpus in several languages.")
    outcome: Outcome
    population: Literal["all", "overlap"]
    weights: Literal["equal", "precision"] = added("equal", "How much each text counts toward an effect.")
    selection: Selection
    features: tuple[SpecFeature, ...]
    index: Index
    modifiers: tuple[Modifier, ...] = added(
        (), "Where a text's kind is known, these replace the index's weights."
    )
    profile: Profile | None = added(None, "What the analysed texts were like.")
    provenance: Provenance

    @property
    def languages(self) -> Language | None:
        return Language(self.language, self.language_shares or {}) if self.language else None

    @property
    def is_empty(self) -> bool:
        return not (self.features or self.modifiers)

    @property
    def term_features(self) -> list[Definition]:
        """The feature of each term of the index."""
        return [*self.features, *(modifier.feature for modifier in self.modifiers for _ in modifier.sides)]

    @property
    def term_weights(self) -> Vector:
        """The index's weights, and then each modifier's two. What features share still counts once."""
        shared = {
            feature.name: weight - (feature.shrunk.estimate if feature.shrunk else feature.effect)
            for feature, weight in zip(self.features, self.index.weights, strict=True)
        }
        sides = (
            size.estimate + shared.get(own.feature.name, 0) for own in self.modifiers for _, size in own.sides
        )
        return np.array([*self.index.weights, *sides])

    @property
    def term_covariance(self) -> Matrix:
        count = len(self.features)
        errors = [size.std_error for modifier in self.modifiers for _, size in modifier.sides]
        covariance = np.diag(np.r_[np.zeros(count), np.square(errors)])
        covariance[:count, :count] = np.reshape(self.index.covariance, (count, count))
        return covariance

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Spec":
        """Read a spec file, or the spec in a run's folder."""
        finish_interrupted(Path(path) if Path(path).is_dir() else Path(path).parent)
        return load_record(cls, spec_path(path), kind="spec", version=FORMAT_VERSION)

    def save(self, path: str | PathLike[str]) -> None:
        write_file(Path(path), self.to_json())

    def measure(
        self, texts: str | Iterable[str], *, given: Mapping[str, ArrayLike] | None = None
    ) -> pd.DataFrame:
        """Each feature's value before its cut: one row per text, one column per feature.

        `given` holds, by name, one value per text for each feature that text alone cannot give.
        """
        return measure_documents(self, read_texts(self, texts), given)

    def score(self, texts: str | Iterable[str], *, given: Mapping[str, ArrayLike] | None = None) -> Vector:
        """Each text's index. The gap between two is the expected gap in outcome, on the outcome's scale."""
        documents = read_texts(self, texts)
        degrees = degrees_of(self, measure_documents(self, documents, given))
        return terms_of(self, degrees, kinds_of(self, documents, given)) @ self.term_weights

    def class_probabilities(
        self, texts: str | Iterable[str], *, given: Mapping[str, ArrayLike] | None = None
    ) -> pd.DataFrame:
        """The chance of a low, medium and high outcome, for a text whose topic and setting are typical."""
        shift = (self.score(texts, given=given) - self.index.mean) * (self.outcome.elasticity or 1)
        if self.outcome.binary and not self.outcome.demeaned:
            below = [1 - np.clip(self.outcome.mean + shift, 0, 1)] * 2
        else:
            quantiles = self.index.residual_quantiles
            levels = np.linspace(0, 1, len(quantiles))
            below = [np.interp(cut - shift, quantiles, levels) for cut in self.outcome.class_cuts]
        return pd.DataFrame({"low": below[0], "medium": below[1] - below[0], "high": 1 - below[1]})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        Cleaner(self.strip)
        count, index = len({feature.name for feature in self.features}), self.index
        if {len(self.features), len(index.weights), len(index.covariance), *map(len, index.covariance)} != {
            count
        }:
            raise ValueError("the index needs one weight and one covariance row for each distinct feature")
        if any(
            list(values) != sorted(values) for values in (self.outcome.class_cuts, index.residual_quantiles)
        ):
            raise ValueError("class cuts and residual quantiles must not decrease")
        return self


class HasSpec(Protocol):
    @property
    def spec(self) -> Spec: ...


def as_spec(source: object) -> Spec:
    """A spec, from itself, its file or folder, or the analysis or model that holds it."""
    if isinstance(source, str | PathLike):
        return Spec.load(source)
    if not isinstance(spec := getattr(source, "spec", source), Spec):
        raise InputError(f"A {type(source).__name__} is no spec. Pass one analysis, its spec or its folder.")
    return spec


def spec_path(path: str | PathLike[str]) -> Path:
    return Path(path) / "spec.json" if Path(path).is_dir() else Path(path)


def read_texts(spec: Spec, texts: str | Iterable[str]) -> list[Document]:
    """Cleaned as the analysed texts were."""
    texts = [texts] if isinstance(texts, str) else list(texts)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"The text at index {position} is {text!r:.60}, not a string.")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise InputError(f"The text at index {position} {TOO_LONG}.")
    # Specs before format 4 measured escape codes as text, and go on doing so.
    cleaner = Cleaner(spec.strip, unescapes=spec.format_version >= 4)
    prose = map(cleaner, map(str.strip, texts))
    if spec.languages and not spec.languages.is_english:
        return [Document(replace(each, any_script=True)) for each in prose]
    return list(map(Document, prose))


def differences(spec: Spec, document: Document) -> list[str]:
    """Clauses that say how a draft is unlike the analysed texts."""
    if not spec.profile:
        return []
    return list(filter(None, [_other_language(spec, document), *spec.profile.differences(document)]))


def implausibilities(spec: Spec, documents: Sequence[Document]) -> list[str | None]:
    """For each draft, a clause that says why it is no plausible one of the analysed texts, if it is none."""
    if not spec.profile:
        return [None] * len(documents)
    faults = spec.profile.faults(documents)
    return [
        _other_language(spec, document) or fault for document, fault in zip(documents, faults, strict=True)
    ]


def _other_language(spec: Spec, document: Document) -> str | None:
    if not (spec.profile and spec.languages) or spec.profile.is_familiar(document):
        return None
    other = spec.languages.stranger(document.text)
    return other and f"it seems to be in {other}, but {spec.languages}"


def measure_documents(
    spec: Spec, documents: Sequence[Document], given: Mapping[str, ArrayLike] | None
) -> pd.DataFrame:
    values = {}
    for definition in spec.features:
        if definition.feature():
            values[definition.name] = values_in(definition, documents)
        elif definition.concept:
            values[definition.name] = definition.concept.measure([each.text for each in documents])
        else:
            values[definition.name] = _given_values(definition, given, len(documents))
    return pd.DataFrame(values, index=range(len(documents)))


def degrees_of(spec: Spec, values: pd.DataFrame) -> Matrix:
    """(texts, features): what the index multiplies each weight by."""
    columns = [each.degree(values[each.name].to_numpy()) for each in spec.features]
    return np.column_stack([np.empty((len(values), 0)), *columns])


class Kinds(NamedTuple):
    """Each is (texts, modifiers)."""

    has: Matrix  # its feature
    sides: Matrix  # 1 inside its segment, 0 outside, and NaN if the segment's column is not given


def kinds_of(spec: Spec, documents: Sequence[Document], given: Mapping[str, ArrayLike] | None) -> Kinds:
    has, sides = np.full((2, len(documents), len(spec.modifiers)), np.nan)
    for place, modifier in enumerate(spec.modifiers):
        has[:, place] = modifier.feature.degree(values_in(modifier.feature, documents))
        segment = modifier.segment
        if segment.definition:
            sides[:, place] = segment.definition.degree(values_in(segment.definition, documents))
        elif given and segment.column and segment.column in given:
            values = np.ravel(given[segment.column])
            if len(values) not in (1, len(documents)):
                raise InputError(f"given[{segment.column!r}] must hold one value, or one for each text.")
            sides[:, place] = segment.of_values(pd.Series(values))
    return Kinds(has, sides)


def terms_of(spec: Spec, degrees: Matrix, kinds: Kinds) -> Matrix:
    """(texts, terms): what `term_weights` multiply. Where a side is known, the feature counts there alone."""
    degrees, columns = degrees.copy(), []
    places = {feature.name: place for place, feature in enumerate(spec.features)}
    for modifier, has, side in zip(spec.modifiers, kinds.has.T, kinds.sides.T, strict=True):
        counted = 0.0  # of the gap between the sides, in the other feature's average effect
        if modifier.other_prevalence is not None:
            counted = modifier.prevalence * (side - modifier.other_prevalence)
        columns += [has * (side == 1) - counted, has * (side == 0) + counted]
        if modifier.feature.name in places:
            degrees[~np.isnan(side), places[modifier.feature.name]] = 0
    return np.column_stack([degrees, *columns])


def values_in(definition: Definition, documents: Sequence[Document]) -> Vector:
    """Of a feature that is measured by a rule."""
    feature = definition.feature()
    assert feature is not None
    return np.array([feature.measure(document) for document in documents], dtype=float)


def has_features(
    spec: Spec, texts: str | Iterable[str], *, given: Mapping[str, ArrayLike] | None = None
) -> Matrix:
    """(texts, features): 1 where a text has the feature."""
    cuts = [feature.cut for feature in spec.features]
    return (spec.measure(texts, given=given).to_numpy() > cuts).astype(float)


def _given_values(definition: Definition, given: Mapping[str, ArrayLike] | None, texts: int) -> Vector:
    name = definition.name
    if given is None or name not in given:
        raise InputError(
            f"Feature {name!r} comes from a {definition.source}, which text alone cannot give. "
            f"Pass its values: given={{{name!r}: [...]}}."
        )
    values = pd.to_numeric(pd.Series(np.ravel(given[name])), errors="coerce").to_numpy(dtype=float)
    if len(values) != texts or not np.isfinite(values).all():
        raise InputError(f"given[{name!r}] must hold one number for each of the {texts} texts.")
    return values
