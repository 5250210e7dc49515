"""Judges of a text's class or topic, and how much each knows. Each is a table of terms and weights."""

import tempfile
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from causaltext.base.arrays import Codes, Matrix, Vector
from causaltext.effects.groups import demean, recode
from causaltext.effects.learners.sparse_ridge import sparse_ridge
from causaltext_generators.data.prompter import Prompter
from causaltext_generators.data.prompts import TARGETS
from causaltext_generators.data.splits import classed
from causaltext_generators.data.words import ngrams, words_and_marks
from causaltext_generators.intervals import Accuracy, accuracy, mean

END = "</s>"  # fastText adds it to every text
EPOCHS = (2, 4, 6, 9, 14, 25, 50)
PENALTIES = (0.3, 1, 3, 10, 30)
MAX_TERMS = 200_000

TOPIC_UPDATES = 120_000  # a topic is plain from the words, so its judge needs no tuning
TITLES = {"fasttext": "fastText judge", "independent": "independent judge", "topic": "topic judge"}


def fasttext_terms(text: str) -> list[str]:
    """Word pairs are written out as terms, which spares fastText's hash table of two million rows."""
    words = words_and_marks(text)
    return [*words, *ngrams(words, 2, "_"), END]


@dataclass(frozen=True)
class FastTextJudge:
    """fastText averages its terms' vectors and applies one linear map, so a term's logits say it all."""

    table: pd.DataFrame  # (terms, labels)

    @classmethod
    def fit(cls, texts: Sequence[str], labels: Codes, count: int, *, epochs: int) -> Self:
        """`labels` run from 0 to `count` - 1. One that never occurs is never predicted."""
        import fasttext

        order = np.random.default_rng(0).permutation(len(texts))  # fastText reads its file in order
        lines = (f"__label__{labels[row]} {' '.join(fasttext_terms(texts[row])[:-1])}\n" for row in order)
        # By a relative name, since on Windows fastText cannot open a path that is not ASCII.
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            (file := Path("texts.txt")).write_bytes("".join(lines).encode())
            model = fasttext.train_supervised(
                str(file), dim=32, epoch=epochs, lr=0.2, minCount=3, thread=1, verbose=0
            )
        logits = model.get_input_matrix() @ model.get_output_matrix().T
        seen = [label.removeprefix("__label__") for label in model.get_labels()]
        table = pd.DataFrame(logits, index=model.get_words(), columns=seen)
        return cls(table.reindex(columns=[str(label) for label in range(count)], fill_value=-1e4))

    @classmethod
    def tuned(
        cls, texts: Sequence[str], labels: Codes, count: int, held_out: Sequence[str], truth: Codes
    ) -> Self:
        """With the number of epochs that gives `held_out` the least log loss."""
        tried: list[tuple[float, Self]] = []
        for epochs in EPOCHS:
            judge = cls.fit(texts, labels, count, epochs=epochs)
            loss = -judge.log_probabilities(held_out)[np.arange(len(truth)), truth].clip(-20).mean()
            tried.append((loss, judge))
            if loss > 1.02 * min(each for each, _ in tried):
                break
        return min(tried, key=lambda each: each[0])[1]

    def priors(self, real: Sequence[str]) -> tuple[float, ...]:
        """Each label's mean probability."""
        return tuple(np.exp(self.log_probabilities(real)).mean(axis=0).tolist())

    def even_handed(self, priors: Sequence[float]) -> Self:
        """The judge for labels that are equally likely, as they are when each is asked for in turn.

        Otherwise a weak judge of unequal classes would name the commonest one for every text.
        """
        return type(self)(self.table - np.log([prior or 1 for prior in priors]))

    def has_skill(self, texts: Sequence[str], labels: Codes, units: ArrayLike) -> bool:
        """Whether new texts' own labels clearly get higher logits than those labels get in other texts.

        Accuracy would miss the skill of a judge that always names the commonest label."""
        logits = self.logits(texts)
        logits -= logits.mean(axis=0)
        leads = logits[np.arange(len(texts)), labels] - logits @ np.bincount(
            labels, minlength=logits.shape[1]
        ) / len(texts)
        found = mean(leads, units)
        return (found.estimate if found.ci_low is None else found.ci_low) > 1e-9

    def logits(self, texts: Sequence[str]) -> Matrix:
        return normalize(self._counter.transform(texts), norm="l1") @ self.table.to_numpy(dtype=float)

    def log_probabilities(self, texts: Sequence[str], *, temperature: float = 1.0) -> Matrix:
        return log_softmax(self.logits(texts) / temperature, axis=1)

    def predict(self, texts: Sequence[str]) -> Codes:
        return self.logits(texts).argmax(axis=1)

    @cached_property
    def _counter(self) -> CountVectorizer:
        return CountVectorizer(analyzer=fasttext_terms, vocabulary=list(self.table.index), dtype=float)


def _ridge_terms(text: str) -> list[str]:
    words = words_and_marks(text)
    pieces = (ngrams(f"<{word}>", length, "") for word in words for length in (3, 4, 5))
    return [*words, *ngrams(words, 2), *(f"_{piece}" for some in pieces for piece in some)]


def _ridge_counter(**options: Any) -> TfidfVectorizer:
    # Without IDF, which plays down the common words that carry style.
    return TfidfVectorizer(analyzer=_ridge_terms, sublinear_tf=True, use_idf=False, **options)


@dataclass(frozen=True)
class IndependentJudge:
    """Ridge regression of the outcome's rank on words, word pairs and runs of letters.

    It shares no text with the generator or the fastText judge, never trains a generator, and knows no spec
    feature. With groups it learns only from differences between rivals.
    """

    table: pd.DataFrame  # by term: weight
    cuts: tuple[float, float]  # of the score, between the classes

    @classmethod
    def fit(cls, rows: pd.DataFrame, held_out: pd.DataFrame) -> Self:
        """`held_out` chooses the penalty and the cuts. Both hold text, value, target and group."""
        counter = _ridge_counter(max_features=MAX_TERMS)
        terms, other_terms = counter.fit_transform(rows.text), counter.transform(held_out.text)
        ranks, other_ranks = (
            demean(each.value.rank(pct=True).to_numpy(), _groups(each)) for each in (rows, held_out)
        )

        def agreement(weights: Vector) -> float:
            gaps = demean(other_terms @ weights, _groups(held_out))
            return float(gaps @ other_ranks / (np.linalg.norm(gaps) or 1))

        weights = max((sparse_ridge(terms, ranks, _groups(rows), each) for each in PENALTIES), key=agreement)
        shares = np.cumsum([(held_out.target == target).mean() for target in TARGETS[:2]])
        low, high = np.quantile(other_terms @ weights, shares.clip(0, 1))
        table = pd.DataFrame({"weight": weights}, index=counter.get_feature_names_out())
        return cls(table, (float(low), float(high)))

    def score(self, texts: Sequence[str]) -> Vector:
        """Higher for a text that is expected to do better."""
        return self._counter.transform(texts) @ self.table.weight.to_numpy()

    def predict(self, texts: Sequence[str]) -> Codes:
        return np.searchsorted(self.cuts, self.score(texts))

    @cached_property
    def _counter(self) -> TfidfVectorizer:
        return _ridge_counter(vocabulary=list(self.table.index)).fit([""])


@dataclass(frozen=True)
class Judges:
    metric: FastTextJudge
    topic: FastTextJudge
    independent: IndependentJudge
    metric_priors: tuple[float, ...]


def _groups(rows: pd.DataFrame) -> Codes:
    return recode(rows.group.to_numpy())


def target_codes(targets: Sequence[str | None]) -> Codes:
    return np.array([TARGETS.index(target) for target in targets], dtype=np.int64)


def fit_judges(parts: dict[str, pd.DataFrame], prompter: Prompter) -> Judges:
    own, held_out = classed(parts["generator"]), classed(parts["validation"])
    metric = FastTextJudge.tuned(
        list(own.text),
        target_codes(own.target),
        len(TARGETS),
        list(held_out.text),
        target_codes(held_out.target),
    )
    own = parts["generator"].drop_duplicates("text")
    epochs = min(max(TOPIC_UPDATES // len(own), 3), 100)
    topic = FastTextJudge.fit(list(own.text), prompter.topics(own), len(prompter.about.topics), epochs=epochs)
    independent = IndependentJudge.fit(classed(parts["judge"]), held_out)
    return Judges(metric, topic, independent, metric.priors(list(held_out.text)))


def judge_accuracies(judges: Judges, prompter: Prompter, rows: pd.DataFrame) -> dict[str, Accuracy]:
    """On real texts that have a class."""
    texts, truth = list(rows.text), target_codes(rows.target)
    return {
        "fasttext": accuracy(judges.metric.predict(texts), truth, rows.unit),
        "independent": accuracy(judges.independent.predict(texts), truth, rows.unit),
        "topic": accuracy(judges.topic.predict(texts), prompter.topics(rows), rows.unit),
    }


def judges_without_skill(judges: Judges, prompter: Prompter, rows: pd.DataFrame) -> list[str]:
    """Of those that train a generator, by the name of their loss."""
    tasks = {
        "metric": (judges.metric, target_codes(rows.target)),
        "topic": (judges.topic, prompter.topics(rows)),
    }
    return [
        name
        for name, (judge, labels) in tasks.items()
        if not judge.has_skill(list(rows.text), labels, rows.unit)
    ]


def describe_accuracy(name: str, found: Accuracy) -> str:
    return (
        f"The {TITLES[name]} is right on {found.estimate:.0%} of {found.texts:,} held-out texts; always "
        f"naming the commonest label would be right on {found.majority:.0%}."
    )


def judge_warnings(found: dict[str, Accuracy]) -> list[str]:
    return [
        f"The {TITLES[name]} knows little ({each.estimate:.0%} right, against {each.majority:.0%} for the "
        "commonest label), so a text that pleases it "
        + (
            "may still be off topic. Rely on keywords."
            if name == "topic"
            else "may do no better with readers. Test generated texts before you rely on them."
        )
        for name, each in found.items()
        if each.knows_little
    ]
