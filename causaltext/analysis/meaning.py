"""A corpus as an encoder reads it: its topics, and what named concepts and themes share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from causaltext.analysis.prepare import Prepared
from causaltext.base.arrays import Codes, Mask, Matrix
from causaltext.base.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder, load_encoder
from causaltext.base.scripts import has_other_script
from causaltext.effects.inference.standard_errors import SKEWED
from causaltext.features import found_concepts
from causaltext.features.labellers.entailment import DEFAULT_LABELLER
from causaltext.features.labellers.labelling import ENCODER_ALONE, Labeller, load_labeller
from causaltext.features.language import Language
from causaltext.features.measure import Measured
from causaltext.features.topics import content_words, distinctive_words
from causaltext.run.findings import ConceptCheck, Interval
from causaltext.run.run import Topic

SHOWN, EXCERPT = 4, 200  # texts, and their characters
COINCIDES = 0.6  # correlation at which a concept and another feature cannot be held apart
COMMON_WORD = 0.08  # share of texts; in a language with no stop list, a commoner word names nothing
FEWEST_TOPICS, MOST_TOPICS, TEXTS_PER_TOPIC, FEWEST_IN_TOPIC = 3, 16, 60, 8


@dataclass(frozen=True)
class Reading:
    """A corpus as its encoder reads it."""

    encoder: Encoder
    vectors: Matrix
    words: list[tuple[str, ...]]  # each text's content words
    texts: list[str]
    labeller: Labeller | None

    @classmethod
    def of(cls, prepared: Prepared) -> "Reading":
        options, is_english = prepared.options, prepared.language.is_english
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
                    if (len(word) > 3 or has_other_script(word)) and counts[word] < COMMON_WORD * len(words)
                )
                for text in words
            ]
        labeller = _labeller(prepared)  # now, so that a missing one fails before any long work
        return cls(
            encoder, encoder.encode(texts, keep=True, progress=options.progress), words, texts, labeller
        )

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


def _labeller(prepared: Prepared) -> Labeller | None:
    """The default reads only English."""
    options = prepared.options
    name = str(options.labeller or (DEFAULT_LABELLER if prepared.language.is_english else ENCODER_ALONE))
    return None if name == ENCODER_ALONE and not options.endpoint else load_labeller(name, options.endpoint)


def correlation(one: Measured, other: Measured) -> float:
    known = ~np.isnan(one.treatment + other.treatment)
    first, second = one.treatment[known], other.treatment[known]
    return float(np.corrcoef(first, second)[0, 1]) if known.any() and np.ptp(first) and np.ptp(second) else 0


def coinciding(concept: str, measured: Mapping[str, Measured]) -> list[str]:
    """The features that cannot be held apart from a concept."""
    return [
        name
        for name, other in measured.items()
        if name != concept and not other.definition.is_automatic_concept
        if abs(correlation(measured[concept], other)) > COINCIDES
    ]


def concept_check(concept: Measured, reading: Reading) -> ConceptCheck:
    order = np.argsort(-concept.values, kind="stable")[: np.isfinite(concept.values).sum()]
    above, below = np.split(order, [np.sum(concept.treatment == 1)])
    return ConceptCheck(
        most=reading.quoted(above),
        just_above=reading.quoted(above[::-1]),
        just_below=reading.quoted(below),
        far_below=reading.quoted(below[len(below) // 2 :]),
        agreement=None,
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
