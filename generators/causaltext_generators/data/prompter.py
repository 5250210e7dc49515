"""Each text's prompt: its topic and keywords, learned or from the user's columns, and any rival text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from causaltext.base.arrays import Codes, Matrix
from causaltext.base.errors import InputError
from causaltext.base.records import Record, added
from causaltext_generators.data.prompts import Examples, Prompt
from causaltext_generators.data.words import content_words, document, split_keywords, words_and_marks

TOPICS, TOPIC_SEED, MAX_KEYWORDS = 20, 23, 10  # the paper's
WORDS_PER_KEYWORD = 3  # distinct content words, so that a prompt does not give a short text away
MAX_WORDS, MAX_LDA_TEXTS = 30_000, 20_000
MAX_OWN_TOPICS, MIN_TEXTS_PER_OWN_TOPIC = 100, 5
OTHER = "(other)"

WITH_SOURCE = 0.8  # of the texts that have a sibling; the rest keep the model able to write from keywords
MAX_SIBLINGS, MIN_PAIRS = 30, 10


class Prompting(Record):
    topic_column: str | None
    keywords_column: str | None
    topics: tuple[str, ...]
    title_case: bool  # whether content words are mostly capitalized
    story_column: str | None = added(None)


@dataclass(frozen=True)
class Prompter:
    about: Prompting
    words: pd.DataFrame  # by word: spelling, idf and, with LDA, its weight in each topic

    @classmethod
    def fit(
        cls,
        rows: pd.DataFrame,
        *,
        topic_column: str | None,
        keywords_column: str | None,
        story_column: str | None = None,
    ) -> Self:
        texts = list(rows.text.drop_duplicates())
        counter = CountVectorizer(analyzer=content_words, min_df=2, max_features=MAX_WORDS)
        try:
            counts = counter.fit_transform(texts)
        except ValueError as error:
            raise InputError(
                "No content word occurs in two training texts, so there are no keywords or topics to learn. "
                "Add texts, or check the spec's text column."
            ) from error
        vocabulary, spellings = counter.get_feature_names_out(), _usual_spellings(texts)
        words = pd.DataFrame(
            {
                "spelling": [spellings.get(word, word) for word in vocabulary],
                "idf": np.log(len(texts) / np.bincount(counts.indices)) + 1,
            },
            index=vocabulary,
        )
        if topic_column:
            sizes = rows.topic[~rows.topic.isin(["", OTHER])].value_counts()
            topics = (*sorted(sizes[sizes >= MIN_TEXTS_PER_OWN_TOPIC].index[:MAX_OWN_TOPICS]), OTHER)
            if len(topics) == 1:
                raise InputError(
                    f"No value of {topic_column!r} has {MIN_TEXTS_PER_OWN_TOPIC} training texts, so it "
                    "cannot be a topic. Choose another column, or leave --topic-column out."
                )
        else:
            topics = tuple(str(number + 1) for number in range(TOPICS))
            lda = LatentDirichletAllocation(TOPICS, random_state=TOPIC_SEED)
            words[list(topics)] = lda.fit(counts[:: -(-len(texts) // MAX_LDA_TEXTS)]).components_.T
        if keywords_column and not any(map(split_keywords, rows.keywords)):
            raise InputError(f"Column {keywords_column!r} holds no keywords. Leave --keywords-column out.")
        title_case = bool(words.spelling.str[0].str.isupper().mean() > 0.8)
        about = Prompting(
            topic_column=topic_column,
            keywords_column=keywords_column,
            topics=topics,
            title_case=title_case,
            story_column=story_column,
        )
        return cls(about, words)

    def warnings(self, rows: pd.DataFrame) -> list[str]:
        """Of what the prompts lose from the user's own columns."""
        found, about = [], self.about
        if about.topic_column and (others := int((~rows.topic.isin(about.topics)).sum())):
            found.append(
                f"{others:,} training texts have a rare or empty {about.topic_column!r}, "
                f"and get the topic {OTHER}."
            )
        if about.keywords_column:
            counts = np.array([len(split_keywords(cell)) for cell in rows.keywords])
            if many := int((counts > MAX_KEYWORDS).sum()):
                found.append(
                    f"{many:,} training texts have over {MAX_KEYWORDS} keywords; only the first are used."
                )
        return found

    def prompts(self, rows: pd.DataFrame) -> list[Prompt]:
        """Each row's own prompt. A story takes the place of keywords, and of the text in giving the topic."""
        stories = list(rows.story) if self.about.story_column else [""] * len(rows)
        if self.about.keywords_column:
            keywords = [split_keywords(cell)[:MAX_KEYWORDS] for cell in rows.keywords]
        else:
            keywords = [
                () if story else self.keywords(text) for text, story in zip(rows.text, stories, strict=True)
            ]
        topics = self.topics(
            rows.assign(text=[story or text for story, text in zip(stories, rows.text, strict=True)])
        )
        return [
            Prompt(target=target, topic=int(topic), keywords=self.spell(some), story=story)
            for target, topic, some, story in zip(rows.target, topics, keywords, stories, strict=True)
        ]

    def examples(self, rows: pd.DataFrame) -> Examples:
        return Examples(self.prompts(rows), list(rows.text))

    def topics(self, rows: pd.DataFrame) -> Codes:
        if not self.about.topic_column:
            return self.lda_topics(list(rows.text))
        codes = {name: code for code, name in enumerate(self.about.topics)}
        return np.array([codes.get(name, codes[OTHER]) for name in rows.topic], dtype=np.int64)

    def lda_topics(self, texts: Sequence[str]) -> Codes:
        counts = CountVectorizer(analyzer=content_words, vocabulary=list(self.words.index)).transform(texts)
        weights = self.words[list(self.about.topics)].to_numpy()
        return topic_mixes(sparse.csr_array(counts), weights).argmax(axis=1)

    def describe_topic(self, topic: int) -> str:
        name = self.about.topics[topic]
        return (
            name if self.about.topic_column else f"{name} ({', '.join(self.words[name].nlargest(3).index)})"
        )

    def spell(self, keywords: Sequence[str]) -> tuple[str, ...]:
        """Lower-case words as the corpus writes them: a model copies a keyword more readily if it need not
        change its case."""

        def spelled(word: str) -> str:
            unknown = word.capitalize() if self.about.title_case else word
            return self._spellings.get(word, unknown) if word.islower() else word

        return tuple(" ".join(map(spelled, keyword.split())) for keyword in keywords)

    def unknown(self, keywords: Sequence[str]) -> list[str]:
        """The content words that fewer than two training texts have."""
        return [word for keyword in keywords for word in content_words(keyword) if word not in self._idf]

    def keywords(self, text: str) -> tuple[str, ...]:
        counts = Counter(content_words(text))
        wanted = min(max(round(len(counts) / WORDS_PER_KEYWORD), 1), MAX_KEYWORDS)
        weights = {word: count * self._idf[word] for word, count in counts.items() if word in self._idf}
        return tuple(sorted(weights, key=lambda word: (-weights[word], word))[:wanted])

    @cached_property
    def _idf(self) -> dict[str, float]:
        return dict(zip(self.words.index, self.words.idf, strict=True))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return dict(zip(self.words.index, self.words.spelling, strict=True))


def with_varied_keywords(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Half of the prompts keep only their first few keywords, since users give few, even for long texts."""
    rng = np.random.default_rng(0)
    return [
        replace(each, keywords=each.keywords[: rng.integers(len(each.keywords)) + 1])
        if each.keywords and rng.random() < 0.5
        else each
        for each in prompts
    ]


def topic_mixes(counts: sparse.csr_array, weights: Matrix) -> Matrix:
    """(texts, topics) by LDA's variational updates, from (texts, words) counts and (words, topics) weights.

    scikit-learn offers this only on the object that it fitted, which cannot be stored without pickle.
    """

    def typical(dirichlets: Matrix) -> Matrix:
        return np.exp(digamma(dirichlets) - digamma(dirichlets.sum(axis=1, keepdims=True)))

    words, mixes = typical(weights.T).T, np.ones((counts.shape[0], weights.shape[1]))
    moving = np.arange(len(mixes))
    for _ in range(100):
        some, before = counts[moving].tocoo(), mixes[moving]
        topics = typical(before)
        some.data = some.data / ((topics[some.row] * words[some.col]).sum(axis=1) + np.finfo(float).eps)
        mixes[moving] = topics * (some @ words) + 1 / weights.shape[1]
        if not len(moving := moving[np.abs(mixes[moving] - before).mean(axis=1) >= 1e-3]):
            break
    return mixes


def _usual_spellings(texts: Sequence[str]) -> dict[str, str]:
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        read = document(text)
        for word, start, _ in read.tokens:
            if (written := read.text[start : start + len(word)]).lower() == word:
                forms[word][written] += 1
    return {word: counts.most_common(1)[0][0] for word, counts in forms.items()}


def with_sources(prompts: Sequence[Prompt], rows: pd.DataFrame, column: str) -> list[Prompt]:
    """The source is the most similar sibling, which teaches editing and not starting afresh. Topic and
    keywords are the source's too, as they will be a draft's."""
    texts, rng, found = list(rows.text), np.random.default_rng(0), list(prompts)
    words, paired = [set(words_and_marks(text)) for text in texts], 0
    for label, members in rows.groupby("rivals").indices.items():
        for row in members if label else ():
            some = rng.choice(members, min(len(members), MAX_SIBLINGS), replace=False)
            overlaps = {
                other: len(words[row] & words[other]) / len(words[row] | words[other])
                for other in some
                if words[other] != words[row]
            }
            paired += bool(overlaps)
            if overlaps and rng.random() < WITH_SOURCE:
                source = max(overlaps, key=overlaps.__getitem__)
                found[row] = replace(prompts[source], target=prompts[row].target, source=texts[source])
    if paired < MIN_PAIRS:
        raise InputError(
            f"Only {paired} training texts share their {column!r} with a different text. --pairs needs the "
            "column that joins rival texts for one story, such as an A/B test's id."
        )
    return found
