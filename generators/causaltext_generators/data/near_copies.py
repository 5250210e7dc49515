"""Texts that are rewordings of one another."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer

from causaltext.base.arrays import Codes
from causaltext_generators.data.words import document, ngrams

PHRASE, SHARED = 3, 0.5  # words; of all the phrases of two near copies, the share that both have
STOCK = 30  # a phrase that more texts have is a formula, and does not count


def near_copies(texts: Sequence[str]) -> Codes:
    """One label for texts that a chain of near copies joins."""

    def phrases(text: str) -> list[str]:
        words = [token.word for token in document(text).words]
        return ngrams(words, min(PHRASE, len(words))) if words else [text]

    distinct, rows = np.unique(np.array(texts, dtype=object), return_inverse=True)
    hashed = HashingVectorizer(analyzer=phrases, n_features=2**30, binary=True, norm=None).transform(distinct)
    _, columns, uses = np.unique(hashed.indices, return_inverse=True, return_counts=True)
    has = sparse.csr_array(((uses <= STOCK)[columns].astype(np.int32), columns, hashed.indptr))
    both, sizes = (has @ has.T).tocoo(), has.sum(axis=1)
    near = both.data >= np.maximum(SHARED * (sizes[both.row] + sizes[both.col] - both.data), 1)
    graph = sparse.coo_array((both.data[near], (both.row[near], both.col[near])), shape=both.shape)
    return connected_components(graph, directed=False)[1].astype(np.int64)[rows]
