"""What a text is about, as a short vector: its content words by latent semantic analysis, or an encoder."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from causaltext.base.arrays import Mask, Matrix
from causaltext.base.encoder import Encoder, load_encoder
from causaltext.base.scripts import is_unspaced

MAX_DIMENSIONS, MAX_ENCODED_DIMENSIONS = 50, 100
ROWS_PER_DIMENSION = 30
MIN_TEXTS_PER_WORD = 3
CANDIDATE_WORDS, NAMING_WORDS = 25, 3
MOST_TEXTS = 200_000  # to learn the topics from, and to place at once


def content_words(
    words: Sequence[Sequence[str]], giveaways: Counter[str], function_words: frozenset[str] = frozenset()
) -> list[tuple[str, ...]]:
    """Each text's words, less function words and any word that mostly occurs as a feature's trigger.

    Such a word is dropped everywhere, so its absence tells nothing. Where no spaces mark the words, pairs of
    characters stand for them.
    """
    seen = Counter(chain.from_iterable(words))
    kept = {word for word, count in seen.items() if giveaways[word] <= count / 2}
    kept -= ENGLISH_STOP_WORDS | {"does", "did"} | function_words
    characters = {word for word in kept if is_unspaced(word) and sum(map(str.isalpha, word)) == 1}
    kept = {word for word in kept - characters if len(word) > 1}
    found = [tuple(filter(kept.__contains__, text)) for text in words]
    if not characters:
        return found
    return [
        (*own, *(one + other for one, other in pairwise(text) if one in characters and other in characters))
        for own, text in zip(found, words, strict=True)
    ]


def topic_vectors(words: Sequence[tuple[str, ...]], *, seed: int) -> Matrix:
    """(texts, dimensions). Rows have length 1, so that they do not tell how long a text is."""
    distinct = list(dict.fromkeys(words))  # a repeated text adds no evidence of a topic
    if len(distinct) > MOST_TEXTS:
        distinct = random.Random(int(seed)).sample(distinct, MOST_TEXTS)
    texts_with = Counter(word for text in distinct for word in set(text))
    vocabulary = sorted(word for word, count in texts_with.items() if count >= MIN_TEXTS_PER_WORD)
    if len(vocabulary) < 3:
        return np.empty((len(words), 0))
    dimensions = min(MAX_DIMENSIONS, max(len(distinct) // ROWS_PER_DIMENSION, 5), len(vocabulary) - 1)
    weighting = TfidfVectorizer(analyzer=list, vocabulary=vocabulary, sublinear_tf=True)
    vectors = np.empty((len(words), dimensions))
    with threadpool_limits(1):
        reduction = TruncatedSVD(dimensions, n_iter=10, random_state=seed).fit(
            weighting.fit_transform(distinct)
        )
        for rows in (slice(start, start + MOST_TEXTS) for start in range(0, len(words), MOST_TEXTS)):
            vectors[rows] = normalize(reduction.transform(weighting.transform(words[rows])))
    return vectors


def encoded_topics(words: Sequence[Sequence[str]], model: str, *, progress: bool) -> Matrix:
    """(texts, dimensions), from an encoder, which knows synonyms that a small corpus cannot teach.

    It encodes only content words: the whole text would give the features away.
    """
    texts = [" ".join(each) for each in words]
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    vectors = load_encoder(model, "--topic-model").encode(list(rows), keep=True, progress=progress)
    return main_components(vectors, MAX_ENCODED_DIMENSIONS)[[rows[text] for text in texts]]


def main_components(vectors: Matrix, most: int = MAX_DIMENSIONS) -> Matrix:
    dimensions = min(most, max(len(vectors) // ROWS_PER_DIMENSION, 5), *vectors.shape)
    return PCA(dimensions, svd_solver="full").fit_transform(vectors.astype(float))


def distinctive_words(
    words: Sequence[Sequence[str]], sets: Mask, directions: Matrix, encoder: Encoder
) -> list[list[str]]:
    """For each column of (texts, sets), words that set its texts apart and themselves point its way."""
    if not any(words):
        return [[] for _ in sets.T]
    counter = CountVectorizer(analyzer=list, binary=True)
    has, vocabulary, found = counter.fit_transform(words), counter.get_feature_names_out(), []
    for inside, direction in zip(sets.T.astype(float), directions.T, strict=True):
        own, other = ((each @ has + 0.5) / (each.sum() + 1) for each in (inside, 1 - inside))
        merit = own * np.log((own + 0.002) / (other + 0.002)) * (inside @ has >= 2)
        best = [each for each in np.argsort(-merit, kind="stable")[:CANDIDATE_WORDS] if merit[each] > 0]
        pointing = (encoder.encode(vocabulary[best].tolist()) @ direction).clip(0.01)
        stems: dict[str, str] = {}  # "kid" would add nothing to "kids"
        for word in vocabulary[best][np.argsort(-(pointing**2) * np.sqrt(merit[best]), kind="stable")]:
            if not word[0].isdigit() and not any(word.startswith(stem) for stem in stems):
                stems[word.removesuffix("s").removesuffix("ing")[:5]] = word
        found.append(list(stems.values())[:NAMING_WORDS])
    return found
