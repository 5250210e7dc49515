"""What an encoder adds to an analysis: concepts as features, topics, and the ranker."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.base.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder, load_encoder
from causaltext.effects.groups import group_means, group_sizes
from causaltext.effects.inference.standard_errors import SKEWED
from causaltext.features import found_concepts
from causaltext.features.concept import Concept
from causaltext.features.definition import Definition, Ramp
from causaltext.features.language import Language
from causaltext.features.measure import MOST_READ, Measured
from causaltext.features.named_concepts import (
    Agreement,
    check_is_wording,
    expressing_words,
    learn_direction,
    read_concepts,
    spans_of,
    without,
)
from causaltext.features.topics import content_words, distinctive_words, main_components
from causaltext.run.design import SUBJECT
from causaltext.run.findings import ConceptCheck, Interval
from causaltext.run.run import Topic

SHOWN, EXCERPT = 4, 200  # texts, and their characters
COINCIDES = 0.6  # correlation at which a concept and another feature cannot be held apart
NAMING_SHARE = 0.08  # of the texts, the most extreme, give an automatic concept its name
COMMON_WORD = 0.08  # share of texts; in a language with no stop list, a commoner word names nothing
FEWEST_TOPICS, MOST_TOPICS, TEXTS_PER_TOPIC, FEWEST_IN_TOPIC = 3, 16, 60, 8


@dataclass(frozen=True)
class Reading:
    """A corpus as its encoder reads it."""

    encoder: Encoder
    vectors: Matrix
    words: list[tuple[str, ...]]  # each text's content words
    texts: list[str]

    @classmethod
    def of(cls, prepared: Prepared) -> "Reading":
        options, is_english = prepared.options, prepared.language.is_english
        for name, concept in read_concepts(options.concepts).items() if is_english else ():
            check_is_wording(name, concept, {word for text in prepared.words for word in text})
        encoder = load_encoder(str(options.encoder or default_encoder(prepared.language)), "--encoder")
        texts, words = (
            [each.text for each in prepared.corpus.prose],
            content_words(prepared.words, Counter(), prepared.function_words),
        )
        if not is_english:
            counts = Counter(word for text in words for word in set(text))
            words = [
                tuple(
                    word
                    for word in text
                    if (len(word) > 3 or not word.isascii()) and counts[word] < COMMON_WORD * len(words)
                )
                for text in words
            ]
        return cls(encoder, encoder.encode(texts, progress=options.progress), words, texts)

    @cached_property
    def firsts(self) -> Codes:
        """A row for each distinct text."""
        return np.unique(np.array(self.texts, dtype=object), return_index=True)[1]

    def names(self, sets: Mask, directions: Matrix) -> list[list[str]]:
        words = [self.words[row] for row in self.firsts]
        return distinctive_words(words, sets[self.firsts], directions, self.encoder)

    def quoted(self, rows: Sequence[int] | np.ndarray, count: int = SHOWN) -> tuple[str, ...]:
        """The first distinct texts among `rows`."""
        texts = list(dict.fromkeys(" ".join(self.texts[row].split()) for row in rows[:200]))[:count]
        return tuple(text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…" for text in texts)


def default_encoder(language: Language) -> str:
    return DEFAULT_ENCODER if language.is_english else MULTILINGUAL_ENCODER


def with_concepts(prepared: Prepared, reading: Reading) -> Prepared:
    """Adds the user's concepts, and with --meaning those that are found. No outcome has any part in it."""
    options, vectors = prepared.options, reading.vectors
    concepts: dict[str, Measured] = {}
    agreements: dict[str, Agreement | None] = {}
    expressing: dict[str, set[str]] = {}
    for name, described in read_concepts(options.concepts).items():
        direction = learn_direction(name, described, reading.encoder, vectors)
        concept = _concept(reading, direction.weights, described.description)
        definition = Definition(
            name=name,
            label=named_label(name),
            source="concept",
            version=1,
            cut=direction.cut,
            concept=concept,
        )
        concepts[name], agreements[name] = (
            Measured(definition, "presence", concept.values(vectors)),
            direction.agreement,
        )
        expressing[name] = expressing_words(
            direction, reading.words, concepts[name].treatment == 1, reading.encoder
        )
    named = np.reshape(
        [each.definition.concept.weights for each in concepts.values() if each.definition.concept],
        (-1, vectors.shape[1]),
    ).T
    blocks = {name: each.treatment[:, None] for name, each in concepts.items()}
    if concepts:
        masked = set().union(*expressing.values())
        subjects = [
            each.text if masked.isdisjoint(words) else without(masked, each)
            for each, words in zip(prepared.corpus.prose, reading.words, strict=True)
        ]
        blocks[SUBJECT] = main_components(reading.encoder.encode(subjects, progress=options.progress))
    if options.meaning:
        found = _found_concepts(prepared, reading, named, [*prepared.measured, *concepts])
        blocks |= {name: each.definition.degree(each.values)[:, None] for name, each in found.items()}
        concepts |= found

    measured = {**prepared.measured, **concepts}
    related = {
        name: [other for other in measured if other != name and _coincide(each, measured[other])]
        for name, each in concepts.items()
    }
    for name, words in expressing.items():
        related[name] += [other for other in _triggered_by(words, prepared) if other not in related[name]]
    return replace(
        prepared,
        design=prepared.design.extended(concepts, blocks.items(), {**prepared.design.related, **related}),
        measured=measured,
        wanted=[*prepared.wanted, *concepts],
        asked=[*prepared.asked, *expressing],
        concept_checks={name: _check(each, reading, agreements.get(name)) for name, each in concepts.items()},
    )


def named_label(name: str) -> str:
    return f"the concept “{name}”"


def _concept(reading: Reading, weights: Vector, description: str | None) -> Concept:
    return Concept(
        description=description, encoder=reading.encoder.identity(), weights=weights.round(5).tolist()
    )


def _found_concepts(
    prepared: Prepared, reading: Reading, named: Matrix, taken: list[str]
) -> dict[str, Measured]:
    vectors, groups = reading.vectors, prepared.design.rivals
    varying = vectors
    if groups is not None:  # only differences among rivals can be tested, so they count for more
        varying = (vectors - group_means(vectors, groups) / 2)[group_sizes(groups) > 1]
    with threadpool_limits(1):
        directions = found_concepts.find_directions(
            varying, vectors, named, seed=prepared.options.chosen_seed
        )
    concepts = [_concept(reading, each, None) for each in directions.T]
    if not concepts:
        return {}
    values, found = np.column_stack([each.values(vectors) for each in concepts]), dict[str, Measured]()
    extremes = values >= np.quantile(
        values, 1 - min(max(NAMING_SHARE, 30 / len(values)), found_concepts.SHARE), axis=0
    )
    names = reading.names(extremes, directions)
    for concept, own, words in zip(concepts, values.T, names, strict=True):
        low, cut, high = np.quantile(own, [0.01, 1 - found_concepts.SHARE, 0.99])
        below = own[own <= cut].max()
        name = "_".join(["about", *words[:2]])
        name += "_" * sum(each.rstrip("_") == name for each in (*taken, *found))
        if cut < own.max() and low < high:
            definition = Definition(
                name=name,
                label=f"the theme “{', '.join(words) or reading.quoted([int(own.argmax())])[0][:40]}” "
                f"(automatic name)",
                source="concept",
                version=1,
                cut=(below + own[own > cut].min()) / 2,  # clear of any text, whose last digits may vary
                ramp=Ramp(low=low, high=high, mean=own.clip(low, high).mean()),
                concept=concept,
            )
            found[name] = Measured(definition, "presence", own)
    return found


def _coincide(concept: Measured, other: Measured) -> bool:
    if other.definition.is_automatic_concept or not (concept.varies and other.varies):
        return False
    known = ~np.isnan(other.treatment)
    return bool(
        np.ptp(concept.treatment[known])
        and abs(np.corrcoef(concept.treatment[known], other.treatment[known])[0, 1]) > COINCIDES
    )


def _triggered_by(words: set[str], prepared: Prepared) -> list[str]:
    """The features that a concept's own words set off, as "terrifying" does negative_words."""
    rows = [row for row, own in enumerate(prepared.words) if not words.isdisjoint(own)]
    texts = [prepared.corpus.prose[row] for row in rows[:: len(rows) // MOST_READ + 1]]
    marked = [set(spans_of(words, text)) for text in texts]
    return [
        name
        for name, each in prepared.measured.items()
        if each.feature
        and not each.feature.topical
        and sum(not own.isdisjoint(each.spans(text)) for text, own in zip(texts, marked, strict=True))
        > len(texts) / 2
    ]


def _check(concept: Measured, reading: Reading, agreement: Agreement | None) -> ConceptCheck:
    order = np.argsort(-concept.values, kind="stable")
    above, below = np.split(order, [int(concept.treatment.sum())])
    return ConceptCheck(
        most=reading.quoted(above),
        just_above=reading.quoted(above[::-1]),
        just_below=reading.quoted(below),
        far_below=reading.quoted(below[len(below) // 2 :]),
        agreement=agreement,
    )


def describe_topics(prepared: Prepared, reading: Reading) -> tuple[Topic, ...]:
    """Clusters of like meaning, with their mean outcomes, the best first."""
    firsts = reading.firsts
    count = min(max(len(firsts) // TEXTS_PER_TOPIC, FEWEST_TOPICS), MOST_TOPICS, len(firsts))
    some = firsts[:: -(-len(firsts) // found_concepts.MOST_ROWS)]
    with threadpool_limits(1):
        model = KMeans(count, n_init=3, random_state=prepared.options.chosen_seed).fit(reading.vectors[some])
        distances = model.transform(reading.vectors)
    members = distances.argmin(axis=1)[:, None] == np.arange(count)
    names = reading.names(members, (model.cluster_centers_ - reading.vectors.mean(axis=0)).T)
    design, topics = prepared.design, []
    for rows, distance, words in zip(map(np.flatnonzero, members.T), distances.T, names, strict=True):
        if (clusters := len(np.unique(design.clusters[rows]))) >= FEWEST_IN_TOPIC:
            mean = design.outcome[rows].mean()
            sums = np.bincount(design.clusters[rows], design.outcome[rows] - mean)
            # A small topic that happens to hold none of the hits would seem surely below the average.
            pooled = len(rows) * design.outcome.var() if stats.skew(design.outcome) > SKEWED else 0
            spread = max(float(sums @ sums) * clusters / (clusters - 1), pooled)
            margin = (error := np.sqrt(spread) / len(rows)) * stats.t.isf(0.025, clusters - 1)
            outcome = Interval(estimate=mean, std_error=error, ci_low=mean - margin, ci_high=mean + margin)
            topics.append(
                Topic(
                    words=tuple(words),
                    rows=len(rows),
                    outcome=outcome,
                    examples=reading.quoted(rows[distance[rows].argsort()], 2),
                )
            )
    return tuple(sorted(topics, key=lambda each: -each.outcome.estimate))
