"""What a text is about, as a short vector: latent semantic analysis of its content words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from causaltext.features.document import Document
from causaltext.features.lexicon import Span
from causaltext.vectors import Matrix

MAX_DIMENSIONS = 50
ROWS_PER_DIMENSION = 30
MIN_TEXTS_PER_WORD = 3


def content_words(documents: Sequence[Document], triggers: Sequence[Sequence[Span]]) -> list[list[str]]:
    """Each text's words, less function words and any word that mostly occurs as a feature's trigger.

    `triggers` holds each text's spans. Such a word is dropped everywhere, so its absence tells nothing.
    """
    seen: Counter[str] = Counter()
    triggering: Counter[str] = Counter()
    for document, spans in zip(documents, triggers, strict=True):
        covered = bytearray(len(document.text))
        for start, end in spans:
            covered[start:end] = b"\1" * (end - start)
        for word, start, end in document.tokens:
            seen[word] += 1
            triggering[word] += 1 in covered[start:end]
    kept = {word for word, count in seen.items() if len(word) > 1 and triggering[word] <= count / 2}
    kept -= ENGLISH_STOP_WORDS | {"does", "did"}
    return [[token.word for token in document.tokens if token.word in kept] for document in documents]


def topic_vectors(words: Sequence[Sequence[str]], *, seed: int) -> Matrix:
    """(texts, dimensions). Rows have length 1, so that they do not tell how long a text is."""
    distinct = list(dict.fromkeys(map(tuple, words)))  # a repeated text adds no evidence of a topic
    texts_with = Counter(word for text in distinct for word in set(text))
    vocabulary = sorted(word for word, count in texts_with.items() if count >= MIN_TEXTS_PER_WORD)
    if len(vocabulary) < 3:
        return np.empty((len(words), 0))
    dimensions = min(MAX_DIMENSIONS, max(len(distinct) // ROWS_PER_DIMENSION, 5), len(vocabulary) - 1)
    weighting = TfidfVectorizer(analyzer=list, vocabulary=vocabulary, sublinear_tf=True)
    with threadpool_limits(1):
        reduction = TruncatedSVD(dimensions, n_iter=10, random_state=seed).fit(
            weighting.fit_transform(distinct)
        )
        return normalize(reduction.transform(weighting.transform(words)))
