"""A measured corpus as arrays: for each feature, what is compared and what is held fixed.

A run stores its design, so that checks can refit without the original files.
"""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.base.errors import InputError
from causaltext.corpus.build import Corpus
from causaltext.effects.groups import count_distinct, demean, group_means, group_sizes
from causaltext.effects.learners.folds import MANY_ROWS, thin
from causaltext.effects.observations import Joined, Observations, in_mixed_group, standardize
from causaltext.features.measure import Measured
from causaltext.run.findings import Finding

TOPIC = "topic (vector)"  # no feature's name can hold brackets, unless a column is named so

WITHOUT = "topic (without "
EXPORTED = ("value", "propensity", "score", "weight")  # of each feature


def subject_of(concept: str) -> str:
    """The name of the covariates that describe the rest of each text."""
    return f"{WITHOUT}{concept})"


def tone_of(concept: str) -> str:
    return f"{WITHOUT}{concept}): tone"


@dataclass(frozen=True)
class Design:
    outcome: Vector
    clusters: Codes
    units: Codes
    groups: Codes | None
    few_groups: bool
    treatments: Mapping[str, Vector]  # by feature: 1, 0 or NaN
    blocks: Mapping[str, Matrix]  # standardized covariates, by feature or description
    related: Mapping[str, Sequence[str]]  # each feature's parts and wholes
    # For each discovered feature, its degree in the index; NaN in the rows that proposed it.
    discovered: Mapping[str, Vector] = field(default_factory=dict)
    concepts: Mapping[str, bool] = field(default_factory=dict)  # whether each is automatic
    precision: Vector | None = None  # how much each row counts
    elasticities: Vector | None = None  # on the log scale: each outcome's response to a change in log(y)
    periods: Codes | None = None  # texts that are near in time and went to like readers; within any groups
    gold: Mapping[str, Vector] = field(default_factory=dict)  # checked labels: 1, 0 or NaN
    signals: Mapping[str, Vector] = field(default_factory=dict)  # those features' values before their cuts
    ledger: Mapping[str, np.ndarray] = field(default_factory=dict)  # which texts these are, for a later run
    exported: Mapping[str, np.ndarray] = field(default_factory=dict)  # with --export-rows: texts and scores

    def extended(
        self,
        features: Mapping[str, Measured],
        blocks: Iterable[tuple[str, Matrix]],
        related: Mapping[str, Sequence[str]],
    ) -> "Design":
        """With further features to estimate, and further or other covariates."""
        scaled = {**self.blocks, **{name: _scaled(block) for name, block in blocks}}
        found = {
            name: each
            for name, each in features.items()
            if each.definition.discovered or each.definition.ramp
        }
        concepts = {
            name: each.definition.is_automatic_concept
            for name, each in features.items()
            if each.definition.concept
        }
        return replace(
            self,
            treatments={**self.treatments, **{name: each.treatment for name, each in features.items()}},
            blocks={name: block for name, block in scaled.items() if block.shape[1]},
            related=related,
            concepts={**self.concepts, **concepts},
            discovered={
                **self.discovered,
                **{name: each.definition.degree(each.values) for name, each in found.items()},
            },
        )

    def take(self, rows: Mask) -> "Design":
        def each(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
            return {name: values[rows] for name, values in arrays.items()}

        return replace(
            self, outcome=self.outcome[rows], clusters=self.clusters[rows], units=self.units[rows],
            groups=None if self.groups is None else self.groups[rows], treatments=each(self.treatments),
            blocks=each(self.blocks), discovered=each(self.discovered), gold=each(self.gold),
            signals=each(self.signals), ledger=each(self.ledger), exported=each(self.exported),
            precision=None if self.precision is None else self.precision[rows],
            elasticities=None if self.elasticities is None else self.elasticities[rows],
            periods=None if self.periods is None else self.periods[rows],
        )  # fmt: skip

    def regrouped(self, groups: Codes) -> "Design":
        """Compared only within `groups`."""
        precision = None if self.precision is None else group_means(self.precision, groups)
        return replace(self, groups=groups, few_groups=False, precision=precision, periods=None)

    def elasticity(self, feature: str | None = None, rows: Mask | slice = slice(None)) -> float:
        """A change in the outcome, over the change in log(y) that causes it. Small counts make it small.

        For a feature, it is the average on the way from one arm to the other: about their logarithmic mean.
        """
        if self.elasticities is None:
            return 1.0
        own = self.elasticities[rows]
        arms = [own[self.treatments[feature][rows] == arm] for arm in (0, 1)] if feature else []
        if not (arms and all(map(len, arms)) and any(map(np.any, arms))):
            return float(own.mean())
        without, having = (arm.mean() for arm in arms)
        return float(2 * np.sqrt(without * having) + (without + having) / 2) / 3

    def relative_elasticities(self, feature: str, kinds: np.ndarray) -> Vector:
        """For each row, the feature's elasticity among rows of its kind, over that among all."""
        relative, overall = np.ones(len(kinds)), self.elasticity(feature)
        for kind in () if self.elasticities is None else np.unique(kinds):
            relative[kinds == kind] = self.elasticity(feature, kinds == kind) / overall or 1
        return relative

    def moving(self, features: Sequence[str]) -> set[str]:
        """What cannot stay fixed while `features` change.

        A topic vector would encode a concept, and adjust it away. So a named concept's topic is that of the
        rest of the text, and an automatic one's is all the other concepts. A concept is a result of the
        wording, so it is not held fixed for a feature of wording.
        """
        own = {name for feature in features for name in (feature, *self.related[feature])}
        kinds = {self.concepts[name] for name in features if name in self.concepts}
        rests = {*map(subject_of, features), *map(tone_of, features)}
        if kinds == {False}:
            rests.add(subject_of("the concepts' words"))  # up to format 4, all named concepts shared one
        own |= {name for name in self.blocks if name.startswith(WITHOUT)} - rests
        if not kinds:
            return own | set(self.concepts)
        if True in kinds:
            return own | {TOPIC}
        return own | {TOPIC, *(name for name, is_automatic in self.concepts.items() if is_automatic)}

    def renamed(self, old: str, new: str) -> "Design":
        def keys(values: Mapping[str, Any]) -> dict[str, Any]:
            names = {old: new, subject_of(old): subject_of(new), tone_of(old): tone_of(new)}
            names |= {f"{kind}/{old}": f"{kind}/{new}" for kind in EXPORTED}
            return {names.get(name, name): value for name, value in values.items()}

        related = {
            name: [new if each == old else each for each in parts] for name, parts in self.related.items()
        }
        return replace(
            self, treatments=keys(self.treatments), blocks=keys(self.blocks), related=keys(related),
            discovered=keys(self.discovered), concepts=keys(self.concepts), gold=keys(self.gold),
            signals=keys(self.signals), exported=keys(self.exported),
        )  # fmt: skip

    def confounders(self, features: Sequence[str]) -> dict[str, Matrix]:
        moving = self.moving(features)
        return {name: block for name, block in self.blocks.items() if name not in moving}

    def covariates(self, features: Sequence[str]) -> Joined:
        return Joined(list(self.confounders(features).values()), np.arange(len(self.outcome)))

    def thinned(self, rows: Mask, seed: int) -> Mask:
        """`rows`, or about MANY_ROWS of them."""
        kept, groups = rows.copy(), None if self.fixed_effects is None else self.fixed_effects[rows]
        kept[rows] = thin(groups, rows[rows], MANY_ROWS, seed=seed)
        return kept

    def known(self, feature: str) -> Mask:
        return ~np.isnan(self.treatments[feature])

    def compared(self, feature: str) -> Mask:
        """The rows that say something about the feature: with groups, those whose group has both kinds."""
        rows = self.known(feature)
        if self.peers is not None and rows.any():
            rows[rows.copy()] = in_mixed_group(self.treatments[feature][rows] == 1, self.peers[rows])
        return rows

    def checkable(self, feature: str) -> Mask:
        """The rows whose checked label would say something. A group may hold both kinds though none shows."""
        rows = self.known(feature)
        if self.peers is not None and rows.any():
            rows[rows.copy()] = group_sizes(self.peers[rows]) > 1
        return rows

    def sample(self, feature: str, rows: Mask | None = None) -> Observations:
        """By default, the compared rows."""
        lean = self.lean_sample(feature, rows)
        return replace(lean, covariates=lean.covariates[:])

    def lean_sample(self, feature: str, rows: Mask | None = None) -> Observations:
        """The same without a copy of the covariates, for work that only takes some rows at a time."""
        rows = self.compared(feature) if rows is None else rows
        bare = replace(self._bare(feature), groups=self.fixed_effects, precision=self.precision).take(rows)
        covariates = replace(self.covariates([feature]), rows=np.flatnonzero(rows))
        return replace(bare, covariates=cast(Matrix, covariates))

    def pooled(self, feature: str) -> Observations:
        """All rows, with no groups or covariates: the raw comparison."""
        return self._bare(feature).take(self.known(feature))

    def _bare(self, feature: str) -> Observations:
        treated, nothing = self.treatments[feature] == 1, np.empty((len(self.outcome), 0))
        return Observations(
            self.outcome / self.elasticity(feature), treated, nothing, self.clusters, self.units
        )

    @property
    def peers(self) -> Codes | None:
        """Texts are compared only with those that share it."""
        return self.groups if self.periods is None else self.periods

    @property
    def rivals(self) -> Codes | None:
        """The groups, if there are many. A few are among the covariates instead."""
        return None if self.few_groups else self.groups

    @property
    def fixed_effects(self) -> Codes | None:
        """What to demean by."""
        return self.rivals if self.periods is None else self.periods

    @property
    def spread(self) -> float:
        """Of the outcome, among the texts that get compared."""
        if self.periods is None:
            return float(self.against_rivals(self.outcome).std())
        freedom = max(len(self.outcome) - count_distinct(self.periods), 1)
        return float(np.linalg.norm(demean(self.outcome, self.periods)) / np.sqrt(freedom))

    def against_rivals(self, values: Vector) -> Vector:
        """`values` as they are classed: with groups, less the group's mean, for rows that have a rival."""
        if self.groups is None:
            return values
        gaps = demean(values, self.groups)[group_sizes(self.groups) > 1]
        grain = 1e-9 * (gaps.std() or 1)  # so that rounding error does not separate ties
        return np.round(gaps / grain) * grain

    def to_parquet(self) -> bytes:
        columns = {"outcome": self.outcome, "cluster": self.clusters, "unit": self.units}
        if self.groups is not None:
            columns["group"] = self.groups
        if self.periods is not None:
            columns["period"] = self.periods
        if self.precision is not None:
            columns["precision"] = self.precision
        if self.elasticities is not None:
            columns["elasticity"] = self.elasticities
        columns |= {f"treatment/{name}": values for name, values in self.treatments.items()}
        columns |= {f"discovered/{name}": values for name, values in self.discovered.items()}
        columns |= {f"gold/{name}": values for name, values in self.gold.items()}
        columns |= {f"signal/{name}": values for name, values in self.signals.items()}
        columns |= {f"ledger/{name}": values for name, values in self.ledger.items()}
        columns |= {f"exported/{name}": values for name, values in self.exported.items()}
        for name, block in self.blocks.items():
            columns |= {f"covariate/{index}/{name}": column for index, column in enumerate(block.T)}
        pd.DataFrame(columns, copy=False).to_parquet(stored := io.BytesIO(), index=False)
        return stored.getvalue()

    @classmethod
    def from_parquet(
        cls, stored: bytes, *, few_groups: bool, related: Mapping[str, Sequence[str]]
    ) -> "Design":
        columns = {
            str(name): values.to_numpy() for name, values in pd.read_parquet(io.BytesIO(stored)).items()
        }
        vectors: dict[str, dict[str, Vector]] = {
            role: {} for role in ("treatment", "discovered", "gold", "signal", "ledger", "exported")
        }
        blocks: dict[str, list[Vector]] = {}
        for name, values in columns.items():
            role, _, rest = name.partition("/")
            if role in vectors:
                vectors[role][rest] = values
            elif role == "covariate":
                blocks.setdefault(rest.partition("/")[2], []).append(values)
        stacked = {name: np.column_stack(block) for name, block in blocks.items()}
        labels = columns["cluster"], columns["unit"], columns.get("group")
        return cls(
            columns["outcome"],
            *labels,
            few_groups,
            vectors["treatment"],
            stacked,
            related,
            vectors["discovered"],
            precision=columns.get("precision"),
            elasticities=columns.get("elasticity"),
            periods=columns.get("period"),
            gold=vectors["gold"],
            signals=vectors["signal"],
            ledger=vectors["ledger"],
            exported=vectors["exported"],
        )


def build_design(
    corpus: Corpus,
    features: Mapping[str, Measured],
    texts: Mapping[str, Matrix],
    related: Mapping[str, Sequence[str]],
) -> Design:
    """`texts` holds the topic vectors, and the covariates from any second text."""
    grouping = corpus.grouping
    labels = grouping.clusters, grouping.units, grouping.groups
    own = ((name, as_covariate(feature)) for name, feature in features.items())
    blocks = chain(own, texts.items(), corpus.covariates.items())
    bare = Design(corpus.outcome, *labels, grouping.few_groups, {}, {}, {}, elasticities=corpus.elasticities)
    return bare.extended(features, blocks, related)


def read_design(
    folder: Path,
    findings: Sequence[Finding],
    related: Mapping[str, Sequence[str]],
    *,
    few_groups: bool,
    rows: int,
) -> Design:
    path = folder / "design.parquet"
    try:
        design = Design.from_parquet(path.read_bytes(), few_groups=few_groups, related=related)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run the analysis again.") from error
    if len(design.outcome) != rows or set(design.treatments) != set(related):
        raise InputError(f"{path} belongs to another run. Run the analysis again.")
    definitions = [finding.definition for finding in findings if finding.definition.concept]
    return replace(design, concepts={concept.name: concept.is_automatic_concept for concept in definitions})


def _scaled(block: Matrix) -> Matrix:
    if len(block) <= MANY_ROWS:
        return standardize(block)
    columns = (standardize(column[:, None].astype(float)).astype(np.float32) for column in block.T)
    return np.hstack([np.empty((len(block), 0), np.float32), *columns])


def as_covariate(feature: Measured) -> Matrix:
    missing = np.isnan(feature.values)
    columns = [feature.treatment == 1, missing]
    if feature.kind == "count" and len(np.unique(feature.values[~missing])) > 2:
        columns.append(np.arcsinh(np.where(missing, feature.definition.cut, feature.values)))
    return np.column_stack(columns).astype(float)
