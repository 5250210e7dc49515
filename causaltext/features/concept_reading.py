"""Which texts have a named concept: a labeller reads its description, and a probe learns its examples.

No outcome is seen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from causaltext.base.arrays import Codes, Mask, Matrix, Vector
from causaltext.base.encoder import PROBE, Encoder
from causaltext.base.markup import strip_markup
from causaltext.features.concept import Concept, Entailment
from causaltext.features.concept_probe import Probe, ProbeSpace, imitate
from causaltext.features.labellers.entailment import EntailmentLabeller
from causaltext.features.labellers.labelling import Labeller, label_texts
from causaltext.features.labellers.statement import as_statement
from causaltext.features.named_concepts import Agreement, Described, matches_nothing

MOST_LEARNED = 12_000  # distinct texts; also the most that the default labeller reads
MOST_CHARACTERS = 1_200_000  # that it reads
USUAL_SHARE, LEAST_COSINE = (
    0.15,
    0.15,
)  # by the encoder alone, the closest texts count, if they are at all close
MATCHING_COSINE, MATCHING_SHARE, MATCHING_TEXTS = 0.2, 0.002, 3
LEAST_SPREAD = 0.2  # added to the variance among like examples, which a few of them understate


@dataclass(frozen=True)
class ConceptReading:
    values: Vector  # above zero for a text that has it; NaN where the labeller gave no answer
    concept: Concept  # for new texts
    agreement: Agreement | None  # with the examples
    imitation: float | None = None  # the AUC of `concept` for `values`, where it only imitates the labeller


@dataclass(frozen=True)
class _Opinion:
    """One reader's values. They are the probe's, plus `of_labeller` times the labeller's log-odds."""

    corpus: Vector
    examples: Vector  # held out
    probe: Probe
    of_labeller: float = 0.0

    def times(self, factor: float, plus: float = 0.0) -> "_Opinion":
        corpus, examples = (factor * values + plus for values in (self.corpus, self.examples))
        return _Opinion(corpus, examples, self.probe.times(factor, plus), factor * self.of_labeller)

    def standardized(self) -> "_Opinion":
        spread = float(np.nanstd(self.corpus)) or 1
        return self.times(1 / spread, -float(np.nanmean(self.corpus)) / spread)

    def __add__(self, other: "_Opinion") -> "_Opinion":
        return _Opinion(
            self.corpus + other.corpus,
            self.examples + other.examples,
            self.probe + other.probe,
            self.of_labeller + other.of_labeller,
        )


@dataclass(frozen=True, kw_only=True)
class ConceptReader:
    texts: Sequence[str]
    vectors: Matrix
    encoder: Encoder
    labeller: Labeller | None
    reads_all: bool = False  # however many texts there are
    progress: bool = False

    def read(self, name: str, described: Described, *, share: float | None = None) -> ConceptReading:
        """`share` is that of the texts that have the concept, if a random sample has shown it."""
        yes, no = (list(dict.fromkeys(side)) for side in (described.yes, described.no))
        examples = [strip_markup(text).text for text in (*yes, *no)]
        is_yes, agreement = np.arange(len(examples)) < len(yes), None
        opinions = list(self._opinions(described.description, examples, is_yes))
        if examples:
            opinion, agreement = _weighed([opinion.standardized() for opinion in opinions], is_yes)
        else:
            [opinion] = opinions
        if examples and isinstance(self.labeller, EntailmentLabeller | None):
            opinion = self._self_trained(opinion)
        if share is not None:
            opinion = opinion.times(1, -_between(opinion.corpus, share))
        elif (
            np.sum(opinion.corpus > 0) < max(MATCHING_SHARE * len(self.texts), MATCHING_TEXTS)
            and not examples
        ):
            raise matches_nothing(name)
        return self._stored(opinion, described.description, agreement)

    @cached_property
    def _some(self) -> Codes:
        """Rows of distinct texts, in random order."""
        firsts = np.unique(np.array(self.texts, dtype=object), return_index=True)[1]
        return np.random.default_rng(0).permutation(firsts)[:MOST_LEARNED]

    @cached_property
    def _space(self) -> ProbeSpace:
        return ProbeSpace([self.texts[row] for row in self._some], self.vectors[self._some])

    def _values(self, probe: Probe) -> Vector:
        return self._space.stored(probe, "", self.encoder.identity()).values(self.vectors, self.texts)

    def _opinions(self, description: str, examples: Sequence[str], is_yes: Mask) -> Iterator[_Opinion]:
        direction = self.encoder.encode([description])[0].astype(float)
        inputs = self._space.inputs(examples, self.encoder.encode(examples))
        if examples:
            probe, held_out = self._space.from_examples(inputs, is_yes, direction)
            yield _Opinion(self._values(probe), held_out, probe)
        elif self.labeller is None:
            cosines = self.vectors @ direction
            cut = max(float(np.quantile(cosines, 1 - USUAL_SHARE)), LEAST_COSINE)
            matches = np.sum(cosines > MATCHING_COSINE) >= max(MATCHING_SHARE * len(cosines), MATCHING_TEXTS)
            yield _Opinion(cosines, np.empty(0), self._space.along(direction)).times(
                1, -cut if matches else -1
            )
        if self.labeller is None:
            return
        label = partial(
            label_texts, self.labeller, as_statement(description), keep=True, progress=self.progress
        )
        some = [self.texts[row] for row in self._some]
        affordable = int(np.searchsorted(np.cumsum(list(map(len, some))), MOST_CHARACTERS)) + 1
        if self.reads_all or min(affordable, len(some)) == len(set(self.texts)):
            corpus, own = np.split(label([*self.texts, *examples]), [len(self.texts)])
            yield _Opinion(corpus, np.nan_to_num(own), self._space.along(0 * direction), of_labeller=1)
        else:
            labels = label(some[:affordable])
            probe, held_out = imitate(self._space.usual[:affordable], labels)
            if share := np.mean(labels > 0):  # an imitation is more timid, so it needs a cut of its own
                probe = probe.times(1, -_between(held_out, float(share)))
            yield _Opinion(self._values(probe), probe(inputs), probe)

    def _self_trained(self, opinion: _Opinion) -> _Opinion:
        """A phrase that was mostly taken for the concept comes to count in the texts where it was missed."""
        probe = self._space.from_wording(opinion.corpus[self._some])
        trained = opinion + _Opinion(self._values(probe), 0 * opinion.examples, probe)
        return trained.times(1, -_between(trained.corpus, float(np.mean(opinion.corpus > 0))))

    def _stored(self, opinion: _Opinion, description: str, agreement: Agreement | None) -> ConceptReading:
        """A language model is too large or too far away to score drafts, so a probe imitates it."""
        stored = partial(self._space.stored, description=description, encoder=self.encoder.identity())
        if self.labeller is None or not opinion.of_labeller:
            return ConceptReading(opinion.corpus, stored(opinion.probe), agreement)
        if isinstance(self.labeller, EntailmentLabeller):
            statement = as_statement(description)
            entailment = Entailment(
                name=self.labeller.name,
                revision=self.labeller.revision,
                statement=statement,
                probe=label_texts(self.labeller, statement, [PROBE])[0],
                weight=opinion.of_labeller,
            )
            concept = stored(opinion.probe).model_copy(update={"entailment": entailment})
            return ConceptReading(opinion.corpus, concept, agreement)
        answered = np.flatnonzero(~np.isnan(opinion.corpus[self._some]))
        has = opinion.corpus[self._some[answered]] > 0
        probe, held_out = imitate(self._space.usual[answered], has * 1.0)
        concept = stored(probe.times(1, -_between(held_out, has.mean())))
        return ConceptReading(
            opinion.corpus, concept, agreement, roc_auc_score(has, held_out) if np.ptp(has * 1) else 0.5
        )


def _weighed(opinions: Sequence[_Opinion], is_yes: Mask) -> tuple[_Opinion, Agreement]:
    """Each counts by how well it parts the examples. An example has no say in the weights that judge it."""
    values, places = np.column_stack([opinion.examples for opinion in opinions]), np.arange(len(is_yes))

    def weights(rows: Mask) -> Vector:
        yes, no = values[rows & is_yes], values[rows & ~is_yes]
        gaps = np.maximum(yes.mean(axis=0) - no.mean(axis=0), 0.01)
        found = gaps / ((yes.var(axis=0) + no.var(axis=0)) / 2 + LEAST_SPREAD)
        return found / found.sum()

    first, *others = map(_Opinion.times, opinions, weights(places >= 0))
    held_out = np.array([values[row] @ weights(places != row) for row in places])
    opinion = replace(sum(others, first), examples=held_out)
    opinion = opinion.times(1, -_cut(opinion, is_yes))
    right = np.sum((opinion.examples > 0) == is_yes)
    return opinion, Agreement(examples=len(places), right=right, auc=roc_auc_score(is_yes, held_out))


def _cut(opinion: _Opinion, is_yes: Mask) -> float:
    """Midway between the two kinds of example, and from there toward the kind that is rarer in the corpus."""
    yes, no = opinion.examples[is_yes], opinion.examples[~is_yes]
    middle, gap = (yes.mean() + no.mean()) / 2, max(yes.mean() - no.mean(), 1e-3)
    share = np.clip(np.mean(opinion.corpus > middle), 0.05, 0.95)
    return float(middle + np.clip((yes.var() + no.var()) / 2 / gap * -logit(share), -gap / 2, gap / 2))


def _between(values: Vector, share: float) -> float:
    """The cut, clear of any value, that comes closest to leaving `share` of them above it."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return float(distinct[0])
    place = np.abs(1 - np.cumsum(counts)[:-1] / counts.sum() - share).argmin()
    return float(distinct[place : place + 2].mean())
