"""Broad and narrow topics as plain lists of words, so that an editor can read one and a spec can keep it."""

import random
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse, special
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from causaltext.base.arrays import Codes, Mask, Vector

COUNTS = (2, 4, 8)  # of topics, from broad to narrow
TEXTS_PER_TOPIC, MOST_TEXTS, MOST_WORDS = 100, 5000, 150
MIN_TEXTS_PER_WORD = 4
OWN_SHARE = 0.6  # of a word's texts, that are on its topic
STEPS, SMOOTHING = 10, 0.3  # of the mixture model


def topic_lists(words: Sequence[tuple[str, ...]], *, seed: int) -> Iterator[tuple[list[str], int]]:
    """From texts' content words: each topic's words, the most telling first, and how many a text may have
    without being on it."""
    texts = [text for text in dict.fromkeys(words) if text]
    texts = random.Random(int(seed)).sample(texts, min(len(texts), MOST_TEXTS))
    if len(texts) < COUNTS[0] * TEXTS_PER_TOPIC:
        return
    counter = CountVectorizer(analyzer=list, binary=True)
    has, vocabulary = sparse.csc_array(counter.fit_transform(texts)), counter.get_feature_names_out()
    common = (has.sum(axis=0) >= MIN_TEXTS_PER_WORD) & [word[0].isalpha() for word in vocabulary]
    has, vocabulary = has[:, np.flatnonzero(common)], vocabulary[common]
    has = has[np.flatnonzero(has.sum(axis=1))]
    for count in (
        count for count in COUNTS if count <= min(has.shape[0] / TEXTS_PER_TOPIC, len(vocabulary) - 1)
    ):
        topics = _cluster(has, count, seed)
        for is_on in (topics == topic for topic in np.unique(topics)):
            counts = is_on.astype(float) @ has
            shares = counts / has.sum(axis=0)
            merit = counts * (shares - is_on.mean()) * (shares >= max(OWN_SHARE, is_on.mean()))
            if len(own := np.argsort(-merit, kind="stable")[: min(MOST_WORDS, np.count_nonzero(merit))]):
                yield vocabulary[own].tolist(), _best_cut(has[:, own].sum(axis=1), is_on)


def _cluster(has: sparse.csc_array, count: int, seed: int) -> Codes:
    """Spectral clustering, which links short texts that share no word, refined by a mixture of unigrams."""
    rows, columns = (
        sparse.diags_array((sums + sums.mean()) ** -0.5) for sums in (has.sum(axis=1), has.sum(axis=0))
    )
    places = normalize(TruncatedSVD(count, n_iter=10, random_state=seed).fit_transform(rows @ has @ columns))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer topics will do
        shares = np.eye(count)[KMeans(count, n_init=3, random_state=seed).fit_predict(places)]
    for _ in range(STEPS):
        counts = has.T @ shares + SMOOTHING
        shares = special.softmax(has @ np.log(counts / counts.sum(axis=0)), axis=1)
    return shares.argmax(axis=1)


def _best_cut(matches: Vector, is_on: Mask) -> int:
    """Long texts have a word or two of every topic."""
    return int(np.argmin([np.mean((matches > cut) != is_on) for cut in range(int(matches.max()))]))
